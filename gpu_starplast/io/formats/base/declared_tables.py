"""Reading a tool's table of genes, or a names file, from a short declaration of its columns."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, plain, tidy_names
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.declared_networks import bare_names
from gpu_starplast.io.formats.base.decoys import without_decoys
from gpu_starplast.io.formats.base.long_tables import widened
from gpu_starplast.io.formats.base.measurements import numeric_columns
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable, is_unnamed

_LIST_SEPARATOR = r"[|;]\s*|,?\s+"  # The yeast's ARG5,6 is one name.
_ADDED_BY_USERS = r".*(log2?fc|foldchange|testdifference).*"


@dataclass(frozen=True, kw_only=True)
class TableColumns:
    """A tool's columns, as patterns for `headings.key`. Each tuple is in order of preference.

    A gene is named by its symbol where it has one, since several proteins may share a gene.
    """

    symbol: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()  # each is another kind of name
    named_by_id: bool = False  # where the first kind of id is the gene's usual name
    synonyms: tuple[str, ...] = ()  # lists of names; a name in two goes with the earlier column
    description: tuple[str, ...] = ()
    # The measurements are the columns of the first of these patterns that any column fits...
    quantities: tuple[str, ...] = ()
    bookkeeping: str | None = None  # ...or else all numeric columns except these.
    sample: tuple[str, ...] = ()  # a table with such a column has a row for each gene and sample
    has_labels: bool = False  # whether its other text columns are worth keeping
    is_names_file: bool = False

    def read(self, table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
        """The gene rows. The manifest's keys overrule the declaration."""
        symbol = _role(table, options.symbol, self.symbol)
        description = _role(table, options.description, self.description)
        ids = table.columns(*self.ids)
        ids = list(dict.fromkeys([table.find(options.id), *ids] if options.id else ids))
        if not (naming := [*filter(None, [symbol]), *ids]):
            raise InputError(f"{table.origin} lacks its format's column of genes. Set id.")
        if not self.is_names_file:
            table = without_decoys(table, naming)
        kinds = [_leading_names(table, name) for name in naming]
        symbols = kinds[0] if symbol else None
        by_id = ids and symbol and (options.id or self.named_by_id)
        names = pc.coalesce(*(kinds[1:2] if by_id else []), *kinds)
        if not self.is_names_file and (groups := int(table.where(naming[0], r"\w;\s*\w").sum())):
            table.note(f"groups of proteins, each read as its first: {groups:,}.")

        group = _role(table, options.group, headings.ROLES["group"][:1])
        sample = table.column(*self.sample)
        wanted = {table.find(name): name for name in options.columns or ()}
        texts = [*filter(None, [group, sample]), *map(table.find, options.labels or ())]
        used = {*naming, *texts, description, *table.columns(*self.synonyms)}
        measured, labels = self._data_columns(
            table, [n for n in table.names if n not in used], wanted
        )
        columns, values = numeric_columns(table, measured, all_numeric=True)
        rows = GeneRows(
            origin=table.origin,
            names=names,
            symbols=symbols,
            aliases=tuple(kinds),
            synonyms=_synonyms(table, table.columns(*self.synonyms)),
            descriptions=table.text(description) if description else None,
            columns=[wanted.get(name, name) for name in columns],
            values=values,
            labels={wanted.get(n, n): as_text(table.cells[n]) for n in (*texts, *labels)},
            group=group,
            is_names_file=self.is_names_file,
        )
        return [widened(rows, sample) if sample and not wanted else rows]

    def _data_columns(
        self, table: RawTable, names: list[str], wanted: Container[str]
    ) -> tuple[list[str], list[str]]:
        """The measurements and the labels among these columns."""
        kinds = [*filter(None, (headings.ranked(names, [each]) for each in self.quantities))]
        # A tool may write the columns of a quantity that it was not asked for, full of zeros.
        filled = (k for k in kinds if any(np.nansum(np.abs(table.numbers(n).values)) for n in k))
        found, rest = next(filled, kinds[0] if kinds else []), []
        if not found and self.bookkeeping is not None:
            unused = set(headings.ranked(names, [self.bookkeeping]))
            rest = [name for name in names if name not in unused and not is_unnamed(name)]
            rest = [name for name in rest if table.cells[name].null_count < max(len(table), 1)]
        elif self.is_names_file:  # Its own numbers are all ids, so fractions were added by a user.
            rest = [n for n in names if table.holds_numbers(n) and table.has_fractions(n)]
        rest += [n for n in names if n in wanted or headings.means(n, _ADDED_BY_USERS)]
        numeric = {*found, *filter(table.holds_numbers, rest)}
        measured = [name for name in names if name in numeric]
        labels = [
            n for n in dict.fromkeys(rest) if n not in numeric and (self.has_labels or n in wanted)
        ]
        if not self.is_names_file:
            if not measured:
                raise InputError(
                    f"{table.origin} has none of its format's quantities. Set columns."
                )
            table.note(
                f"measurements: {len(measured):,}, such as {measured[0]}. Columns of bookkeeping, "
                f"left out: {len(names) - len(measured) - len(labels):,}."
            )
        return measured, labels


def _role(table: RawTable, stated: str | None, patterns: Sequence[str]) -> str:
    return table.column(*patterns) if stated is None else stated and table.find(stated)


def _leading_names(table: RawTable, column: str) -> pa.Array:
    """The first name in each cell, which is a protein group's leading protein."""
    texts, codes = distinct(table.cells[column])
    first = pc.replace_substring_regex(plain(texts), r"^[;\s]+|^[A-Za-z]+DB:|([;\s]|, ).*", "")
    if not matches(first, r"^>?(sp|tr)\|").any():
        first = pc.replace_substring_regex(first, r"\|.*", "")
    return bare_names(first).take(codes)


def _synonyms(table: RawTable, columns: list[str]) -> pa.ListArray | None:
    """Each row's names from all of these columns."""
    if not columns:
        return None
    names, rows = pa.array([], pa.large_string()), np.empty(0, np.int64)
    for column in columns:
        lists = pc.split_pattern_regex(table.text(column).fill_null(""), _LIST_SEPARATOR)
        found = tidy_names(lists.flatten())
        new = flags(found.is_valid()) & ~flags(pc.is_in(found, names))
        names = pa.concat_arrays([names, found.filter(new)])
        rows = np.concatenate([rows, lists.value_parent_indices().to_numpy()[new]])
    return grouped(names, rows, len(table))


def grouped(names: pa.Array, rows: NDArray[np.integer], count: int) -> pa.ListArray:
    """A list for each of `count` rows, of the names that belong to it."""
    offsets = np.r_[0, np.cumsum(np.bincount(rows, minlength=count))].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, names.take(np.argsort(rows, kind="stable")))
