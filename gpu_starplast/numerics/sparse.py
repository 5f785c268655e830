"""Sparse matrices in CSR form: lazy rows, transposes, and products cut to their largest entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.ranges import entries_of, expand, tally

# For more than this share of the genes, it is quicker to work out every row once.
FEW_GENES = 1 / 3
# Finding the rows that reach some columns reads every entry: this share of a whole transpose.
SCAN = 1 / 4
# Factors are rounded up to whole multiples of 1 / UNIT. Their products then sum exactly, so every
# backend finds the same largest entries.
UNIT = 2.0**16

# Gives a matrix in which at least these genes' rows are right; for None, all of them.
Rows = Callable[[Array | None], Sparse]


@dataclass(eq=False)
class LazyMatrix:
    """`Rows` that are made for each small question, until those have cost as much as all would."""

    make: Rows
    genes: int
    overhead: float = 0.0  # of any question, as a share of the cost of all rows
    spent: float = 0.0

    def __call__(self, genes: Array | None = None) -> Sparse:
        share = 1.0 if genes is None else len(genes) / self.genes
        self.spent += 1.0 if share > FEW_GENES else share + self.overhead
        return self._whole if self.spent >= 1 else self.make(genes)

    @lazy
    def _whole(self) -> Sparse:
        return self.make(None)


class LazyRows(LazyMatrix):
    """Of a matrix on a graph's entries. `weigh` gives it on any of the graph's rows."""

    def __init__(self, graph: Graph, weigh: Callable[[Graph], Sparse]) -> None:
        super().__init__(
            lambda genes: weigh(graph if genes is None else graph.rows(genes)), graph.genes
        )
        self.graph = graph


def some_rows(xp: Any, matrix: Sparse, rows: Array | None) -> Sparse:
    """The matrix with all other rows emptied; for None, as it is."""
    if rows is None:
        return matrix
    offsets, entries = entries_of(xp, matrix.offsets, rows)
    return Sparse(offsets, matrix.columns[entries], matrix.values[entries])


def rows_reaching(xp: Any, matrix: Sparse, columns: Array | None, width: int) -> Array | None:
    """The rows, with repeats, that have an entry in any of these columns. None stands for all."""
    if columns is None:
        return None
    is_asked = xp.zeros(width, dtype=bool)
    is_asked[columns] = True
    return xp.searchsorted(matrix.offsets, xp.flatnonzero(is_asked[matrix.columns]), "right") - 1


def identity(xp: Any, size: int) -> Sparse:
    offsets = xp.arange(size + 1)
    return Sparse(offsets, offsets[:-1].astype(np.int32), xp.ones(size))


def row_numbers(xp: Any, offsets: Array) -> Array:
    """The row of each entry."""
    entries = int(offsets[-1])
    return xp.cumsum(tally(xp, offsets[1:], entries + 1)[:entries], dtype=np.int64)


def transposed(xp: Any, matrix: Sparse, width: int) -> Sparse:
    order = stable_order(xp, matrix.columns)
    offsets = xp.searchsorted(matrix.columns[order], xp.arange(width + 1, dtype=np.int32))
    rows = row_numbers(xp, matrix.offsets).astype(np.int32)
    return Sparse(offsets, rows[order], matrix.values[order])


def stacked(xp: Any, upper: Sparse, lower: Sparse) -> Sparse:
    return Sparse(
        xp.concatenate([upper.offsets, lower.offsets[1:] + upper.offsets[-1]]),
        xp.concatenate([upper.columns, lower.columns]),
        xp.concatenate([upper.values, lower.values]),
    )


def side_by_side(xp: Any, left: Sparse, right: Sparse, width: int) -> Sparse:
    """`width` is that of `left`."""
    offsets = left.offsets + right.offsets
    columns, values = (
        xp.empty(len(left.columns) + len(right.columns), dtype=np.int32),
        xp.empty(len(left.columns) + len(right.columns)),
    )
    for part, starts, shift in (
        (left, offsets[:-1], 0),
        (right, left.offsets[1:] + right.offsets[:-1], width),
    ):
        entries = expand(xp, starts, part.offsets[1:] - part.offsets[:-1])[1]
        columns[entries], values[entries] = part.columns + np.int32(shift), part.values
    return Sparse(offsets, columns, values)


def two_steps(backend: Backend, step: Sparse, onward: int, kept: int, *, stay: float = 0) -> Sparse:
    """Each row's `kept` largest entries of `step @ (step + stay * I)`. Ties go to lower columns.

    The second step takes only each gene's `onward` largest entries, so that hubs cost no more than
    other genes. `step` is square, with entries that are positive and the same on every backend.
    """
    xp, genes = backend.xp, len(step.offsets) - 1
    step = step._replace(values=xp.ceil(step.values * UNIT))
    columns, values = backend.top_k_of_product(step, identity(xp, genes), onward)
    own = xp.arange(genes, dtype=np.int32)[:, None]
    columns = xp.concatenate([columns, own], axis=1)
    values = xp.concatenate([values, xp.full((genes, 1), np.ceil(stay * UNIT))], axis=1)
    found = _compressed(xp, *backend.top_k_of_product(step, _compressed(xp, columns, values), kept))
    return found._replace(values=found.values / UNIT**2)


def _compressed(xp: Any, columns: Array, values: Array) -> Sparse:
    """From rows of equal length in any order, whose empty places have the value 0."""
    height, width = columns.shape
    order = (stable_order(xp, columns) + xp.arange(height)[:, None] * width).ravel()
    values = values.ravel()[order]
    filled = xp.flatnonzero(values > 0)
    offsets = xp.searchsorted(filled, xp.arange(height + 1) * width)
    return Sparse(offsets, columns.ravel()[order[filled]], values[filled])
