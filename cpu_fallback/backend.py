"""The `numpy` backend. `gpu_starplast.backend.protocol.Backend` says what each operation means."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

import numpy as np

from cpu_fallback import loops, portable, threads
from cpu_fallback.loops import Array, Loop, Matrix


class NumpyBackend:
    name = "numpy"
    # Temporaries of this many elements stay in a core's cache.
    batch = 2**17
    # Large enough for BLAS to reach its peak, small enough to be scanned from cache.
    tile = 1024
    # Adding paths costs a search for each row of a tile, so tiles are low and wide.
    stretch = 16

    @property
    def xp(self) -> ModuleType:
        return np

    @property
    def workers(self) -> int:
        return threads.thread_count()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return threads.thread_map(function, items)

    def running(self) -> AbstractContextManager[None]:
        return threads.single_threaded_blas()

    def to_host(self, array: Array) -> Array:
        return array

    def to_device(self, array: Array) -> Array:
        return array

    def synchronize(self) -> None:
        """Nothing runs behind the caller's back on the CPU."""

    def strongest_edges(self, a: Array, b: Array, rank: Array, count: int) -> Array:
        return portable.strongest_edges(np, a, b, rank, count)

    def distinct(self, keys: Array) -> Array:
        return portable.distinct(np, keys)

    def shared_partners(
        self, offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array
    ) -> Array:
        return _over_shared(loops.sum_shared, offsets, partners, gene_weights, a, b)

    def propose_nearest(self, rows: Array, count: int) -> None:
        return None

    def start_fit(self, features: Array, labels: Array, weights: Array) -> None:
        return None

    def find_edges(
        self, offsets: Array, partners: Array, edges: Array, a: Array, b: Array
    ) -> Array:
        out = np.empty(len(a), np.int64)
        loops.find_edges(len(a), 16 * len(a), offsets, partners, edges, a, b, out)
        return out

    def dot_pairs(self, left: Array, right: Array, a: Array, b: Array) -> Array:
        out = np.empty(len(a))
        loops.dot_pairs(len(a), len(a) * left.shape[1], left, right, a, b, out)
        return out

    def dot_shared(
        self, offsets: Array, partners: Array, weights: Array, a: Array, b: Array
    ) -> Array:
        return _over_shared(loops.dot_shared, offsets, partners, weights, a, b)

    def sum_partners(self, offsets: Array, partners: Array, weights: Array, block: Array) -> Array:
        steps = (len(partners) + len(offsets)) * block.shape[1]
        block, out = np.ascontiguousarray(block), _on_cache_lines(len(offsets) - 1, block.shape[1])
        loops.sum_partners(len(out), steps, offsets, partners, weights, block, out)
        return out

    def add_paths(self, tile: Array, genes: Array, first: int, near: Matrix, far: Matrix) -> None:
        _paths(tile, genes, first, near, far, 0.0)

    def add_log_paths(
        self, tile: Array, genes: Array, first: int, near: Matrix, far: Matrix, weight: float
    ) -> None:
        if tile.dtype == np.float32:
            _paths(tile, genes, first, near, far, weight)
        else:
            portable.add_log_paths(self, tile, genes, first, near, far, weight)

    def top_k_of_product(self, near: Matrix, far: Matrix, count: int) -> tuple[Array, Array]:
        genes = len(near[0]) - 1
        columns, values = np.zeros((genes, count), np.int32), np.zeros((genes, count))
        steps = 4 * len(near[1]) * (1 + len(far[1]) // len(far[0])) + genes
        loops.top_k_of_product(genes, steps, (*near,), (*far,), columns, values)
        return columns, values

    def update_top_k(
        self, tile: Array, row: int, column: int, scores: Array, partners: Array, *, mirror: bool
    ) -> None:
        loops.update_top_k(
            len(tile), tile.size, tile, row, column, mirror, scores, partners, split=not mirror
        )


def _paths(
    tile: Array, genes: Array, first: int, near: Matrix, far: Matrix, log_weight: float
) -> None:
    middles = int((near[0][genes + 1] - near[0][genes]).sum())
    steps = middles * (1 + len(far[1]) // len(far[0])) + (tile.size if log_weight else 0)
    genes = genes.astype(np.int32, copy=False)
    loops.add_paths(len(genes), steps, tile, genes, first, (*near,), (*far,), float(log_weight))


def _over_shared(
    loop: Loop, offsets: Array, partners: Array, values: Array, a: Array, b: Array
) -> Array:
    degrees = np.diff(offsets)
    # Marking a gene's partners is paid once, walking them once a pair: mark the hub. Pairs mostly
    # come in runs of one first gene, so that one is marked unless the other has far more.
    a_is_hub = 4 * degrees[a] >= degrees[b]
    hub, other = np.where(a_is_hub, a, b), np.where(a_is_hub, b, a)
    steps = 3 * int(degrees[other].sum()) + len(a)
    order, out = portable.stable_order(np, hub), np.empty(len(a), values.dtype)
    loop(len(a), steps, offsets, partners, values, order, hub, other, out)
    return out


def _on_cache_lines(height: int, width: int) -> Array:
    """A result is often the next block, whose rows are fetched at random, a line at a time."""
    spare = np.empty(height * width + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + height * width].reshape(height, width)
