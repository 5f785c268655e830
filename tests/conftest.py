import pytest

from tests.support.backends import ON_GPU, STAND_INS, make_backend


@pytest.fixture(params=["numpy", *STAND_INS, *ON_GPU])
def backend(request):
    """Each backend in turn."""
    return make_backend(request.param)


@pytest.fixture(params=[*STAND_INS, *ON_GPU])
def device_backend(request):
    """Each backend that is to be compared with `numpy`."""
    return make_backend(request.param)
