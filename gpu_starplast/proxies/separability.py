"""How well a value tells classes apart: |2 AUROC - 1|, from ranks alone.

A graph's score is the number of graphs with a lower value, less the number with a higher one. The
scores of one class add up to 2U - n1 n2, where U is the Mann-Whitney statistic of that class
against the rest. Separability is the sum of the absolute class sums, divided by the pairs compared.
Scores and sums are whole numbers, so every backend gets the same result.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import spans
from gpu_starplast.numerics.ranges import sum_ranges
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.proxies.subtrees import SubtreeLabels

# Values that agree to this many decimals are ties.
DECIMALS = 9
# So are values this close, which round-off may have put either side of a last decimal.
ROUND_OFF = 1e-11
# The commonest labels are scored first. Their best score rules out upper_bounds of the rare ones.
TRIAL_LABELS = 16


@dataclass(frozen=True, eq=False)
class Comparison:
    """Which graphs are compared: those of different classes, within one stratum.

    `classes` and `strata` number each graph's from 0, on the host.
    """

    backend: Backend
    classes: NDArray[np.int64]
    strata: NDArray[np.int64]

    @lazy
    def counts(self) -> NDArray[np.int64]:
        """Graphs by stratum and class."""
        shape = (self.strata.max() + 1, self.classes.max() + 1)
        cells = self.strata * shape[1] + self.classes
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    @lazy
    def class_pairs(self) -> NDArray[np.int64]:
        """For each class, the pairs that compare one of its graphs with another class's."""
        return (self.counts * (self.counts.sum(axis=1, keepdims=True) - self.counts)).sum(axis=0)

    @lazy
    def members(self) -> Array:
        return membership(
            self.backend.xp, self.backend.xp.asarray(self.classes), self.counts.shape[1]
        )

    def scores(self, ranks: Array) -> Array:
        """For each row of `dense_ranks`, every graph's score within its stratum."""
        xp, graphs, sizes = self.backend.xp, len(self.classes), self.counts.sum(axis=1)
        # Each stratum's ranks are lifted above the last one's. 32-bit keys sort much faster.
        kind = np.int32 if len(sizes) * graphs < 2**31 else np.int64
        floors = xp.asarray((self.strata * graphs).astype(kind))
        middles = xp.asarray((2 * np.cumsum(sizes) - sizes + 1)[self.strata])
        scores = xp.empty(ranks.shape)
        for part in spans(len(ranks), self.backend.batch // graphs):
            scores[part] = 2 * average_ranks(xp, ranks[part] + floors) - middles
        return scores

    def class_sums(self, scores: Array) -> NDArray[np.float64]:
        """For each row of scores and each class, 2U - n1 n2. On the host."""
        return np.rint(self.backend.to_host(scores @ self.members))

    def separability(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """From `class_sums`; NaN where there is no pair to compare."""
        return np.abs(sums).sum(axis=-1) / (self.class_pairs.sum() or np.nan)

    def candidate_labels(self, subtrees: SubtreeLabels) -> Array:
        """The labels found in enough graphs to match the best, under any shuffle of classes."""
        xp, counts = self.backend.xp, self.counts
        # Only pairs in which a graph has the label can count, once for each of the two classes.
        smallest = np.where(counts > 0, counts, len(self.classes)).min(axis=1)
        pairs_by_graph = xp.asarray(2 * (counts.sum(axis=1) - smallest)[self.strata])
        upper_bounds = self.backend.to_host(
            sum_ranges(xp, pairs_by_graph[subtrees.graphs], subtrees.bounds)
        )
        first = np.argsort(-upper_bounds, kind="stable")[:TRIAL_LABELS]
        sums = self.class_sums(self.scores(dense_ranks(xp, subtrees.rows(xp.asarray(first)))))
        kept = upper_bounds >= max(np.abs(sums).sum(axis=1).max(), 1)
        kept[first[0]] = True
        return xp.asarray(np.flatnonzero(kept))


def membership(xp: Any, classes: Array, count: int) -> Array:
    """A column of ones and zeros for each class."""
    return (classes[:, None] == xp.arange(count)).astype(np.float64)


def dense_ranks(xp: Any, rows: Array) -> Array:
    """Each value's rank among the distinct values of its row, from 0. Round-off breaks no tie."""
    order = (xp.argsort(rows, axis=1) + xp.arange(len(rows))[:, None] * rows.shape[1]).ravel()
    ascending = rows.ravel()[order].reshape(rows.shape)
    rounded = xp.rint(ascending * 10.0**DECIMALS)
    rises = xp.zeros(rows.shape, dtype=bool)
    rises[:, 1:] = (rounded[:, 1:] != rounded[:, :-1]) & (
        ascending[:, 1:] - ascending[:, :-1] > ROUND_OFF
    )
    ranks = xp.empty(rows.size, dtype=np.int32)
    ranks[order] = xp.cumsum(rises, axis=1).ravel()
    return ranks.reshape(rows.shape)
