"""Phrases that several terms use to say what lies behind a contribution."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.pairs import Pairs

# Gives a gene's symbol or id from its number.
GeneName = Callable[[int], str]
# Genes or paths named in one detail: enough to check a claim, and still a few lines.
NAMED = 8


def listing(items: Iterable[str], total: int, most: int = NAMED) -> str:
    """The first few of `total` items. The others are never worked out."""
    return ", ".join(islice(items, most)) + (f" and {total - most:,} more" if total > most else "")


def edge_detail(evidence: Evidence, layer: str, pair: Pairs, why_unweighed: str = "") -> str:
    """The pair's own edge in a layer, and why the layer adds nothing if that is so."""
    network = evidence.network
    edge, row = network.graph.edge_numbers(pair), network.layers.index(layer)
    if not (strength := float(network.strengths[row][edge[0]])):
        found = "not recorded"
    elif network.weights is None:
        found = f"recorded, at percentile {100 * strength:.0f} of the layer's weights"
    elif weight := network.weights[layer].text(network.places(layer, edge)[0]):
        found = f"recorded with {weight} (percentile {100 * strength:.0f} in the layer)"
    else:
        found = "recorded (the layer has no weights)"
    return f"{found}; {why_unweighed}" if why_unweighed else found


def shared_partners_detail(
    evidence: Evidence, graph: Graph, gene_weights: Array, pair: Pairs, name: GeneName
) -> str:
    """The partners that the pair shares in `graph`, weightiest first, each with its layers."""
    a, b = int(pair.a[0]), int(pair.b[0])
    shared = np.intersect1d(*(graph.partners[slice(*graph.offsets[g : g + 2])] for g in (a, b)))
    if not len(shared):
        return "no shared partner"

    def described(partner: int) -> str:
        of_a, of_b = (_recording(evidence, gene, partner) for gene in (a, b))
        layers = of_a if of_a == of_b else f"{of_a} with {name(a)}; {of_b} with {name(b)}"
        return f"{name(partner)} ({layers})"

    shared = shared[np.argsort(-gene_weights[shared], kind="stable")]
    return "both are linked to " + listing(map(described, shared.tolist()), len(shared))


def row_of(matrix: Sparse, row: int) -> dict[int, float]:
    entries = slice(matrix.offsets[row], matrix.offsets[row + 1])
    return dict(zip(matrix.columns[entries].tolist(), matrix.values[entries].tolist(), strict=True))


def largest_first(weights: dict) -> list:
    """The keys. Weights equal but for round-off go by key."""
    return sorted(weights, key=lambda key: (-round(weights[key], 9), key))


def _recording(evidence: Evidence, a: int, b: int) -> str:
    network = evidence.network
    edge = network.graph.edge_numbers(Pairs(*np.array([[a], [b]], dtype=np.int32)))[0]
    strengths = dict(zip(network.layers, network.strengths[:, edge], strict=True))
    return " + ".join(layer for layer in evidence.layers if strengths[layer])
