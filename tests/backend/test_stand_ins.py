"""The stand-in for CuPy refuses what CuPy refuses: otherwise tests over it would show nothing."""

from importlib.util import find_spec
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest

from tests.support import cupy_api
from tests.support import cupy_stand_in as xp
from tests.support.backends import make_backend
from tests.support.device_counts import counting

MISTAKES = {
    "silent conversion": lambda x: np.asarray(x),
    "conversion by pandas": lambda x: pd.DataFrame({"x": x}),
    "a host operand": lambda x: x + np.arange(4),
    "a host operand first": lambda x: np.arange(4) * x,
    "a list operand": lambda x: xp.maximum(x, [1, 2, 3, 4]),
    "a host argument": lambda x: xp.concatenate([x, np.arange(4)]),
    "a list argument": lambda x: xp.concatenate([[0], x]),
    "a host value": lambda x: x.__setitem__(slice(None), np.arange(4)),
    "indexing a host array": lambda x: np.arange(4)[x],
    "a device number as a count": lambda x: range(x.sum()),
    "a device number as a size": lambda x: xp.zeros(x.max()),
    "a device number as a key": lambda x: {x[0]: 1},
    "a missing function": lambda x: xp.insert(x, 0, 1),
    "a missing keyword": lambda x: x.max(initial=0),
    "a masked ufunc": lambda x: xp.divide(x, x, where=x > 0),
    "a missing ufunc method": lambda x: xp.maximum.accumulate(x),
    "lexsort of a tuple": lambda x: xp.lexsort((x, x)),
    "a kind of sort": lambda x: xp.argsort(x, kind="mergesort"),
    "a race": lambda x: x.__setitem__(x // 2, x),
    "sorting a view in place": lambda x: x[::2].sort(),
    "an atomic on bytes": lambda x: xp.add.at(x.astype(np.uint8), x, 1),
    "text": lambda x: xp.asarray(["GRA17"]),
}


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_mistakes_are_refused(mistake):
    with pytest.raises((TypeError, AttributeError, ValueError, NotImplementedError)):
        mistake(xp.arange(4))


def test_a_subnormal_float32_is_taken_for_zero():
    assert (xp.asarray(np.float32([1e-40, 1e-30])) > 0).tolist() == [False, True]


def test_sums_and_eigenvectors_are_right_but_not_numpys():
    values = np.random.default_rng(0).normal(size=(40, 300))
    square, sums = values @ values.T, xp.asarray(values).sum(axis=1).get()
    assert 0 < np.abs(sums - values.sum(axis=1)).max() < 1e-12
    eigenvalues, vectors = (part.get() for part in xp.linalg.eigh(xp.asarray(square)))
    np.testing.assert_allclose(vectors * eigenvalues @ vectors.T, square, atol=1e-9)
    assert not np.allclose(vectors, np.linalg.eigh(square)[1])


def test_launches_and_transfers_are_counted_and_views_are_not():
    with counting() as counts:
        x = xp.asarray(np.arange(6)).reshape(2, 3).T[1:]
        int((x[x > 1] + 1).sum())
    assert {kind: n for (kind, _), n in counts.items()} == {
        "uploads": 1,
        "launches": 4,
        "downloads": 2,
    }


@pytest.mark.parametrize("kind", ["strided", "narrow", "on the host"])
def test_kernels_refuse_arrays_that_they_would_misread(kind):
    backend, genes = make_backend("cupy-stand-in"), xp.zeros(1, dtype=np.int32)
    offsets = {
        "strided": xp.zeros(4, dtype=np.int64)[::2],
        "narrow": xp.zeros(2, dtype=np.int32),
        "on the host": np.zeros(2, dtype=np.int64),
    }
    with pytest.raises((TypeError, ValueError), match="offsets was given"):
        backend.find_edges(offsets[kind], genes, genes, genes, genes)


@pytest.mark.skipif(find_spec("cupy") is None, reason="CuPy is not installed")
def test_the_stand_in_offers_nothing_that_the_installed_cupy_lacks():
    import cupy

    installed = {name: words for name, *words in map(str.split, cupy_api.describe_installed())}
    for name, words in cupy_api.recorded().items():
        if name in installed:
            assert set(words) <= set(installed[name]), name
        elif hasattr(np, name) or "." in name:
            # Releases differ in what they compile, which hides the parameters.
            assert callable(attrgetter(name)(cupy))
