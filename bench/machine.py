"""What this machine is, and how fast it multiplies matrices and moves memory."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from bench.processes import ROOT, Figures, first_and_warm
from gpu_starplast.backend.choice import NAMES, get_backend
from gpu_starplast.errors import BackendError
from gpu_starplast.report.machine import blas_libraries, describe_machine

# Elements far beyond any cache.
STREAMED = 2**26


def describe() -> Figures:
    backends = []
    for name in NAMES:
        with suppress(BackendError):
            backends.append(get_backend(name).name)
    return {
        "commit": _output("git", "describe", "--always", "--dirty"),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _processor(),
        "cores": psutil.cpu_count(),
        "threads": get_backend("numpy").workers,
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "blas": blas_libraries(),
        "driver_version": _output(
            "nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"
        ),
        **describe_machine(),
        **{name: version(name) for name in ("scipy", "pandas", "pyarrow")},
        "backends": backends,
    }


def rates(name: str, repeats: int) -> Figures:
    """The best of some runs, on all the backend's threads. Memory counts reads and writes."""
    backend = get_backend(name)
    xp, side = backend.xp, max(backend.tile, 2048)

    def best(work: Any) -> float:
        return min(first_and_warm(lambda: (work(), backend.synchronize()), repeats)["runs"])

    figures = {}
    for kind in ("float32", "float64"):
        square = xp.linspace(-1, 1, side**2, dtype=kind).reshape(side, side)
        figures[f"{kind}_gflops"] = 2 * side**3 / best(lambda m=square: m @ m) / 1e9
    size = STREAMED // backend.workers
    parts = [(xp.ones(size), xp.ones(size)) for _ in range(backend.workers)]
    with backend.running():
        seconds = best(lambda: backend.map(lambda part: xp.negative(*part), parts))
    return figures | {"memory_gb_per_second": 2 * 8 * STREAMED / seconds / 1e9}


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor()


def _output(*words: str) -> str | None:
    with suppress(OSError):
        done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
        return None if done.returncode else done.stdout.strip()
    return None
