"""Sparse products and their largest entries, against dense matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Sparse
from gpu_starplast.numerics import sparse
from gpu_starplast.numerics.sparse import LazyMatrix, rows_reaching, some_rows, transposed


def upload(backend, dense):
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    return Sparse(*map(backend.xp.asarray, (offsets, columns.astype("i4"), dense[rows, columns])))


def download(backend, matrix, width):
    offsets, columns, values = map(backend.to_host, matrix)
    found = csr_array((values, columns, offsets), shape=(len(offsets) - 1, width))
    assert found.has_sorted_indices
    return found.toarray()


def largest(dense, count):
    """Each row's largest entries, ties going to the lower column."""
    kept = np.zeros_like(dense)
    for row, values in zip(kept, dense, strict=True):
        best = np.argsort(-values, kind="stable")[:count]
        row[best] = values[best]
    return kept


def random_matrix(seed, levels, size=70):
    """Rows run from empty to full."""
    rng = np.random.default_rng(seed)
    filled = rng.random((size, size)) < np.linspace(0, 1, size)[:, None] ** 4
    return filled * rng.integers(1, levels + 1, (size, size)).astype(float)


@pytest.mark.parametrize("levels", [1, 3, 60_000])
@pytest.mark.parametrize("count", [1, 7, 90])
def test_top_k_of_product(backend, levels, count):
    backend.batch = 4000
    near, far = random_matrix(0, levels), random_matrix(1, levels)
    columns, values = map(
        backend.to_host,
        backend.top_k_of_product(upload(backend, near), upload(backend, far), count),
    )
    found = np.zeros_like(near)
    np.add.at(found, (np.arange(70)[:, None], columns), values)
    assert_array_equal(found, largest(near @ far, count))


@pytest.mark.parametrize("stay", [0, 0.25])
def test_two_steps(backend, stay):
    step = random_matrix(2, 64) / 64
    found = sparse.two_steps(backend, upload(backend, step * (1 - np.eye(70))), 5, 9, stay=stay)
    step *= 1 - np.eye(70)
    expected = largest(step @ (largest(step, 5) + stay * np.eye(70)), 9)
    assert_allclose(download(backend, found, 70), expected, atol=1e-12)


def test_transposing_and_stacking(backend):
    upper, lower = random_matrix(3, 9)[:, :50], random_matrix(4, 9)[::-1, :50]
    both = sparse.stacked(backend.xp, upload(backend, upper), upload(backend, lower))
    assert_array_equal(download(backend, both, 50), np.vstack([upper, lower]))
    wide = sparse.side_by_side(backend.xp, upload(backend, upper), upload(backend, lower), 50)
    assert_array_equal(download(backend, wide, 100), np.hstack([upper, lower]))
    turned = sparse.transposed(backend.xp, both, 50)
    assert_array_equal(download(backend, turned, 140), np.vstack([upper, lower]).T)


@pytest.mark.parametrize("seed", range(3))
def test_a_lazy_transpose_is_right_in_the_rows_asked_and_is_soon_made_whole(seed):
    rng = np.random.default_rng(seed)
    full, made = rng.random((40, 40)) * (rng.random((40, 40)) < 0.1), []
    rows, columns = np.nonzero(full)
    offsets = np.searchsorted(rows, np.arange(41))
    matrix = Sparse(offsets, columns.astype(np.int32), full[rows, columns])

    def make(asked):
        made.append(asked is None)
        return transposed(np, some_rows(np, matrix, rows_reaching(np, matrix, asked, 40)), 40)

    lazy = LazyMatrix(make, 40, overhead=0.25)
    for asked in rng.integers(40, size=(6, 2)):
        found, dense = lazy(asked), np.zeros((40, 40))
        dense[np.arange(40).repeat(np.diff(found.offsets)), found.columns] = found.values
        assert (dense[asked] == full.T[asked]).all()
    assert made == [False, False, False, True]
