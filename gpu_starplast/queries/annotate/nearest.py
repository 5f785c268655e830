"""The search for each gene's nearest training genes, in time that grows in step with the genes.

Among few rows the search is exact. Many rows are clustered by k-means, and a query is compared with
the rows in and around its cluster, and with every row for which it has a discount.
"""

import numpy as np
from scipy.sparse import csr_array

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import spans

# Added to a squared distance, which keeps the root smooth at 0.
SMOOTHING = 0.01
# Far above round-off and far below any real difference, so that ties go to the earlier row.
TIE_BREAK = 1e-5
# The rows searched for each cluster, and the mean number in one.
CANDIDATES, CLUSTER_ROWS = 4096, 512
# The centres need only be rough: a few rounds of k-means, on a sample of rows for each.
ROUNDS, SAMPLED_ROWS = 4, 64
# Queries compared at a time: few enough for their distances to stay in the cache.
BLOCK_QUERIES = 64


def nearest(
    backend: Backend, queries: Array, rows: Array, discounts: csr_array, k: int
) -> tuple[Array, Array]:
    """For each query, the `k` rows of least distance less discount, in row order, and those values.

    `rows` must be in random order. `discounts` has an entry for some pairs of query and row.
    """
    left, right = _as_left(queries), _as_right(rows)
    centres = _cluster_centres(rows)
    clusters = _distances(queries, centres).argmin(axis=1)
    to_own_centre = _distances(rows, centres).min(axis=1)
    tie_break = np.linspace(0, TIE_BREAK, len(rows))
    chosen, values = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))

    def search(cluster: int) -> None:
        members = np.flatnonzero(clusters == cluster)
        # By how much each row misses the cluster. Plain distance would lose small outlying classes.
        margins = np.sqrt(right @ _as_left(centres)[cluster]) - to_own_centre + tie_break
        near = margins.argpartition(min(CANDIDATES, len(rows)) - 1)[:CANDIDATES]
        own, places = discounts[members], np.empty(len(rows), np.int64)
        for part in spans(len(members), BLOCK_QUERIES):
            block, offsets = members[part], own.indptr[part.start : part.stop + 1]
            entries = slice(offsets[0], offsets[-1])
            searched = np.zeros(len(rows), dtype=bool)
            searched[near] = searched[own.indices[entries]] = True
            columns = np.flatnonzero(searched)
            places[columns] = np.arange(len(columns))
            distances = left[block] @ right[columns].T
            np.sqrt(distances, out=distances)
            lines = np.arange(len(block)).repeat(np.diff(offsets))
            distances[lines, places[own.indices[entries]]] -= own.data[entries]
            best = np.sort((distances + tie_break[columns]).argpartition(k - 1)[:, :k])
            chosen[block], values[block] = columns[best], np.take_along_axis(distances, best, 1)

    backend.map(search, np.unique(clusters))
    return chosen, values


def _cluster_centres(rows: Array) -> Array:
    count = len(rows) // CLUSTER_ROWS if len(rows) > CANDIDATES else 1
    sample = rows[: count * SAMPLED_ROWS]
    centres = sample[:count]
    for _ in range(ROUNDS):
        clusters = _distances(sample, centres).argmin(axis=1)
        centres = np.stack([sample[clusters == each].mean(axis=0) for each in np.unique(clusters)])
    return centres


def _distances(points: Array, centres: Array) -> Array:
    return np.sqrt(_as_left(points) @ _as_right(centres).T)


def _as_left(points: Array) -> Array:
    """`_as_left(a) @ _as_right(b).T` gives the smoothed squared distances in one product."""
    return np.c_[-2 * points, np.vecdot(points, points) + SMOOTHING, np.ones(len(points))]


def _as_right(points: Array) -> Array:
    return np.c_[points, np.ones(len(points)), np.vecdot(points, points)]
