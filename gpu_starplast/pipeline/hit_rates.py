"""How many of a layer's first gaps are real, measured on hidden edges at the real base rate."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.metrics import TOP
from gpu_starplast.evidence.gap_rule import GapRule
from gpu_starplast.model.integration import Integration
from gpu_starplast.model.model import ALL_LAYERS, Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.search import best_partners
from gpu_starplast.queries.shortlist import Caps, shortlist

COLUMNS = ("layer", "top", "hits", "hit_rate", "base_rate")
DEFAULT_COLUMNS = ("default_top", "default_hits", "default_hit_rate")
UNMEASURED = (0, 0, np.nan, np.nan)


def measure_hit_rates(
    integration: Integration, rule: GapRule, quiet: Array | None, knn: int
) -> pd.DataFrame:
    """Gap lists among the held-out genes, with all the layer's edges among those genes hidden.

    One list is the layer's own, and one that of the default ranking in the fold that gives the
    verdict. `quiet` is None where no gap lists are made.
    """
    if quiet is None or not knn:
        return pd.DataFrame(columns=list(COLUMNS))
    loud = ~quiet
    pooled = {fold.layer: fold for fold in integration.folds if fold.name in integration.pooled}

    def measure(fold: Fold) -> dict[str, Any]:
        found = _hit_rate(fold, integration.tested[fold.layer], fold.layer, rule, loud, knn)
        row = dict(zip(COLUMNS, (fold.layer, *found), strict=True))
        fold = pooled.get(fold.layer, fold)
        if default := integration.without.get(fold.name):
            found = (
                _hit_rate(fold, default, ALL_LAYERS, rule, loud, knn)
                if fold.vouches
                else UNMEASURED
            )
            row |= zip(DEFAULT_COLUMNS, found, strict=False)
        return row

    folds = [fold for fold in integration.folds if fold.name in integration.tested]
    return pd.DataFrame(folds[0].evidence.backend.map(measure, folds))


def _hit_rate(
    fold: Fold, scorer: Scorer, layer: str, rule: GapRule, loud: Array, knn: int
) -> tuple[int, int, float, float]:
    """`layer` says whose list it is: the fold's layer's, or the default ranking's."""
    backend, network, xp = fold.evidence.backend, fold.evidence.network, fold.evidence.backend.xp
    eligible = xp.zeros(len(loud), dtype=bool)
    eligible[backend.to_device(fold.test.nulls.pool.genes)] = True
    eligible &= loud & fold.evidence.known
    members = xp.flatnonzero(eligible).astype(np.int32)
    if len(members) < 2:
        return UNMEASURED
    tiles = scorer.tiles(members, None if layer else rule.known_edges(fold.evidence))
    keys = backend.distinct(tiles.genes_of(best_partners(tiles, knn)).ordered(xp).keys())
    if not len(keys):
        return UNMEASURED
    pairs = Pairs.from_keys(keys)
    is_edge = backend.to_host(fold.test.nulls.avoided[network.graph.edge_numbers(pairs)])
    logits = backend.to_host(scorer.logits(pairs))
    caps = Caps(len(members), themes=partial(rule.themes, fold.evidence, not layer))
    listed = shortlist(Pairs.from_keys(backend.to_host(keys)), logits, TOP, caps)
    own = network.edges[network.members(fold.layer)]
    base_rate = int((eligible[own.a] & eligible[own.b]).sum()) / (
        len(members) * (len(members) - 1) / 2
    )
    return len(listed), int(is_edge[listed].sum()), float(is_edge[listed].mean()), base_rate
