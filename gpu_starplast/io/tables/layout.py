"""Where the table lies in a sheet or text file: title above, header, data, footnotes below."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from gpu_starplast.dataset.cells import EMPTY
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import FileOptions

Row = list[str]
COMMENT = r"^(#($|[^A-Z]|[A-Z][^/!?]*$|[A-Z][a-z])|!|//|```)"  # but not #N/A or #REF!
_REMARK = re.compile(
    rf"{COMMENT}|(?i:[*\u2020\u2021]|sep=|.*:$|notes?\b|((grand )?totals?|sum|mean|average)$)"
    r"|__[a-z]|N_(unmapped|multimapping|noFeature|ambiguous)"  # HTSeq's and STAR's totals
)
_PROSE_WORDS = frozenset(("the", "of", "and", "by", "are", "is", "with", "were", "et", "from"))
_NUMBER = re.compile(r"(?i)[<>]?[-+\u2212]?([\d.,\s]*\d\.?(e[-+]?\d+)?%?|inf)|true|false")
_EMPTY = re.compile(EMPTY)
_HEADER_ROWS = 4  # names, then conditions, replicates and units
_TITLE_ROWS = 20  # further down, a row that says "gene" does not undo the data above it
JUDGED_COLUMNS = 50  # enough to tell a header from data, however wide the table


class Body:
    """What data rows look like, learnt from the later half of a file's first rows."""

    def __init__(self, rows: list[Row], *, spaced: bool) -> None:
        self.spaced = spaced  # whether cells were split at spaces
        filled = [row for row in rows if any(row) and not _REMARK.match(row[0])]
        # A first cell of several words marks a title or footnote, unless rows mid-table have one.
        wordy = "".join("w" if " " in row[0] else "." for row in filled if len(row) > 1)
        self._starts_with_words = "w" in wordy.strip("w") or "." not in wordy[1:]
        plain = [row for row in filled if not self._is_sentence(row)]
        half = max(1, len(plain) // 2)
        # Files joined end to end repeat their header.
        headers = [row for row in plain[:1] if any(map(headings.heads_genes, row[:3]))]
        starts = [row[0] for row in headers if headings.is_no_gene(row[0])]
        self.rows = [row for row in plain[half:] if row not in headers and row[0] not in starts]
        lengths = Counter(map(len, self.rows or plain or rows))
        commonest = max(lengths, key=lambda length: (lengths[length], length), default=0)
        # The longest row gives the width. Between spaces it may be prose, so the commonest does.
        longer = any(len(row) == commonest + 1 and _numbers(row[-1:]) for row in plain)
        self.width = commonest + longer if spaced else max(lengths, default=0)
        judged = range(min(self.width, JUDGED_COLUMNS))
        columns = [[row[i] for row in self.rows if _filled(_cell(row, i))] for i in judged]
        self.numeric = [i for i in judged if 0 < len(columns[i]) <= 2 * _numbers(columns[i])]
        names = (i for i in judged if i not in self.numeric and " " not in "".join(columns[i]))
        self.key = next(names, 0)  # the column most likely to hold genes
        self._keys = columns[self.key] if columns else []
        self._shapes = {_shape(cell) for column in columns for cell in column}

    def _is_sentence(self, row: Row) -> bool:
        if self.spaced:
            return len(row) > 2 and not _PROSE_WORDS.isdisjoint(row)
        words = " " in re.sub(r"(?<=\d), ", "", row[0])  # not a list of ids
        return words and (len(row) == 1 or not self._starts_with_words)

    def is_remark(self, row: Row) -> bool:
        """Whether a row above or below the data is a title, a footnote or empty."""
        filled = [cell for cell in row if cell]
        if not filled or _REMARK.match(filled[0]):
            return True
        words = sum(cell.isalpha() and cell.islower() for cell in row)
        overlong = self.spaced and len(row) > self.width and words > 1
        if overlong or not self._is_sentence(row):
            return overlong
        # A set's name may be a sentence, but then its row has a gene.
        has_gene = any(self.knows(cell) and not _numbers([cell]) for cell in row[1:JUDGED_COLUMNS])
        return self.spaced or (self.width > 1 and not has_gene)

    def knows(self, cell: str) -> bool:
        """Whether the data has cells of this shape."""
        return _shape(cell) in self._shapes

    def names_a_gene(self, row: Row) -> bool:
        """Whether a row has a name like those of the data, and where they have it."""
        return self.key not in self.numeric and self.knows(_cell(row, self.key))

    def where_numbers_are(self, row: Row) -> Row:
        """A row's filled cells in the numeric columns."""
        return [row[i] for i in self.numeric if _filled(_cell(row, i))]

    def holds_text(self, index: int) -> bool:
        """Whether a column has more words than numbers; beyond those judged, in a few rows."""
        rows = self.rows if index < JUDGED_COLUMNS else self.rows[:3]
        cells = [row[index] for row in rows if _filled(_cell(row, index))]
        return len(cells) > 2 * _numbers(cells)

    def is_words_above_ids(self, row: Row) -> bool:
        """Whether a row holds only words, while none of the names below it is a word."""
        numbered = all(re.search(r"\d{3}", name) for name in self._keys)
        no_symbol = any(re.search(r"[a-z].{6}|[ _]", cell) for cell in row)
        return (
            bool(self._keys)
            and (numbered or no_symbol)
            and not any(map(_is_word, self._keys))
            and all(_is_word(cell) and not self.knows(cell) for cell in row if cell)
        )


class Layout:
    """The header and the first row of data, found among a file's first rows or stated."""

    def __init__(self, rows: list[Row], separator: str, options: FileOptions) -> None:
        self.separator, spaced = separator, separator == " "  # "" for a sheet
        self._lengths = [len(row) for row in rows]
        self.rows = [trimmed(row) for row in rows]
        self.body = Body(self.rows, spaced=spaced)
        # The rows `top` up to `start` hold the header. They are none if it has no names.
        self.header, self.top, self.start = self._find_header(options)
        data = [] if spaced else self.rows[self.start :]
        lengths = [len(row) for row in data if not self.body.is_remark(row)]
        self.width = len(self.header) or max([self.body.width, *lengths])

    def _find_header(self, options: FileOptions) -> tuple[Row, int, int]:
        """Of the headers above the data, take the one that names the genes, or else the fullest."""
        body, rows = self.body, [self.uncommented(row) for row in self.rows]
        filled = [i for i, row in enumerate(rows) if any(row)]
        if not filled or options.header is False:
            start = 0
            if options.skip_rows is None:
                start = next((i for i in filled if not body.is_remark(self.rows[i])), len(rows))
            return [], start, start
        if options.header and options.skip_rows is not None:
            return self._header_at(rows, filled[0])
        first = next((i for i in filled[:_TITLE_ROWS] if self._is_surely_header(rows[i])), 0)
        start = next((i for i in range(first, len(rows)) if self._is_data(i, rows[i])), len(rows))
        if above := [i for i in range(first, start) if self._is_header(rows[i])]:
            varied = max(reversed(above), key=lambda i: len(set(rows[i][: body.width]) - {""}))
            return self._header_at(
                rows, next((i for i in above if self._is_named(rows[i])), varied)
            )
        if options.header:
            return self._header_at(rows, min(start, filled[-1]))
        # A gene with no values is data too, though it fills one cell as a title does.
        while start and body.names_a_gene(self.rows[start - 1]):
            start -= 1
        return [], start, start

    def _header_at(self, rows: list[Row], main: int) -> tuple[Row, int, int]:
        """The names in row `main`, completed from the rows beside it where they are not enough."""
        body, end = self.body, main + 1
        while end < min(len(rows), main + _HEADER_ROWS) and self._continues_header(end, rows[end]):
            end += 1
        length = len(rows[main]) if body.spaced else self._lengths[main]
        if length == body.width - 1 and end == main + 1 and self._lacks_first_name(rows[main]):
            return ["", *rows[main]], main, end
        upper = rows[main - 1] if main and any(rows[main - 1][1:]) and not body.spaced else []
        names = _joined(upper, rows[main], rows[main + 1 : end], length)
        uses_upper = names != _joined([], rows[main], rows[main + 1 : end], length)
        return names, main - uses_upper, end

    def _lacks_first_name(self, header: Row) -> bool:
        """R leaves row names without a heading, so its header is one cell short."""
        if not headings.heads_genes(header[0]):
            return bool(header[0])
        return 0 in self.body.numeric or (
            1 not in self.body.numeric and not headings.pair_columns(header)
        )

    def uncommented(self, row: Row) -> Row:
        """A header may start with `#`."""
        if not row or not row[0].startswith("#") or not re.match(COMMENT, row[0]):
            return row
        first = row[0].lstrip("# ")
        mark_alone = self.body.spaced and not first and len(row) > self.body.width
        return row[1:] if mark_alone else [first, *row[1:]]

    def _is_wide_enough(self, row: Row) -> bool:
        """A header fills two cells or the whole width; between spaces, the width or one less."""
        body = self.body
        if body.spaced and body.rows:
            return bool(row) and body.width - 1 <= len(row) <= body.width
        return len(row) == body.width > 0 or sum(map(bool, row)) > 1

    def _is_named(self, row: Row) -> bool:
        """Whether a row calls a column "gene" or the like. Time points may head the others."""
        cells = row[:JUDGED_COLUMNS]
        words = [cell for cell in cells if headings.heads_genes(cell) and not self.body.knows(cell)]
        if not words or not self._is_wide_enough(row) or row[0].endswith(":"):
            return False
        pair = not self._has_numbers(row) and headings.pair_columns(words)
        return bool(pair or headings.ranked(words, headings.ROW_HEADINGS))

    def _is_surely_header(self, row: Row) -> bool:
        """Whatever stands above a named row without numbers or a gene is a title."""
        return (
            not self._has_numbers(row) and self._is_named(row) and not self.body.names_a_gene(row)
        )

    def _is_header(self, row: Row) -> bool:
        """A header names its genes or weight, or has no gene and has words above the numbers."""
        body, cells = self.body, self.body.where_numbers_are(row)
        if not self._is_wide_enough(row):
            return False
        if self._is_named(row) or headings.weights(cells):
            return True
        if body.names_a_gene(row):
            return False
        if not body.numeric:
            return body.is_words_above_ids(row)
        unnamed_index = not row[0] and all(row[1:]) and all(each[0] for each in body.rows)
        return len(cells) > 2 * _numbers(cells) or unnamed_index

    def _is_data(self, index: int, row: Row) -> bool:
        """Data fills two cells or more, and is neither a remark nor a header."""
        overlong = self.body.spaced and len(row) > self.body.width
        too_few = sum(map(bool, row)) < min(2, self.body.width)
        remark = self.body.is_remark(self.rows[index])
        return not (overlong or too_few or remark or self._is_header(row))

    def _continues_header(self, index: int, row: Row) -> bool:
        """A row under the header that has no gene and no number holds units or replicates."""
        cell = _cell(row, self.body.key)
        no_gene = not _filled(cell) or cell[0] in "([" or (cell.isalpha() and cell.islower())
        if not any(row[1:]) or self._has_numbers(row):
            return False
        if any(map(_filled, row)) and self._is_data(index, row):
            return False
        if not self.body.numeric and any(map(self.body.knows, filter(None, row))):
            return False
        return (no_gene and not self.body.knows(cell)) or headings.heads_genes(cell)

    def _has_numbers(self, row: Row) -> bool:
        return _numbers(self.body.where_numbers_are(row)) > 0


def trimmed(row: Iterable[str]) -> Row:
    """A row without stray spaces or empty cells at its end."""
    cells = [cell.strip().replace("\xa0", " ") for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _joined(upper: Row, main: Row, lower: list[Row], length: int) -> Row:
    """One name for each column. Other header rows are used only where `main` is not enough."""
    width = max(map(len, (main, *lower)))
    spare = [""] * (length - width)
    rows = [(row + [""] * width)[:width] for row in (upper, main, *lower)]
    if all(rows[1][1:]) and len(set(rows[1])) == width:
        return rows[1] + spare
    # A merged cell is stored in its first column only.
    spread = [list(accumulate(row, _filled_from_left)) for row in rows[:-1]]
    columns = zip(rows[1], zip(*spread, rows[-1], strict=True), strict=True)
    joined = [n if headings.heads_genes(n) else " ".join(filter(None, p)) for n, p in columns]
    return joined + spare


def _filled_from_left(left: str, cell: str) -> str:
    return cell or left


def _cell(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def _filled(cell: str) -> bool:
    return not _EMPTY.match(cell)


def _numbers(cells: Row) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _shape(cell: str) -> str:
    """What the ids of one organism have in common: TGME49_222170 is like TGME49_208830."""
    return re.sub(r"\d+", "9", cell.lower())


def _is_word(cell: str) -> bool:
    return not cell.isupper() and not re.search(r"\d\d|[A-Za-z]\d", cell)
