"""No command writes over a file that it reads."""

import pytest
from typer.testing import CliRunner

from gpu_starplast.cli.app import app


@pytest.mark.parametrize(
    "command",
    [
        "build dataset.toml -o e.csv",
        "build . -o dataset.toml",
        "selftest dataset.toml -o e.csv",
        "check --edges e.csv -o ./e.csv",
        "init e.csv --force -o e.csv",
    ],
)
def test_an_input_is_no_output(write, tmp_path, monkeypatch, command):
    files = [
        write("e.csv", "bait,prey\nA1,B1\n"),
        write("dataset.toml", '[layers.e]\npath = "e.csv"'),
    ]
    before = [file.read_bytes() for file in files]
    monkeypatch.chdir(tmp_path)
    assert "is an input" in str(CliRunner().invoke(app, command.split()).exception)
    assert [file.read_bytes() for file in files] == before
