"""Deciding which genes a dataset has, and what they are called."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import (
    as_text,
    distinct,
    flags,
    matches,
    one_spelling,
    tidy,
    without,
)
from gpu_starplast.dataset.genes import TRANSCRIPT, UNKNOWN, VERSION, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import (
    SEVERAL,
    GeneRows,
    ParsedInput,
    examples,
    looks_like_date,
)
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

# Ids whose ".1" is surely a version or an isoform. In the worm's F52C9.8 it is part of the name.
_VERSIONED = r"(?i)^((ENS[A-Z]*\d+|AT\wG\d{5}|\w+_\d{5,})\.\d|\d+\.0$)"
_NAMES_PER_GENE = 5  # transcripts and aliases at most, for refusing before any are merged
_NO_TEXT = pa.array([], pa.large_string())


def listed_genes(rows: GeneRows) -> Genes:
    """The genes of a gene table, whose ids may differ by letter case alone."""
    ids = _ids(rows.names, _NO_TEXT)
    if ids.null_count == len(ids):
        raise InputError(f"{rows.origin} names no genes.")
    return _genes([_name_rows(rows, ids)], rows.origin)


class GeneCollector:
    """The genes that some inputs name, for a dataset that has no gene table."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._waiting: list[ParsedInput] = []
        self._rows: list[pa.Table] = []
        self._genes: Genes | None = None

    def add(self, inputs: Iterable[ParsedInput]) -> None:
        """Take in more inputs. The work is put off until the genes are asked for."""
        self._waiting += inputs

    def genes(self) -> Genes | None:
        """Every gene named so far. Inputs that give other names go first, to link the rest."""
        inputs, self._waiting = self._waiting, []
        if inputs:
            written = pc.unique(pa.concat_arrays([pc.utf8_upper(tidy(e.names)) for e in inputs]))
            limits.GENES.check(len(written) // _NAMES_PER_GENE, "The dataset")
            linking = [each for each in inputs if each.symbols is not None or each.aliases]
            others = [each for each in inputs if each not in linking]
            for batch in filter(None, [*([each] for each in linking), others]):
                self._add_new_genes(batch, written)
        return self._genes or None

    def _add_new_genes(self, batch: list[ParsedInput], written: pa.Array) -> None:
        ids = [_ids(each.names_with_data(), written) for each in batch]
        if genes := self._genes:
            ids = [without(i, e.match(genes) != UNKNOWN) for i, e in zip(ids, batch, strict=True)]
        new = pa.concat_tables(map(_name_rows, batch, ids))
        if not len(new):
            return
        spelt = as_text(new["id"])
        folded = one_spelling(spelt, np.zeros(len(spelt), int))
        if len(respelt := pc.unique(spelt.filter(pc.not_equal(spelt, folded)))):
            self.notes.append(
                f"Names merged with another letter case: {len(respelt):,} ({examples(respelt)})."
            )
        self._rows.append(new.set_column(0, "id", folded))
        self._genes = _genes(self._rows, "The dataset")


def _ids(names: pa.Array, written: pa.Array) -> pa.Array:
    """The gene id that each name stands for. `written` holds all files' names, in capitals."""
    names = tidy(names)
    if not matches(names, r"\W|^\d").any():
        return names
    names = without(names, looks_like_date(names) | matches(names, SEVERAL))
    names = pc.replace_substring_regex(names, TRANSCRIPT, r"\1")
    stems = pc.replace_substring_regex(names, VERSION, "")
    versioned = matches(names, _VERSIONED) | flags(pc.is_in(pc.utf8_upper(stems), written))
    return pc.if_else(versioned, stems, names)


def _name_rows(parsed: ParsedInput, ids: pa.Array) -> pa.Table:
    """`id, symbol, alias`, with a row for each of a gene's other names."""
    nothing = pa.nulls(len(ids), ids.type)
    symbols = nothing if parsed.symbols is None else tidy(parsed.symbols)
    if (dates := looks_like_date(symbols) & flags(ids.is_valid())).any():
        lost = f"{dates.sum():,} ({examples(symbols.filter(dates))})"
        parsed.note(f"symbols that a spreadsheet turned into dates or numbers, not used: {lost}.")
        symbols = without(symbols, dates)
    aliases = [tidy(each) for each in parsed.aliases] or [nothing]
    tables = [pa.table({"id": ids, "symbol": symbols, "alias": each}) for each in aliases]
    return pa.concat_tables(table.filter(ids.is_valid()) for table in tables)


def _genes(named: list[pa.Table], origin: str) -> Genes:
    rows = pa.concat_tables(named).sort_by([("id", "ascending"), ("symbol", "ascending")])
    ids, genes = distinct(rows["id"])
    limits.GENES.check(len(ids), origin)
    first = np.flatnonzero(np.diff(genes, prepend=-1))
    symbols = as_text(rows["symbol"])
    table = pa.table({"id": ids, "symbol": symbols.take(first).fill_null("")}).to_pandas()
    # A gene's second symbol finds it too.
    seconds = without(symbols, flags(pc.equal(symbols, symbols.take(first[genes]))))
    aliases = pa.concat_arrays([as_text(rows["alias"]), seconds])
    return Genes(table, _alias_frame(aliases, np.tile(genes, 2)))


def with_aliases(genes: Genes, table: RawTable) -> Genes:
    """The genes with the further names in a table of `alias, gene_id`."""
    if table.cells.num_columns < 2:
        raise InputError(f"{table.origin} needs two columns: alias and gene_id.")
    alias = next(iter(headings.ranked(table.names, ["alias(es)?|synonyms?"])), table.names[0])
    others = [name for name in table.names if name != alias]
    ids = table.cells[next(iter(headings.ranked(others, headings.ID)), others[0])]
    numbers = genes.match(ids)
    if (numbers < 0).any():
        lost = examples(as_text(ids).cast(pa.large_string()).filter(numbers < 0))
        if (numbers < 0).all():
            raise InputError(f"{table.origin}: none of its gene ids ({lost}) is a gene here.")
        table.note(f"aliases of unknown genes, left out: {(numbers < 0).sum():,} ({lost}).")
    texts, places = distinct(table.cells[alias])
    names = pa.concat_arrays([as_text(genes.aliases["alias"]), tidy(texts).take(places)])
    return Genes(genes.table, _alias_frame(names, np.concatenate([genes.aliases["gene"], numbers])))


def _alias_frame(aliases: pa.Array, genes: np.ndarray) -> pd.DataFrame:
    """Distinct aliases in an order that does not depend on the files'."""
    rows = pa.table({"alias": aliases, "gene": genes.astype(np.int32)})
    rows = rows.filter(flags(aliases.is_valid()) & (genes >= 0))
    rows = rows.sort_by([("gene", "ascending"), ("alias", "ascending")])
    names, new = as_text(rows["alias"]), np.diff(rows["gene"].to_numpy(), prepend=-1) > 0
    new[1:] |= flags(pc.not_equal(names[1:], names[:-1]))
    return rows.filter(new).to_pandas()


def genes_of_files(
    files: list[list[ParsedInput]], add_aliases: Callable[[Genes], Genes], notes: list[str]
) -> Genes:
    """The genes that the files name. Sheets that share none, such as legends, leave `files`."""
    if not files:
        raise InputError("There is nothing to read. Give a dataset, --edges or --table.")
    collector = GeneCollector()
    collector.add(each for parts in files for each in parts)
    if (genes := collector.genes()) is None:
        raise InputError(f"{files[0][0].origin} names no genes.")
    genes = add_aliases(genes)
    named = {each: _genes_named(each, genes) for parts in files for each in parts}
    if _drop_stray_sheets(files, named, notes):
        return genes_of_files(files, add_aliases, notes)
    notes += collector.notes
    _check_overlap(genes, named, notes)
    return genes


def _genes_named(parsed: ParsedInput, genes: Genes) -> NDArray[np.bool_]:
    numbers = parsed.match(genes)
    return np.bincount(numbers[numbers >= 0], minlength=len(genes)) > 0


def _drop_stray_sheets(
    files: list[list[ParsedInput]], named: dict[ParsedInput, NDArray[np.bool_]], notes: list[str]
) -> bool:
    """Remove the sheets that share no gene, except a workbook's largest. True if there were any."""
    shared = np.sum(list(named.values()), axis=0) > 1
    stray = [
        (sheets, sheet)
        for sheets in files
        if sheets and "sheet" in sheets[0].choices
        for sheet in sorted(sheets, key=lambda each: len(each.names))[:-1]
        if not shared[named[sheet]].any()
    ]
    for sheets, sheet in stray:
        sheets.remove(sheet)
        notes.append(f"Left out: {sheet.origin} names no gene that another sheet or file has.")
    return bool(stray)


def _check_overlap(
    genes: Genes, named: dict[ParsedInput, NDArray[np.bool_]], notes: list[str]
) -> None:
    """Refuse a file that shares no gene with any other, as its ids must be of another kind."""
    files: dict[str, np.ndarray] = {}
    for each, marks in named.items():
        origin = each.origin.partition(", ")[0]
        files[origin] = files.get(origin, False) | marks
    if len(files) < 2:
        return
    ids, counts = as_text(genes.table["id"]), np.sum(list(files.values()), axis=0)
    for origin, own in sorted(files.items(), key=lambda item: item[1].sum()):
        shared, total = int((counts[own] > 1).sum()), int(own.sum())
        if total and not shared:
            raise InputError(
                f"{origin}: none of its genes ({examples(ids.filter(own))}) is in another file "
                f"({examples(ids.filter(~own))}). Use one kind of id throughout, or give a table "
                "with both a gene_id and a symbol column."
            )
        if 5 * shared < min(total, (counts > own).sum()):
            notes.append(f"{origin}: only {shared:,} of its {total:,} genes are in another file.")
