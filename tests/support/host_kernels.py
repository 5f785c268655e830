"""A `RawModule` that compiles CUDA source for the CPU and runs its threads one after another."""

import ctypes
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.support.device_arrays import DeviceArray
from tests.support.device_counts import count

COMPILER = shutil.which("c++")

# Enough for kernels whose threads share nothing.
SHIM = """
#include <math.h>
#define __global__
#define __device__
struct Index { unsigned x; };
static thread_local Index blockIdx, blockDim, threadIdx;
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T atomicAdd(T* place, T value) { T old = *place; *place += value; return old; }
"""
# Backwards, since a GPU promises no order.
LAUNCHER = """
extern "C" void launch_{name}(unsigned _blocks, unsigned _threads, {parameters}) {{
    blockDim.x = _threads;
    for (blockIdx.x = _blocks; blockIdx.x--;)
        for (threadIdx.x = _threads; threadIdx.x--;) {name}({arguments});
}}
"""
TYPES = {
    **{"int": np.int32, "int64": np.int64, "long long": np.int64, "bool": np.bool_},
    **{"uint64": np.uint64, "unsigned long long": np.uint64},
    **{"float": np.float32, "double": np.float64},
}


class RawModule:
    def __init__(self, *, code, options=()):
        self._code = code

    def get_function(self, name):
        library, kernels = _compile(self._code)
        function = getattr(library, f"launch_{name}")

        def launch(grid, block, arguments):
            (blocks,), (threads,) = grid, block
            if blocks < 1 or not 1 <= threads <= 1024:
                raise RuntimeError("CUDA_ERROR_INVALID_VALUE")
            passed = [_pass(*pair) for pair in zip(arguments, kernels[name], strict=True)]
            count("launches")
            function(ctypes.c_uint(blocks), ctypes.c_uint(threads), *passed)

        return launch


def kernel_parameters(code):
    """Each kernel's name and the declarations of its parameters."""
    expanded = _run_compiler(code, "-E", "-P")
    found = re.findall(r'extern "C" __global__ void (\w+)\((.*?)\)', expanded, re.DOTALL)
    return {name: [part.strip() for part in listed.split(",")] for name, listed in found}


@cache
def _compile(code):
    kernels = kernel_parameters(code)
    for name, declared in kernels.items():
        arguments = ", ".join(part.split()[-1] for part in declared)
        code += LAUNCHER.format(name=name, parameters=", ".join(declared), arguments=arguments)
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "kernels.so"))
        _run_compiler(SHIM + code, "-O1", "-shared", "-fPIC", "-o", library)
        return ctypes.CDLL(library), kernels


def _run_compiler(code, *options):
    command = [COMPILER, "-x", "c++", *options, "-"]
    return subprocess.run(command, input=code, text=True, stdout=subprocess.PIPE, check=True).stdout


def _pass(value, declared):
    """A real launch checks nothing: it would read a wrong type or stride as garbage."""
    kind = TYPES[re.sub(r"\bconst\b|\*|__restrict__|\w+$", "", declared).strip()]
    if "*" not in declared:
        if type(value) is not kind:
            raise TypeError(f"{declared} was given {type(value)}")
        return np.ctypeslib.as_ctypes_type(kind)(value)
    if not isinstance(value, DeviceArray) or value.dtype != kind:
        raise TypeError(f"{declared} was given {type(value)} of {getattr(value, 'dtype', None)}")
    if not value.flags.c_contiguous:
        raise ValueError(f"{declared} was given a strided array")
    return ctypes.c_void_p(value._host.ctypes.data)
