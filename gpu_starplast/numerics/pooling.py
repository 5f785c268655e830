"""Summing runs of adjacent columns, in time that does not grow with the number of runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import spans

# Runs summed by one matrix product. Up to this many, it is faster than adding each run up.
RUNS = 64


@dataclass(frozen=True, eq=False)
class Pooling:
    xp: Any
    blocks: list[tuple[slice, Array]]  # some columns, and the run that each belongs to

    @staticmethod
    def of(xp: Any, owners: NDArray[np.int64], kind: type = np.float64) -> "Pooling":
        """`owners` gives each column's run, from 0 and ascending, or -1 to leave it out."""
        blocks = []
        for part in spans(owners.max(initial=-1) + 1, RUNS):
            first, last = np.flatnonzero((owners >= part.start) & (owners < part.stop))[[0, -1]]
            owned = owners[first : last + 1, None] == np.arange(part.start, part.stop)
            blocks.append((slice(first, last + 1), xp.asarray(owned.astype(kind))))
        return Pooling(xp, blocks)

    def __call__(self, rows: Array) -> Array:
        """Each row's sums, a column a run."""
        sums = [rows[:, columns] @ owned for columns, owned in self.blocks]
        return sums[0] if len(sums) == 1 else self.xp.concatenate(sums, axis=1)
