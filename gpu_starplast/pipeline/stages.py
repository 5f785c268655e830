"""Running a long job: its threads, announcing and timing its stages, and its record."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from time import perf_counter
from typing import Any

from cpu_fallback.threads import single_threaded_blas
from gpu_starplast import __version__
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.settings import MAX_THREADS, Settings

# Is told the name of each stage as it begins.
Progress = Callable[[str], None]


class Stages:
    def __init__(self, backend: Backend, progress: Progress | None) -> None:
        self.backend, self._progress = backend, progress
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        if self._progress:
            self._progress(name)
        start = perf_counter()
        yield
        self.backend.synchronize()
        self.seconds[name] = perf_counter() - start


def require_dataset(data: object) -> None:
    """Checked first, since an error inside a job counts against its backend."""
    if not isinstance(data, Dataset):
        raise InputError(
            f"data must come from load_dataset or Dataset.from_frames, not be a "
            f"{type(data).__name__}."
        )


def using_threads(threads: int | None) -> AbstractContextManager[None]:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS:,}, not {threads}.")
    return single_threaded_blas(threads)


def run_record(data: Dataset, settings: Settings, stages: Stages) -> dict[str, Any]:
    """What a saved space says of the build that made it."""
    return {
        "version": __version__,
        "backend": stages.backend.name,
        "settings": asdict(settings),
        "checksums": data.checksums,
        "seconds": stages.seconds,
    }
