"""Every backend that can be tested here: the real ones, and the GPU ones over stand-ins."""

import importlib.util
import sys
from functools import cache

import pytest

from gpu_starplast import BackendError
from gpu_starplast.backend.choice import get_backend
from tests.support import cupy_stand_in, host_kernels, rapids_stand_ins

STAND_INS = ["cupy-stand-in", "rapids-stand-in"]
# With CuPy alone, a GPU can still run all of the rapids backend that is ours.
MIXED = "rapids-stand-in-on-cupy"
ON_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "rapids", MIXED)]


def make_backend(name):
    """A fresh backend, whose `tile` and `batch` a test may change; or a skip with the reason."""
    if name == MIXED:
        return _engines_over(make_backend("cupy").xp)["rapids"]()
    if name in STAND_INS:
        if host_kernels.COMPILER is None:
            pytest.skip("running kernels on the CPU needs a C++ compiler")
        return _engines_over(cupy_stand_in)[name.removesuffix("-stand-in")]()
    try:
        return get_backend(name)
    except BackendError as error:
        # A card with a broken install is a failure, not a reason to skip.
        if error.__cause__:
            raise
        pytest.skip(str(error))


@cache
def _engines_over(cupy):
    """From private copies of the backends' modules, so that `auto` never meets a stand-in."""
    rapids, engines = rapids_stand_ins, {}
    if cupy is not cupy_stand_in:
        rapids = _private_copy(rapids.__name__)
        rapids.xp = cupy
    with pytest.MonkeyPatch.context() as patch:
        for name, module in {"cupy": cupy, **rapids.MODULES}.items():
            patch.setitem(sys.modules, name, module)
        for name in ("cupy", "rapids"):
            module = _private_copy(f"gpu_starplast.backend.{name}_backend")
            patch.setitem(sys.modules, module.__name__, module)
            engines[name] = getattr(module, f"{name.title()}Backend")
    return engines


def _private_copy(name):
    spec = importlib.util.find_spec(name)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
