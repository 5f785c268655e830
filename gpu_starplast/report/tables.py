"""Writing a table to a file. Users' text stays text, in spreadsheets too."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pandas as pd

from gpu_starplast.errors import InputError
from gpu_starplast.files import check_writable, replacing

# A spreadsheet runs a cell that starts like this, unless it is a plain number or a lone sign.
_FORMULA, _NUMBER = r"\s*[=@+-]", r"\s*[+-](?:\d*\.?\d+(?:[eE][+-]?\d+)?)?\s*"
# A sheet's rows, less the header.
SHEET_ROWS = 2**20 - 1


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write in the format that the suffix names."""
    write = table_writer(path)
    with replacing(path) as scratch:
        write(frame, scratch)


def table_writer(path: str | Path) -> Callable[[pd.DataFrame, Path], None]:
    """Also a way to refuse a bad path before the work that fills the table."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in _WRITERS:
        raise InputError(f"Cannot tell a format from {path}. End it in .{', .'.join(_WRITERS)}.")
    check_writable(path)
    return _WRITERS[suffix]


def write_text(frame: pd.DataFrame, target: Path | IO[str], separator: str = "\t") -> None:
    """CSV or TSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded, has_return = frame.copy(deep=False), False
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        texts = _distinct_texts(column)
        has_return |= texts.str.contains("\r", regex=False).any()
        if risky := _formulas(texts):
            guarded[name] = column.astype(object).mask(column.isin(risky), "'" + column.astype(str))
    guarded = guarded.rename(
        columns={n: f"'{n}" for n in _formulas(_distinct_texts(frame.columns))}
    )
    # Before Python 3.13, a carriage return is not quoted unless all text is, and starts a new row.
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    guarded.to_csv(target, sep=separator, index=False, lineterminator="\n", quoting=quoting)


def _distinct_texts(cells: pd.Series | pd.Index) -> pd.Series:
    return pd.Series([text for text in cells.unique().tolist() if isinstance(text, str)], dtype=str)


def _formulas(texts: pd.Series) -> list[str]:
    return texts[texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER)].tolist()


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # A Parquet column has one type, and a summary mixes numbers with text.
    mixed = [name for name, column in frame.items() if "mixed" in pd.api.types.infer_dtype(column)]
    frame.astype(dict.fromkeys(mixed, str)).to_parquet(path, index=False)


def _write_json(frame: pd.DataFrame, path: Path) -> None:
    frame.to_json(path, orient="records", double_precision=15, force_ascii=False)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > SHEET_ROWS:
        raise InputError(
            f"A sheet holds {SHEET_ROWS:,} rows, not {len(frame):,}. Write .tsv instead."
        )
    with pd.ExcelWriter(path, engine="xlsxwriter") as workbook:
        sheet = workbook.book.add_worksheet("Sheet1")
        # Left to itself, the sheet would turn some text into formulas and links.
        sheet.add_write_handler(
            str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0
        )
        frame.to_excel(workbook, index=False, freeze_panes=(1, 0))


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "csv": lambda frame, path: write_text(frame, path, ","),
    "tsv": write_text,
    "parquet": _write_parquet,
    "json": _write_json,
    "xlsx": _write_workbook,
}
