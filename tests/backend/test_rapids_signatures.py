"""Each call that the backend makes on a stand-in fits the real library. This needs no GPU."""

import inspect
from importlib.util import find_spec
from pkgutil import resolve_name

import pytest

from gpu_starplast.backend import choice
from tests.support.backends import make_backend
from tests.support.rapids_stand_ins import CALLS
from tests.support.workload import run_rapids_steps

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, choice.LIBRARIES["rapids"])), reason="RAPIDS is not installed"
)
# Compiled classes, which show no signature but do check their keywords when called.
COMPILED = {f"pylibcugraph.{name}" for name in ("GraphProperties", "ResourceHandle", "SGGraph")}


@pytest.fixture(scope="module", autouse=True)
def record_calls():
    choice._load("rapids")
    run_rapids_steps(make_backend("rapids-stand-in"))


@pytest.mark.parametrize("name", sorted(CALLS.keys() - COMPILED))
def test_calls_bind(name):
    assert CALLS[name], "the backend no longer makes this call"
    signature = inspect.signature(resolve_name(name.replace(".", ":", 1)))
    for positional, keywords in CALLS[name]:
        signature.bind(*[None] * positional, **dict.fromkeys(keywords))
        assert set(keywords) <= set(signature.parameters)


def test_graph_keywords_are_accepted():
    import pylibcugraph

    assert CALLS["pylibcugraph.ResourceHandle"] == {(0, ())}
    ((positional, keywords),) = CALLS["pylibcugraph.GraphProperties"]
    properties = pylibcugraph.GraphProperties(*[True] * positional, **dict.fromkeys(keywords, True))
    assert properties.is_symmetric
    ((_, keywords),) = CALLS["pylibcugraph.SGGraph"]
    options = dict.fromkeys(keywords, False) | {"graph_properties": properties}
    # The complaint about an array comes only after all keywords have been accepted.
    with pytest.raises(TypeError, match="does not support __cuda_array_interface__"):
        pylibcugraph.SGGraph(**options | {"resource_handle": None})


def test_cuml_takes_our_settings_and_has_the_results_that_we_read():
    import cuml
    from cuml.internals import logger

    from gpu_starplast.backend.rapids_backend import SILENT

    assert "cosine" in cuml.neighbors.VALID_METRICS["brute"]
    assert {"coef_", "intercept_"} <= set(dir(cuml.LogisticRegression))
    model = cuml.LogisticRegression(verbose=SILENT)
    assert model._verbose_level == logger.level_enum.off
    assert (model.penalty, model.fit_intercept, model.penalty_normalized) == ("l2", True, True)


def test_loading_rapids_leaves_cupy_its_memory_pool():
    import cupy

    assert cupy.cuda.get_allocator() == cupy.get_default_memory_pool().malloc
