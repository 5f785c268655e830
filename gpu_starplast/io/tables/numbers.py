"""Columns as numbers, however a spreadsheet or a locale wrote them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import distinct, flags, matches, tidy, without

_EXPONENT = r"([eE][-+]?\d+)?"
_NUMBER = rf"(?i)^[-+]?((\d+\.?\d*|\.\d+){_EXPONENT}|inf|infinity)$"
_MAY_BE_NUMBER = r"(?i)^([^a-z]|inf|true|false)"
# 12,5 and 0,125 and 1.234,5 show a decimal comma; 1,234 alone shows nothing.
_SHOWS = {
    mark: rf"^[-+]?((0?{m}\d+|\d+{m}(\d\d?|\d{{4,}})|\d{{4,}}{m}\d+|\d+([{other} ]\d{{3}})+{m}\d+)"
    rf"{_EXPONENT}|\d+([{other}]\d{{3}}){{2,}})$"
    for mark, m, other in ((".", r"\.", ","), (",", ",", "."))
}
_RESPELLINGS = (
    ("^[\u2212\u2013]", "-"),
    (r"^[<>]=? *| *%$", ""),  # a bound such as <0.001 counts as that value
    (r"^\(([\d.,]+)\)$", r"-\1"),  # as a spreadsheet's accounting format writes it
    (r"^([\d.,]+)-$", r"-\1"),
    (r"(?i)^true$", "1"),
    (r"(?i)^false$", "0"),
)


@dataclass(frozen=True)
class Numbers:
    """A column's values, NaN where a cell is empty or holds text."""

    values: NDArray[np.floating]
    text_rows: NDArray[np.intp]

    @property
    def is_numeric(self) -> bool:
        """Whether this is a numeric column, with a stray word at worst."""
        return not len(self.text_rows) or len(self.text_rows) <= (~np.isnan(self.values)).sum()


def is_numeric(kind: pa.DataType) -> bool:
    """Whether a column's type already says that it holds numbers."""
    types = pa.types
    return (
        types.is_floating(kind)
        or types.is_integer(kind)
        or types.is_boolean(kind)
        or types.is_decimal(kind)
    )


def showing(texts: pa.Array, mark: str) -> pa.Array:
    """The texts that are numbers only if this is the decimal mark."""
    return texts.filter(matches(texts, _SHOWS[mark]))


def decimal_mark(texts: pa.Array, default: str = ".") -> str:
    """The decimal mark that more of the texts show."""
    points, commas = (len(showing(texts, mark)) for mark in ".,")
    return default if points == commas else "." if points > commas else ","


def as_numbers(column: pa.Array | pa.ChunkedArray, decimal: str = ".") -> Numbers:
    """Read a column. `decimal` is the file's mark, for a column that does not show its own."""
    if is_numeric(column.type) or (decimal == "." and _starts_with_number(column)):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            return Numbers(values, np.empty(0, np.intp))
    texts, places = distinct(column)
    texts = tidy(texts)
    filled = flags(texts.is_valid())
    if not matches(texts, _MAY_BE_NUMBER).any():
        return Numbers(np.full(len(places), np.nan), np.flatnonzero(filled[places]))
    if decimal != "." or (filled & ~matches(texts, _NUMBER)).any():
        texts = _respelt(texts, decimal)
    readable = matches(texts, _NUMBER)
    values = without(texts, ~readable).cast(pa.float64()).to_numpy(zero_copy_only=False)
    words = filled & ~readable
    return Numbers(values[places], np.flatnonzero(words[places] if words.any() else []))


def _starts_with_number(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a direct cast is worth a try; failing one costs far more than this look."""
    if pa.types.is_dictionary(column.type) or not len(column):
        return False
    return not str(column[0].as_py() or "0")[0].isalpha()


def _respelt(texts: pa.Array, decimal: str) -> pa.Array:
    for pattern, replacement in _RESPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    mark = decimal_mark(texts, decimal)
    between = "[, ']" if mark == "." else "[. ']"
    grouped = matches(texts, rf"^[-+]?[1-9]\d{{0,2}}({between}\d{{3}})+([{mark}]\d*)?$")
    texts = pc.if_else(grouped, pc.replace_substring_regex(texts, between, ""), texts)
    if mark == ",":
        return pc.replace_substring(texts, ",", ".")
    return texts
