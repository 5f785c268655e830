"""Arrays that are many ranges of unequal length, laid end to end."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array


def tally(xp: Any, values: Array, below: int, weights: Array | None = None) -> Array:
    """`bincount`, as int32 or float64. CuPy's own copies every bin for each block of threads."""
    counts = xp.zeros(below, dtype=np.int32 if weights is None else np.float64)
    xp.add.at(counts, values, np.int32(1) if weights is None else weights)
    return counts


def expand(xp: Any, firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Lay the ranges `firsts[i] : firsts[i] + counts[i]` end to end: each item's `i` and value."""
    if not len(counts):
        return xp.zeros(0, dtype=np.int64), xp.zeros(0, dtype=np.int64)
    ends = xp.cumsum(counts)
    source = xp.cumsum(tally(xp, ends, int(ends[-1]) + 1)[:-1], dtype=np.int64)
    return source, xp.arange(len(source)) + (firsts + counts - ends)[source]


def entries_of(xp: Any, offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The offsets of a CSR matrix that keeps only these rows, and the entries that it keeps."""
    counts = xp.zeros(len(offsets), dtype=np.int64)
    counts[1:][rows] = offsets[1:][rows] - offsets[rows]
    listed = xp.flatnonzero(counts[1:])
    return xp.cumsum(counts), expand(xp, offsets[listed], counts[1:][listed])[1]


def sum_ranges(xp: Any, values: Array, bounds: Array) -> Array:
    """The int64 sums of `values` between consecutive `bounds`. Overflow wraps around."""
    running = xp.zeros(len(values) + 1, dtype=np.int64)
    running[1:] = xp.cumsum(values, dtype=np.int64)
    return running[bounds[1:]] - running[bounds[:-1]]


def run_bounds(xp: Any, keys: Array) -> Array:
    """Where each run of equal keys starts, and where the last one ends."""
    opens = xp.ones(len(keys) + 1, dtype=bool)
    opens[1:-1] = keys[1:] != keys[:-1]
    return xp.flatnonzero(opens)


def even_slices(costs: NDArray[Any], most: int) -> list[slice]:
    """Consecutive slices that each cost about `most`, or hold one dearer item."""
    bounds = run_bounds(np, (np.cumsum(costs) - costs) // most).tolist()
    return [slice(*pair) for pair in pairwise(bounds)]
