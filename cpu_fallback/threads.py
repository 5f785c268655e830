"""Threads for the CPU. Work is split wherever a thread is free, with BLAS on one thread."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Blas:
    """BLAS's thread count belongs to the process, so the last job to end puts it back."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas")
        self.lock, self.jobs, self.given = threading.Lock(), set[object](), 1
        self.limit: Any = None

    def threads(self) -> int:
        with self.lock:
            return self.given if self.jobs else self._current()

    def enter(self, job: object) -> None:
        with self.lock:
            if not self.jobs:
                self.given, self.limit = self._current(), self.libraries.limit(limits=1)
            self.jobs.add(job)

    def leave(self, job: object) -> None:
        with self.lock:
            self.jobs.discard(job)
            if self.limit and not self.jobs:
                self.limit.restore_original_limits()

    def _current(self) -> int:
        return max((library["num_threads"] for library in self.libraries.info()), default=1)


_blas = cache(_Blas)


class _Helpers:
    """The threads at work beside their callers, in all maps, so that nested maps share them.

    They are counted as they are found, since Ctrl-C could leave a tally wrong for good.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.threads: list[threading.Thread] = []
        self.waiting: set[object] = set()  # maps whose callers have nothing left to do

    def count(self) -> int:
        return sum(thread.is_alive() for thread in self.threads) - len(self.waiting)

    def start_if_free(self, work: Callable[[], None]) -> threading.Thread | None:
        with self.lock:
            if thread_count() < 2:
                return None
            thread = threading.Thread(target=work)
            self.threads = [*filter(threading.Thread.is_alive, self.threads), thread]
            thread.start()
            return thread


_helpers = _Helpers()
# The maps whose items the current thread is inside, the outermost first.
_inside: ContextVar[tuple["_Map", ...]] = ContextVar("inside", default=())


class _Map(Generic[Item, Result]):
    """Before each item, a worker calls in any thread that has come free since the last."""

    def __init__(self, function: Callable[[Item], Result], items: list[Item]) -> None:
        self.function, self.waiting = function, deque(enumerate(items))
        self.nest = (*_inside.get(), self)
        self.threads: list[threading.Thread] = []
        self.results: dict[int, Result] = {}
        self.errors: dict[int, BaseException] = {}

    def run(self) -> list[Result]:
        try:
            copy_context().run(self._work)
        finally:
            self.waiting.clear()
            self._wait()
        self.nest = ()  # a cycle would keep the results alive until the next collection
        if self.errors:
            raise self.errors[min(self.errors)]
        return [self.results[place] for place in range(len(self.results))]

    def _work(self) -> None:
        _inside.set(self.nest)
        while entry := self._next():
            try:
                # The outermost map has the largest items, which share out best.
                needy = next((each for each in self.nest if each.waiting), None)
                if needy and (thread := _helpers.start_if_free(needy._work)):
                    needy.threads.append(thread)
                self.results[entry[0]] = self.function(entry[1])
            except BaseException as error:
                self.errors[entry[0]] = error
                self.waiting.clear()

    def _next(self) -> tuple[int, Item] | None:
        with suppress(IndexError):
            return self.waiting.popleft()
        return None

    def _wait(self) -> None:
        """Meanwhile, the maps inside the last items may have the caller's place."""
        try:
            for thread in self.threads:
                _helpers.waiting.add(self)
                thread.join()
        finally:
            _helpers.waiting.discard(self)


def thread_count() -> int:
    """Threads the caller could use now: what BLAS was given, less those that help elsewhere."""
    return max(_blas().threads() - _helpers.count(), 1)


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
    blas, job = _blas(), object()
    try:
        blas.enter(job)
        yield
    finally:
        blas.leave(job)
