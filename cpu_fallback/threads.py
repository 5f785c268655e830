"""Threads for the CPU. Work is split at the coarsest level offered, with BLAS on one thread."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_share = threading.local()


class _Blas:
    """BLAS's thread count belongs to the process, so the last job to end puts it back."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas")
        self.lock, self.jobs, self.given = threading.Lock(), 0, 1
        self.limit: Any = None

    def threads(self) -> int:
        with self.lock:
            return self.given if self.jobs else self._current()

    def enter(self) -> None:
        with self.lock:
            if not self.jobs:
                self.given, self.limit = self._current(), self.libraries.limit(limits=1)
            self.jobs += 1

    def leave(self) -> None:
        with self.lock:
            self.jobs -= 1
            if not self.jobs:
                self.limit.restore_original_limits()

    def _current(self) -> int:
        return max((library["num_threads"] for library in self.libraries.info()), default=1)


_blas = cache(_Blas)


def thread_count() -> int:
    """Threads the caller may use: what BLAS was given, or a task's share of that."""
    return getattr(_share, "threads", None) or _blas().threads()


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


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hand the BLAS threads to `thread_map`: idle ones spin, and would starve our own."""
    blas = _blas()
    blas.enter()
    try:
        yield
    finally:
        blas.leave()
