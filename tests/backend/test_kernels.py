"""The CUDA source compiles with NVIDIA's own compiler, which needs no GPU."""

import re

import pytest

from gpu_starplast.backend import kernels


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


def test_a_mistake_does_not_compile():
    with pytest.raises(Exception, match="undefined"):
        compile_for("sm_90", kernels.SOURCE + "__global__ void wrong() { missing(); }")
