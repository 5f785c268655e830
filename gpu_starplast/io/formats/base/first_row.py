"""The first row of an edge list without numbers, which may be a pair of genes or two headings."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import flags, matches, plain
from gpu_starplast.io.formats.base.parsed import (
    shared_names,
)
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

# Two headings that count, and the one that would come next.
_NEXT = {"01": "2", "12": "3", "AB": "C", "XY": "Z", "IJ": "K", "UV": "W"}
_LONG_WORD = r"[A-Za-z]{7}|[A-Za-z][ _][A-Za-z]"  # seldom found in a gene's symbol
_FEWEST_OTHERS = 3  # rows; fewer show nothing of what the names look like


def judge_first_row(table: RawTable, ends: Sequence[str]) -> tuple[RawTable, tuple[str, ...]]:
    """The table less a first row that is surely headings, and the first pair if it may be.

    Either needs the two cells to be on no other row.
    """
    if table.has_header or len(table) < 2:
        return table, ()
    names, a, b = shared_names(*(table.cells[end] for end in ends))
    uses = np.bincount(np.concatenate([a, b]))
    if uses[a[0]] > 1 or uses[b[0]] > 1:
        return table, ()
    names = plain(names)
    first, second = names[a[0]].as_py(), names[b[0]].as_py()
    others = names.filter(~np.isin(np.arange(len(names)), (a[0], b[0])))
    if first[-1:].isdigit() and headings.pair_columns([first, second]):  # gene1 above gene3
        return _without_first_row(table, first, second), ()
    counting = first[:-1] == second[:-1] and _NEXT.get((first[-1:] + second[-1:]).upper())
    if counting:
        third = first[:-1].upper() + counting
        if flags(pc.equal(pc.utf8_upper(others), third)).any():
            return table, ()
        # Headings are unlike every name below them. So is 0, which is no gene's number.
        unlike = first == "0" or _form(first) not in map(_form, others.to_pylist())
        if unlike and len(table) > _FEWEST_OTHERS:
            return _without_first_row(table, first, second), ()
    if table.cells.num_columns > 2 and any(table.holds_numbers(n) for n in table.names[2:6]):
        return table, ()  # Headings would have shown above the numbers.
    # Words stand out if most rows share a gene, or if they are longer than any other name.
    words = counting or all(re.fullmatch(r"\D+", each) for each in (first, second))
    capitals = (first + second).isupper() and 2 * matches(others, "[a-z]{2}").sum() < len(others)
    long = re.search(_LONG_WORD, f"{first},{second}") and not matches(others, _LONG_WORD).any()
    connected = 2 * ((uses[a] == 1) & (uses[b] == 1)).sum() <= len(a)
    return table, (first, second) if words and not capitals and (long or connected) else ()


def _form(name: str) -> str:
    """A name with each letter as A and each run of digits as 9."""
    return re.sub(r"\d+", "9", re.sub("[A-Za-z]", "A", name))


def _without_first_row(table: RawTable, first: str, second: str) -> RawTable:
    table.note(
        f"{first} and {second} are taken as headings. If they are genes, set header = false."
    )
    table.choices.clear()  # They say that there is no header.
    return table.filter(np.arange(len(table)) > 0)
