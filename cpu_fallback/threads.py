"""Threads for the CPU. Work is split wherever a thread is free, with BLAS on one thread."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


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


class _Helpers:
    """Counts the threads at work beside the caller's, in all maps, so nested ones share them."""

    def __init__(self) -> None:
        self.lock, self.count = threading.Lock(), 0

    def add(self, change: int) -> None:
        with self.lock:
            self.count += change

    def claim(self) -> bool:
        with self.lock:
            is_free = thread_count() > 1
            self.count += is_free
            return is_free


_helpers = _Helpers()


class _Map(Generic[Item, Result]):
    """Before each item, a worker calls in any thread that has come free since the last."""

    def __init__(self, function: Callable[[Item], Result], items: list[Item]) -> None:
        self.function, self.waiting = function, deque(enumerate(items))
        self.threads: list[threading.Thread] = []
        self.results: dict[int, Result] = {}
        self.errors: dict[int, BaseException] = {}

    def run(self) -> list[Result]:
        try:
            self._work()
        finally:
            self.waiting.clear()
            self._wait()
        if self.errors:
            raise self.errors[min(self.errors)]
        return [self.results[place] for place in range(len(self.results))]

    def _work(self) -> None:
        while entry := self._next():
            try:
                if self.waiting and _helpers.claim():
                    thread = threading.Thread(target=self._help)
                    thread.start()
                    self.threads.append(thread)
                self.results[entry[0]] = self.function(entry[1])
            except BaseException as error:
                self.errors[entry[0]] = error
                self.waiting.clear()

    def _next(self) -> tuple[int, Item] | None:
        with suppress(IndexError):
            return self.waiting.popleft()
        return None

    def _help(self) -> None:
        try:
            self._work()
        finally:
            _helpers.add(-1)

    def _wait(self) -> None:
        """Meanwhile, the maps inside the last items may have the caller's place."""
        if self.threads:
            _helpers.add(-1)
            try:
                for thread in self.threads:
                    thread.join()
            finally:
                _helpers.add(1)


def thread_count() -> int:
    """Threads the caller could use now: what BLAS was given, less those that help elsewhere."""
    return max(_blas().threads() - _helpers.count, 1)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on the caller's thread and any that are free.

    A pool would not do: its idle threads cannot help with a map inside another's item.
    """
    items = list(items)
    if len(items) < 2:
        return [function(item) for item in items]
    with single_threaded_blas():
        return _Map(function, items).run()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hand the BLAS threads to `thread_map`: idle ones spin, and would starve our own."""
    blas = _blas()
    blas.enter()
    try:
        yield
    finally:
        blas.leave()
