"""The permitted measurements, as centred percentile ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.nearest import Cosines, on_grid
from gpu_starplast.numerics.pairs import spans
from gpu_starplast.numerics.ranks import as_ordered_integers, average_ranks

# Enough genes at a time for the matrix product to reach its peak.
COVARIANCE_GENES = 1024
# With fewer, a product with a wide table spends its time reading the other matrix.
STRIP_GENES = 128
# The fewest columns ranked at a time: a gene's ranks then fill a cache line.
RANKED_COLUMNS = 16
# Where 0 is the lowest value and this share of the genes have it, it stands for "none".
COMMON_ZERO = 0.05
# Ranks without ties are uniform over a range of 1.
TO_UNIT_VARIANCE = 12**0.5


@dataclass(frozen=True, eq=False)
class RankTable:
    """A row a gene. The columns of one experiment stand together."""

    columns: list[str]
    experiments: list[str]  # of each column
    ranks: Array  # float32 percentile minus 0.5, and 0 where missing
    measured: Array
    # By column, the rank of a 0 that stands for "none", or else NaN.
    zero_ranks: Array
    # The values as given, in float32, a row a column. They stay on the host. Old spaces lack these.
    raw: np.ndarray | None = None

    def cosines(self, backend: Backend, readable: np.ndarray) -> Cosines:
        return Cosines(backend, self.ranks, tuple(np.flatnonzero(~readable).tolist()))

    def lacks(self, genes: Array, columns: Array) -> Array:
        """A row a gene: whether it has none of what each of these columns counts."""
        cells = genes[:, None], columns
        return (self.ranks[cells] == self.zero_ranks[columns]) & self.measured[cells]

    def values(self, genes: Any) -> Array:
        """The ranks of some genes in float64, with a variance of 1 where a column has no ties."""
        values = self.ranks[genes].astype(np.float64)
        values *= TO_UNIT_VARIANCE
        return values

    def text(self, genes: np.ndarray, column: int) -> str:
        """Such as "5.2 and missing (percentile 91)". Old spaces have only the percentiles."""
        measured, shares = self.measured[genes, column], self.ranks[genes, column] + 0.5
        values = 100 * shares.round(2) if self.raw is None else self.raw[column, genes]
        cells = [f"{x:.4g}" if has else "missing" for x, has in zip(values, measured, strict=True)]
        if self.raw is None:
            return f"percentiles {' and '.join(cells)}"
        ranks = ", ".join(f"{100 * share:.0f}" for share in shares[measured])
        return f"{' and '.join(cells)} (percentile{'s' * int(measured.sum() > 1)} {ranks})"

    def strip(self, backend: Backend) -> int:
        """The genes to hold in float64 at a time, which the whole table never is."""
        return max(backend.batch // max(len(self.columns), 1), STRIP_GENES)

    def strips(self, backend: Backend) -> list[slice]:
        return spans(len(self.ranks), self.strip(backend))

    @lazy
    def counts(self) -> Array:
        """The genes that each column measures."""
        return self.measured.sum(axis=0)

    @lazy
    def covariance(self) -> Array:
        return sum(block.T @ block for block in self._blocks()) / len(self.ranks)

    def covariance_times(self, weights: Array) -> Array:
        """`covariance @ weights`, for a table too wide to have the covariance whole."""
        return sum(block.T @ (block @ weights) for block in self._blocks()) / len(self.ranks)

    def _blocks(self) -> Iterator[Array]:
        return map(self.values, spans(len(self.ranks), COVARIANCE_GENES))


def rank_table(backend: Backend, data: Dataset, banned: set[str]) -> RankTable:
    """The columns not banned, less those that are constant."""
    xp, genes = backend.xp, len(data.genes)
    places = {column: place for place, column in enumerate(data.measurements)}
    listed = [
        (column, name)
        for name, experiment in sorted(data.experiments.items())
        for column in sorted(experiment.columns)
        if column in places and column not in banned
    ]
    chosen = backend.to_device(np.array([places[column] for column, _ in listed], dtype=np.int64))
    block = data.measurements.to_numpy() if listed else np.empty((genes, 0))
    values = backend.to_device(
        block.T if block.dtype == np.float32 else block.T.astype(float, copy=False)
    )
    ranks = xp.empty((genes, len(listed)), dtype=np.float32)
    measured = xp.empty(ranks.shape, dtype=bool)
    zero_ranks = xp.empty(len(listed), dtype=np.float32)

    def rank(columns: slice) -> Array:
        rows = values[chosen[columns]]
        known = xp.isfinite(rows)
        measured[:, columns] = known.T
        rows = as_ordered_integers(xp, xp.where(known, rows, rows.dtype.type(np.inf)))
        counts = xp.maximum(known.sum(axis=1, keepdims=True), 1)
        ranks[:, columns] = (on_grid(xp, average_ranks(xp, rows) / counts - 0.5) * known).T
        lowest = rows.min(axis=1, keepdims=True)
        at_lowest = (rows == lowest).sum(axis=1, keepdims=True)
        is_none = (lowest == 0) & (at_lowest >= COMMON_ZERO * counts)
        zero_rank = on_grid(xp, (at_lowest + 1) * 0.5 / counts - 0.5)
        zero_ranks[columns] = xp.where(is_none, zero_rank, np.float32(np.nan))[:, 0]
        return (at_lowest < counts)[:, 0]

    parts = backend.map(rank, spans(len(listed), max(backend.batch // genes, RANKED_COLUMNS)))
    varies = [flag for part in parts for flag in backend.to_host(part)]
    if not all(varies):
        kept = backend.to_device(np.flatnonzero(varies))
        ranks, measured = xp.take(ranks, kept, axis=1), xp.take(measured, kept, axis=1)
        zero_ranks = zero_ranks[kept]
    kept_places = [places[column] for (column, _), flag in zip(listed, varies, strict=True) if flag]
    with np.errstate(over="ignore"):
        raw = block.T[kept_places].astype(np.float32, copy=False)
    listed = [entry for entry, flag in zip(listed, varies, strict=True) if flag]
    return RankTable(
        [column for column, _ in listed],
        [name for _, name in listed],
        ranks,
        measured,
        zero_ranks,
        raw,
    )
