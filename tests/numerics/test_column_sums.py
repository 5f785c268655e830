import numpy as np
import pytest

from gpu_starplast.numerics.column_sums import ColumnSums


@pytest.mark.parametrize("runs", [1, 5, 128, 300])
def test_each_run_is_summed_without_the_columns_left_out(backend, runs):
    rng = np.random.default_rng(runs)
    owners = np.repeat(np.arange(runs), rng.integers(1, 5, runs))
    owners = np.insert(owners, rng.integers(len(owners) + 1, size=7), -1)
    rows = rng.normal(size=(6, len(owners)))
    expected = np.column_stack([rows[:, owners == run].sum(axis=1) for run in range(runs)])
    found = ColumnSums.of(backend, owners)(backend.xp.asarray(rows))
    np.testing.assert_allclose(backend.to_host(found), expected, atol=1e-12)
