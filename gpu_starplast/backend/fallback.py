"""Running a job under `auto`: outputs are identical, so the next backend can take over."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

from gpu_starplast.backend.choice import get_backend, installed_gpu_backends
from gpu_starplast.backend.failures import is_backend_failure, summarise_failure
from gpu_starplast.backend.protocol import Backend

Result = TypeVar("Result")

NOTE_START = "Backend fallback:"
# Unless a program sets up logging, a warning goes to standard error.
logger = logging.getLogger("gpu_starplast")


def run_with_fallback(
    job: Callable[[Backend], Result], backend: str | Backend, notes: list[str] | None = None
) -> Result:
    """`job(backend)`. Under `auto`, it starts again on the next backend when one fails.

    Each failure is logged as a warning, and added to `notes` before the next attempt.
    """
    if backend != "auto":
        return job(get_backend(backend))
    names = [*installed_gpu_backends(), "numpy"]
    for name, next_name in pairwise(names):
        engine = None
        try:
            engine = get_backend(name)
            return job(engine)
        except Exception as error:  # CUDA libraries fail with errors of every kind.
            if not is_backend_failure(error):
                raise
            note = (
                f"{NOTE_START} {name} failed ({summarise_failure(error)}), so {next_name} took "
                "over, which gives the same results. To report it, send this note and the file "
                "from `gpu-starplast doctor -o doctor.json`."
            )
        logger.warning(note)
        if notes is not None:
            notes.append(note)
        if engine:
            _free_device_memory(engine)
    return job(get_backend("numpy"))


def is_fallback_note(note: str) -> bool:
    return note.startswith(NOTE_START)


def _free_device_memory(engine: Backend) -> None:
    """Reference cycles can hold the failed job's arrays, and CuPy's pool keeps what they free."""
    gc.collect()
    # After an illegal access, every CUDA call of the process fails.
    with suppress(RuntimeError):
        engine.xp.get_default_memory_pool().free_all_blocks()
