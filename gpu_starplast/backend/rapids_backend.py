"""The `rapids` backend: `cupy` with four steps handed to cuDF, cuGraph and cuML."""

from collections.abc import Callable
from itertools import pairwise
from operator import is_
from typing import Any

import cudf
import cuml
import cupy
import numpy as np
import pylibcugraph

from gpu_starplast.backend import spot_checks
from gpu_starplast.backend.cupy_backend import CupyBackend, as_genes, is_out_of_memory
from gpu_starplast.backend.failures import DeviceError
from gpu_starplast.backend.protocol import Array

# Newton's method finishes the fit in a few steps; each of cuML's many waits on the card.
FIT_TOLERANCE = 1e-4
# cuML logs a stalled line search to standard output, where our tables go.
SILENT = 0


class RapidsBackend(CupyBackend):
    name = "rapids"
    # A fold asks about one graph for several sets of pairs in a row.
    _last_graph: "_OverlapGraph | None" = None

    def try_out(self) -> None:
        """RAPIDS imports even where it cannot compute, so each library gets a small job."""
        super().try_out()
        genes = cupy.arange(64, dtype=np.int32)
        a, b, ones = genes[:-1], genes[1:], cupy.ones(len(genes), dtype=np.int64)
        self._call("cuDF", _strongest_ends, a, b, a, 1)
        self._call("cuDF", _distinct, ones)
        # Genes joined in squares, whose opposite corners share two partners.
        partners = cupy.sort(cupy.stack([genes ^ 1, genes ^ 2], axis=1), axis=1).ravel()
        offsets = 2 * cupy.arange(len(genes) + 1)
        self._call("cuGraph", self._shared_weights, offsets, partners, ones, a, b)
        self._call("cuML", _fit, genes[None] / len(genes), genes % 4 == 0, cupy.ones(len(genes)))

    def strongest_edges(self, a: Array, b: Array, rank: Array, count: int) -> Array:
        if not len(a) or not count:
            return cupy.zeros(0, dtype=np.int64)
        genes, edges = self._call("cuDF", _strongest_ends, a, b, rank, count)
        right = spot_checks.strongest_edges(cupy, a, b, rank, count, genes, edges)
        _require(right, "cuDF", "strongest edges")
        return edges

    def distinct(self, keys: Array) -> Array:
        if not len(keys):
            return keys
        found = self._call("cuDF", _distinct, keys)
        _require(spot_checks.distinct(cupy, keys, found), "cuDF", "distinct pairs")
        return found

    def shared_partners(
        self, offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array
    ) -> Array:
        if not len(a) or not len(partners):
            return cupy.zeros(len(a), dtype=np.int64)
        sums = self._call("cuGraph", self._shared_weights, offsets, partners, gene_weights, a, b)
        sample = spot_checks.spread(cupy, len(a), spot_checks.PAIRS)
        expected = super().shared_partners(offsets, partners, gene_weights, a[sample], b[sample])
        _require(bool((sums[sample] == expected).all()), "cuGraph", "shared partners")
        return sums

    def propose_nearest(self, rows: Array, count: int) -> tuple[Array, Array]:
        partners, cosines = self._call("cuML", _nearest, rows, count)
        _require(spot_checks.nearest(cupy, rows, partners, cosines), "cuML", "nearest genes")
        return partners, cosines

    def start_fit(self, features: Array, labels: Array, weights: Array) -> Any:
        point = self._call("cuML", _fit, features, labels, weights)
        _require(spot_checks.fit(cupy, features, labels, weights, point), "cuML", "logistic fit")
        return point

    def _shared_weights(
        self, offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array
    ) -> Array:
        given = offsets, partners, gene_weights
        if not self._last_graph or not all(map(is_, given, self._last_graph.made_from)):
            self._last_graph = None  # so that the card never holds two
            self._last_graph = _OverlapGraph(*given)
        return self._last_graph.shared_weights(a, b, self.batch)

    def _call(self, library: str, step: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except Exception as error:
            if not is_out_of_memory(error):
                raise DeviceError(
                    f"{library} failed ({type(error).__name__}: {error})",
                    "Run with --backend cupy, which gives the same results without RAPIDS.",
                ) from error
        self._last_graph = None
        # RAPIDS allocates through RMM, which cannot use the idle memory in CuPy's pool.
        cupy.get_default_memory_pool().free_all_blocks()
        return step(*arguments)


def _require(right: bool, library: str, result: str) -> None:
    if not right:
        raise DeviceError(
            f"{library} gave a wrong result for the {result}",
            "Run with --backend cupy, and report this with the file from `gpu-starplast doctor -o "
            "doctor.json`.",
        )


def _hand_over() -> None:
    """cuGraph and cuML work on streams of their own, and read bare pointers."""
    cupy.cuda.runtime.deviceSynchronize()


def _strongest_ends(a: Array, b: Array, rank: Array, count: int) -> tuple[Array, Array]:
    """Each gene beside each of its strongest edges, in order."""
    edges = cupy.arange(len(a))
    ends = cudf.DataFrame(
        {
            "gene": cupy.concatenate([a, b]),
            "rank": cupy.concatenate([rank, rank]),
            "edge": cupy.concatenate([edges, edges]),
        }
    )
    # For any one gene, the order of edges is that of partners.
    ends = ends.sort_values(["gene", "rank", "edge"], ignore_index=True)
    kept = ends[ends.groupby("gene").cumcount() < count]
    return kept["gene"].to_cupy(), kept["edge"].to_cupy()


def _distinct(keys: Array) -> Array:
    found = cudf.Series(cupy.ascontiguousarray(keys)).drop_duplicates(ignore_index=True)
    return found.sort_values(ignore_index=True).to_cupy()


class _OverlapGraph:
    """A graph as cuGraph holds it.

    Weighted overlap is the shared weight over the smaller total weight: multiply that back.
    Weights are integers, so float64 sums them exactly and rounding undoes the division.
    """

    def __init__(self, offsets: Array, partners: Array, gene_weights: Array) -> None:
        self.made_from = offsets, partners, gene_weights
        weights = gene_weights[partners]
        running = cupy.concatenate([cupy.zeros(1, dtype=np.int64), cupy.cumsum(weights)])
        self._totals = running[offsets[1:]] - running[offsets[:-1]]
        self._degrees = offsets[1:] - offsets[:-1]
        self._handle = pylibcugraph.ResourceHandle()
        self._graph = _double_cover(self._handle, offsets, partners, weights)

    def shared_weights(self, a: Array, b: Array, batch: int) -> Array:
        sums = cupy.zeros(len(a), dtype=np.int64)
        smaller = cupy.minimum(self._degrees[a], self._degrees[b])
        asked = cupy.flatnonzero(smaller)
        for pairs in _batches(asked, smaller[asked], batch):
            first, second = as_genes(a[pairs], b[pairs])
            _hand_over()
            *_, overlap = pylibcugraph.overlap_coefficients(
                self._handle, self._graph, first, second, use_weight=True, do_expensive_check=False
            )
            _hand_over()
            shared = overlap * cupy.minimum(self._totals[first], self._totals[second])
            sums[pairs] = cupy.rint(shared).astype(np.int64)
        return sums


def _batches(pairs: Array, sizes: Array, batch: int) -> list[Array]:
    """cuGraph holds the shared partners of all the pairs of a call at once."""
    if not len(pairs):
        return []
    held = cupy.cumsum(sizes)
    if (total := int(held[-1])) <= batch:
        return [pairs]
    starts = cupy.searchsorted(held, cupy.arange(0, total, batch), side="right").tolist()
    return [pairs[start:stop] for start, stop in pairwise(sorted({*starts, len(pairs)}))]


def _double_cover(handle: Any, offsets: Array, partners: Array, weights: Array) -> Any:
    """Genes joined to *copies* of their partners: an edge can then weigh what the partner does."""
    genes = len(offsets) - 1
    owners = cupy.searchsorted(offsets, cupy.arange(len(partners)), side="right") - 1
    owners, copies = as_genes(owners, partners + genes)
    sources, targets = cupy.concatenate([owners, copies]), cupy.concatenate([copies, owners])
    both_ways = cupy.concatenate([weights, weights]).astype(np.float64)
    vertices = cupy.arange(2 * genes, dtype=np.int32)
    _hand_over()
    graph = pylibcugraph.SGGraph(
        resource_handle=handle,
        graph_properties=pylibcugraph.GraphProperties(is_symmetric=True, is_multigraph=False),
        src_or_offset_array=sources,
        dst_or_index_array=targets,
        weight_array=both_ways,
        vertices_array=vertices,
        store_transposed=False,
        renumber=False,
        do_expensive_check=False,
    )
    _hand_over()
    return graph


def _nearest(rows: Array, count: int) -> tuple[Array, Array]:
    rows = cupy.ascontiguousarray(rows)
    search = cuml.NearestNeighbors(
        n_neighbors=count + 1, algorithm="brute", metric="cosine", output_type="cupy"
    )
    _hand_over()
    distances, found = search.fit(rows).kneighbors(rows)
    # Among equal rows, a row itself may come anywhere in its list, or not at all.
    distances[found == cupy.arange(len(rows))[:, None]] = np.inf
    order = cupy.argsort(distances, axis=1)[:, :count]
    partners = cupy.take_along_axis(found, order, axis=1).astype(np.int32)
    return partners, 1 - cupy.take_along_axis(distances, order, axis=1)


def _fit(features: Array, labels: Array, weights: Array) -> Any:
    # cuML's loss and gradient agree only for weights of mean 1, so C takes their scale.
    scale = float(weights.mean())
    model = cuml.LogisticRegression(C=scale, tol=FIT_TOLERANCE, verbose=SILENT, output_type="cupy")
    table = cupy.ascontiguousarray(features).T
    classes, shares = labels.astype(np.int32), weights / scale
    _hand_over()
    model.fit(table, classes, sample_weight=shares)
    return np.concatenate([cupy.asnumpy(model.intercept_), cupy.asnumpy(model.coef_)[0]])
