"""Making a list of sets, and the edges between genes that share a set."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import distinct, flags, matches, one_spelling, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import EdgeList, SetList
from gpu_starplast.io.tables.table import RawTable
from gpu_starplast.numerics.pairs import Pairs

LARGEST_SET = 500  # as in GSEA: sharing a larger set says next to nothing about a pair
_ID = re.compile(r"[\w:.-]*\d")  # such as GO:0005634, R-HSA-69278 or CPX-1015
_NO_DESCRIPTION = re.compile(r"(?i)|n/?a|none|null|nan|[-.]|\w+://.*")


def set_list(origin: str, sets: Any, genes: Any, set_names: list[str] | None = None) -> SetList:
    """The sets in two columns that have a row for each member. Rows with a blank are dropped.

    `sets` holds their names, or indices into `set_names`.
    """
    texts, codes = distinct(genes)
    texts = tidy(texts)
    named = flags(texts.is_valid())[codes]
    if set_names is None:
        written, sets = distinct(sets)
        titles, merged = distinct(tidy(written))
        sets, set_names = merged[sets], titles.to_pylist()
        named &= flags(pc.not_equal(titles, ""))[sets]
    spellings = one_spelling(texts.fill_null(""), np.bincount(codes, minlength=len(texts)))
    names, members = distinct(spellings.take(codes[named]))
    return SetList(
        origin=origin, names=names, set_names=set_names, sets=sets[named], members=members
    )


def readable_name(first: str | None, second: str | None) -> str:
    """A set's name followed by its id, from two cells that hold them in either order."""
    first, second = first or "", second or ""
    if _NO_DESCRIPTION.fullmatch(second) or first == second:
        return first
    if not first:
        return second
    if _ID.fullmatch(first):
        return second if f"({first})" in second else f"{second} ({first})"
    return f"{first} ({second})" if _ID.fullmatch(second) else first


def unwrapped(texts: pa.Array) -> pa.Array:
    """Text with each sp|ACCESSION|NAME cut to its accession, as its bars separate no genes."""
    return pc.replace_substring_regex(texts, r"\b(?:sp|tr)\|([\w-]+)\|[\w-]*", r"\1")


def member_lists(table: RawTable, column: str) -> pa.ListArray:
    """Each cell's genes. Spaces separate them only in a column with no other separator."""
    texts = unwrapped(table.text(column).fill_null(""))
    separator = r"\s*([;|/]+|,\s|,\s*$)\s*"
    if not matches(texts, separator).any():
        # The yeast's ARG5,6 is one name, so a bare comma separates only where many cells have one.
        commas = 10 * matches(texts, ",").sum() > len(texts)
        separator = r"[\s,]+" if commas else r"\s+"
    return pc.split_pattern_regex(texts, separator)


def listed_sets(table: RawTable, set_names: list[str], members: pa.ListArray) -> SetList:
    """The sets of a table that has a row for each."""
    rows = members.value_parent_indices().to_numpy()
    return set_list(table.origin, rows, members.flatten(), set_names)


def row_names(table: RawTable, ids: str, titles: str) -> list[str]:
    """A readable name for the set on each row. Either column may be "" for none."""
    first, second = (table.text(c).to_pylist() if c else [""] * len(table) for c in (ids, titles))
    names = map(readable_name, first, second)
    return [name or f"set {number}" for number, name in enumerate(names, start=1)]


def shared_set_edges(found: SetList, largest: int) -> EdgeList:
    """An edge between every two members of a set, weighted by one over the set's size."""
    memberships = Pairs.from_keys(np.unique(Pairs(found.sets, found.members).keys()))
    sizes = np.bincount(memberships.a)
    memberships = memberships[sizes[memberships.a] <= largest]
    sets, genes = memberships.a, memberships.b
    # Members are sorted by set, so each is paired with those between it and its set's end.
    later = np.searchsorted(sets, sets, side="right") - np.arange(len(sets)) - 1
    if later.sum() > limits.ROWS.most:
        raise InputError(
            f"{found.origin}: its sets make {later.sum():,} pairs, and the limit is "
            f"{limits.ROWS.most:,}. Set largest_set below {largest} in a manifest."
        )
    first = np.repeat(np.arange(len(sets), dtype=np.int32), later)
    starts = np.cumsum(later) - later - np.arange(len(later))
    second = np.arange(1, len(first) + 1) - starts[first]
    edges = EdgeList(
        **found.common_fields(),
        a=genes[first],
        b=genes[second],
        weights=(1 / sizes[sets])[first],
        kind="annotation",
        overlapping=True,
    )
    if large := int((sizes > largest).sum()):
        edges.note(f"sets of more than {largest} genes, left out: {large:,}.")
    return edges
