"""Tables in each format: numbers come back exact, and users' text stays text."""

import csv
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.report import lines, tables, tables_xlsx
from gpu_starplast.report.tables import write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "\t=1+1", "-1+2", "-1.5+2", "+E1", "-2*3"]
FORMULAS += ["\N{NO-BREAK SPACE}=1", "\N{IDEOGRAPHIC SPACE}@A1"]
ORDINARY = [
    *("GRA17", "3'-5' exonuclease", 'the "A" form', "a, b; c\td", "α-tubulin", "a=b", "x@y"),  # noqa: RUF001
    *("-", "+", "-1.5", "+2", "-1e-5", "two\nlines", "one\r=1+1", "https://example.org", "007"),
]
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "parquet": pd.read_parquet,
    "json": pd.read_json,
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("suffix", READERS)
def test_a_table_comes_back_from_each_format(suffix, tmp_path):
    pytest.importorskip("openpyxl")
    frame = pd.DataFrame({"gene": ["A", "B", "C"], "x": [-1 / 3, np.nan, 1e-7], "n": [-1, 0, 2]})
    write_table(frame, tmp_path / f"table.{suffix.upper()}")
    found = READERS[suffix](tmp_path / f"table.{suffix.upper()}")
    pd.testing.assert_frame_equal(found, frame, rtol=1e-12, atol=0)


@pytest.mark.parametrize("suffix", READERS)
def test_a_summary_of_numbers_and_text_and_an_empty_table_can_be_written(suffix, tmp_path):
    pytest.importorskip("openpyxl")
    summary = pd.DataFrame({"key": list("abc"), "value": [3, -0.5, "text"]})
    for frame in (summary, summary[:0]):
        write_table(frame, tmp_path / f"table.{suffix}")
        found = READERS[suffix](tmp_path / f"table.{suffix}")
        assert found.astype(str).to_numpy().tolist() == frame.astype(str).to_numpy().tolist()


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("kind", [str, object, "category"])
def test_only_formulas_get_an_apostrophe(suffix, kind, tmp_path):
    frame = pd.DataFrame({"=label": pd.Series(FORMULAS + ORDINARY, dtype=kind), "n": -1})
    write_table(frame, tmp_path / f"table.{suffix}")
    expected = [f"'{text}" for text in FORMULAS] + ORDINARY
    assert cells(tmp_path / f"table.{suffix}") == [["'=label", "n"], *([t, "-1"] for t in expected)]
    assert frame["=label"].tolist() == FORMULAS + ORDINARY


def awkward_table(seed, rows=200):
    random = np.random.default_rng(seed)
    pieces = [*'ab ,;\t\n"\\/\x01é𝛃', ""]
    words = ["".join(random.choice(pieces, random.integers(4))) for _ in range(rows)]
    numbers = random.normal(size=rows) * 10.0 ** random.integers(-20, 20, rows)
    numbers[:6] = 0, -0.0, 1, 1e-4, 1e9, 1e16
    frame = pd.DataFrame({'a "text", named': pd.Series(words, dtype="string"), "x": numbers})
    frame = frame.mask(random.random(frame.shape) < 0.1)
    nothing = pd.Series([None] * rows, dtype="string")
    return frame.assign(n=np.arange(rows) - 9, flag=numbers > 0, blank="", nothing=nothing)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("separator", ",\t")
def test_text_is_what_pandas_writes(seed, separator, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_ROWS", 7)
    frame = awkward_table(seed).assign(far=np.inf, single=np.float32(0.1))
    for part in (frame, frame[:0], frame.iloc[:, :1], pd.concat([frame[50:60], frame[:9]])):
        expected = part.to_csv(sep=separator, index=False, lineterminator="\n")
        assert b"".join(tables.separated(part, separator)).decode() == expected


@pytest.mark.parametrize("seed", range(3))
def test_json_gives_every_cell_back_exactly(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_ROWS", 7)
    frame = awkward_table(seed)
    write_table(frame.assign(far=np.inf), tmp_path / "table.json")
    expected = frame.astype(object).where(frame.notna(), None).assign(far=None)
    assert json.loads((tmp_path / "table.json").read_bytes()) == expected.to_dict("records")


def test_a_workbook_holds_all_text_as_plain_text(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    texts = [text for text in [*FORMULAS, "{=1+1}", "<r>a & b</r>", *ORDINARY] if "\r" not in text]
    write_table(pd.DataFrame({"=label": texts}), tmp_path / "table.xlsx")
    column = openpyxl.load_workbook(tmp_path / "table.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=label", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in column} == {("s", None)}


@pytest.mark.parametrize("letters", ["GRA17, ", "𝛃a"])
def test_text_too_long_for_a_cell_continues_on_the_right(letters, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    texts = ["short", letters * 20_000, "x" * 32_767, "y" * 32_768]
    write_table(pd.DataFrame({"genes": texts, "n": range(4), "last": "z"}), tmp_path / "t.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert header[:5] == ("genes", "n", "last", "genes (part 2)", "genes (part 3)")
    assert [row[1:3] for row in rows] == [(n, "z") for n in range(4)]
    parts = [list(filter(None, (row[0], *row[3:]))) for row in rows]
    assert list(map("".join, parts)) == texts and len(parts[2]) == 1
    assert max(len(part.encode("utf-16-le")) // 2 for row in parts for part in row) == 32_767


FULL_DISK = """
import resource, sys, pandas as pd
from gpu_starplast import InputError
from gpu_starplast.report.tables import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
for path in sys.argv[1:]:
    try:
        write_table(pd.DataFrame({"x": [n / 7 for n in range(5000)]}), path)
    except InputError as error:
        print(error)
"""


def test_a_full_disk_gives_a_message_and_leaves_the_earlier_file(tmp_path):
    pytest.importorskip("resource")
    paths = [tmp_path / f"table.{suffix}" for suffix in READERS]
    for path in paths:
        path.write_text("earlier")
    command = [sys.executable, "-B", "-c", FULL_DISK, *paths]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not run.stderr and all(f"Cannot write {path}: " in run.stdout for path in paths)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"] * len(paths)


def test_a_table_too_long_for_a_sheet_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "table.xlsx"
    path.write_text("earlier")
    with pytest.raises(gs.InputError, match=r"Write \.tsv"):
        write_table(pd.DataFrame({"n": np.arange(tables_xlsx.SHEET_ROWS + 1)}), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_an_unknown_suffix_lists_the_formats(tmp_path):
    with pytest.raises(gs.InputError, match=r"\.csv, \.tsv"):
        write_table(pd.DataFrame(), tmp_path / "table.doc")
