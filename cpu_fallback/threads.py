"""Threads for the CPU. Work is split at the coarsest level offered, with BLAS on one thread."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_share = threading.local()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """Threads the caller may use: what BLAS was given, or a task's share of that."""
    share = getattr(_share, "threads", None)
    return share or max((library["num_threads"] for library in _blas().info()), default=1)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on as many threads as the caller may use."""
    items = list(items)
    threads = thread_count() if len(items) > 1 else 1
    if threads == 1:
        return [function(item) for item in items]

    def take_share() -> None:
        _share.threads = max(threads // len(items), 1)

    pool = ThreadPoolExecutor(min(threads, len(items)), initializer=take_share)
    try:
        with single_threaded_blas():
            return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


class single_threaded_blas:
    """Hand the BLAS threads to `thread_map`: idle ones spin, and would starve our own."""

    def __enter__(self) -> None:
        self._limit = None
        if getattr(_share, "threads", None) is None:
            _share.threads = thread_count()
            self._limit = _blas().limit(limits=1)

    def __exit__(self, *_: object) -> None:
        if self._limit is not None:
            self._limit.restore_original_limits()
            _share.threads = None
