import pytest

from gpu_starplast.backend.driver import find_card
from tests.support.backends import ON_GPU, STAND_INS, make_backend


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
