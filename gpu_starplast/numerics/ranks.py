"""Ranks with ties averaged, and AUROC."""

from typing import Any

from gpu_starplast.backend.protocol import Array

# Scores closer than this are ties: backends differ by round-off, which must not break a tie.
TIE = 1e-9


def average_ranks(xp: Any, rows: Array) -> Array:
    """Ranks from 1 within each row, ties averaged, as float64. Values must not be NaN."""
    height, width = rows.shape
    if not rows.size:
        return xp.zeros(rows.shape)
    corners = xp.arange(height)[:, None] * width
    order = (xp.argsort(rows, axis=1) + corners).ravel()
    ascending = rows.ravel()[order]
    opens_run = xp.ones(rows.size + 1, dtype=bool)
    opens_run[1:-1] = ascending[1:] != ascending[:-1]
    opens_run[::width] = True
    starts = xp.flatnonzero(opens_run)
    middles = (starts[:-1] + starts[1:] + 1) * 0.5
    ranks = xp.empty(rows.size)
    ranks[order] = middles[xp.cumsum(opens_run[:-1]) - 1]
    return ranks.reshape(rows.shape) - corners


def beaten(xp: Any, scores: Array, ascending: Array) -> Array:
    """For each score, how many of `ascending` lie below it, ties counting half."""
    below = xp.searchsorted(ascending, scores - TIE)
    return (below + xp.searchsorted(ascending, scores + TIE)) * 0.5


def auroc(xp: Any, positives: Array, negatives: Array) -> float:
    """The chance that a positive outscores a negative, ties counting half; NaN without both."""
    if not len(positives) or not len(negatives):
        return float("nan")
    wins = beaten(xp, xp.sort(positives), xp.sort(negatives)).sum()
    return float(wins) / (len(positives) * len(negatives))
