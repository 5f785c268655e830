"""Choosing a backend. No CUDA library loads until one is asked for."""

from importlib import import_module
from importlib.util import find_spec

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.errors import BackendError, InputError

# In the order that `auto` tries them.
NAMES = ("cupy", "numpy")


def get_backend(backend: str | Backend = "auto") -> Backend:
    """The backend of this name, or for `auto` the first that works. Never a quiet fallback."""
    if not isinstance(backend, str):
        return backend
    if backend == "numpy":
        return NumpyBackend()
    if backend == "cupy":
        return _cupy()
    if backend != "auto":
        raise InputError(f"unknown backend {backend!r}; choose auto, {', '.join(NAMES)}")
    for name in NAMES[:-1]:
        try:
            return get_backend(name)
        except BackendError:
            continue
    return NumpyBackend()


def _cupy() -> Backend:
    if find_spec("cupy") is None:
        raise BackendError("the cupy backend needs CuPy: pip install '.[cupy-cu13]'")
    if not import_module("cupy").is_available():
        raise BackendError("the cupy backend found no CUDA device; check nvidia-smi")
    return import_module("gpu_starplast.backend.cupy_backend").CupyBackend()
