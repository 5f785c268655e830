"""Threads for the CPU: one pool for a map and the maps inside it, with BLAS on one thread."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# In a pool's thread, `pool` is that pool.
_worker = threading.local()


class _Blas:
    """BLAS's thread count belongs to the process, so the last job to end puts it back."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas")
        self.lock, self.jobs, self.given = threading.Lock(), set[object](), 1
        self.limit: Any = None

    def threads(self) -> int:
        with self.lock:
            return self.given if self.jobs else self._current()

    def enter(self, job: object, threads: int | None) -> None:
        with self.lock:
            if not self.jobs:
                self.given, self.limit = threads or self._current(), self.libraries.limit(limits=1)
            self.jobs.add(job)

    def leave(self, job: object) -> None:
        with self.lock:
            self.jobs.discard(job)
            if self.limit and not self.jobs:
                self.limit.restore_original_limits()

    def _current(self) -> int:
        """BLAS obeys OMP_NUM_THREADS and the like. Apple's Accelerate does not show its count."""
        counts = [library["num_threads"] for library in self.libraries.info()]
        return max(counts) if counts else usable_cores()


_blas = cache(_Blas)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """The threads that a job may use."""
    return _blas().threads()


@contextmanager
def single_threaded_blas(threads: int | None = None) -> Iterator[None]:
    """Give `thread_map` these threads, or else BLAS's: idle BLAS threads spin and starve ours."""
    blas, job = _blas(), object()
    try:
        blas.enter(job, threads)
        yield
    finally:
        blas.leave(job)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on several threads. Maps may be nested."""
    items = list(items)
    if len(items) < 2 or thread_count() < 2:
        return [function(item) for item in items]
    if pool := getattr(_worker, "pool", None):
        return _nested_map(pool, function, items)
    with single_threaded_blas():
        pool = ThreadPoolExecutor(
            thread_count(), initializer=lambda: setattr(_worker, "pool", pool)
        )
        with pool:
            return list(pool.map(function, items))


def _nested_map(
    pool: ThreadPoolExecutor, function: Callable[[Item], Result], items: list[Item]
) -> list[Result]:
    """The caller takes back each item that no thread has begun: just waiting could deadlock."""
    # Tasks refer to the work through this list, so that a cancelled one in the queue holds none.
    work: list[Any] = [function, items]
    futures = [pool.submit(lambda k: work[0](work[1][k]), k) for k in range(len(items))]
    try:
        own = {k: function(items[k]) for k, future in enumerate(futures) if future.cancel()}
        return [own[k] if k in own else future.result() for k, future in enumerate(futures)]
    finally:
        for future in futures:
            if not future.cancel():
                future.exception()
        work.clear()
