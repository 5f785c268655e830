"""A table as read: named Arrow columns that remember where their rows came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, distinct, matches, plain, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.numbers import Numbers, as_numbers, is_numeric
from gpu_starplast.names import find_name, suggest
from gpu_starplast.numerics.lazy import lazy

_UNNAMED = "column_"
_RECOGNISED_COLUMNS = 2000
_SAMPLED_NAMES = 5000  # rows: enough that the two ends of a human network share many genes
_SAMPLED = 500  # rows: enough that a few stray words do not pass for the column


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """The manifest's keys that say where in a file its table is. `None` means not stated."""

    sheet: str | None = None
    skip_rows: int | None = field(default=None, metadata={"ge": 0})
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None

    def gene_columns(self) -> tuple[str, ...]:
        """The columns that are stated to name genes, and so are never taken for row numbers."""
        return ()


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells of a file, sheet or frame, before any column is given a meaning."""

    origin: str  # how messages name it
    cells: pa.Table
    has_header: bool = True
    decimal: str = "."
    lines: Sequence[int] | NDArray[np.int64] | None = None  # of each row, if it came from text
    sheet: str = ""  # set where a file has several tables
    classes: tuple[str, ...] = ()  # columns whose type says that they are labels
    content: Any = None  # what a format with its own layout could not put in cells
    choices: dict[str, Any] = field(default_factory=dict)  # the `FileOptions` that were guessed
    top_rows: Sequence[tuple[int, list[str]]] = ()  # by line, those that may have been the header
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.cells)

    @lazy
    def names(self) -> list[str]:
        """The column names."""
        return self.cells.column_names

    def note(self, text: str) -> None:
        """Record something that was merged, left out or assumed."""
        self.notes.append(f"{self.origin}: {text}")

    def locate(self, row: int) -> str:
        """A row's line in the file, or its number, for a message."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def find(self, name: str) -> str:
        """The column that a user means, whatever its letter case and punctuation."""
        if self.cells.schema.get_field_index(name) >= 0:
            return name
        if found := find_name(name, self.names, fold=headings.key):
            return found
        raise InputError(f"{self.origin} has no column {name!r}. {suggest(name, self.names)}")

    def column(self, *patterns: str) -> str:
        """The first column whose heading fits one of the patterns, in their order; else ""."""
        return next(iter(self.columns(*patterns)), "")

    def columns(self, *patterns: str) -> list[str]:
        """The columns whose headings fit the patterns, in the patterns' order."""
        return headings.ranked(self.names, patterns)

    def has(self, *patterns: str) -> bool:
        """Whether each pattern fits one of the first headings. This is how formats are told."""
        keys = self._keys
        return all(
            p in keys if p.isalnum() else any(map(re.compile(p).fullmatch, keys)) for p in patterns
        )

    @lazy
    def _keys(self) -> set[str]:
        return set(map(headings.key, self.names[:_RECOGNISED_COLUMNS]))

    def text(self, name: str) -> pa.Array:
        """A column as plain text, missing where a cell is empty."""
        texts, codes = distinct(self.cells[name])
        return tidy(texts).take(codes)

    def sample(self, name: str, size: int = _SAMPLED_NAMES) -> pa.Array:
        """The text of some rows, spread evenly through a column."""
        rows = np.arange(0, len(self), len(self) // size + 1)
        return tidy(as_text(self.cells[name].take(rows)))

    def where(self, name: str, pattern: str) -> NDArray[np.bool_]:
        """The rows whose cell in a column holds a regular expression."""
        texts, codes = distinct(self.cells[name])
        found = matches(plain(texts), pattern)
        return found[codes] if found.any() else np.zeros(len(self), bool)

    def leaving_out(self, rows: NDArray[np.bool_], what: str) -> "RawTable":
        """The table without these rows, with a note of what they were."""
        if rows.any():
            self.note(f"{what}, left out: {rows.sum():,}.")
        return self.filter(~rows)

    def numbers(self, name: str) -> Numbers:
        """A column as numbers."""
        return as_numbers(self.cells[name], self.decimal)

    def holds_numbers(self, name: str) -> bool:
        """Whether a column is numeric, judged quickly from rows spread through it."""
        column = self.cells[name]
        if is_numeric(column.type):
            return True
        glance = (str(column[row]) for row in range(0, len(self), len(self) // 5 + 1))
        if len(self) and all(re.match(r"[A-Za-z]+_?\d", cell) for cell in glance):
            return False  # plainly ids
        sample = column.take(np.arange(0, len(self), max(1, len(self) // _SAMPLED)))
        return as_numbers(sample.cast(pa.large_string()), self.decimal).is_numeric

    def has_fractions(self, name: str) -> bool:
        """Whether a column has a number that is not whole, as no id or count has."""
        return bool((np.abs(np.modf(self.numbers(name).values)[0]) > 0).any())

    def note_text_cells(self, found: dict[str, NDArray[np.intp]], outcome: str) -> None:
        """Record the words that stand in numeric columns, given their rows by column."""
        if count := sum(map(len, found.values())):
            name, row = next((name, int(rows[0])) for name, rows in found.items() if len(rows))
            cell = str(self.cells[name][row].as_py())[:40]
            where = f"{cell!r} in column {name}, {self.locate(row)}"
            self.note(f"text cells among numbers, read as {outcome}: {count:,}, such as {where}.")

    def filter(self, rows: NDArray[np.bool_]) -> "RawTable":
        """The table with only these rows."""
        if rows.all():
            return self
        lines = self.lines
        if lines is None or isinstance(lines, range):
            lines = np.arange(len(self)) + (lines.start if lines else 1)
        return replace(self, cells=self.cells.filter(rows), lines=np.asarray(lines)[rows])

    def counts_rows(self, name: str) -> bool:
        """Whether a column holds each number from 0 or 1 upwards, once."""
        values = self._whole_numbers(name)
        return values is not None and values[0] in (0, 1) and bool((np.diff(values) == 1).all())

    def counted_rows(self, name: str) -> bool:
        """Like `counts_rows`, where up to half the rows may have been filtered out since."""
        values = self._whole_numbers(name)
        return values is not None and values[-1] <= 2 * len(self) and bool(np.diff(values).all())

    def without_row_numbers(self, keep: Sequence[str] = ()) -> "RawTable":
        """The table less a column of row numbers before its genes, as R and pandas write one."""
        name = "__index_level_0__" if "__index_level_0__" in self.names else self.names[0]
        following = next((each for each in self.names if each != name), None)
        if following is None or find_name(name, keep, fold=headings.key):
            return self
        if is_unnamed(name) or headings.means(name, headings.ROW_NUMBER):
            # The row numbers of a filtered table have gaps, but so have Entrez ids.
            may_have_gaps = self.has_header and name.lower() != "id"
            values = self._whole_numbers(name) if may_have_gaps else None
            is_row_numbers = self.counts_rows(name) if values is None else np.diff(values).all()
        else:
            has_a_use = headings.heads_genes(name) or headings.weights([name])
            is_row_numbers = not has_a_use and len(self) > 2 and self.counts_rows(name)
        if not is_row_numbers or (
            self.holds_numbers(following) and not headings.heads_genes(following)
        ):
            return self
        if not (is_unnamed(name) or headings.means(name, headings.ROW_NUMBER)):
            self.note(f"column {name} only counts the rows, and is left out.")
        return replace(self, cells=self.cells.drop_columns(name))

    def _whole_numbers(self, name: str) -> NDArray[np.floating] | None:
        """A column's values in ascending order, if all are whole numbers."""
        if not len(self) or not str(self.cells[name][0]).strip(' "')[:1].isdigit():
            return None
        values = np.sort(self.numbers(name).values)
        return values if np.isfinite(values).all() and (values == np.round(values)).all() else None


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with the blank ones numbered and the repeated ones told apart."""
    taken: dict[str, int] = {}
    for number, name in enumerate(names, start=1):
        name = base = " ".join(name.split()) or f"{_UNNAMED}{number}"
        if name[0] + name[-1] == "[]":  # as VEuPathDB writes them
            name = base = name[1:-1]
        while name in taken:
            taken[base] += 1
            name = f"{base}_{taken[base]}"
        taken[name] = 1
    return list(taken)


def is_unnamed(name: str) -> bool:
    """Whether a column had no name of its own."""
    return name.removeprefix(_UNNAMED).isdigit() and name.startswith(_UNNAMED)
