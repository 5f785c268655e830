import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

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
