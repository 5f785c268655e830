"""Cosines between the rows of a table, and each row's nearest rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend, Workers, cosine_error
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.search import SPARE, Partners, best_partners

# On this grid, float64 dot products of rows are exact whatever the order of their additions.
GRID = 2.0**20
FINE_GRID = 2.0**30


def on_grid(xp: Any, values: Array) -> Array:
    """Values in [-0.5, 0.5], or rows of unit length, rounded for `Cosines`."""
    return (xp.rint(values * GRID) / GRID).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Cosines:
    """A zero row gives 0.

    Float32 rows are `on_grid`, and give the same bits on every backend. Float64 rows carry
    round-off, so their cosines are rounded, which keeps equal rows tied.
    """

    backend: Backend
    rows: Array
    # Columns that do not count. Sums are exact, so taking theirs off saves a copy of the rest.
    omitted: tuple[int, ...] = ()

    @property
    def genes(self) -> int:
        return len(self.rows)

    @property
    def error(self) -> float:
        return cosine_error(self.rows.shape[1])

    @lazy
    def unit_rows(self) -> Array:
        return self.scaled(np.float32)

    def scaled(self, kind: type) -> Array:
        """The rows at unit length, without the omitted columns."""
        rows = (self.rows / self._lengths.astype(kind)[:, None]).astype(kind, copy=False)
        if self.omitted:
            rows[:, self._omitted] = 0
        return rows

    def rough(self, rows: slice, columns: slice) -> Array:
        return self.unit_rows[rows] @ self.unit_rows[columns].T

    def exact(self, pairs: Pairs) -> Array:
        return self._rounded(self._dots(pairs) / (self._lengths[pairs.a] * self._lengths[pairs.b]))

    def exact_rows(self, genes: Array) -> Array:
        dots = self.backend.xp.empty((len(genes), self.genes))
        asked = self.rows[genes].astype(np.float64)
        if self.omitted:
            asked[:, self._omitted] = 0
        for part in spans(self.genes, self.backend.batch // max(self.rows.shape[1], 1)):
            dots[:, part] = asked @ self.rows[part].astype(np.float64).T
        dots /= self._lengths[genes][:, None] * self._lengths
        return self._rounded(dots)

    def _rounded(self, cosines: Array) -> Array:
        is_exact = self.rows.dtype == np.float32
        return cosines if is_exact else self.backend.xp.rint(cosines * FINE_GRID) / FINE_GRID

    def _dots(self, pairs: Pairs) -> Array:
        dots = self.backend.dot_pairs(self.rows, self.rows, pairs.a, pairs.b)
        if self.omitted:
            dots -= self.backend.dot_pairs(self._omitted_rows, self._omitted_rows, pairs.a, pairs.b)
        return dots

    @lazy
    def _omitted(self) -> Array:
        return self.backend.to_device(np.array(self.omitted))

    @lazy
    def _omitted_rows(self) -> Array:
        return self.backend.xp.take(self.rows, self._omitted, axis=1)

    @lazy
    def _lengths(self) -> Array:
        """1 for a zero row."""
        xp = self.backend.xp
        every = xp.arange(self.genes, dtype=np.int32)
        squares = self._dots(Pairs(every, every))
        return xp.sqrt(xp.where(squares > 0, squares, 1.0))


def nearest_rows(
    backend: Backend, rows: Array, count: int, *, workers: Workers | None = None
) -> Pairs:
    """Each row with its `count` nearest by cosine. Ties go to the lower row.

    `rows` is as for `Cosines`. A row of zeros is near nothing.
    """
    xp = backend.xp
    present = xp.flatnonzero((rows != 0).any(axis=1)).astype(np.int32)
    count = min(count, len(present) - 1)
    if count < 1:
        return Pairs(present[:0], present[:0])
    cosines = Cosines(backend, rows if len(present) == len(rows) else rows[present])
    unit_rows, wanted = cosines.unit_rows, count + SPARE
    proposed = backend.propose_nearest(unit_rows, wanted) if wanted < len(present) else None
    proposal = Partners(*proposed) if proposed else None
    pairs = best_partners(cosines, count, workers=workers, proposal=proposal)
    return Pairs(present[pairs.a], present[pairs.b])
