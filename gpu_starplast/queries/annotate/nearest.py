"""Each gene's nearest voters, exactly, without a root or a sort for the many that are far."""

import numpy as np
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import spans

# Added to a squared distance, which keeps the root smooth at 0.
SMOOTHING = 0.01
# Far above round-off, far below any real difference: equal voters go in the order given.
PRECEDENCE = 1e-5
# With this many heaps for each voter wanted, few of the nearest share one.
HEAPS = 8
# With more than this share of the voters near, as when many are equal, ranking all is quicker.
CROWDED = 0.2
# Distances computed at a time, which bounds memory.
CELLS = 2**19


def nearest_voters(genes: Array, voters: Array, pulls: csr_array, size: int) -> tuple[Array, Array]:
    """For each row of `genes`: the places of the `size` least remote `voters`, and how remote.

    Remoteness is the distance between two rows, less the pull between them.
    """
    left = np.c_[-2 * genes, np.vecdot(genes, genes) + SMOOTHING, np.ones(len(genes))]
    right = np.vstack([voters.T, np.ones(len(voters)), np.vecdot(voters, voters)])
    pulled = np.arange(len(genes)).repeat(np.diff(pulls.indptr)) * len(voters) + pulls.indices
    chosen, remoteness = np.empty((len(genes), size), np.int64), np.empty((len(genes), size))
    for part in spans(len(genes), CELLS // len(voters)):
        squares = left[part] @ right
        own = slice(pulls.indptr[part.start], pulls.indptr[part.stop])
        cells = pulled[own] - part.start * len(voters)
        squares.put(cells, _square(np.sqrt(squares.take(cells)) - pulls.data[own]))
        chosen[part] = _least(squares, size)
        remoteness[part] = _root(np.take_along_axis(squares, chosen[part], axis=1))
    return chosen, remoteness


def _least(squares: Array, size: int) -> Array:
    """The places of each row's `size` least cells, in the order of the row."""
    height, width = squares.shape
    heaps = min(HEAPS * size, width)
    # Each heap's least is another cell, so `size` cells at the least lie within this bound.
    least = squares[:, : width - width % heaps].reshape(height, -1, heaps).min(axis=1)
    bound = _root(np.partition(least, size - 1)[:, size - 1, None]) + PRECEDENCE
    is_near, precedence = squares <= _square(bound), PRECEDENCE / max(width - 1, 1)
    if np.count_nonzero(is_near) > CROWDED * squares.size:
        return _smallest(_root(squares) + precedence * np.arange(width), size)
    near = np.flatnonzero(is_near)
    rows, places = np.divmod(near, width)
    counts = np.bincount(rows)
    is_filled = np.arange(counts.max()) < counts[:, None]
    ranked = np.full(is_filled.shape, np.inf)
    ranked[is_filled] = _root(squares.take(near)) + precedence * places
    return places[_smallest(ranked, size) + (counts.cumsum() - counts)[:, None]]


def _smallest(values: Array, size: int) -> Array:
    return np.sort(values.argpartition(size - 1)[:, :size])


def _square(values: Array) -> Array:
    """Keeps the sign, and so the order: a strong pull makes a remoteness negative."""
    return values * np.abs(values)


def _root(squares: Array) -> Array:
    roots = np.abs(squares)
    return np.copysign(np.sqrt(roots, out=roots), squares, out=roots)
