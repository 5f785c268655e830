import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import typer

import gpu_starplast as gs
from bench import counts, datasets
from bench.queries import QUERIES, Asked
from gpu_starplast.cli.app import app

ROOT = Path(__file__).parents[2]


def test_the_benchmark_writes_figures_and_no_paths(tmp_path):
    pytest.importorskip("psutil")
    words = [
        "-m",
        "bench",
        "builds",
        "--sizes",
        "small",
        "--backends",
        "numpy",
        "--repeats",
        "1",
        "--seed",
        "3",
        "-o",
    ]
    subprocess.run([sys.executable, *words, tmp_path / "out.json"], cwd=ROOT, check=True)
    text = (tmp_path / "out.json").read_text()
    assert str(ROOT) not in text and tempfile.gettempdir() not in text
    results = json.loads(text)
    shape, *builds = (row for row in results["parts"]["builds"] if row["engine"] != "peer")
    assert (results["seed"], shape["genes"], len(builds)) == (3, 500, 2)
    assert results["machine"]["cores"] and results["machine"]["numpy"]
    for build in builds:
        assert 0 < sum(build["stages"].values()) <= build["seconds"] and build["host_mb"] > 0


def test_every_command_is_timed_with_arguments_that_it_takes(tmp_path):
    commands = typer.main.get_command(app).commands
    asked = Asked(["A", "B"], "label", "word", "pairs.csv", "other.space", str(tmp_path))
    for query in QUERIES.values():
        name, *rest = query.command.split()
        command = commands[name].commands[rest[0]] if rest else commands[name]
        command.make_context(name, ["a.space", *map(str, query.arguments(asked))])
    others = {"build", "check", "selftest", "init", "sweep", "proxies", "doctor"}
    assert set(commands) == others | {query.command.split()[0] for query in QUERIES.values()}


def test_launches_and_transfers_are_counted_by_stage(tmp_path):
    datasets.write_dataset(gs.planted_organism(genes=300, columns=18), tmp_path)
    counted = counts.build(str(tmp_path), "cupy", [])
    stages, total = counted["stages"], counted["total"]
    assert all(stage["launches"] for stage in stages.values()) and "ranking pairs" in stages
    assert total["downloads"] == sum(stage["downloads"] for stage in stages.values()) > 0
    assert not total["library_calls"] and None not in counted["most"]["launches"]
