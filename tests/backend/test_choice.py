import subprocess
import sys
from types import SimpleNamespace

import pytest

from gpu_starplast import BackendError, InputError
from gpu_starplast.backend import choice, driver
from gpu_starplast.backend.driver import Card
from tests.support import rapids_stand_ins
from tests.support.backends import make_backend

EVERYTHING = set(choice.LIBRARIES["rapids"])


@pytest.mark.parametrize(
    ("cuda", "installed", "broken", "expected"),
    [
        ((13, 0), EVERYTHING, (), "rapids"),
        ((13, 0), EVERYTHING, ("rapids",), "cupy"),
        ((13, 0), EVERYTHING, ("rapids", "cupy"), "numpy"),
        ((13, 0), EVERYTHING - {"cuml"}, (), "cupy"),
        ((13, 0), set(), (), "numpy"),
        (None, EVERYTHING, (), "numpy"),
    ],
)
def test_auto_takes_the_first_that_works(machine, cuda, installed, broken, expected):
    machine(cuda, installed, broken)
    assert choice.get_backend().name == expected


@pytest.mark.parametrize(
    ("name", "cuda", "installed", "broken", "message"),
    [
        ("cupy", (13, 1), set(), (), r"needs cupy\..*pip install '\.\[cupy-cu13\]'"),
        ("rapids", (12, 8), {"cupy", "cudf"}, (), r"needs cuml, pylibcugraph\..*rapids-cu12"),
        ("cupy", None, EVERYTHING, (), "needs an NVIDIA GPU.*--backend numpy"),
        ("rapids", None, set(), (), "needs an NVIDIA GPU.*rapids-cu13"),
        ("cupy", (12, 4), EVERYTHING, ("cupy",), "cannot start.*libnvrtc.*cupy-cu12"),
    ],
)
def test_a_named_backend_never_falls_back(machine, name, cuda, installed, broken, message):
    machine(cuda, installed, broken)
    with pytest.raises(BackendError, match=message):
        choice.get_backend(name)


@pytest.mark.parametrize(
    ("module", "entry", "library"),
    [
        ("cudf", "DataFrame", "cuDF"),
        ("cudf", "Series", "cuDF"),
        ("pylibcugraph", "overlap_coefficients", "cuGraph"),
        ("cuml", "LogisticRegression", "cuML"),
    ],
)
def test_auto_passes_over_rapids_that_imports_but_cannot_compute(
    machine, monkeypatch, module, entry, library
):
    def fail(*arguments, **options):
        raise RuntimeError("no kernel image is available for execution on the device")

    machine((13, 0), EVERYTHING)
    monkeypatch.setattr(rapids_stand_ins.MODULES[module], entry, fail)
    assert choice.get_backend().name == "cupy"
    with pytest.raises(BackendError, match=rf"cannot start.*{library} failed.*--backend cupy"):
        choice.get_backend("rapids")


@pytest.mark.parametrize(("capability", "release"), [((7, 0), 12), ((7, 5), 13)])
def test_an_old_card_needs_cuda_12_whatever_its_driver_runs(machine, capability, release):
    machine((13, 0), set(), capability=capability)
    with pytest.raises(BackendError, match=f"cupy-cu{release}"):
        choice.get_backend("cupy")


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="auto, rapids, cupy, numpy"):
        choice.get_backend("cuda")


def test_a_backend_object_passes_through(backend):
    assert choice.get_backend(backend) is backend


def test_without_a_card_auto_loads_no_cuda_library(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = (
        "import sys; from gpu_starplast.backend.choice import get_backend;"
        f"print(get_backend().name, *{EVERYTHING} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "numpy\n"


@pytest.mark.parametrize(
    ("status", "card"), [(0, Card("Card", 2**36, (12, 8), (8, 6))), (100, None)]
)
def test_the_driver_describes_its_card(monkeypatch, status, card):
    def answer(value):
        return lambda target, *_: setattr(getattr(target, "_obj", target), "value", value)

    library = SimpleNamespace(
        cuInit=lambda _: status,
        cuDriverGetVersion=answer(12080),
        cuDeviceGet=answer(0),
        cuDeviceGetName=answer(b"Card"),
        cuDeviceTotalMem_v2=answer(2**36),
        cuDeviceGetAttribute=lambda target, number, _: answer({75: 8, 76: 6}[number])(target),
    )
    monkeypatch.setattr(driver.ctypes, "CDLL", lambda _: library)
    assert driver.find_card.__wrapped__() == card
    if status:
        with pytest.raises(driver.DriverError, match="cuInit returned CUDA error 100"):
            driver.query_card()


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("Out of memory allocating 9,000,000,000 bytes"),
        RuntimeError("CUGRAPH_UNKNOWN_ERROR std::bad_alloc: out_of_memory: RMM failure"),
        RuntimeError("cudaErrorMemoryAllocation: out of memory"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
    ],
)
def test_running_out_of_memory_names_the_next_step(device_backend, error):
    expected = pytest.raises(BackendError, match=r"ran out of memory.*--backend numpy")
    with expected as caught, device_backend.running(), device_backend.running():
        raise error
    assert caught.value.__cause__ is error


def test_other_errors_are_not_called_a_lack_of_memory(device_backend):
    with pytest.raises(RuntimeError, match=r"^other$"), device_backend.running():
        raise RuntimeError("other")


@pytest.mark.gpu
def test_a_real_card_runs_out_of_memory_with_that_message():
    backend = make_backend("cupy")
    assert driver.find_card().memory == pytest.approx(backend.xp.cuda.Device().mem_info[1], 0.05)
    with pytest.raises(BackendError, match="ran out of memory"), backend.running():
        backend.xp.empty(2**42)
