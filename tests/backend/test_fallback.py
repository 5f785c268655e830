"""Under `auto`, on a pretended card whose stand-ins are made to fail."""

import logging
import re
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.backend import choice, cluster
from gpu_starplast.backend.failures import summarise_failure
from gpu_starplast.backend.fallback import is_fallback_note, run_with_fallback
from gpu_starplast.cli.app import app
from gpu_starplast.pipeline.sweep import fingerprint
from tests.backend.test_cluster import start
from tests.backend.test_parity import DEFAULT, assert_same_space, built_on_numpy, load
from tests.support import rapids_stand_ins as fake

EVERYTHING = set(choice.LIBRARIES["rapids"])
DATA = load("planted")
CUBLAS_FULL = RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.fixture
def broken_card(machine, monkeypatch):
    """Only `cupy` is installed. It starts, and runs out of memory when a result is fetched."""
    machine((13, 0), {"cupy"})
    monkeypatch.setattr(machine.engines["cupy"], "try_out", lambda _: None)
    monkeypatch.setattr(machine.engines["cupy"], "to_host", failing(CUBLAS_FULL))


def assert_one_warning(caplog):
    (warning,) = (each.message for each in caplog.records if each.name == "gpu_starplast")
    assert re.search(r"cupy failed \(RuntimeError: CUBLAS.*\.py:\d+\), so numpy took over", warning)
    return warning


def test_a_build_goes_down_the_backends_and_its_space_says_why(
    machine, monkeypatch, caplog, tmp_path
):
    machine((13, 0), EVERYTHING)
    monkeypatch.setattr(machine.engines["rapids"], "strongest_edges", failing(IndexError("bad")))
    monkeypatch.setattr(machine.engines["cupy"], "top_k_of_product", failing(MemoryError("full")))
    gs.build(DATA).save(tmp_path / "built.space")
    space = gs.load_space(tmp_path / "built.space")
    assert space.report.facts["backend"] == "numpy"
    second, first = space.report.notes.pop(), space.report.notes.pop()
    assert caplog.messages == [first, second]
    assert "rapids failed" in first and "so cupy took over" in first
    assert "cupy failed (MemoryError: full" in second and "--backend" not in second
    assert_same_space(space, built_on_numpy("planted", *DEFAULT))


def test_a_failed_spot_check_is_finished_by_cupy(machine, monkeypatch):
    machine((13, 0), EVERYTHING)
    sound = fake.GroupBy.cumcount
    monkeypatch.setattr(fake.GroupBy, "cumcount", lambda g: fake.Series(sound(g)._series + 1))
    space = gs.build(DATA)
    assert space.report.facts["backend"] == "cupy"
    assert "(cuDF gave a wrong result for the strongest edges, at" in space.report.notes.pop()
    assert_same_space(space, built_on_numpy("planted", *DEFAULT))
    with pytest.raises(gs.BackendError, match=r"wrong result.*--backend cupy"):
        gs.build(DATA, backend="rapids")


@pytest.mark.parametrize(
    ("cuda", "installed", "broken", "expected", "count"),
    [
        ((13, 0), EVERYTHING, (), "rapids", 0),
        ((13, 0), {"cupy"}, (), "cupy", 0),
        (None, EVERYTHING, (), "numpy", 0),
        ((13, 0), EVERYTHING, ("rapids", "cupy"), "numpy", 2),
    ],
)
def test_a_backend_that_cannot_start_is_noted_and_an_absent_one_is_not(
    machine, cuda, installed, broken, expected, count
):
    machine(cuda, installed, broken)
    notes = []
    assert run_with_fallback(lambda engine: engine.name, "auto", notes) == expected
    assert len(notes) == count and all("libnvrtc" in note for note in notes)


@pytest.mark.parametrize("error", [gs.InputError("no such layer"), KeyboardInterrupt()])
def test_bad_input_and_an_interrupt_are_not_retried(machine, caplog, error):
    machine((13, 0), EVERYTHING)
    tried = []
    with pytest.raises(type(error)):
        run_with_fallback(lambda engine: tried.append(engine.name) or failing(error)(), "auto")
    assert tried == ["rapids"] and not caplog.records


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {"exclude": "absent"}, "absent"),
        (DATA, {"client": "no such://x"}, "scheme"),
        ("toxoplasma", {}, "load_dataset"),
    ],
)
def test_a_mistake_in_a_call_is_not_blamed_on_the_card(machine, caplog, data, options, message):
    machine((13, 0), {"cupy"})
    with pytest.raises(gs.StarplastError, match=message):
        gs.build(data, **options)
    assert not caplog.records


def test_a_self_test_falls_back(broken_card, caplog):
    options = {"layer": "coexpression", "rewirings": 20}
    found = gs.hidden_edge_test(DATA, **options)
    assert_one_warning(caplog)
    pd.testing.assert_frame_equal(found, gs.hidden_edge_test(DATA, **options, backend="numpy"))
    with pytest.raises(gs.BackendError, match="ran out of memory"):
        gs.hidden_edge_test(DATA, **options, backend="cupy")


def test_a_correlation_layer_falls_back_and_a_sweep_still_knows_its_data(broken_card, caplog):
    def correlated(backend):
        table = DATA.measurements.set_axis(DATA.genes.table["id"]).reset_index()
        layers = {"similar": {"correlate": "screen"}}
        return gs.Dataset.from_frames(layers, {"screen": table}, backend=backend)

    data = correlated("auto")
    assert assert_one_warning(caplog) in data.notes
    assert fingerprint(data) == fingerprint(correlated("numpy"))


@pytest.mark.parametrize("proxy", ["degree_proxy", "wl_exact_proxy"])
def test_a_single_proxy_falls_back(broken_card, caplog, proxy):
    measure = getattr(gs, proxy)
    assert measure(nx.house_graph()).equals(measure(nx.house_graph(), backend="numpy"))
    assert_one_warning(caplog)


def test_a_comparison_of_proxies_falls_back(broken_card, caplog):
    graphs = [family(size) for family in (nx.path_graph, nx.wheel_graph) for size in range(4, 10)]
    collection = gs.GraphCollection.from_networkx(graphs, ["path"] * 6 + ["wheel"] * 6)
    analysis = gs.compare_proxies(collection, resamples=0)
    assert analysis.backend == "numpy" and assert_one_warning(caplog) in analysis.notes
    assert analysis.table.equals(gs.compare_proxies(collection, resamples=0, backend="numpy").table)


def test_a_sweep_falls_back(broken_card, caplog, tmp_path):
    builds = gs.sweep(DATA, tmp_path, seeds=[1]).builds
    assert builds["backend"].tolist() == ["numpy"]
    assert assert_one_warning(caplog) in gs.load_space(builds["file"][0]).report.notes


def test_a_build_falls_back_where_the_workers_have_no_card(machine, monkeypatch):
    machine((13, 0), {"cupy"})
    no_card = failing(gs.BackendError("the cupy backend needs an NVIDIA GPU"))
    monkeypatch.setattr(
        cluster,
        "get_backend",
        lambda name: (no_card if name == "cupy" else choice.get_backend)(name),
    )
    with start(n_workers=1, processes=False) as workers:
        space = gs.build(DATA, client=workers)
    assert space.report.facts["backend"] == "numpy"
    assert "needs an NVIDIA GPU" in space.report.notes[-1]


def test_the_command_warns_on_standard_error(broken_card, monkeypatch):
    # Without pytest's handlers, as in a user's process.
    monkeypatch.setattr(logging.getLogger("gpu_starplast"), "propagate", False)
    result = CliRunner().invoke(app, ["selftest", "plasmodium", "--layer", "struct"])
    assert result.exit_code == 0 and "struct" in result.stdout
    assert sum(map(is_fallback_note, result.stderr.splitlines())) == 1


def test_a_note_is_one_short_line_without_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    summary = summarise_failure(RuntimeError(f"{tmp_path}/kernel.cu(3): error\n" * 100))
    assert summary.startswith("RuntimeError: ~/kernel.cu(3): error ~/") and len(summary) < 400
