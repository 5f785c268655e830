"""A table as an Excel workbook, in which all text is plain text and none is cut short."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.errors import InputError

# Excel's limits. The rows do not count the header, and characters are UTF-16 code units.
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 2**20 - 1, 2**14, 2**15 - 1


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Text that is too long for one cell continues in extra columns on the right."""
    from xlsxwriter import Workbook

    _check_size("rows", len(frame), SHEET_ROWS)
    columns = [[str(name), *_plain_cells(column)] for name, column in frame.items()]
    for cells in list(columns):
        columns += _split_long_texts(cells)
    _check_size("columns", len(columns), SHEET_COLUMNS)
    # On a full disk XlsxWriter leaves temporary files and a half-closed zip, so it gets no disk.
    packed = BytesIO()
    with Workbook(packed, {"in_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        # pandas' `to_excel` would spend as long again on styling each cell.
        for place, cells in enumerate(columns):
            for row, cell in enumerate(cells):
                if isinstance(cell, str):
                    _write_text(sheet, row, place, cell)
                elif cell is not None:
                    sheet.write(row, place, cell)
    path.write_bytes(packed.getbuffer())


def _check_size(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"A sheet holds {limit:,} {what}, not {count:,}. Write .tsv instead.")


def _plain_cells(column: pd.Series) -> list[Any]:
    """The cells in Python's own types. Infinity becomes text, as a sheet has no such number."""
    cells = column.astype(object).where(column.notna(), None).tolist()
    plain = (cell.item() if isinstance(cell, np.generic) else cell for cell in cells)
    return [str(cell) if cell in (np.inf, -np.inf) else cell for cell in plain]


def _split_long_texts(cells: list[Any]) -> list[list[Any]]:
    """Cut each long text in a column to its first part, and return columns of the other parts."""
    extra: list[list[Any]] = []
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and len(cell) > CELL_CHARACTERS // 2:
            cells[row], *others = _parts(cell)
            for number, part in enumerate(others):
                if number == len(extra):
                    extra.append([f"{cells[0]} (part {number + 2})", *[None] * (len(cells) - 1)])
                extra[number][row] = part
    return extra


def _parts(text: str) -> Iterator[str]:
    step = CELL_CHARACTERS if max(text) <= "\uffff" else CELL_CHARACTERS // 2
    return (text[start : start + step] for start in range(0, len(text), step))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    """`sheet.write` would turn some text into formulas or links."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # Even `write_string` takes this for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)
