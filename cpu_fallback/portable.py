"""Operations in plain array code, so that CuPy runs the very same lines through `xp`."""

from itertools import pairwise
from types import ModuleType
from typing import Any

LOW_HALF = 2**32 - 1


def stable_order(xp: ModuleType, values: Any) -> Any:
    """A stable argsort of 32-bit integers: sorting packed keys is several times faster."""
    keys = values.astype(xp.int64, order="C")
    keys <<= 32
    keys |= xp.arange(values.shape[-1])
    keys.sort()
    keys &= LOW_HALF
    return keys


def distinct(xp: ModuleType, keys: Any) -> Any:
    """The distinct keys, ascending."""
    keys = xp.sort(keys)
    first = xp.ones(len(keys), dtype=bool)
    first[1:] = keys[1:] != keys[:-1]
    return keys[xp.flatnonzero(first)]


def strongest_edges(xp: ModuleType, a: Any, b: Any, rank: Any, count: int) -> Any:
    """The edges among either end's `count` of lowest `rank`; ties go to the lower partner."""
    # Edges come sorted by (a, b), so for any one gene the order of edges is that of partners.
    by_rank = stable_order(xp, rank)
    ends = xp.stack([a[by_rank], b[by_rank]], axis=1).ravel()
    order = stable_order(xp, ends)
    genes = ends[order]
    kept = xp.ones(len(genes), dtype=bool)
    kept[count:] = genes[count:] != genes[: max(len(genes) - count, 0)]
    return by_rank[order[kept] >> 1]


def add_log_paths(
    backend: Any, tile: Any, genes: Any, first: int, near: Any, far: Any, weight: float
) -> None:
    sums = backend.xp.ones_like(tile)
    backend.add_paths(sums, genes, first, near, far)
    backend.xp.log(sums, out=sums)
    sums *= weight
    tile += sums


def top_k_of_product(xp: Any, near: Any, far: Any, count: int, batch: int) -> tuple[Any, Any]:
    """Every two-step path is listed and sorted, about `batch` of them at a time."""
    (offsets, middles, weights), (far_offsets, columns, far_weights) = near, far
    genes = len(offsets) - 1
    chosen, totals = xp.zeros((genes, count), dtype=xp.int32), xp.zeros((genes, count))
    # Where the paths through each entry of `near` start, and those of each row.
    starts = xp.zeros(len(middles) + 1, dtype=xp.int64)
    starts[1:] = xp.cumsum(far_offsets[middles + 1] - far_offsets[middles])
    row_starts = starts[offsets]
    limits = xp.arange(0, int(starts[-1]) + batch, batch)
    bounds = row_starts[xp.minimum(xp.searchsorted(row_starts, limits), genes)].tolist()
    for first, last in pairwise(sorted(set(bounds))):
        paths = xp.arange(first, last)
        steps = xp.searchsorted(starts, paths, side="right") - 1
        entries = far_offsets[middles[steps]] + (paths - starts[steps])
        keys = (xp.searchsorted(offsets, steps, side="right") - 1) << 32 | columns[entries]
        order = xp.argsort(keys)
        keys, running = (
            keys[order],
            xp.cumsum((weights[steps] * far_weights[entries])[order].astype(xp.int64)),
        )
        is_last = xp.ones(len(keys), dtype=bool)
        is_last[:-1] = keys[1:] != keys[:-1]
        ends = xp.flatnonzero(is_last)
        keys, sums = keys[ends], running[ends]
        sums[1:] -= running[ends[:-1]]
        by_sum = xp.argsort(-sums, kind="stable")
        order = by_sum[stable_order(xp, keys[by_sum] >> 32)]
        rows = keys >> 32
        ranks = xp.arange(len(rows)) - xp.searchsorted(rows, rows)
        kept = xp.flatnonzero(ranks < count)
        cells, best = (rows[kept], ranks[kept]), order[kept]
        chosen[cells], totals[cells] = (
            (keys[best] & LOW_HALF).astype(xp.int32),
            sums[best].astype(xp.float64),
        )
    return chosen, totals
