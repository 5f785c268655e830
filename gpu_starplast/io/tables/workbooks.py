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
from gpu_starplast.io.tables.table import RawTable
from gpu_starplast.names import find_name, suggest


def read_sheets(file: File, wanted: str | None) -> list[RawTable]:
    """The table on each sheet that has cells, or on the one named."""
    from python_calamine import CalamineError, CalamineWorkbook

    origin = file.path.name
    with file.seekable() as stream:
        content = io.BytesIO(stream.read())
    if zipfile.is_zipfile(content):
        _check_size(content, origin)
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if wanted is not None:
            if not (found := find_name(wanted, names)):
                raise InputError(f"{origin} has no sheet {wanted!r}. {suggest(wanted, names)}")
            names = [found]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise InputError(f"{origin} cannot be read as a workbook: {error}") from None
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError(f"{origin} is empty.")
    if len(sheets) == 1:
        return [read_rows(partial(_rows, sheets[0]), origin)]
    return [
        replace(read_rows(partial(_rows, sheet), f"{origin}, sheet {sheet.name}"), sheet=sheet.name)
        for sheet in sheets
    ]


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    for line, row in enumerate(sheet.iter_rows(), start=1):
        # Whole numbers are stored as floats, and an Entrez id must not end in ".0".
        yield line, [repr(c).removesuffix(".0") if type(c) is float else str(c) for c in row]


def _check_size(content: io.BytesIO, origin: str) -> None:
    """Refuse a sheet whose farthest cells span more than memory holds, before it is laid out."""
    with zipfile.ZipFile(content) as archive:
        for member in members(archive, origin):
            rows, columns = 1, 26
            with archive.open(member) as xml:
                while block := xml.read(1 << 24):
                    rows = max([rows, *map(int, re.findall(rb'row [^>]*?\br="(\d{1,9})"', block))])
                    for letters in set(re.findall(rb' r="([A-Z]{2,4})\d', block)):
                        number = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                        columns = max(columns, number)
                    limits.SHEET_CELLS.check(rows * columns, origin)
