import io
from functools import partial

import pandas as pd
import pytest
from typer.testing import CliRunner

from gpu_starplast import BackendError
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.driver import Card
from gpu_starplast.cli.app import app
from gpu_starplast.report import doctor
from tests.support.backends import make_backend


@pytest.fixture
def backends(monkeypatch):
    """The backends that the doctor finds, by name, on a small sample."""
    present = {"numpy": get_backend("numpy"), "cupy": make_backend("cupy-stand-in")}

    def find(name):
        if name not in present:
            raise BackendError("the install step")
        return present[name]

    monkeypatch.setattr(doctor, "get_backend", find)
    monkeypatch.setattr(doctor, "check_backends", partial(doctor.check_backends, genes=800))
    return present


def run_doctor():
    result = CliRunner().invoke(app, ["doctor"])
    lines = [line for line in result.stdout.splitlines() if "\t" in line]
    return result, pd.read_csv(io.StringIO("\n".join(lines)), sep="\t").set_index("backend")


def test_each_operation_is_compared_and_timed(backends, monkeypatch):
    monkeypatch.setattr(doctor, "find_card", lambda: Card("Card", 2**33, (12, 8), (8, 6)))
    result, table = run_doctor()
    assert result.exit_code == 0
    assert "card: Card, 8 GiB\ncompute capability: 8.6\ndriver: for CUDA 12.8\n" in result.output
    assert "\nnumpy: 2." in result.output
    cupy = table.loc["cupy"]
    assert list(cupy["operation"]) == list(doctor.OPERATIONS)
    assert set(cupy["status"]) == {"ok"}
    assert 0 < cupy["difference"].max() < 1e-9
    assert cupy["milliseconds"].notna().all()
    assert list(table.loc["rapids", ["status", "note"]]) == ["unavailable", "the install step"]


def test_wrong_and_failing_operations_are_named(backends, monkeypatch):
    monkeypatch.delitem(doctor.OPERATIONS, "whole build")
    faulty, sound = backends["cupy"], make_backend("cupy-stand-in")
    faulty.shared_partners = lambda *arguments: sound.shared_partners(*arguments) + 5
    faulty.distinct = lambda keys: keys
    faulty.find_edges = lambda *_: 1 / 0
    result, table = run_doctor()
    assert "cupy did not pass" in str(result.exception)
    statuses = table.loc["cupy"].set_index("operation")["status"]
    assert dict(statuses[statuses != "ok"]) == {
        "distinct pairs": "wrong",
        "edge lookup": "failed",
        "shared partners": "wrong",
    }


def test_a_backend_that_is_installed_but_cannot_start_has_failed(monkeypatch):
    def find(name):
        cause = RuntimeError("no kernel image") if name == "rapids" else None
        raise BackendError("the reason") from cause

    monkeypatch.setattr(doctor, "get_backend", find)
    result, table = run_doctor()
    assert "rapids did not pass" in str(result.exception)
    assert list(table.loc[["cupy", "rapids"], "status"]) == ["unavailable", "failed"]


@pytest.mark.gpu
def test_the_backends_of_this_machine_pass():
    make_backend("cupy")
    result, table = run_doctor()
    assert result.exit_code == 0, table.to_string()
    assert set(table.loc["cupy", "status"]) == {"ok"}
