"""Average linkage on a sparse graph. SciPy's needs every pair, and lets round-off break ties."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import run_bounds
from gpu_starplast.numerics.streams import Stream

# Similarities are rounded to multiples of this, so that their sums are exact in any order.
GRID = 2.0**-20


@dataclass(frozen=True, eq=False)
class Merges:
    """Merges of disjoint pairs of clusters. A cluster is numbered by its lowest gene."""

    cluster_of: Array  # for each gene, after these merges
    clusters: Array  # the clusters that they made
    sizes: Array
    between: Array  # the mean similarity of the pairs that join the two parts
    within: Array  # that of all pairs in the merged cluster


def average_linkage(
    pairs: Pairs, similarities: Array, genes: int, lowest: float, largest: int
) -> Iterator[Merges]:
    """Merge all clusters that are each other's nearest, round after round.

    This gives the same tree as merging the one nearest pair at a time.

    Parameters
    ----------
    pairs, similarities
        Distinct pairs, the lower gene first. Any other pair has the similarity 0.
    genes
        The number of genes.
    lowest
        Clusters with a lower mean similarity stay apart. Above 0.
    largest
        No cluster grows past this many genes.
    """
    sums, cluster_of = np.rint(similarities / GRID) * GRID, np.arange(genes, dtype=np.int32)
    sizes, inner_sums = np.ones(genes), np.zeros(genes)
    while True:
        size_a, size_b = sizes[pairs.a], sizes[pairs.b]
        means = sums / (size_a * size_b)
        eligible = np.flatnonzero((means >= lowest) & (size_a + size_b <= largest))
        if not len(eligible):
            return
        candidates = pairs[eligible]
        chosen = eligible[_mutually_nearest(candidates, means[eligible], genes)]
        kept, absorbed = pairs.a[chosen], pairs.b[chosen]
        sizes[kept] += sizes[absorbed]
        inner_sums[kept] += inner_sums[absorbed] + sums[chosen]
        renamed = np.arange(genes, dtype=np.int32)
        renamed[absorbed] = kept
        cluster_of = renamed[cluster_of]
        within = inner_sums[kept] / (sizes[kept] * (sizes[kept] - 1) / 2)
        yield Merges(cluster_of, kept, sizes[kept], means[chosen], within)

        # A mean cannot rise above the best of its parts, so a cluster with no candidate is final.
        is_open = np.zeros(genes, dtype=bool)
        is_open[candidates.a] = is_open[candidates.b] = True
        is_open = is_open[pairs.a] & is_open[pairs.b]
        is_open[chosen] = False
        pairs, sums = _contracted(pairs[is_open], sums[is_open], renamed)


def _mutually_nearest(pairs: Pairs, means: Array, genes: int) -> Array:
    """The positions of the pairs that are best for both ends."""
    best = np.flatnonzero(_is_best_for_both(pairs, means, genes))
    # Ties go by a hash of the genes. By their order, a chain would take a round for each link.
    lots = Stream.fixed(np, "linkage").hashes(pairs[best].keys(), 63)
    return best[_is_best_for_both(pairs[best], lots, genes)]


def _is_best_for_both(pairs: Pairs, values: Array, genes: int) -> Array:
    best = np.zeros(genes, dtype=values.dtype)
    np.maximum.at(best, pairs.a, values)
    np.maximum.at(best, pairs.b, values)
    return (values == best[pairs.a]) & (values == best[pairs.b])


def _contracted(pairs: Pairs, sums: Array, renamed: Array) -> tuple[Pairs, Array]:
    """The pairs between renamed clusters, with the sums of those that have become one."""
    if not len(pairs):
        return pairs, sums
    keys = Pairs(renamed[pairs.a], renamed[pairs.b]).ordered(np).keys()
    # Most keys are still in order, which a stable sort makes use of.
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = run_bounds(np, keys)[:-1]
    return Pairs.from_keys(keys[starts]), np.add.reduceat(sums[order], starts)
