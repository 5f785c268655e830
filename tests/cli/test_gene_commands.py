"""Finding and describing genes, comparing spaces and writing up, from the command line."""

import io
import sys

import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.cli.app import main
from tests.support.organisms import planted_space


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    planted_space("logistic").save(folder / "old.space")
    planted_space().save(folder / "new.space")
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["gpu-starplast", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_finding_nothing_is_no_error(run):
    status, output, messages = run("find new.space G00000X")
    assert (status, output) == (0, "gene\tsymbol\tproduct\tmatch\n")
    assert "No name or description matches 'G00000X'. Did you mean G000" in messages


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--top 5", lambda found: found.pairs(5)),
        ("--table gaps --top 7", lambda found: found.gaps(7)),
        ("--table inputs", lambda found: found.inputs()),
    ],
)
def test_compare_prints_the_tables_of_python(run, options, expected):
    status, output, messages = run(f"compare old.space new.space {options}")
    table = expected(gs.load_space("old.space").compare(gs.load_space("new.space")))
    printed = pd.read_csv(io.StringIO(output), sep="\t")
    assert status == 0
    assert printed.shape == table.shape
    assert printed.iloc[:, 1].tolist() == table.iloc[:, 1].tolist()
    assert messages.startswith("What differs: model (the logistic model of ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare old.space new.space --table inputs --top 3", "--top"),
        ("compare old.space new.space --top -1", "0 or more"),
        ("compare old.space new.space --layer nope", "Choose from"),
        ("report new.space --methods --table nulls", "--methods gives text"),
        ("report new.space --methods -o methods.html", "--methods gives text"),
        ("describe new.space nobody", "No gene is called"),
        ("compare old.space lost.space", "There is no space at"),
    ],
)
def test_bad_input_gets_one_message(run, line, message):
    status, output, _ = run(line)
    assert message in status
    assert not output


def test_the_methods_go_to_the_screen_or_a_file(run, folder):
    text = planted_space().methods()
    assert run("report new.space --methods")[:2] == (0, text)
    assert run("report new.space --methods -o methods.MD")[:2] == (0, "")
    assert (folder / "methods.MD").read_text(encoding="utf-8") == text


def test_describe_is_text_on_a_terminal_and_else_a_table(run, monkeypatch):
    found = planted_space().describe("G000007")
    status, output, _ = run("describe new.space g000007")
    printed = pd.read_csv(io.StringIO(output), sep="\t")
    assert (status, printed["item"].tolist()) == (0, found.to_frame()["item"].tolist())
    printed = pd.read_csv(
        io.StringIO(run("describe new.space G000007 --table partners")[1]), sep="\t"
    )
    assert printed["gene"].tolist() == found.partners["gene"].tolist()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    text = run("describe new.space G000007")[1]
    assert text.split() == repr(found).split()
    assert max(map(len, text.splitlines())) <= 60
