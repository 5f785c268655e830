"""Runs docs/tutorial.md as written, and checks what it tells the reader to expect."""

import re
import shlex
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from gpu_starplast.cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)


def test_the_tutorial_runs_and_shows_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs, variables = {}, {}
    for line in "".join(blocks("sh")).splitlines():
        program, *words = shlex.split(line)
        assert program == "gpu-starplast"
        run = CliRunner().invoke(app, words, catch_exceptions=False)
        assert run.exit_code == 0, run.output
        assert "-o" not in words or Path(words[words.index("-o") + 1]).stat().st_size
        # A run is found by its command and what follows the space, or the first by its command.
        runs[" ".join([words[0], *words[2:]])] = run
        runs.setdefault(words[0], run)
    for code in blocks("python"):
        exec(code, variables)

    def table(command):
        return pd.read_csv(StringIO(runs[command].stdout), sep="\t")

    assert "8,140 genes, 9 layers" in runs["build"].stdout
    assert table("neighbours")["symbol_b"][0] == variables["nearest"]["symbol_b"][0] == "GRA23"
    assert set(table("gaps")["kind"]) == {"annotated", "inferred"}
    subunits = table("expand")["product"].str.upper().str.extract(r"(MCM\d)")[0]
    assert set(subunits[:4]) == {"MCM4", "MCM5", "MCM6", "MCM7"}
    calls = table("annotate")
    assert calls["call"].tolist() == ["mitochondrion - membranes", "mitochondrion - soluble"]
    assert calls["known"].isna().all()
    percent = re.search(r"(\d+)% of those calls were right", runs["annotate"].stderr)[1]
    assert int(percent) == pytest.approx(80, abs=4)

    preys = table("neighbours MORC --recorded-in ip_ms")["symbol_b"]
    assert len(preys) == 43
    assert preys[[0, 6, 9, 39, 42]].tolist() == ["AP2X1", "AP2XII1", "GAC", "ELC1", "AAMT"]
    assert "HDAC3" in table("evidence MORC AP2XII-1")["detail"][0]
    missed = table("neighbours MORC -k 3").iloc[0]
    assert (missed["symbol_b"], missed["kind"]) == ("HDAC3", "inferred")
    suggestion = table("describe").query("section == 'suggestion'").iloc[0]
    assert suggestion["item"].startswith("DNA packaging complex")
    assert suggestion["chance"] == pytest.approx(0.75, abs=0.05)
    module = table("modules PHIL1")
    assert module["symbol"].fillna("").tolist() == ["ILP1", "IMC27", "PHIL1", ""]
    assert set(module["status"]) == {"new module"}


def test_the_tutorials_links_lead_somewhere():
    targets = re.findall(r"\]\(([^#].*?)\)", TUTORIAL)
    assert targets and all((DOCS / target).is_file() for target in targets)
