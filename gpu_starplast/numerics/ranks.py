"""Ranks, with ties averaged."""

from typing import Any

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array

# Scores closer than this are ties: backends differ by round-off, which must not break a tie.
TIE = 1e-9


def as_ordered_integers(xp: Any, values: Array) -> Array:
    """Integers that compare as these floats do: a GPU takes a tiny float32 p-value for 0."""
    kind = np.dtype(f"i{values.dtype.itemsize}")
    bits = xp.ascontiguousarray(values).view(kind)
    signs = bits >> (8 * kind.itemsize - 1)
    return (bits & kind.type(np.iinfo(kind).max) ^ signs) - signs


def average_ranks(xp: Any, rows: Array) -> Array:
    """Ranks from 1 within each row, ties averaged, as float64. Values must not be NaN."""
    height, width = rows.shape
    if not rows.size:
        return xp.zeros(rows.shape)
    corners = xp.arange(height)[:, None] * width
    order = stable_order(xp, rows) if rows.dtype == np.int32 else xp.argsort(rows, axis=1)
    order = (order + corners).ravel()
    ascending = rows.ravel()[order]
    opens_run = xp.ones(rows.size + 1, dtype=bool)
    opens_run[1:-1] = ascending[1:] != ascending[:-1]
    opens_run[::width] = True
    starts = xp.flatnonzero(opens_run)
    middles = (starts[:-1] + starts[1:] + 1) * 0.5
    ranks = xp.empty(rows.size)
    ranks[order] = middles[xp.cumsum(opens_run[:-1]) - 1]
    return ranks.reshape(rows.shape) - corners


def tied_run(xp: Any, scores: Array, ascending: Array) -> tuple[Array, Array]:
    """For each score, where its ties begin and end in `ascending`."""
    begin = xp.searchsorted(ascending, scores - TIE)
    end = begin.copy()
    if len(ascending):
        tied = xp.flatnonzero(ascending[xp.minimum(begin, len(ascending) - 1)] < scores + TIE)
        end[tied] = xp.searchsorted(ascending, scores[tied] + TIE)
    return begin, end


def beaten(xp: Any, scores: Array, ascending: Array) -> Array:
    """For each score, how many of `ascending` lie below it, ties counting half."""
    begin, end = tied_run(xp, scores, ascending)
    return (begin + end) * 0.5
