"""Choosing and scoring the pairs that a space stores."""

from functools import partial

import numpy as np

from gpu_starplast.backend.protocol import Array, Workers, together
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evidence.candidates import nearest_keys, strongest_keys
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.gap_rule import GapRule
from gpu_starplast.model.detailed import DetailedFits
from gpu_starplast.model.integration import Integration
from gpu_starplast.model.logistic import LogisticFits
from gpu_starplast.model.shared_inputs import SharedFoldInputs
from gpu_starplast.model.tiles import Tiles
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.search import best_partners
from gpu_starplast.settings import Settings
from gpu_starplast.storage.contents import ALL_LAYERS, Ranking

SIDE_BY_SIDE = 2


def fit_and_find_candidates(
    evidence: Evidence,
    folds: list[Fold],
    shared: SharedFoldInputs,
    standards: dict[str, GeneSets],
    settings: Settings,
    workers: Workers,
) -> tuple[DetailedFits | LogisticFits, Array]:
    """Fold fits contend for the GIL and the candidate search releases it, so they run together."""
    method = DetailedFits if settings.model == "detailed" else LogisticFits
    fits, candidates = together(
        evidence.backend,
        partial(method.of, evidence, folds, shared, standards, workers),
        partial(_candidate_keys, evidence, settings, workers),
    )
    return fits, candidates


def _candidate_keys(evidence: Evidence, settings: Settings, workers: Workers) -> Array:
    """The stored pairs that need no model: the strongest recorded, and perhaps the nearest."""
    keys = [strongest_keys(evidence, settings.per_layer)]
    if settings.search != "all":
        keys.append(nearest_keys(evidence, settings.knn, workers))
    return evidence.backend.distinct(evidence.backend.xp.concatenate(keys))


def rank_pairs(
    evidence: Evidence,
    integration: Integration,
    candidates: Array,
    rule: GapRule,
    settings: Settings,
    workers: Workers,
) -> dict[str, Ranking]:
    """The candidates for the integrated model, and for every model each gene's best gaps."""
    backend, xp, network = evidence.backend, evidence.backend.xp, evidence.network

    def rank(layer: str) -> Ranking:
        scorer, keys = (
            integration.scorers[layer],
            candidates if layer == ALL_LAYERS else xp.arange(0),
        )
        if settings.search == "all":
            recorded = (
                network.recorded([] if scorer.memberships else [layer])
                if layer
                else rule.known_edges(evidence)
            )
            tiles = scorer.tiles(xp.flatnonzero(scorer.evidence.known).astype(np.int32), recorded)
            keys = backend.distinct(
                xp.concatenate([keys, _best_keys(tiles, settings.knn, workers)])
            )
        pairs = Pairs.from_keys(keys)
        logits, measured = scorer.logits(pairs), network.graph.contains(pairs)
        return Ranking(scorer.model, scorer.evidence.removed, pairs, logits, measured)

    # Two at a time: one search keeps the threads busy while the next is prepared, and more would
    # only take memory.
    layers = list(integration.scorers)
    found = [
        each
        for part in spans(len(layers), SIDE_BY_SIDE)
        for each in backend.map(rank, layers[part])
    ]
    return dict(zip(layers, found, strict=True))


def _best_keys(tiles: Tiles, count: int, workers: Workers) -> Array:
    """The keys, with repeats, of each member with its `count` best partners."""
    backend = tiles.backend
    if not count or tiles.genes < 2:
        return backend.xp.arange(0)
    pairs = best_partners(tiles, count, workers=workers)
    return tiles.genes_of(pairs).ordered(backend.xp).keys()
