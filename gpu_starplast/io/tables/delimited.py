"""From delimited text or a sheet's rows to columns of text."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse, islice, tee

import pyarrow as pa
import pyarrow.csv as arrow_csv

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.cleaning import clean_table
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.layout import COMMENT, JUDGED_COLUMNS, Layout, Row, trimmed
from gpu_starplast.io.tables.table import FileOptions, RawTable

Rows = Callable[[], Iterator[tuple[int, Row]]]  # each row with its line number, from the top
_HEAD_ROWS = 200  # room for a long title block, and as many rows of data after it
_HEAD_LINES = 10_000  # with comments, of which databases write hundreds
_HEAD_CELLS = 500_000  # fewer rows will do when they are wide
SEPARATOR_NAMES = {"tab": "\t", "space": " "}
# Quoted text, numbers with a decimal comma, and UniProt's sp|ACCESSION|NAME.
_NOT_SEPARATING = re.compile(
    r'"[^"]*"|(?<=[\t; ])-?[\d.]+,\d+([eE][-+]?\d+)?(?=[\t; ]|$)|\b(sp|tr)\|[\w-]+\|'
)
_LONGEST_CELL = 1 << 24


class _UnclosedQuote(InputError):
    """A quotation mark starts a cell, and takes in the rows below."""


def read_delimited(file: File, options: FileOptions) -> RawTable:
    """The table in a text file, whatever its separator and encoding."""
    line_count, skipped = file.count_lines(), options.skip_rows or 0
    separator = SEPARATOR_NAMES.get(options.separator or "", options.separator)
    separator = separator or _separator(file, skipped)
    try:
        return _read_quoted(file, separator, line_count, options)
    except _UnclosedQuote:
        if separator != "\t":
            raise
    # Databases separate with tabs and never quote, so a description may start with the mark.
    return read_rows(partial(_unquoted_rows, file), file.path.name, options, separator)


def _unquoted_rows(file: File) -> Iterator[tuple[int, Row]]:
    with file.text() as text:
        for line, cells in enumerate(text, start=1):
            yield line, [cell.strip('"\r\n') for cell in cells.split("\t")]


def _read_quoted(file: File, separator: str, line_count: int, options: FileOptions) -> RawTable:
    origin, rows = file.path.name, partial(split_rows, file, separator, options.skip_rows or 0)
    head = _head(rows)
    layout = _layout(head, origin, separator, options)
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
                return clean_table(
                    cells, range(first, line_count + 1), head, layout, origin, options
                )
    return clean_table(*_squared(rows, layout, origin), head, layout, origin, options)


def read_rows(rows: Rows, origin: str, options: FileOptions, separator: str = "") -> RawTable:
    """The table among rows that are split already, as a sheet's are."""

    def rest() -> Iterator[tuple[int, Row]]:
        return islice(rows(), options.skip_rows, None)

    head = _head(rest)
    layout = _layout(head, origin, separator, options)
    return clean_table(*_squared(rest, layout, origin), head, layout, origin, options)


def split_rows(file: File, separator: str, skipped: int = 0) -> Iterator[tuple[int, Row]]:
    """The cells of each row of a text file, with the line on which it starts."""
    line = skipped + 1
    with file.text() as whole:
        text = islice(whole, skipped, None)
        spaced = (each.replace("\t", " ").replace("\xa0", " ").lstrip(" ") for each in text)
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        reader = csv.reader(
            spaced if separator == " " else text, delimiter=separator, skipinitialspace=True
        )
        try:
            for row in reader:
                if skipped + reader.line_num > line and _swallows_rows(row, separator):
                    where = f"{file.path.name}, line {line}"
                    raise _UnclosedQuote(f"{where}: a quotation mark is opened and never closed.")
                yield line, row
                line = skipped + reader.line_num + 1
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


def _separator(file: File, skipped: int) -> str:
    """The separator found on most lines; spaces if there is no other."""
    with file.text() as text:
        top = islice(text, skipped, skipped + _HEAD_LINES)
        filled, others = tee(line[:5000].rstrip("\r\n") for line in top if line.strip())
        lines = list(islice(filled, _HEAD_ROWS))
        first = "".join(lines[:1])
        lines = list(islice(filterfalse(re.compile(COMMENT).match, others), _HEAD_ROWS)) or lines
    bare = [_NOT_SEPARATING.sub("", line) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in "\t;,|"}
    most = max(counts.values())
    if 3 * most <= len(lines):
        return " "
    # Tabs and semicolons rarely fill a file by accident; a title's commas must not outvote them.
    if counts["\t"] >= 0.8 * most:
        return "\t"
    return max(counts, key=lambda mark: (counts[mark], mark in first))


def _swallows_rows(row: Row, separator: str) -> bool:
    """Whether a quoted cell of several lines holds what look like further rows."""
    lines = [line for cell in row for line in cell.splitlines()[1:]]
    return separator == " " or any(line.count(separator) >= max(1, len(row) - 1) for line in lines)


def _head(rows: Rows) -> list[tuple[int, Row]]:
    """Enough of the first rows to find the layout in. Comments do not count."""
    head, cells, comments = [], 0, 0
    for line, row in islice(rows(), _HEAD_LINES):
        head.append((line, row))
        cells += len(row)
        comments += not any(row) or bool(re.match(COMMENT, row[0]))
        enough = len(head) - comments >= (_HEAD_ROWS if cells < _HEAD_CELLS else 10)
        if enough or cells > 10 * _HEAD_CELLS:
            break
    return head


def _layout(
    head: list[tuple[int, Row]], origin: str, separator: str, options: FileOptions
) -> Layout:
    limits.GENES.check(max((len(row) for _, row in head), default=0), f"A row of {origin}")
    layout = Layout([row for _, row in head], separator, options)
    if not layout.width:
        raise InputError(f"{origin} is empty.")
    return layout


def _squared(rows: Rows, layout: Layout, origin: str) -> tuple[pa.Table, Sequence[int]]:
    """The cells and each row's line, with every row padded or trimmed to the table's width."""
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
                    "Put quotes around text that holds the separator, or remove the extra cells. "
                    "A manifest can state the separator, and the skip_rows above the header."
                )
            row = ["# " + " ".join(row).lstrip("# ")]
        if any(row):
            write(row + [""] * (width - len(row)))
            lines.append(line)
    if not lines:
        empty = pa.table({str(i): pa.array([], pa.string()) for i in range(width)})
        return empty, range(0)
    stream = pa.BufferReader(text.detach().getbuffer())
    return _parse(stream, layout, width, ",", multiline=True), lines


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
