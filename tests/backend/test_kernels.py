"""The CUDA source compiles with NVIDIA's own compiler, which needs no GPU."""

import re
from contextlib import suppress
from functools import partial

import pytest

import gpu_starplast as gs
from gpu_starplast.backend import kernels
from tests.support import cupy_stand_in
from tests.support.backends import make_backend


def compile_for(architecture, source):
    core = pytest.importorskip("cuda.core", reason="compiling kernels needs CuPy 14.2 with NVRTC")
    program = core.Program(source, "c++", core.ProgramOptions(arch=architecture))
    return bytes(program.compile("cubin").code)


# The oldest cards that CUDA 13 runs on, and the H100.
@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_every_kernel_compiles(architecture):
    binary = compile_for(architecture, kernels.SOURCE)
    names = re.findall(r"__global__ void (\w+)", kernels.SOURCE)
    assert names
    assert [name for name in names if f".text.{name}".encode() not in binary] == []


def test_cupy_fuses_each_fused_function_into_a_kernel_that_compiles():
    cupy = pytest.importorskip("cupy")
    gs.build(gs.planted_organism(genes=300), backend=make_backend("cupy-stand-in"))
    # Arrays without elements need no card, and launch nothing where there is one.
    nowhere = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(256, 0, None, 0), 0)
    assert cupy_stand_in.FUSED
    for function, kinds in cupy_stand_in.FUSED:
        arguments = [
            cupy.ndarray((0,) * kind[1], kind[0], nowhere) if isinstance(kind, tuple) else kind(1)
            for kind in kinds
        ]
        fused = cupy.fuse(kernel_name=function.__name__)(partial(function, cupy))
        with suppress(cupy.cuda.runtime.CUDARuntimeError):
            fused(*arguments)
        ((kernel, _),) = fused._memo.values()
        declared = ", ".join(f"{p.ctype}& {p.name}" for p in kernel.in_params + kernel.out_params)
        body = f"__device__ void element({declared}) {{ {kernel.operation} }}"
        assert compile_for("sm_90", f"{kernel.preamble}\n{body}")


def test_a_mistake_does_not_compile():
    with pytest.raises(Exception, match="undefined"):
        compile_for("sm_90", kernels.SOURCE + "__global__ void wrong() { missing(); }")
