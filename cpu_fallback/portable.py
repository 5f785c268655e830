"""Operations in plain array code, so that CuPy runs the very same lines through `xp`."""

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
