"""Each gene's most probable partners among all genes, or among those that a layer records."""

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.questions import find_source
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.storage.contents import Contents

# Pairs scored at a time for the neighbours of many genes.
ROW_CELLS = 2**21


def nearest_pairs(scorer: Scorer, genes: Array, k: int) -> Pairs:
    """Each gene with its `k` best partners, best first. A gene with no evidence has none."""
    asked = pd.unique(genes[scorer.evidence.known[genes]])
    known = np.flatnonzero(scorer.evidence.known).astype(np.int32)
    found = [Pairs(asked[:0], asked[:0])]
    for part in spans(len(asked), ROW_CELLS // scorer.evidence.genes):
        for gene, logits in zip(asked[part], scorer.rows(asked[part]), strict=True):
            others = known[known != gene]
            pairs = Pairs(np.full_like(others, gene), others)
            found.append(pairs[best_first(pairs, logits[others], k)])
    return Pairs.join(np, found)


def recorded_pairs(
    contents: Contents, scorer: Scorer, genes: Array, layer: str, k: int | None
) -> tuple[Pairs, Array]:
    """Each gene with its `k` best partners among those that `layer` records, and their weights.

    The weights are as in the layer's file; old spaces have none.
    """
    network, literature = contents.evidence.network, contents.literature
    choices = [*network.layers, *literature]
    if (name := find_source(contents, layer, choices)) is None:
        raise InputError(f"This space holds no layer {layer!r}. Choose from {', '.join(choices)}.")
    published = literature.get(name)
    edges = published.edges if published else network.edges[network.members(name)]
    weights = published.weights if published else (network.weights or {}).get(name)

    asked = pd.unique(genes)
    turns = np.full(len(contents.genes), -1)
    turns[asked] = np.arange(len(asked))
    first, second = (np.flatnonzero(turns[end] >= 0) for end in (edges.a, edges.b))
    pairs = Pairs.join(np, [edges[first], Pairs(edges.b[second], edges.a[second])])
    order = best_first(pairs, scorer.logits(pairs))
    order = order[np.argsort(turns[pairs.a[order]], kind="stable")]
    if k is not None:
        turn = turns[pairs.a[order]]
        order = order[np.arange(len(order)) - np.searchsorted(turn, turn) < k]
    places = np.r_[first, second][order]
    return pairs[order], weights.given(places) if weights else np.full(len(order), np.nan)
