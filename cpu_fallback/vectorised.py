"""The loops that score pairs, in NumPy alone, for queries that end before Numba could load."""

import sys

import numpy as np

from cpu_fallback.loops import Array

# NumPy runs this many of a loop's steps in a tenth of the time that Numba takes to load. Once a
# process has run ten times as many, loading Numba would have been quicker.
STEPS = 2_000_000
_done = [0]


def is_quicker(steps: int) -> bool:
    """Whether to do this much work here. The work is then counted as done."""
    if "numba" in sys.modules or steps > STEPS or _done[0] > 10 * STEPS:
        return False
    _done[0] += steps
    return True


def find_entries(offsets: Array, partners: Array, rows: Array, columns: Array) -> Array:
    """Where a CSR matrix with ascending rows has each cell, or -1. All are bisected at once."""
    if not len(partners):
        return np.full(len(rows), -1)
    low, end = offsets[rows].astype(np.int64), offsets[rows + 1]
    width = end - low
    while width.max(initial=0) > 1:
        half = width >> 1
        low += half * (partners.take(low + half, mode="clip") <= columns)
        width -= half
    return np.where((low < end) & (partners.take(low, mode="clip") == columns), low, -1)


def shared_entries(offsets: Array, partners: Array, a: Array, b: Array) -> tuple[Array, ...]:
    """For each column that a pair's rows share: the pair, and the entries of `a` and of `b`."""
    counts = offsets[b + 1] - offsets[b]
    pairs = np.repeat(np.arange(len(b)), counts)
    of_b = np.arange(len(pairs)) + (offsets[b + 1] - np.cumsum(counts))[pairs]
    of_a = find_entries(offsets, partners, a[pairs], partners[of_b])
    return pairs[of_a >= 0], of_a[of_a >= 0], of_b[of_a >= 0]


def find_edges(offsets: Array, partners: Array, edges: Array, a: Array, b: Array) -> Array:
    entries = find_entries(offsets, partners, a, b)
    entries[entries >= 0] = edges[entries[entries >= 0]]
    return entries


def dot_pairs(left: Array, right: Array, a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", left[a], right[b], dtype=np.float64)


def sum_shared(offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array) -> Array:
    pairs, _, entries = shared_entries(offsets, partners, a, b)
    return _sums(pairs, gene_weights[partners[entries]], len(a))


def dot_shared(offsets: Array, partners: Array, weights: Array, a: Array, b: Array) -> Array:
    pairs, of_a, of_b = shared_entries(offsets, partners, a, b)
    return _sums(pairs, weights[of_a] * weights[of_b], len(a))


def sum_partners(offsets: Array, partners: Array, weights: Array, block: Array) -> Array:
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    terms = [_sums(rows, weights * column[partners], len(offsets) - 1) for column in block.T]
    return np.array(terms, dtype=np.float64).reshape(block.shape[1], len(offsets) - 1).T.copy()


def _sums(places: Array, values: Array, count: int) -> Array:
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, places, values)
    return sums
