"""Choosing a backend. No CUDA library loads until a card is found and its backend is wanted."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.backend.driver import find_card
from gpu_starplast.backend.failures import DeviceError
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.errors import BackendError, InputError

# In the order that `auto` tries them.
NAMES = ("rapids", "cupy", "numpy")
# The modules that each GPU backend imports.
LIBRARIES = {"rapids": ("cupy", "cudf", "cuml", "pylibcugraph"), "cupy": ("cupy",)}
# CUDA 13 cannot compile for older cards, though their driver may say that it runs CUDA 13.
OLDEST_FOR_CUDA_13 = (7, 5)


def get_backend(backend: str | Backend = "auto") -> Backend:
    """The backend of this name, or for `auto` the first that starts. Jobs use `fallback.py`."""
    if not isinstance(backend, str):
        return backend
    if backend == "auto":
        for name in installed_gpu_backends():
            with suppress(BackendError):
                return get_backend(name)
        return NumpyBackend()
    if backend not in NAMES:
        raise InputError(f"unknown backend {backend!r}; choose auto, {', '.join(NAMES)}")
    return NumpyBackend() if backend == "numpy" else _gpu_backend(backend)()


def installed_gpu_backends() -> list[str]:
    """Those that have a card and their libraries here, in the order that `auto` tries them."""
    return [name for name in NAMES[:-1] if find_card() and not _missing_libraries(name)]


def _missing_libraries(name: str) -> list[str]:
    return [library for library in LIBRARIES[name] if find_spec(library) is None]


@cache
def _gpu_backend(name: str) -> type[Backend]:
    missing = _missing_libraries(name)
    if find_card() is None:
        install = f" With one, it also needs: {_install_step(name)}" if missing else ""
        raise BackendError(
            f"the {name} backend needs an NVIDIA GPU, and none answers here. Check nvidia-smi "
            f"and CUDA_VISIBLE_DEVICES, or run with --backend numpy.{install}"
        )
    if missing:
        raise BackendError(
            f"the {name} backend needs {', '.join(missing)}. Install with: {_install_step(name)}"
        )
    try:
        engine = _load(name)
        engine().try_out()
    except Exception as error:  # A broken CUDA install fails with errors of every kind.
        cause = error.args[0] if isinstance(error, DeviceError) else repr(error)
        raise DeviceError(
            f"the {name} backend is installed but cannot start: {cause}",
            f"If the card is free, install again with: {_install_step(name)}. Or run with "
            f"--backend {NAMES[NAMES.index(name) + 1]}, which gives the same results.",
        ) from error
    return engine


def _load(name: str) -> Any:
    cuda = import_module("cupy").cuda
    allocator = cuda.get_allocator()
    try:
        module = import_module(f"gpu_starplast.backend.{name}_backend")
    finally:
        # Importing RAPIDS takes CuPy's memory pool away, which makes every temporary array slow.
        cuda.set_allocator(allocator)
    return getattr(module, f"{name.title()}Backend")


def _install_step(name: str) -> str:
    card = find_card()
    release = 12 if card and (card.cuda < (13, 0) or card.capability < OLDEST_FOR_CUDA_13) else 13
    return f"pip install '.[{name}-cu{release}]' (in the project's folder)"
