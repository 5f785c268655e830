"""From delimited text or a sheet's rows to columns of text."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, plain
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.layout import COMMENT, JUDGED_COLUMNS, Layout, Row, trimmed
from gpu_starplast.io.tables.numbers import decimal_mark, showing
from gpu_starplast.io.tables.table import RawTable, unique_names

Rows = Callable[[], Iterator[tuple[int, Row]]]  # each row with its line number, from the top
_HEAD_ROWS = 200  # room for a long title block, and as many rows of data after it
_HEAD_CELLS = 500_000  # fewer rows will do when they are wide
_REPEATS = 10_000  # of the header, in files joined end to end
_FOOT_ROWS = 30  # the longest block of footnotes
_QUOTED_OR_DECIMAL = re.compile(r'"[^"]*"|(?<=[\t; ])-?[\d.]+,\d+([eE][-+]?\d+)?(?=[\t; ]|$)')
_STRAY_COMMAS = 3  # distinct cells that may look like decimal commas and be none


def read_delimited(file: File) -> RawTable:
    """The table in a text file, whatever its separator and encoding."""
    origin, line_count = file.path.name, file.count_lines()
    separator = _separator(file)
    rows = partial(split_rows, file, separator)
    head = _head(rows)
    layout = _layout(head, origin, separator)
    limits.CELLS.check(line_count * layout.width, origin)
    data = head[layout.start :]
    if data and file.encoding == "utf-8-sig":
        # Most files are rectangular below the header, and Arrow reads those directly.
        first = data[0][0]
        fields = max(layout.width, Counter(len(row) for _, row in data).most_common(1)[0][0])
        with suppress(pa.ArrowInvalid), file.stream() as stream:
            cells = _parse(stream, layout, fields, separator, skip=first - 1)
            beyond = cells.columns[layout.width :]
            if len(cells) == line_count - first + 1 and all(c.null_count == len(c) for c in beyond):
                return _finish(cells, range(first, line_count + 1), layout, origin)
    return _squared(rows, layout, origin)


def read_rows(rows: Rows, origin: str) -> RawTable:
    """The table among a sheet's rows."""
    return _squared(rows, _layout(_head(rows), origin, ""), origin)


def split_rows(file: File, separator: str = "") -> Iterator[tuple[int, Row]]:
    """The cells of each row of a text file, with the line on which it starts."""
    separator, line = separator or _separator(file), 1
    with file.text() as text:
        spaced = (each.replace("\t", " ").replace("\xa0", " ").lstrip(" ") for each in text)
        reader = csv.reader(
            spaced if separator == " " else text, delimiter=separator, skipinitialspace=True
        )
        try:
            for row in reader:
                if reader.line_num > line and _swallows_rows(row, separator):
                    raise csv.Error("a quotation mark is opened and never closed")
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{file.path.name}, line {line}: {error}.") from None


def ragged_rows(file: File, other_separators: str) -> Iterator[tuple[int, Row]]:
    """Each line's number and cells, for formats whose rows differ in length.

    A file with tabs is split at those alone, and its quotation marks are text. One that was saved
    without tabs is split at the commonest of `other_separators`.
    """
    file.count_lines()
    with file.text() as text:
        start = "".join(text.readlines(1 << 20))
    if "\t" not in start:
        for line, row in split_rows(file, max(other_separators, key=start.count)):
            yield line, trimmed(row)
        return
    with file.text() as text:
        for line, cells in enumerate(text, start=1):
            yield line, trimmed(cells.split("\t"))


def _separator(file: File) -> str:
    """The separator found on most lines; spaces if there is no other."""
    with file.text() as text:
        lines = text.readlines(1 << 20)[:_HEAD_ROWS]
    lines = [line.rstrip("\r\n") for line in lines if line.strip()]
    lines = [line for line in lines if not re.match(COMMENT, line)] or lines
    bare = [_QUOTED_OR_DECIMAL.sub("", line[:5000]) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in "\t;,|"}
    most = max(counts.values())
    if 3 * most <= len(lines):
        return " "
    # Tabs and semicolons rarely fill a file by accident; a title's commas must not outvote them.
    if counts["\t"] >= 0.8 * most:
        return "\t"
    return max(counts, key=counts.__getitem__)


def _swallows_rows(row: Row, separator: str) -> bool:
    lines = [line for cell in row for line in cell.splitlines()[1:]]
    return separator == " " or any(line.count(separator) >= max(1, len(row) - 1) for line in lines)


def _head(rows: Rows) -> list[tuple[int, Row]]:
    head, cells, comments = [], 0, 0
    for line, row in islice(rows(), 50 * _HEAD_ROWS):
        head.append((line, row))
        cells += len(row)
        comments += not any(row) or bool(re.match(COMMENT, row[0]))
        enough = len(head) - comments >= (_HEAD_ROWS if cells < _HEAD_CELLS else 10)
        if enough or cells > 10 * _HEAD_CELLS:
            break
    return head


def _layout(head: list[tuple[int, Row]], origin: str, separator: str) -> Layout:
    limits.GENES.check(max((len(row) for _, row in head), default=0), f"A row of {origin}")
    layout = Layout([row for _, row in head], separator)
    if not layout.width:
        raise InputError(f"{origin} is empty.")
    return layout


def _squared(rows: Rows, layout: Layout, origin: str) -> RawTable:
    """Pad or trim every row to the table's width, then read the result as any other text."""
    width, lines, cells = layout.width, array("q"), 0
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    write = csv.writer(text).writerow
    for line, row in islice(rows(), layout.start, None):
        if len(row) > width:
            limits.CELLS.check(cells := cells + len(row), origin)
            row = trimmed(row) if any(row[width:]) else row[:width]
        if len(row) > width:
            if not layout.body.is_remark(row):
                raise InputError(
                    f"{origin}, line {line}: {len(row)} cells in a table of {width} columns. "
                    "Put quotes around text that holds the separator, or remove the extra cells."
                )
            row = ["# " + " ".join(row).lstrip("# ")]
        if any(row):
            write(row + [""] * (width - len(row)))
            lines.append(line)
    if not lines:
        empty = pa.table({str(i): pa.array([], pa.string()) for i in range(width)})
        return _finish(empty, range(0), layout, origin)
    stream = pa.BufferReader(text.detach().getbuffer())
    return _finish(_parse(stream, layout, width, ",", multiline=True), lines, layout, origin)


def _parse(
    stream: pa.NativeFile,
    layout: Layout,
    fields: int,
    separator: str,
    *,
    skip: int = 0,
    multiline: bool = False,
) -> pa.Table:
    # Names and whole numbers repeat, so a dictionary holds them in four bytes a cell.
    coded = pa.dictionary(pa.int32(), pa.string())
    fractions = {
        i
        for row in layout.body.rows[:20]
        for i, cell in enumerate(row[:JUDGED_COLUMNS])
        if re.fullmatch(r"-?\d+[.,]\d+([eE].*)?", cell)
    }
    types = {
        str(i): pa.string() if i in fractions or i >= JUDGED_COLUMNS else coded
        for i in range(fields)
    }
    return arrow_csv.read_csv(
        stream,
        arrow_csv.ReadOptions(
            column_names=list(types), skip_rows=skip, block_size=max(1 << 22, fields << 12)
        ),
        arrow_csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, newlines_in_values=multiline
        ),
        arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )


def _finish(cells: pa.Table, lines: "range | array[int]", layout: Layout, origin: str) -> RawTable:
    """Name the columns, and take out the rows that are not data."""
    header, start, width = layout.header, layout.start, layout.width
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
    titles = [row for row in layout.rows[: start - bool(header)] if any(row)]
    if count := len(titles) + int(remarks.sum()):
        first = titles[0] if titles else _row(cells, int(remarks.argmax()))
        quoted = " ".join(first).strip()[:40]
        table.note(f"lines of titles, units or remarks left out: {count:,}, such as {quoted!r}.")
    table = table.filter(~(empty | remarks))
    return replace(table, decimal=_decimal_mark(table, layout))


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
    # Semicolons suggest a decimal comma. So do cells like 1,2, but a few may be lists or slips.
    semicolons, shown = layout.separator == ";", showing(texts, ",")
    if semicolons and len(shown) > _STRAY_COMMAS:
        return ","
    if len(shown) > _STRAY_COMMAS or (semicolons and (shown or all(either))):
        one, other = [each[0] for each in (*either, shown) if each][:2]
        raise InputError(
            f"{table.origin} has both {one} and {other}, which leaves its decimal mark in doubt. "
            "Save it with decimal points and no thousands marks, and part lists with | or spaces."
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
