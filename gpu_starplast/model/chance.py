"""From a logit to how often held-out pairs that scored like it shared a set."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.numerics.ranks import TIE

# The best this many pairs are one bin, and each later bin is this much larger than all before it.
FIRST_BIN, GROWTH = 40, 1.6


@dataclass(frozen=True, eq=False)
class Chance:
    """An isotonic regression on bins, interpolated, and level beyond its ends."""

    logits: Vector  # ascending
    chances: Vector

    @staticmethod
    def of(sharing: Vector, apart: Vector, base_rate: float) -> "Chance":
        """From the logits of both kinds of pair, reweighted so that `base_rate` of them share."""
        sharing, logits = np.sort(sharing), np.sort(np.r_[sharing, apart])
        counts = FIRST_BIN * GROWTH ** np.arange(64)
        cuts = logits[-counts[counts < len(logits) / GROWTH].astype(int)] - TIE
        starts, first = np.unique(np.searchsorted(logits, np.r_[-np.inf, cuts]), return_index=True)
        sizes = np.diff(starts, append=len(logits))
        hits = np.diff(np.searchsorted(sharing, np.r_[-np.inf, cuts][first]), append=len(sharing))
        weight = len(sharing) * (1 - base_rate) / (base_rate * len(apart))
        # One more pair at the base rate keeps a bin's chance from being 0 or 1.
        rows = np.c_[
            hits + base_rate,
            hits + weight * (sizes - hits) + 1,
            np.add.reduceat(logits, starts),
            sizes,
        ]
        pooled: list[Vector] = []
        for row in rows:
            while pooled and pooled[-1][0] / pooled[-1][1] >= row[0] / row[1]:
                row = row + pooled.pop()
            pooled.append(row)
        hits, totals, sums, sizes = np.array(pooled).T
        return Chance(sums / sizes, hits / totals)

    def __call__(self, logits: Vector) -> Vector:
        return np.exp(np.interp(logits, self.logits, np.log(self.chances)))
