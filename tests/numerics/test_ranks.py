import numpy as np
import pytest
from scipy.stats import rankdata

from gpu_starplast.numerics.ranks import as_ordered_integers, average_ranks, beaten, tied_run


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (1, 1), (5, 1), (4, 50)])
@pytest.mark.parametrize("values", [[7.0], [-np.inf, -0.0, 0.0, 1.0, np.inf], np.arange(999.0)])
def test_average_ranks_are_scipy_s(backend, shape, values):
    rows = np.random.default_rng(0).choice(values, shape[::-1])
    found = average_ranks(backend.xp, backend.xp.asarray(rows).T)
    np.testing.assert_array_equal(backend.to_host(found), rankdata(rows.T, axis=1))


@pytest.mark.parametrize("levels", [1, 3, 10**6])
@pytest.mark.parametrize("sizes", [(1, 1), (40, 7), (7, 90)])
def test_beaten_counts_every_comparison(backend, levels, sizes):
    random = np.random.default_rng(levels)
    positives, negatives = (random.integers(0, levels, size) / levels for size in sizes)
    expected = [sum((p > n) + (p == n) / 2 for n in negatives) for p in positives]
    round_off = random.normal(size=sizes[0]) * 1e-13
    scores = map(backend.xp.asarray, (positives + round_off, np.sort(negatives)))
    assert beaten(backend.xp, *scores).tolist() == expected


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_ordered_integers_rank_as_the_floats_do_however_tiny(backend, kind):
    values = np.array([[1e-44, -np.inf, 0.0, -1e-40, 3, 1e-40, -0.0, -2, np.inf, 1e-44]], kind)
    found = average_ranks(backend.xp, as_ordered_integers(backend.xp, backend.xp.asarray(values)))
    np.testing.assert_array_equal(backend.to_host(found), rankdata(values, axis=1))


@pytest.mark.parametrize("ascending", [[], [1.0], [0.0, 1 - 1e-12, 1.0, 1 + 1e-12, 2.0, 2.0]])
def test_tied_runs(backend, ascending):
    scores = [3.0, 1.0, -1.0, 2.0, 0.5, 0.0]
    begin, end = tied_run(backend.xp, backend.xp.asarray(scores), backend.xp.asarray(ascending))
    assert begin.tolist() == [sum(round(x, 6) < score for x in ascending) for score in scores]
    assert end.tolist() == [sum(round(x, 6) <= score for x in ascending) for score in scores]
