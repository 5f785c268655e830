"""How well a value tells classes apart: |2 AUROC - 1|, from ranks alone.

A graph's score is the number of graphs below it less the number above. Over one class the scores
add up to 2U - n1 n2, Mann and Whitney's U of that class against the rest. Separability is the sum
of their sizes over the classes, divided by the pairs compared. All of it is whole numbers, so every
backend gets the same.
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
from gpu_starplast.proxies.subtrees import Subtrees

# Values that agree to this many decimals are ties.
DECIMALS = 9
# So are values this close, which round-off may have put either side of a last decimal.
ROUND_OFF = 1e-11
# Labels tried first, to learn how common a label must be to have any chance of being the best.
FIRST_LABELS = 16


@dataclass(frozen=True, eq=False)
class Contrast:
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

    def scores(self, rows: Array) -> Array:
        """For each row of values, every graph's score within its stratum."""
        xp, graphs, sizes = self.backend.xp, len(self.classes), self.counts.sum(axis=1)
        floors = xp.asarray(self.strata * graphs)
        middles = xp.asarray((2 * np.cumsum(sizes) - sizes + 1)[self.strata])
        scores = xp.empty(rows.shape)
        for part in spans(len(rows), self.backend.batch // graphs):
            scores[part] = 2 * average_ranks(xp, _levels(xp, rows[part]) + floors) - middles
        return scores

    def class_sums(self, scores: Array) -> NDArray[np.float64]:
        """For each row of scores and each class, 2U - n1 n2. On the host."""
        return np.rint(self.backend.to_host(scores @ self.members))

    def separability(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """From `class_sums`; NaN where there is no pair to compare."""
        return np.abs(sums).sum(axis=-1) / (self.class_pairs.sum() or np.nan)

    def contenders(self, subtrees: Subtrees) -> Array:
        """The labels common enough to match the best, however the classes were dealt out."""
        xp, counts = self.backend.xp, self.counts
        # Only pairs in which a graph has the label can count, once for each of the two classes.
        smallest = np.where(counts > 0, counts, len(self.classes)).min(axis=1)
        reach = xp.asarray(2 * (counts.sum(axis=1) - smallest)[self.strata])
        most = self.backend.to_host(sum_ranges(xp, reach[subtrees.graphs], subtrees.bounds))
        first = np.argsort(-most, kind="stable")[:FIRST_LABELS]
        sums = self.class_sums(self.scores(subtrees.rows(xp.asarray(first))))
        kept = most >= max(np.abs(sums).sum(axis=1).max(), 1)
        kept[first[0]] = True
        return xp.asarray(np.flatnonzero(kept))


def membership(xp: Any, classes: Array, count: int) -> Array:
    """A column of ones and zeros for each class."""
    return (classes[:, None] == xp.arange(count)).astype(np.float64)


def _levels(xp: Any, rows: Array) -> Array:
    """Whole numbers below the row's length that order it as its values do, equal on ties."""
    order = (xp.argsort(rows, axis=1) + xp.arange(len(rows))[:, None] * rows.shape[1]).ravel()
    ascending = rows.ravel()[order].reshape(rows.shape)
    rounded = xp.rint(ascending * 10.0**DECIMALS)
    rises = xp.zeros(rows.shape, dtype=bool)
    rises[:, 1:] = (rounded[:, 1:] != rounded[:, :-1]) & (
        ascending[:, 1:] - ascending[:, :-1] > ROUND_OFF
    )
    levels = xp.empty(rows.size, dtype=np.int64)
    levels[order] = xp.cumsum(rises, axis=1).ravel()
    return levels.reshape(rows.shape)
