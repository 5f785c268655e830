"""From a grid of text to a table: its column names, its rows of data and its decimal mark."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, plain
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.layout import COMMENT, JUDGED_COLUMNS, Layout, Row, trimmed
from gpu_starplast.io.tables.numbers import decimal_mark, showing
from gpu_starplast.io.tables.table import FileOptions, RawTable, unique_names

_REPEATS = 10_000  # of the header, in files joined end to end
_TOP_ROWS = 4
_FOOT_ROWS = 30  # the longest block of footnotes
_STRAY_COMMAS = 3  # This many distinct cells like 1,2 may be lists or slips, and not numbers.


def clean_table(
    cells: pa.Table,
    lines: Sequence[int],
    head: list[tuple[int, Row]],
    layout: Layout,
    origin: str,
    options: FileOptions,
) -> RawTable:
    """Name the columns, and take out the rows that are not data."""
    header, width = layout.header, layout.width
    while (
        width > 1
        and not any(header[width - 1 : width])
        and cells.column(width - 1).null_count == len(cells)
    ):
        width -= 1  # a separator at the end of each line
    names = unique_names((header or [""] * width)[:width])
    cells = cells.select(range(width)).rename_columns(names)
    table = RawTable(origin, cells, bool(header), lines=lines)
    empty, remarks = _other_rows(table, layout)
    titles = [row for row in layout.rows[: layout.start - bool(header)] if any(row)]
    if count := len(titles) + int(remarks.sum()):
        first = titles[0] if titles else _row(cells, int(remarks.argmax()))
        quoted = " ".join(first).strip()[:40]
        table.note(f"lines of titles, units or remarks left out: {count:,}, such as {quoted!r}.")
    table = table.filter(~(empty | remarks))
    choices: dict[str, Any] = {"separator": layout.separator} if layout.separator else {}
    # A header that is spread over two rows is found again, but these keys could not state it.
    if layout.top < len(head) and layout.start - layout.top <= 1:
        choices |= {"skip_rows": head[layout.top][0] - 1, "header": bool(header)}
    decimal = options.decimal or _decimal_mark(table, layout)
    top_rows = [
        (line, layout.uncommented(trimmed(row)))
        for line, row in head[: layout.start + (not header)]
    ]
    top_rows = [(line, row) for line, row in top_rows if any(row[1:]) and row != trimmed(header)]
    choices["decimal"] = decimal
    return replace(table, decimal=decimal, choices=choices, top_rows=top_rows[-_TOP_ROWS:])


def _decimal_mark(table: RawTable, layout: Layout) -> str:
    """The mark that the first numbers show or, failing that, that the rest leave in no doubt."""
    body = layout.body
    first = as_text([cell for row in body.rows for cell in body.where_numbers_are(row)])
    if mark := decimal_mark(first, ""):
        return mark
    columns = (each for i, each in enumerate(table.cells.columns) if not body.holds_text(i))
    chunks = [getattr(chunk, "dictionary", chunk) for each in columns for chunk in each.chunks]
    texts = plain(pc.unique(pa.chunked_array(chunks, pa.string())))
    either = [texts.filter(matches(texts, rf"^[-+]?\d+[{each}]\d{{3}}$")) for each in ".,"]
    if not any(either) or decimal_mark(texts, "") == ".":
        return "."
    # Numbers like 1.234 are in doubt. Semicolons and many decimal commas together settle it,
    # and either sign alone leaves it open.
    semicolons, shown = layout.separator == ";", showing(texts, ",")
    if semicolons and len(shown) > _STRAY_COMMAS:
        return ","
    if len(shown) > _STRAY_COMMAS or (semicolons and (shown or all(either))):
        one, other = [each[0] for each in (*either, shown) if each][:2]
        raise InputError(
            f"{table.origin} has both {one} and {other}, which leaves its decimal mark in doubt. "
            'Save it without thousands marks; or, in a manifest, set decimal = "." or ",".'
        )
    return "."


def _row(cells: pa.Table, index: int) -> Row:
    judged = range(min(cells.num_columns, JUDGED_COLUMNS))
    return trimmed(cells.column(column)[index].as_py() or "" for column in judged)


def _starts_another_table(table: RawTable, layout: Layout, index: int) -> bool:
    """Whether a row that starts as the header does goes on otherwise, and has genes below it."""
    row = _row(table.cells, index)
    headers = [trimmed(each[:JUDGED_COLUMNS]) for each in layout.rows[: layout.start]]
    if row in headers or not headings.is_no_gene(row[0]) or index + 1 == len(table):
        return False
    below = _row(table.cells, index + 1)
    return layout.body.names_a_gene(below) and not layout.body.is_remark(below)


def _other_rows(table: RawTable, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are empty, and which are comments, footnotes or the header again."""
    cells = table.cells
    texts, places = distinct(cells.column(0))
    texts = plain(texts)
    remarks = matches(texts, COMMENT)[places]
    if cells.num_columns > 1 and any(layout.header[:1]):
        for index in np.flatnonzero(flags(pc.equal(texts, layout.header[0]))[places])[:_REPEATS]:
            if _starts_another_table(table, layout, index):
                raise InputError(
                    f"{table.origin}, {table.locate(index)}: a second table starts here, with "
                    "other headings. Give each table a sheet or file of its own."
                )
            remarks[index] = _row(cells, index)[:2] == layout.header[:2]
    empty = matches(texts, "^$")[places]
    for column in range(1, min(cells.num_columns, JUDGED_COLUMNS)):
        if not empty.any():
            break
        texts, places = distinct(cells.column(column).filter(empty))
        empty[empty] = matches(plain(texts), "^$")[places]
    for index in np.flatnonzero(~empty)[: -_FOOT_ROWS - 1 : -1]:
        if not layout.body.is_remark(_row(cells, index)):
            break
        remarks[index] = True
    return empty, remarks
