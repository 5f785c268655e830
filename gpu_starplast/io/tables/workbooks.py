"""The sheets of a workbook, each read as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.delimited import read_rows
from gpu_starplast.io.tables.file import File, members
from gpu_starplast.io.tables.table import FileOptions, RawTable
from gpu_starplast.names import find_name, suggest

# A cell with a value. One that only has a format closes at once, and takes no room when read.
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,3})(\d{1,7})["'][^>/]*>\s*<[^/]""")
# The sheets may span this many empty cells, and this many more for each filled one.
_EMPTY_CELLS, _EMPTY_PER_FILLED = 5_000_000, 50


def read_sheets(file: File, options: FileOptions) -> list[RawTable]:
    """The table on each sheet that has cells, or on the one named."""
    from python_calamine import CalamineError, CalamineWorkbook

    origin, tables, cells = file.path.name, {}, 0
    with file.seekable() as stream:
        content = io.BytesIO(stream.read())
    if zipfile.is_zipfile(content):
        _check_size(content, origin)
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if (wanted := options.sheet) is not None:
            if not (found := find_name(wanted, names)):
                raise InputError(f"{origin} has no sheet {wanted!r}. {suggest(wanted, names)}")
            names = [found]
        for name in names:  # One at a time, as a sheet takes far more memory than its table.
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            limits.SHEET_CELLS.check(cells := cells + sheet.height * sheet.width, origin)
            if any(any(row) for _, row in _rows(sheet)):
                where = f"{origin}, sheet {name}" if len(names) > 1 else origin
                tables[name] = read_rows(partial(_rows, sheet), where, options)
    except CalamineError as error:
        raise InputError(f"{origin} cannot be read as a workbook: {error}") from None
    if not tables:
        raise InputError(f"{origin} is empty.")
    if len(tables) == 1:
        return [replace(table, origin=origin) for table in tables.values()]
    return [replace(table, sheet=name) for name, table in tables.items()]


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    for line, row in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        # Whole numbers are stored as floats, and an Entrez id must not end in ".0".
        yield line, [repr(c).removesuffix(".0") if type(c) is float else str(c) for c in row]


def _check_size(content: io.BytesIO, origin: str) -> None:
    """Refuse stray far cells now, as a sheet is laid out in memory up to its last filled cell."""
    filled, spans = 0, [(0, "")]
    with zipfile.ZipFile(content) as archive:
        for member in members(archive, origin):
            last_row, last_column, rest = 0, b"A", b""
            with archive.open(member) as xml:
                while block := xml.read(1 << 22):
                    # The blocks overlap, so that no cell is missed at a seam.
                    found, rest = _FILLED_CELL.findall(rest + block), block[-200:]
                    filled += len(found)
                    last_row = max([last_row, *map(int, {row for _, row in found})])
                    letters = {last_column, *(column for column, _ in found)}
                    last_column = max(letters, key=_column_number)
            corner = f"{last_column.decode()}{last_row}"
            spans.append((last_row * _column_number(last_column), corner))
    spanned = sum(cells for cells, _ in spans)
    if spanned > _EMPTY_CELLS + _EMPTY_PER_FILLED * filled:
        raise InputError(
            f"{origin} has {filled:,} filled cells in a sheet or sheets that reach as far as "
            f"{max(spans)[1]}. Clear the stray far cells, or save the table as CSV."
        )
    limits.SHEET_CELLS.check(spanned, origin)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
