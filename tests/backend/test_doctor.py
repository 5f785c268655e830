import io
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from gpu_starplast import BackendError
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.driver import Card
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.cli.app import app
from gpu_starplast.report import doctor, machine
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
    monkeypatch.setattr(machine, "find_card", lambda: Card("Card", 2**33, (12, 8), (8, 6)))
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


def write_report(path, monkeypatch, *operations):
    monkeypatch.setattr(
        doctor, "OPERATIONS", {each: doctor.OPERATIONS[each] for each in operations}
    )
    result = CliRunner().invoke(app, ["doctor", "-o", str(path)])
    read = pd.read_json if path.suffix == ".json" else partial(pd.read_csv, sep="\t")
    return result, read(path).fillna({"backend": ""}).set_index(["backend", "operation"])


@pytest.mark.parametrize("name", ["doctor.json", "doctor.tsv"])
def test_the_file_says_what_failed_where_and_on_what(backends, monkeypatch, tmp_path, name):
    faulty, sound = backends["cupy"], make_backend("cupy-stand-in")
    faulty.shared_partners = lambda *arguments: sound.shared_partners(*arguments) + 5
    faulty.find_edges = lambda *_: (Path.home() / "absent.so").read_bytes()
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "alice")
    monkeypatch.setenv("CUDA_PATH", str(tmp_path / "alice" / "cuda"))
    monkeypatch.setenv("CUDA_API_TOKEN", "hunter2")
    result, table = write_report(tmp_path / name, monkeypatch, "edge lookup", "shared partners")
    assert f"report this with {tmp_path / name}" in str(result.exception)
    assert "in edge_numbers" in table.loc[("cupy", "edge lookup"), "detail"]
    assert "differs in 16,000 of 16,000 places" in table.loc[("cupy", "shared partners"), "detail"]
    facts = table.loc["", "note"]
    assert {"code", "system", "card", "nvidia-smi", "blas", "scipy", "numba"} <= set(facts.index)
    assert Path(facts["CUDA_PATH"]) == Path("~/cuda")
    text = (tmp_path / name).read_text()
    assert "alice" not in text and "hunter2" not in text


def test_the_file_names_the_check_that_ended_the_process(backends, monkeypatch, tmp_path):
    backends["cupy"].find_edges = lambda *_: sys.exit(139)
    _, table = write_report(tmp_path / "doctor.json", monkeypatch, "ranks", "edge lookup")
    assert table.loc["cupy", "status"].tolist() == ["ok", "unfinished"]
    assert table.loc[("", "python"), "note"].startswith("3.")


def test_every_operation_of_a_backend_has_a_check_before_the_whole_build(backends, monkeypatch):
    backend, called = backends["numpy"], set()
    wanted = {name for name, member in vars(Backend).items() if callable(member) and name[0] != "_"}

    def recording(name, sound):
        return lambda *given, **options: called.add(name) or sound(*given, **options)

    for name in wanted:
        setattr(backend, name, recording(name, getattr(backend, name)))
    del backends["cupy"]
    monkeypatch.delitem(doctor.OPERATIONS, "whole build")
    doctor.check_backends()
    assert wanted - called <= {"to_device"}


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
