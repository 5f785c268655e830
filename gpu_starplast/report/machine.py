"""The facts about a machine that a bug report needs. They name no user and no host."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

from threadpoolctl import threadpool_info

from cpu_fallback.threads import thread_count
from gpu_starplast import __version__
from gpu_starplast.backend.cluster import code_hash
from gpu_starplast.backend.driver import DriverError, find_card, query_card

# The first words of the names of packages: those shown on the screen, and the others that matter.
MAIN_PACKAGES = ("numpy", "numba", "cupy", "cudf", "cuml", "pylibcugraph", "rmm")
OTHER_PACKAGES = (
    *("scipy", "pandas", "pyarrow", "pydantic", "llvmlite", "threadpoolctl", "dask", "distributed"),
    *("cuda", "nvidia", "rapids", "libcudf", "libcuml", "libcugraph", "libcuvs", "libraft"),
    *("librmm", "pylibcudf", "pylibraft"),
)
# Only these are read, as any other variable may hold a secret.
VARIABLES = (
    *("CUDA_VISIBLE_DEVICES", "CUDA_PATH", "CUDA_HOME", "CUDA_LAUNCH_BLOCKING", "LD_LIBRARY_PATH"),
    *("CUPY_ACCELERATORS", "CUPY_CACHE_DIR", "CUPY_GPU_MEMORY_LIMIT", "CUPY_TF32"),
    *("NVIDIA_TF32_OVERRIDE", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "OMP_NUM_THREADS"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
)
CARD_FIELDS = "name,driver_version,memory.total,memory.used,compute_mode"
# Seconds. A wedged driver hangs nvidia-smi.
PATIENCE = 20


def describe_machine() -> dict[str, str]:
    """The card and the main versions."""
    facts = {"gpu-starplast": __version__, "python": platform.python_version()}
    if card := find_card():
        facts["card"] = f"{card.name}, {card.memory / 2**30:.0f} GiB"
        facts["compute capability"] = "{}.{}".format(*card.capability)
        facts["driver"] = "for CUDA {}.{}".format(*card.cuda)
    else:
        facts["card"] = "none found"
    return facts | _versions(MAIN_PACKAGES)


def describe_installation() -> dict[str, str]:
    """The rest of what can explain a failure."""
    facts = {"code": code_hash(), "system": platform.platform(), "threads": str(thread_count())}
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        facts["memory"] = f"{memory / 2**30:.0f} GiB"
    facts["blas"] = ", ".join(blas_libraries()) or "none that shows its threads"
    try:
        query_card()
    except DriverError as error:
        facts["driver error"] = str(error)
    facts["nvidia-smi"] = _ask_nvidia_smi()
    variables = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    return facts | _versions(OTHER_PACKAGES) | variables


def blas_libraries() -> list[str]:
    found = [each for each in threadpool_info() if each["user_api"] == "blas"]
    return sorted({f"{b['internal_api']} {b['version']} {b.get('architecture')}" for b in found})


def loaded_cuda_libraries() -> list[str]:
    """Their paths, on Linux. A system toolkit's, mixed with the wheels', is a common fault."""
    with suppress(OSError):
        mapped = Path("/proc/self/maps").read_text(errors="replace")
        paths = re.findall(r" (/.*/lib(?:cu(?!rl|ps|rses)|nv|rmm|raft)[^/\n]*)$", mapped, re.M)
        return sorted({path.replace(sys.prefix, "ENV") for path in paths})
    return []


def _versions(first_words: tuple[str, ...]) -> dict[str, str]:
    found = {str(each.name).lower().replace("_", "-"): each.version for each in distributions()}
    return {name: found[name] for name in sorted(found) if name.split("-")[0] in first_words}


def _ask_nvidia_smi() -> str:
    """A line for every card, with the memory that other programs hold."""
    words = ["nvidia-smi", f"--query-gpu={CARD_FIELDS}", "--format=csv"]
    try:
        done = subprocess.run(words, capture_output=True, errors="replace", timeout=PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stdout + done.stderr).strip()
