"""Choosing each gene's partners: the best that are known to a question, and the best others."""

from dataclasses import dataclass

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.memberships import LARGEST_SET
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.graphs import stored_pairs
from gpu_starplast.queries.records import MEASURED, edges_of_kind, stored_among
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.report.page import limits
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Each gene's `partners` most probable pairs of both sides, all together and best first."""

    pairs: Pairs
    logits: Array
    partners: int
    is_exact: bool  # chosen among all genes, not only among the stored pairs


def is_known(space: Space, question: str, pairs: Pairs) -> Array:
    """Marks the pairs that are in the standard or layer; by default, those that are measured."""
    network = space.contents.evidence.network
    if question and (memberships := space.scorer(question).memberships):
        return memberships.judge(pairs)[0]
    edges = network.recorded([question]) if question else edges_of_kind(space.contents, MEASURED)
    return edges[network.graph.edge_numbers(pairs)]


def partner_counts(space: Space) -> dict[str, int]:
    """The questions that get neighbourhoods, the standards first, and the partners of a side."""
    counts = dict.fromkeys(space.standards, limits.PARTNERS)
    counts |= dict.fromkeys(space.layers, limits.LAYER_PARTNERS)
    costs = {
        question: count * len(space.genes)
        for question, count in counts.items()
        if _own_pairs(space, question) <= limits.RESCORED
    }
    kept = limits.fitting(costs, limits.OTHER_PAIRS)
    return {ALL_LAYERS: limits.PARTNERS} | {question: counts[question] for question in kept}


def choose_neighbourhoods(space: Space, question: str, most: int) -> Neighbourhoods:
    """Fewer than `most` partners, if the pairs would be too many."""
    pairs, logits, known, is_complete = _of(space, question) if question else _of_default(space)
    order = best_first(pairs, logits)
    places = _best_places(pairs[order], known[order])
    needed = np.bincount(places, minlength=most)[:most].cumsum()
    partners = max(int((needed <= limits.PAIRS).sum()), 1)
    kept, settings = order[places < partners], space.contents.record["settings"]
    is_exact = is_complete and settings["search"] == "all" and settings["knn"] >= partners
    return Neighbourhoods(pairs[kept], logits[kept], partners, bool(is_exact))


def _of_default(space: Space) -> tuple[Pairs, Array, Array, bool]:
    """Pairs, logits, which are known, and whether every recorded pair is among them."""
    contents, network = space.contents, space.contents.evidence.network
    ranking, measured = contents.rankings[ALL_LAYERS], edges_of_kind(contents, MEASURED)
    known = stored_among(contents, ranking, measured)
    if len(network.edges) - ranking.measured.sum() > limits.RESCORED:
        return ranking.pairs, ranking.logits, known, False
    is_unstored = np.ones(len(network.edges), dtype=bool)
    is_unstored[network.graph.edge_numbers(ranking.pairs[ranking.measured])] = False
    rest = network.edges[is_unstored]
    return (
        Pairs.join(np, [ranking.pairs, rest]),
        np.r_[ranking.logits, space.scorer().logits(rest)],
        np.r_[known, measured[:-1][is_unstored]],
        True,
    )


def _of(space: Space, question: str) -> tuple[Pairs, Array, Array, bool]:
    scorer = space.scorer(question)
    pairs, logits = stored_pairs(space.contents, scorer, question, None)
    has_evidence = scorer.evidence.known[pairs.a] & scorer.evidence.known[pairs.b]
    pairs = pairs[has_evidence]
    return pairs, logits[has_evidence], is_known(space, question, pairs), True


def _own_pairs(space: Space, question: str) -> int:
    """At most this many are in a layer or a standard."""
    if standard := space.contents.standards.get(question):
        sizes = standard.sizes[standard.sizes <= LARGEST_SET]
        return int(sizes @ (sizes - 1) // 2)
    network = space.contents.evidence.network
    return network.sizes[network.layers.index(question)]


def _best_places(pairs: Pairs, known: Array) -> Array:
    """For pairs that come best first: the better of the places in their two genes' lists."""
    lists = (2 * np.c_[pairs.a, pairs.b] + known[:, None]).ravel()
    sizes, places = np.bincount(lists), np.empty(len(lists), np.int32)
    places[stable_order(np, lists)] = np.arange(len(lists)) - (sizes.cumsum() - sizes).repeat(sizes)
    return np.minimum(places[::2], places[1::2])
