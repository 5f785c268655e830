"""Where the table lies in a sheet or text file: title above, header, data, footnotes below."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from gpu_starplast.inputs import headings
from gpu_starplast.inputs.cells import EMPTY

Row = list[str]
COMMENT = r"^(#($|[^A-Z]|[A-Z][^/!?]*$|[A-Z][a-z])|!|//|```)"  # but not #N/A or #REF!
_NOTE = re.compile(
    rf"{COMMENT}|(?i:[*\u2020\u2021]|sep=|.*:$|notes?\b|((grand )?totals?|sum|mean|average)$)"
)
_PROSE_WORDS = frozenset(("the", "of", "and", "by", "are", "is", "with", "were", "et", "from"))
_NUMBER = re.compile(r"(?i)[<>]?[-+\u2212]?([\d.,\s]*\d\.?(e[-+]?\d+)?%?|inf)|true|false")
_EMPTY = re.compile(EMPTY)
JUDGED_COLUMNS = 50  # enough to tell a header from data, however wide the table


@dataclass(frozen=True)
class Layout:
    """What the first rows show. `spaced` says that their cells were split at spaces."""

    rows: list[Row]
    spaced: bool = False

    @cached_property
    def header(self) -> tuple[Row, int]:
        """The column names (none if there is no header) and the number of rows before the data."""
        rows = [self._uncommented(row) for row in self.rows]
        first = next((i for i, row in enumerate(rows) if self._is_named(row, numbers=False)), 0)
        start = next((i for i in range(first, len(rows)) if self._is_data(i, rows[i])), len(rows))
        above = [i for i in range(first, start) if self._is_header(rows[i])]
        if not above:
            # A gene with no values is data too, though it fills one cell as a title does.
            while start and self._fits_key(rows[start - 1]) and not self.is_note(rows[start - 1]):
                start -= 1
            return [], start
        main = next((i for i in above if self._is_named(rows[i])), above[-1])
        end = main + 1
        while end < start and self._continues_header(rows[end]):
            end += 1
        upper = rows[main - 1] if main and any(rows[main - 1][1:]) else []
        return self._joined(upper, rows[main], rows[main + 1 : end]), end

    @cached_property
    def width(self) -> int:
        """The number of columns."""
        return max(len(self.header[0]), self._usual_length)

    def is_note(self, row: Row) -> bool:
        """Whether a row above or below the data is a remark."""
        filled = [cell for cell in row if cell]
        if not filled or _NOTE.match(filled[0]):
            return True
        if self.spaced:
            words = [cell for cell in filled if cell.isalpha() and cell.islower()]
            overlong = len(filled) > self._usual_length
            return len(words) > overlong < 2 <= len(filled) and (
                overlong or not _PROSE_WORDS.isdisjoint(words)
            )
        starts_with_prose = any(" " in cell for cell in self._column(0))
        return " " in row[0] and (len(filled) == 1 < self._usual_length or not starts_with_prose)

    @cached_property
    def body(self) -> list[Row]:
        """Rows that are surely data: the later half, less any remarks."""
        rows = [row for row in self.rows if any(row) and not _NOTE.match(row[0])]
        longest = max(map(len, rows), default=0)
        rows = [row for row in rows if longest == 1 or len(row) > 1 or " " not in row[0]]
        return [row for row in rows[max(1, len(rows) // 2) :] if not self._is_sentence(row)]

    def _is_sentence(self, row: Row) -> bool:
        if self.spaced:
            return not _PROSE_WORDS.isdisjoint(row)
        return row[0].count(" ") > 1 and not any(map(_NUMBER.fullmatch, row))

    @cached_property
    def _usual_length(self) -> int:
        lengths = Counter(map(len, self.body or self.rows))
        if self.spaced:
            return max(lengths, key=lambda length: (lengths[length], length), default=0)
        # Rows may stop at their last value, so the longest that is not a one-off counts.
        return max((n for n, count in lengths.items() if 20 * count > lengths.total()), default=0)

    def _column(self, index: int) -> list[str]:
        return [row[index] for row in self.body if index < len(row) and _filled(row[index])]

    @cached_property
    def _numeric(self) -> list[int]:
        columns = map(self._column, range(min(self._usual_length, JUDGED_COLUMNS)))
        return [
            index
            for index, cells in enumerate(columns)
            if cells and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)
        ]

    @cached_property
    def _key(self) -> int:
        """The column most likely to hold genes."""
        texts = (
            i for i in range(min(self._usual_length, JUDGED_COLUMNS)) if i not in self._numeric
        )
        return next((i for i in texts if not any(" " in cell for cell in self._column(i))), 0)

    @cached_property
    def _shapes(self) -> set[str]:
        return {_shape(cell) for row in self.body for cell in row[:JUDGED_COLUMNS]}

    def _fits_key(self, row: Row) -> bool:
        return (
            self._key < len(row) and bool(row[self._key]) and _shape(row[self._key]) in self._shapes
        )

    def _uncommented(self, row: Row) -> Row:
        if not row or not row[0].startswith("#") or not re.match(COMMENT, row[0]):
            return row
        first = row[0].lstrip("# ")
        return (
            row[1:]
            if self.spaced and not first and len(row) > self._usual_length
            else [first, *row[1:]]
        )

    def _count(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words a row has in the numeric columns."""
        cells = [row[i] for i in self._numeric if i < len(row) and _filled(row[i])]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        return numbers, len(cells) - numbers

    def _could_head(self, row: Row) -> bool:
        if self.spaced and self.body:
            return self._usual_length - 1 <= len(row) <= self._usual_length + bool(self._numeric)
        return sum(map(bool, row)) >= min(2, self._usual_length)

    def _is_named(self, row: Row, *, numbers: bool = True) -> bool:
        """Whether a row calls a column "gene" or the like; time points may head the others."""
        words = [
            cell
            for cell in row[:JUDGED_COLUMNS]
            if headings.heads_genes(cell) and _shape(cell) not in self._shapes
        ]
        if not words or not self._could_head(row) or (self.spaced and _NOTE.match(row[0])):
            return False
        if self._count(row)[0]:
            return numbers and bool(headings.ranked(words, headings.ROW_HEADINGS))
        if not numbers and self._fits_key(row):
            return False
        return bool(headings.pair_columns(words) or headings.ranked(words, headings.ROW_HEADINGS))

    def _is_header(self, row: Row) -> bool:
        if self._is_named(row):
            return True
        if not self._could_head(row) or (self._fits_key(row) and self._key not in self._numeric):
            return False
        numbers, words = self._count(row)
        if self._numeric:
            unnamed_index = not row[0] and all(row[1:]) and all(each[0] for each in self.body)
            return words > numbers or unnamed_index
        # With no numbers to go by: words in lower case, above names that never are.
        names = self._column(self._key)
        return (
            bool(names)
            and not any(map(_is_wording, names))
            and all(_is_wording(cell) and _shape(cell) not in self._shapes for cell in row if cell)
        )

    def _is_data(self, index: int, row: Row) -> bool:
        overlong = self.spaced and len(row) > self._usual_length
        too_few = sum(map(bool, row)) < min(2, self._usual_length)
        return not (overlong or too_few or self._is_header(row) or self.is_note(self.rows[index]))

    def _continues_header(self, row: Row) -> bool:
        """Whether the row under the header holds replicates' names or units, and no gene."""
        cell = row[self._key] if self._key < len(row) else ""
        no_gene = not _filled(cell) or cell[0] in "([" or (cell.isalpha() and cell.islower())
        return any(row) and not self._count(row)[0] and (no_gene or headings.heads_genes(cell))

    def _joined(self, upper: Row, main: Row, lower: list[Row]) -> Row:
        """One name for each column; other header rows are used only where they are needed."""
        width = max(self._usual_length, len(main))
        one_short = len(main) == width - 1 and not lower and main[0]
        if one_short and (0 in self._numeric or not headings.heads_genes(main[0])):
            return ["", *main]  # R leaves the row names without a heading
        upper, main, *lower = (row + [""] * (width - len(row)) for row in (upper, main, *lower))
        if all(main[1:]) and len(set(main)) == len(main):
            return main
        rows = [upper, main, *lower]
        # A merged cell is stored in its first column only.
        spread = [list(accumulate(row, _carried)) for row in rows[:-1]]
        return [
            name if headings.heads_genes(name) else " ".join(filter(None, parts))
            for name, *parts in zip(main, *spread, rows[-1], strict=False)
        ]


def _carried(left: str, cell: str) -> str:
    return cell or left


def _filled(cell: str) -> bool:
    return not _EMPTY.match(cell)


def _shape(cell: str) -> str:
    """What the ids of one organism have in common: TGME49_222170 is like TGME49_208830."""
    return re.sub(r"\d+", "9", cell.lower())


def _is_wording(cell: str) -> bool:
    return not cell.isupper() and not re.search(r"\d\d|[A-Za-z]\d", cell)
