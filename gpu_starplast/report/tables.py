"""Writing a table to a file. Users' text stays text, in spreadsheets too."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing
from gpu_starplast.report import lines
from gpu_starplast.report.tables_xlsx import write_workbook

# A spreadsheet runs a cell that starts like this, unless it is a plain number or a lone sign.
_FORMULA = re.compile(r"\s*[=@+-]")
_NUMBER = re.compile(r"\s*[+-](?:(?:\d*\.)?\d+(?:[eE][+-]?\d+)?)?\s*", re.ASCII)
# By byte: a cell that starts with an ASCII letter or digit is no formula, and is not examined.
_MAY_START_FORMULA = np.array([not bytes([byte]).isalnum() for byte in range(256)])


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table. A failure leaves an earlier file whole.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : str or Path
        Its suffix names the format: .csv, .tsv, .parquet, .json or .xlsx.
    """
    write = table_writer(path)
    with replacing(path) as scratch:
        write(frame, scratch)


def table_writer(path: str | Path) -> Callable[[pd.DataFrame, Path], None]:
    """The writer for a path. Commands call it early, to refuse a bad path before long work."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in _WRITERS:
        raise InputError(f"Cannot tell a format from {path}. End it in .{', .'.join(_WRITERS)}.")
    check_writable(path)
    return _WRITERS[suffix]


def separated(frame: pd.DataFrame, separator: str = "\t") -> Iterator[bytes]:
    """CSV or TSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    header = pd.DataFrame([frame.columns.map(str)], dtype=object)
    for part in (header, frame):
        yield from lines.render_blocks(part, partial(_rows, separator))


def _rows(separator: str, frame: pd.DataFrame) -> pa.Array:
    *others, last = (_cells(separator, column) for _, column in frame.items())
    if not others:
        # Readers skip an empty line, so a lone empty cell is quoted.
        last = pc.replace_substring_regex(last, "^$", '""')
    return lines.join(*others, lines.join(last, "\n"), between=separator)


def _cells(separator: str, column: pd.Series) -> pa.Array:
    cells = lines.cell_texts(column).fill_null("")
    if pd.api.types.is_numeric_dtype(column):
        return cells
    cells = lines.rewrite(cells, _MAY_START_FORMULA[lines.first_bytes(cells)], _guard_formula)
    return lines.escape(cells, separator + '"', partial(_quote, separator))


def _guard_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _quote(separator: str, text: str) -> str:
    if separator in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # A Parquet column has one type, and a summary mixes numbers with text.
    mixed = [name for name, column in frame.items() if "mixed" in pd.api.types.infer_dtype(column)]
    frame.astype(dict.fromkeys(mixed, str)).to_parquet(path, index=False)


def _write_json(frame: pd.DataFrame, path: Path) -> None:
    def records(rows: pd.DataFrame) -> pa.Array:
        return lines.join(",{", *lines.json_members(rows, keep_missing=True), "}")

    lines.write_blocks(path, lines.json_array(frame, records))


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "csv": lambda frame, path: lines.write_blocks(path, separated(frame, ",")),
    "tsv": lambda frame, path: lines.write_blocks(path, separated(frame)),
    "parquet": _write_parquet,
    "json": _write_json,
    "xlsx": write_workbook,
}
