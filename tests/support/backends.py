"""Every backend that can be tested here: the real ones, and the GPU ones over stand-ins."""

import importlib.util
import sys
from functools import cache

import pytest

from gpu_starplast import BackendError
from gpu_starplast.backend.choice import get_backend
from tests.support import cupy_stand_in, host_kernels, rapids_stand_ins

STAND_INS = ["cupy-stand-in", "rapids-stand-in"]
ON_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "rapids")]


def make_backend(name):
    """A fresh backend, whose `tile` and `batch` a test may change; or a skip with the reason."""
    if name in STAND_INS:
        if host_kernels.COMPILER is None:
            pytest.skip("running kernels on the CPU needs a C++ compiler")
        name = name.split("-")[0]
        return getattr(modules_over_stand_ins()[name], f"{name.title()}Backend")()
    try:
        return get_backend(name)
    except BackendError as error:
        pytest.skip(str(error))


@cache
def modules_over_stand_ins():
    """Private copies of the backends' modules, so that `auto` never meets a stand-in."""
    replaced = {"cupy": cupy_stand_in, **rapids_stand_ins.MODULES}
    loaded = {}
    with pytest.MonkeyPatch.context() as patch:
        for name, module in replaced.items():
            patch.setitem(sys.modules, name, module)
        for name in ("cupy", "rapids"):
            spec = importlib.util.find_spec(f"gpu_starplast.backend.{name}_backend")
            loaded[name] = importlib.util.module_from_spec(spec)
            patch.setitem(sys.modules, spec.name, loaded[name])
            spec.loader.exec_module(loaded[name])
    return loaded
