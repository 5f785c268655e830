"""Announcing and timing the stages of a long job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from gpu_starplast.backend.protocol import Backend

# Is told the name of each stage as it begins.
Progress = Callable[[str], None]


class Stages:
    def __init__(self, backend: Backend, progress: Progress | None) -> None:
        self._backend, self._progress = backend, progress
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        if self._progress:
            self._progress(name)
        start = perf_counter()
        yield
        self._backend.synchronize()
        self.seconds[name] = perf_counter() - start
