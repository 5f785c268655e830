"""Summing runs of adjacent columns, in time that does not grow with the number of runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import spans

# One matrix product sums this share of a tile's side in runs: few on a CPU, where the zeros cost,
# and many on a GPU, where the launches do.
RUNS = 1 / 64


@dataclass(frozen=True, eq=False)
class ColumnSums:
    xp: Any
    blocks: list[tuple[slice, Array]]  # some columns, and the run that each belongs to

    @staticmethod
    def of(backend: Backend, owners: NDArray[np.int64], kind: type = np.float64) -> "ColumnSums":
        """`owners` gives each column's run, from 0 and ascending, or -1 to leave it out."""
        blocks = []
        for part in spans(owners.max(initial=-1) + 1, int(backend.tile * RUNS)):
            first, last = np.flatnonzero((owners >= part.start) & (owners < part.stop))[[0, -1]]
            owned = owners[first : last + 1, None] == np.arange(part.start, part.stop)
            blocks.append((slice(first, last + 1), backend.to_device(owned.astype(kind))))
        return ColumnSums(backend.xp, blocks)

    def __call__(self, rows: Array) -> Array:
        """Each row's sums, a column a run."""
        sums = [rows[:, columns] @ owned for columns, owned in self.blocks]
        return sums[0] if len(sums) == 1 else self.xp.concatenate(sums, axis=1)
