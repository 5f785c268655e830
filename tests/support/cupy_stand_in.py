"""A stand-in for the `cupy` module. It runs on the CPU, and proves nothing about hardware."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.support.cupy_api import recorded
from tests.support.device_arrays import DeviceArray, Ufunc, call
from tests.support.device_counts import count, counting
from tests.support.host_kernels import RawModule

__all__ = ["RawModule", "asnumpy", "cuda", "linalg", "ndarray"]

ndarray = DeviceArray
cuda = SimpleNamespace(runtime=SimpleNamespace(deviceSynchronize=lambda: None))
# The function and the kinds of arguments of each fused call, for real CuPy to trace.
FUSED = set()


def fuse(*, kernel_name):
    def decorate(function):
        def launch(*arguments):
            FUSED.add((function.func, tuple(map(_kind, arguments))))
            count("launches")
            with counting():
                return function(*arguments)

        return launch

    return decorate


def _kind(argument):
    return (argument.dtype, argument.ndim) if isinstance(argument, ndarray) else type(argument)


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def asnumpy(array):
    return array.get() if isinstance(array, DeviceArray) else np.asarray(array)


def _unset(shape, dtype=float, order="C"):
    """Fresh device memory holds whatever was there before."""
    array = np.empty(shape, dtype, order)
    array[...] = np.nan if array.dtype.kind == "f" else 113
    return array


def _look_up(module, prefix, name):
    words = recorded().get(prefix + name)
    if words is None:
        raise AttributeError(f"CuPy has no {prefix}{name}")
    value = _unset if name == "empty" else getattr(module, name)
    if words == ["shared"]:
        return value
    return Ufunc(value) if words == ["ufunc"] else partial(call, prefix + name, value)


class _Linalg:
    def __getattr__(self, name):
        return _look_up(np.linalg, "linalg.", name)


linalg = _Linalg()


def __getattr__(name):
    return _look_up(np, "", name)
