"""The search for each gene's nearest training genes."""

import numpy as np
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import spans

# Added to a squared distance, which keeps the root smooth at 0.
SMOOTHING = 0.01
# Far above round-off and far below any real difference, so that ties go to the earlier row.
TIE_BREAK = 1e-5
# Distances computed at a time: few enough to stay in the cache.
DISTANCES = 2**17


def nearest(queries: Array, rows: Array, discounts: csr_array, k: int) -> tuple[Array, Array]:
    """For each query, the `k` rows of least distance less discount, ascending, and those values."""
    left = np.c_[-2 * queries, np.vecdot(queries, queries) + SMOOTHING, np.ones(len(queries))]
    right = np.vstack([rows.T, np.ones(len(rows)), np.vecdot(rows, rows)])
    tie_break = np.linspace(0, TIE_BREAK, len(rows))
    chosen, values = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    for part in spans(len(queries), DISTANCES // len(rows)):
        distances = np.sqrt(left[part] @ right) - discounts[part].toarray()
        chosen[part] = np.sort((distances + tie_break).argpartition(k - 1)[:, :k])
        values[part] = np.take_along_axis(distances, chosen[part], axis=1)
    return chosen, values
