"""The layers' edges with their weights, and the steps that lead from one gene to another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.dataset.edge_weights import EdgeWeights
from gpu_starplast.evidence.terms.base import Formula
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs, places_among
from gpu_starplast.report.page import limits
from gpu_starplast.report.page.levels import levels_of
from gpu_starplast.report.page.packing import Steps, compact
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import Contents

# A step's weight is held as a whole number of these in its logarithm: it is right to 1%.
LOG_UNIT = 0.02


def layers(contents: Contents, held: Pairs) -> list[dict[str, Any]]:
    """The small layers whole, and of the others the edges that are `held` pairs."""
    network, literature, found = contents.evidence.network, contents.literature, []
    sizes = dict(zip(network.layers, network.sizes, strict=True))
    sizes |= {name: len(layer.edges) for name, layer in literature.items()}
    whole = limits.smallest_fitting(sizes, limits.EDGES)
    is_held = np.zeros(len(network.edges) + 1, dtype=bool)
    if len(whole) < len(sizes):
        is_held[network.graph.edge_numbers(held)] = True
    for name, row in zip(network.layers, network.strengths, strict=True):
        members = network.members(name)
        places = np.flatnonzero(is_held[members] | (name in whole))
        weights, shares = (network.weights or {}).get(name), row[members[places]]
        found.append(_layer(contents, name, network.edges[members], places, weights, shares))
    for name, layer in literature.items():
        places = np.arange(sizes[name])
        if name not in whole:
            places = np.intersect1d(places, places_among(layer.edges, held))
        shares = np.zeros(len(places))
        found.append(_layer(contents, name, layer.edges, places, layer.weights, shares))
    return found


def _layer(
    contents: Contents,
    name: str,
    edges: Pairs,
    places: Array,
    weights: EdgeWeights | None,
    shares: Array,
) -> dict[str, Any]:
    """The edges at `places`, as a CSR matrix with a row for the lower gene."""
    genes, kept, values, weight = len(contents.genes), edges[places], None, None
    if weights and len(weights.values):
        is_as_given = weights.scale in ("plain", "absolute")
        values = weights.values[places] if is_as_given else weights.given(places)
        weight = weights.text(0).rpartition(" ")[0]
    codes, levels = levels_of(values, shares)
    return levels | {
        "name": name,
        "kind": contents.sources[name].kind,
        "isWhole": len(places) == len(edges),
        "isUnweighted": weights is not None and weight is None,
        "weight": weight,
        "degrees": compact(edges.degrees(np, genes)),
        "offsets": Steps(np.searchsorted(kept.a, np.arange(genes + 1))),
        "partners": compact(kept.b),
        "levels": codes,
    }


def steps(space: Space) -> list[dict[str, Any]]:
    """For each source that counts paths, a CSR matrix of the genes that each gene's paths reach.

    The genes that two rows share lie between that pair. Taught models mostly take the default's
    steps, which are then held once. The models of layers each have their own, and get none.
    """
    found: list[dict[str, Any]] = []
    matrices: list[Sparse] = []
    for question in ["", *space.standards]:
        for source, matrix in _first_steps(space.scorer(question or None)):
            for held, other in zip(found, matrices, strict=True):
                if held["source"] == source and all(map(np.array_equal, matrix, other)):
                    held["questions"].append(question)
                    break
            else:
                if sum(len(each.columns) for each in (matrix, *matrices)) <= limits.STEPS:
                    matrices.append(matrix)
                    found.append({"source": source, "questions": [question]} | _csr(matrix))
    return found


def _first_steps(scorer: Scorer) -> Iterator[tuple[str, Sparse]]:
    """A term's paths are behind its first source."""
    for term, weights in scorer.terms:
        term.add_to_formula(formula := Formula(np.zeros(scorer.evidence.genes)), weights)
        for _, near, _ in formula.paths:
            matrix = near(None)
            # Paths that are counted in two halves side by side have no single gene in the middle.
            if matrix.columns.max(initial=0) < scorer.evidence.genes:
                yield term.sources[0], matrix


def _csr(matrix: Sparse) -> dict[str, Any]:
    logs = np.log(np.maximum(matrix.values, 1e-12)) / LOG_UNIT
    return {
        "offsets": Steps(matrix.offsets),
        "genes": compact(matrix.columns),
        "logUnit": LOG_UNIT,
        "logs": compact(np.rint(logs - logs.min(initial=0)).astype(np.int64)),
    }
