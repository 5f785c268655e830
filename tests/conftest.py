import gc
import os

import pytest

from cpu_fallback.threads import usable_cores
from gpu_starplast.backend.driver import find_card
from tests.support.backends import ON_GPU, STAND_INS, make_backend


def pytest_collection_finish():
    # Each full collection of garbage would go through all the imported libraries again.
    gc.freeze()


def pytest_xdist_auto_num_workers():
    """Each process builds the shared spaces again, and several would fill a small card."""
    if find_card():
        return 0
    cores = usable_cores()
    workers = min(cores, 4)
    os.environ.setdefault("OMP_NUM_THREADS", str(cores // workers))
    return workers


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and find_card() is None:
        pytest.skip("needs an NVIDIA GPU, and none answers here")


@pytest.fixture(params=["numpy", *STAND_INS, *ON_GPU])
def backend(request):
    """Each backend in turn."""
    return make_backend(request.param)


@pytest.fixture(params=[*STAND_INS, *ON_GPU])
def device_backend(request):
    """Each backend that is to be compared with `numpy`."""
    return make_backend(request.param)
