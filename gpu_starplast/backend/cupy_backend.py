"""The `cupy` backend. `protocol.Backend` says what each operation means."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cupy
import numpy as np

from cpu_fallback import portable, threads
from gpu_starplast.backend import kernels
from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.errors import BackendError

# Small blocks spread a launch of one thread per gene over the whole card.
BLOCK = 64
# The columns of a row that one thread of `add_paths` owns, so that it needs no atomics.
RUN = 256


@cache
def _kernel(name: str) -> Any:
    return _module().get_function(name)


@cache
def _module() -> Any:
    return cupy.RawModule(code=kernels.SOURCE)


def launch(name: str, sizes: tuple[int, ...], *arrays: Array) -> None:
    """Run a kernel on `sizes[0]` threads. Kernels read bare pointers, so arrays must be dense."""
    if sizes[0]:
        arguments = (*map(np.int64, sizes), *arrays)
        _kernel(name)((-(-sizes[0] // BLOCK),), (BLOCK,), arguments)


def as_genes(*arrays: Array) -> list[Array]:
    return [cupy.ascontiguousarray(array, dtype=np.int32) for array in arrays]


def is_out_of_memory(error: Exception) -> bool:
    """cuGraph, cuBLAS and the CUDA runtime say so only in the text of a RuntimeError."""
    words = ("bad_alloc", "out_of_memory", "out of memory", "ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(word in str(error) for word in words)


class CupyBackend:
    name = "cupy"
    # Large enough to hide the cost of a launch, small enough for an 8 GB card.
    batch = 2**25
    tile, stretch = 8192, 1
    workers = 1

    @property
    def xp(self) -> Any:
        return cupy

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return [function(item) for item in items]

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            # The host only solves small systems, where waking BLAS threads costs the most.
            with threads.single_threaded_blas():
                yield
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, BackendError) or not is_out_of_memory(error):
                raise
            raise BackendError(
                f"the {self.name} backend ran out of memory ({error}). Free the card, use a "
                "larger one, or run with --backend numpy."
            ) from error

    def try_out(self) -> None:
        """Raise unless the card, the kernel compiler and cuBLAS all work."""
        square, genes = cupy.ones((2, 2)), cupy.zeros(1, dtype=np.int32)
        self.to_host(self.dot_pairs(square @ square, square, genes, genes))

    def to_host(self, array: Array) -> Any:
        return cupy.asnumpy(array)

    def to_device(self, array: Any) -> Array:
        uploaded = cupy.empty(array.shape, dtype=array.dtype)
        uploaded.set(np.ascontiguousarray(array))
        return uploaded

    def synchronize(self) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    def strongest_edges(self, a: Array, b: Array, rank: Array, count: int) -> Array:
        return portable.strongest_edges(cupy, a, b, rank, count)

    def distinct(self, keys: Array) -> Array:
        return portable.distinct(cupy, keys)

    def shared_partners(
        self, offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array
    ) -> Array:
        out = cupy.empty(len(a), dtype=np.int64)
        launch("shared_partners", (len(a),), offsets, partners, gene_weights, *as_genes(a, b), out)
        return out

    def propose_nearest(self, rows: Array, count: int) -> tuple[Array, Array] | None:
        return None

    def start_fit(self, features: Array, labels: Array, weights: Array) -> Any | None:
        return None

    def find_edges(
        self, offsets: Array, partners: Array, edges: Array, a: Array, b: Array
    ) -> Array:
        out = cupy.empty(len(a), dtype=np.int64)
        launch("find_edges", (len(a),), offsets, partners, edges, *as_genes(a, b), out)
        return out

    def dot_pairs(self, left: Array, right: Array, a: Array, b: Array) -> Array:
        left, right = cupy.ascontiguousarray(left), cupy.ascontiguousarray(right, dtype=left.dtype)
        out = cupy.empty(len(a), dtype=np.float64)
        sizes = (len(a), left.shape[1])
        launch(f"dot_pairs_{left.dtype.name}", sizes, left, right, *as_genes(a, b), out)
        return out

    def dot_shared(
        self, offsets: Array, partners: Array, weights: Array, a: Array, b: Array
    ) -> Array:
        out = cupy.empty(len(a), dtype=np.float64)
        launch("dot_shared", (len(a),), offsets, partners, weights, *as_genes(a, b), out)
        return out

    def sum_partners(self, offsets: Array, partners: Array, weights: Array, block: Array) -> Array:
        block = cupy.ascontiguousarray(block, dtype=np.float64)
        out = cupy.empty((len(offsets) - 1, block.shape[1]), dtype=np.float64)
        sizes = (out.size, out.shape[1])
        launch("sum_partners", sizes, offsets, *as_genes(partners), weights, block, out)
        return out

    def add_paths(self, tile: Array, genes: Array, first: int, near: Sparse, far: Sparse) -> None:
        height, width = tile.shape
        sizes = (height * -(-width // RUN), RUN, width, first)
        launch(f"add_paths_{tile.dtype.name}", sizes, *as_genes(genes), *near, *far, tile)

    def add_log_paths(
        self, tile: Array, genes: Array, first: int, near: Sparse, far: Sparse, weight: float
    ) -> None:
        portable.add_log_paths(self, tile, genes, first, near, far, weight)

    def top_k_of_product(self, near: Sparse, far: Sparse, count: int) -> tuple[Array, Array]:
        return portable.top_k_of_product(cupy, near, far, count, self.batch // 4)

    def update_top_k(
        self, tile: Array, row: int, column: int, scores: Array, partners: Array, *, mirror: bool
    ) -> None:
        tile = cupy.ascontiguousarray(tile, dtype=scores.dtype)
        kind, (height, width), kept = tile.dtype.name, tile.shape, scores.shape[1]
        sides = [(height, width, width, 1, row, column), (width, height, 1, width, column, row)]
        for sizes in sides[: 1 + mirror]:
            tops = cupy.empty(sizes[0] * -(-sizes[1] // kernels.GROUP), dtype=tile.dtype)
            launch(f"group_maxima_{kind}", (tops.size, *sizes[:4]), tile, tops)
            launch(f"update_top_k_{kind}", (*sizes, kept), tile, tops, scores, partners)
