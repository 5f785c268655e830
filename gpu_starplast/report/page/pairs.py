"""Choosing the pairs that the page holds, and the evidence it keeps for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.pair_table import score_table
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.queries.top_evidence import largest_contributions
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS

# Of each kind. Twenty labels fit round a gene on a phone.
PARTNERS = 10
# Bars for a pair: as many as are read at a glance, and the fewest that still explain.
MOST_BARS, FEWEST_BARS = 10, 3
# Together these keep the page of a very large space small enough to mail.
MAX_PAIRS, MAX_BARS = 600_000, 2_000_000
# Measured pairs scored beyond those that the space stores, which bounds the wait.
MAX_RESCORED = 1_000_000


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Each gene's `partners` most probable pairs of each kind, all together and best first."""

    pairs: Pairs
    logits: Array
    partners: int
    is_exact: bool  # chosen among all genes, not only among the stored pairs


def choose_neighbourhoods(space: Space) -> Neighbourhoods:
    ranking, network = space.contents.rankings[ALL_LAYERS], space.contents.evidence.network
    pairs, logits, measured = ranking.pairs, ranking.logits, ranking.measured
    has_all_edges = len(network.edges) - measured.sum() <= MAX_RESCORED
    if has_all_edges:
        unstored = np.ones(len(network.edges), dtype=bool)
        unstored[network.graph.edge_numbers(pairs[measured])] = False
        rest = network.edges[unstored]
        pairs, logits = Pairs.join(np, [pairs, rest]), np.r_[logits, space.scorer().logits(rest)]
        measured = np.r_[measured, np.ones(len(rest), dtype=bool)]

    order = best_first(pairs, logits)
    places = _best_places(pairs[order], measured[order])
    needed = np.bincount(places, minlength=PARTNERS)[:PARTNERS].cumsum()
    partners = max(int((needed <= MAX_PAIRS).sum()), 1)
    kept, settings = order[places < partners], space.contents.record["settings"]
    is_exact = has_all_edges and settings["search"] == "all" and settings["knn"] >= partners
    return Neighbourhoods(pairs[kept], logits[kept], partners, bool(is_exact))


def explain(space: Space, pairs: Pairs, logits: Array, layer: str | None = None) -> dict[str, Any]:
    """The pairs, who records them, and their largest contributions in hundredths of a logit."""
    scorer, contents = space.scorer(layer), space.contents
    affordable = max(MAX_BARS // max(len(pairs), 1), FEWEST_BARS)
    bars = min(MOST_BARS, affordable, len(scorer.sources))
    largest, shown = largest_contributions(scorer, pairs, bars)
    rest = logits - scorer.model.intercept - shown.sum(axis=1)
    named = largest.T.astype(np.min_scalar_type(len(scorer.sources)), order="C")
    hundredths = np.rint(100 * np.vstack([shown.T, rest])).clip(-(2**15), 2**15 - 1)
    hundredths = hundredths.astype(np.int16, order="C")
    recorded, lists = pd.factorize(
        score_table(contents, space.scorer(), pairs, logits)["measured_in"]
    )
    return {
        "a": pairs.a,
        "b": pairs.b,
        "logits": logits.astype(np.float32),
        "recorded": recorded.astype(np.min_scalar_type(len(lists))),
        "recorders": lists.tolist(),
        "sources": scorer.sources,
        "intercept": float(scorer.model.intercept),
        "bars": bars,
        "named": named,
        "hundredths": hundredths,
    }


def _best_places(pairs: Pairs, measured: Array) -> Array:
    """For pairs that come best first: the better of the places in their two genes' lists."""
    lists = (2 * np.c_[pairs.a, pairs.b] + measured[:, None]).ravel()
    sizes, places = np.bincount(lists), np.empty(len(lists), np.int32)
    places[stable_order(np, lists)] = np.arange(len(lists)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.minimum(places[::2], places[1::2])
