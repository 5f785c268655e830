"""Each gene's pattern across the columns of each experiment, for correlating genes within one."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.measurements import RankTable
from gpu_starplast.numerics.column_sums import ColumnSums
from gpu_starplast.numerics.pairs import spans

# Two values always correlate perfectly.
MIN_COLUMNS = 3
# On this grid float32 sums the products of unit vectors exactly, so backends agree on ties.
GRID = 2.0**11


@dataclass(frozen=True, eq=False)
class RowPatterns:
    backend: Backend
    experiments: list[str]  # those with enough columns
    patterns: Array  # centred and of unit length within each experiment, in whole 1 / GRID
    pool: ColumnSums  # sums columns by experiment
    known: Array  # a row a gene, by experiment

    def correlations(self, a: Array, b: Array) -> Array:
        """A row a pair, by experiment."""
        return self.pool(self.patterns[a] * self.patterns[b]) / np.float32(GRID**2)


def row_patterns(backend: Backend, table: RankTable) -> RowPatterns:
    xp, genes = backend.xp, len(table.ranks)
    names, owners, sizes = np.unique(table.experiments, return_inverse=True, return_counts=True)
    wide = np.flatnonzero(sizes >= MIN_COLUMNS)
    columns = np.flatnonzero(np.isin(owners, wide))
    owners = np.searchsorted(wide, owners[columns])
    pool, narrow_pool = (ColumnSums.of(backend, owners, kind) for kind in (np.float64, np.float32))
    columns, owners = backend.to_device(columns), backend.to_device(owners)
    patterns = xp.empty((genes, len(columns)), dtype=np.float32)
    known = xp.empty((genes, len(wide)), dtype=bool)

    def fill(rows: slice) -> None:
        ranks = xp.take(table.ranks[rows], columns, axis=1).astype(np.float64)
        present = xp.take(table.measured[rows], columns, axis=1).astype(np.float64)
        counts, sums = xp.maximum(pool(present), 1), pool(ranks)
        # Ranks lie on a grid, so all these sums are exact.
        lengths = xp.sqrt(xp.maximum(pool(ranks * ranks) - sums * sums / counts, 1e-9))
        ranks -= xp.take(sums / counts, owners, axis=1)
        patterns[rows] = xp.rint(ranks * xp.take(GRID / lengths, owners, axis=1) * present)
        known[rows] = counts >= MIN_COLUMNS

    if len(wide):
        backend.map(fill, spans(genes, backend.batch // (2 * len(columns))))
    return RowPatterns(backend, names[wide].tolist(), patterns, narrow_pool, known)
