"""Machines unlike a developer's: another BLAS, a share of the cores, nowhere to write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
import typer
from typer.testing import CliRunner

import gpu_starplast as gs
from cpu_fallback import threads
from gpu_starplast.cli.app import app

ROOT = Path(__file__).parents[2]
LONG_COMMANDS = {
    *("build", "selftest", "sweep", "check", "proxies", "annotate", "modules", "compare"),
    *("pairs", "score", "report", "export"),
}
DATA = gs.planted_organism(genes=300, columns=18)


@pytest.fixture
def no_blas(monkeypatch):
    """As with Apple's Accelerate, which threadpoolctl does not find."""
    blas = threads._Blas()
    blas.libraries = blas.libraries.select(user_api="none")
    monkeypatch.setattr(threads, "_blas", lambda: blas)


def test_without_blas_the_default_is_the_cores_that_the_process_may_use(no_blas, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 4, 9}, raising=False)
    seen = set()
    gs.build(DATA, backend="numpy", progress=lambda _: seen.add(threads.thread_count()))
    assert seen == {3}
    monkeypatch.delattr(os, "sched_getaffinity")
    assert threads.thread_count() == 64


@pytest.mark.parametrize("job", ["build", "hidden_edge_test", "sweep"])
def test_a_job_runs_on_the_threads_it_is_given(job, monkeypatch, tmp_path):
    before, sizes, pool = threads.thread_count(), set(), threads.ThreadPoolExecutor
    monkeypatch.setattr(
        threads, "ThreadPoolExecutor", lambda size, **rest: sizes.add(size) or pool(size, **rest)
    )
    options = {"sweep": {"folder": tmp_path, "seeds": [1]}, "hidden_edge_test": {"rewirings": 20}}
    getattr(gs, job)(DATA, backend="numpy", threads=before + 1, **options.get(job, {}))
    assert before + 1 in sizes and threads.thread_count() == before


def test_every_long_command_takes_threads():
    commands = typer.main.get_command(app).commands
    assert all("threads" in [p.name for p in commands[name].params] for name in LONG_COMMANDS)


def test_the_option_holds_for_the_whole_command_and_no_longer(monkeypatch):
    def counts():
        return threads.thread_count(), pa.cpu_count()

    before, seen = counts(), []
    monkeypatch.setattr(gs, "load_dataset", lambda *_, **__: seen.append(counts()) or DATA)
    assert CliRunner().invoke(app, ["check", "plasmodium", "--threads", "5"]).exit_code == 0
    assert seen == [(5, 5)] and counts() == before


@pytest.mark.parametrize("count", ["0", "-1", "100000"])
def test_a_senseless_count_is_refused(count):
    result = CliRunner().invoke(app, ["check", "plasmodium", f"--threads={count}"])
    assert isinstance(result.exception, gs.InputError) and "threads" in str(result.exception)


def test_a_build_needs_to_write_neither_to_the_install_nor_to_home(tmp_path):
    """Root ignores permissions, so a file stands where each folder for caches would be made."""
    install, home = tmp_path / "install", tmp_path / "home"
    for package in ("gpu_starplast", "cpu_fallback"):
        left_out = shutil.ignore_patterns("__pycache__", "organisms")
        shutil.copytree(ROOT / package, install / package, ignore=left_out)
    for file in (home, *(each.parent / "__pycache__" for each in install.rglob("__init__.py"))):
        file.touch()
    files = set(tmp_path.rglob("*"))
    script = (
        "import gpu_starplast as gs; from cpu_fallback import loops;"
        "space = gs.build(gs.planted_organism(genes=300), backend='numpy');"
        "print(loops.__file__, loops.dot_pairs.compiled.stats.cache_path, len(space.gaps(3)))"
    )
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    homes = dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME"], str(home))
    environment = kept | homes | {"PYTHONPATH": str(install), "NUMBA_OPT": "0"}
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=install, env=environment)
    assert shown.decode().strip() == f"{install / 'cpu_fallback' / 'loops.py'} None 3"
    assert set(tmp_path.rglob("*")) == files
