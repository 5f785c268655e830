"""Stand-ins for the parts of cuDF, cuML and cuGraph that we call, as awkward as those may be.

They run on pandas, scikit-learn and SciPy, and prove nothing about hardware.
"""

import warnings
from functools import wraps
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import sparse

from tests.support import cupy_stand_in as xp
from tests.support.device_counts import count, counting

# The real name of each entry point, with the forms of call seen: (positional count, keywords).
CALLS = {}


def stands_for(name):
    CALLS[name] = set()

    def decorate(function):
        @wraps(function)
        def recording(*arguments, **options):
            CALLS[name].add((len(arguments), tuple(options)))
            count("library_calls")
            # The stand-in's own transfers are not the library's.
            with counting():
                return function(*arguments, **options)

        return recording

    return decorate


def read(array, *kinds):
    """The libraries read a bare pointer, so strides and other types would be misread."""
    assert isinstance(array, xp.ndarray), "not on the device"
    assert not kinds or array.dtype in kinds, f"{array.dtype} would be misread"
    assert array.flags.c_contiguous or array.flags.f_contiguous, "strides would be ignored"
    assert array.size, "empty input is not handled"
    return array.get()


class Series:
    @stands_for("cudf.Series.__init__")
    def __init__(self, data):
        self._series = data if isinstance(data, pd.Series) else pd.Series(read(data))

    @stands_for("cudf.Series.__lt__")
    def __lt__(self, other):
        return Series(self._series < other)

    @stands_for("cudf.Series.drop_duplicates")
    def drop_duplicates(self, *, ignore_index=False):
        return Series(self._series[::-1].drop_duplicates(ignore_index=ignore_index))

    @stands_for("cudf.Series.sort_values")
    def sort_values(self, *, ignore_index=False):
        return Series(self._series.sort_values(ignore_index=ignore_index))

    @stands_for("cudf.Series.to_cupy")
    def to_cupy(self):
        return xp.asarray(self._series.to_numpy())


class DataFrame:
    @stands_for("cudf.DataFrame.__init__")
    def __init__(self, data):
        if isinstance(data, dict):
            data = pd.DataFrame({name: read(column) for name, column in data.items()})
        self._frame = data

    @stands_for("cudf.DataFrame.__getitem__")
    def __getitem__(self, key):
        if isinstance(key, str):
            return Series(self._frame[key])
        return DataFrame(self._frame[key._series.to_numpy()])

    @stands_for("cudf.DataFrame.sort_values")
    def sort_values(self, by, *, ignore_index=False):
        # Reversed first, so that nothing can lean on the order of ties.
        return DataFrame(self._frame[::-1].sort_values(by, ignore_index=ignore_index))

    @stands_for("cudf.DataFrame.groupby")
    def groupby(self, by):
        return GroupBy(self._frame.groupby(by))


class GroupBy:
    def __init__(self, groups):
        self._groups = groups

    @stands_for("cudf.core.groupby.groupby.DataFrameGroupBy.cumcount")
    def cumcount(self):
        return Series(self._groups.cumcount().astype(np.int32))


class NearestNeighbors:
    @stands_for("cuml.NearestNeighbors.__init__")
    def __init__(self, *, n_neighbors, algorithm, metric, output_type):
        assert (algorithm, metric, output_type) == ("brute", "cosine", "cupy")
        self._count = n_neighbors

    @stands_for("cuml.NearestNeighbors.fit")
    def fit(self, rows):
        self._rows = read(rows).astype(np.float32)
        assert self._count <= len(self._rows), "n_neighbors must be <= number of samples in index"
        assert self._rows.any(axis=1).all(), "a row of zeros gives NaN distances"
        return self

    @stands_for("cuml.NearestNeighbors.kneighbors")
    def kneighbors(self, rows):
        from sklearn.metrics.pairwise import cosine_distances

        distances = cosine_distances(read(rows).astype(np.float32), self._rows)
        # Round-off that breaks ties at random, and can put a row behind its duplicates.
        random = np.random.default_rng(0)
        noise = random.random(distances.shape, dtype=np.float32) - np.float32(0.5)
        distances += noise * np.float32((rows.shape[1] + 8) * 2.0**-23)
        found = np.argpartition(distances, self._count - 1, axis=1)[:, : self._count].copy()
        return xp.asarray(np.take_along_axis(distances, found, axis=1)), xp.asarray(found)


class LogisticRegression:
    @stands_for("cuml.LogisticRegression.__init__")
    def __init__(self, *, C, tol, verbose, output_type):
        assert output_type == "cupy"
        self._strength = C

    @stands_for("cuml.LogisticRegression.fit")
    def fit(self, table, classes, sample_weight):
        from sklearn import linear_model

        weights = read(sample_weight, np.float64)
        assert np.isclose(weights.mean(), 1), "the loss and its gradient would disagree"
        with warnings.catch_warnings(action="ignore"):
            # Stopped well short of the optimum.
            model = linear_model.LogisticRegression(C=self._strength, max_iter=6)
            model.fit(read(table, np.float64), read(classes), sample_weight=weights)
        self.coef_, self.intercept_ = xp.asarray(model.coef_), xp.asarray(model.intercept_)
        return self


@stands_for("pylibcugraph.ResourceHandle")
def ResourceHandle():
    return object()


@stands_for("pylibcugraph.GraphProperties")
def GraphProperties(*, is_symmetric, is_multigraph):
    assert is_symmetric, "similarity algorithms require an undirected (symmetric) graph"
    assert not is_multigraph


@stands_for("pylibcugraph.SGGraph")
def SGGraph(*, src_or_offset_array, dst_or_index_array, weight_array, vertices_array, **options):
    assert not options["renumber"]
    assert not options["store_transposed"]
    vertices = read(vertices_array, np.int32)
    assert np.array_equal(vertices, np.arange(len(vertices)))
    ends = read(src_or_offset_array, np.int32), read(dst_or_index_array, np.int32)
    weights = read(weight_array, np.float32, np.float64)
    graph = sparse.csr_array((weights, ends), shape=(len(vertices), len(vertices)))
    assert graph.nnz == len(weights), "an edge is listed twice"
    assert not (graph != graph.T).nnz, "declared symmetric, which nothing would check"
    return graph


@stands_for("pylibcugraph.overlap_coefficients")
def overlap_coefficients(resource_handle, graph, first, second, use_weight, do_expensive_check):
    a, b = read(first, np.int32), read(second, np.int32)
    graph = graph if use_weight else graph.sign()
    totals = graph.sum(axis=1)
    shared, smaller = graph[a].minimum(graph[b]).sum(axis=1), np.minimum(totals[a], totals[b])
    overlap = np.divide(shared, smaller, out=np.zeros_like(shared), where=smaller > 0)
    return first, second, xp.asarray(overlap)


MODULES = {
    "cudf": SimpleNamespace(DataFrame=DataFrame, Series=Series),
    "cuml": SimpleNamespace(
        LogisticRegression=LogisticRegression, NearestNeighbors=NearestNeighbors
    ),
    "pylibcugraph": SimpleNamespace(
        GraphProperties=GraphProperties,
        ResourceHandle=ResourceHandle,
        SGGraph=SGGraph,
        overlap_coefficients=overlap_coefficients,
    ),
}
