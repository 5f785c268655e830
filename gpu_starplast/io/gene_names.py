"""Deciding which genes a dataset has, and what they are called."""

from collections.abc import Iterable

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
    tidy_names,
    without,
)
from gpu_starplast.dataset.genes import ISOFORM, TAXON, TRANSCRIPT, UNKNOWN, VERSION, WRAPPED, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import (
    SEVERAL,
    SYMBOL_AND_SYNONYMS,
    GeneRows,
    ParsedInput,
    examples,
    looks_like_date,
)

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


def with_names(genes: Genes, rows: GeneRows) -> Genes:
    """The genes, also found by the names that a names file gives them."""
    numbers = rows.match(genes)
    if (numbers < 0).all():
        rows.resolve(genes)  # refuses the file
    found = _other_names(rows, as_text(genes.table["id"]).take(pa.array(numbers, mask=numbers < 0)))
    aliases = pa.concat_arrays([as_text(genes.aliases["alias"]), as_text(found["alias"])])
    owners = np.concatenate([genes.aliases["gene"], numbers[found["row"].to_numpy()]])
    table = genes.table
    if rows.symbols is not None and not table["symbol"].astype(bool).any():
        named = np.where(flags(rows.symbols.is_valid()), numbers, UNKNOWN)
        first = pc.index_in(np.arange(len(genes), dtype=np.int32), pa.array(named, pa.int32()))
        table = table.assign(symbol=rows.symbols.take(first).fill_null("").to_pandas())
    return Genes(table, _alias_frame(aliases, owners))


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
            linking = [e for e in inputs if e.symbols is not None or e.aliases or is_names_file(e)]
            # Of the names files, those that know old symbols are likelier to know the new ones.
            linking.sort(key=lambda each: (not is_names_file(each), each.synonyms is None))
            others = [each for each in inputs if each not in linking]
            for batch in filter(None, [*([each] for each in linking), others]):
                self._add_batch(batch, written)
        return self._genes or None

    def _add_batch(self, batch: list[ParsedInput], written: pa.Array) -> None:
        """Add the genes that are new, and what a linking input calls those that are not."""
        found, count = [], len(self._rows)
        for each in batch:
            ids = _ids(each.names_with_data(), written)
            if genes := self._genes:
                numbers = each.match(genes)
                ids = without(ids, numbers != UNKNOWN)
                if each.aliases or is_names_file(each):
                    self._add_names(each, numbers, genes)
            found.append(_name_rows(each, ids))
        if len(new := pa.concat_tables(found)):
            # A names file tells genes apart by letter case, as a gene table does.
            self._rows.append(new if is_names_file(batch[0]) else self._one_case(new))
        if len(self._rows) > count:
            self._genes = _genes(self._rows, "The dataset")

    def _add_names(self, parsed: ParsedInput, numbers: NDArray[np.int32], genes: Genes) -> None:
        ids = as_text(genes.table["id"]).take(pa.array(numbers, mask=numbers < 0))
        found = _other_names(parsed, ids)
        found = found.filter(genes.match(found["alias"]) == UNKNOWN)
        if len(found):
            rows = {"id": ids.take(found["row"]), "symbol": pa.nulls(len(found), ids.type)}
            self._rows.append(pa.table({**rows, "alias": found["alias"]}))

    def _one_case(self, rows: pa.Table) -> pa.Table:
        spelt = as_text(rows["id"])
        folded = one_spelling(spelt, np.zeros(len(spelt), int))
        if len(respelt := pc.unique(spelt.filter(pc.not_equal(spelt, folded)))):
            self.notes.append(
                f"Names merged with another letter case: {len(respelt):,} ({examples(respelt)})."
            )
        return rows.set_column(0, "id", folded)


def is_names_file(parsed: ParsedInput) -> bool:
    """Whether an input's names should find the genes of every other file."""
    return isinstance(parsed, GeneRows) and parsed.is_names_file


def _ids(names: pa.Array, written: pa.Array) -> pa.Array:
    """The gene id that each name stands for. `written` holds all files' names, in capitals."""
    names = tidy_names(names)
    if not matches(names, r"\W|^\d").any():
        return names
    names = pc.replace_substring_regex(names, WRAPPED, r"\1\2")
    names = without(names, looks_like_date(names) | matches(names, SEVERAL))
    names = pc.replace_substring_regex(names, TRANSCRIPT, r"\1")
    names = pc.if_else(
        matches(names, _VERSIONED), pc.replace_substring_regex(names, VERSION, ""), names
    )
    # These may be part of a name, so they go only where some file has the name without them.
    for pattern, kept in ((VERSION, ""), (TAXON, r"\1"), (ISOFORM, r"\1")):
        if matches(names, pattern).any():
            stems = pc.replace_substring_regex(names, pattern, kept)
            names = pc.if_else(pc.is_in(pc.utf8_upper(stems), written), stems, names)
    if (listing := matches(names, SYMBOL_AND_SYNONYMS)).any():
        first = pc.replace_substring_regex(names, " .*", "")
        names = pc.if_else(listing & flags(pc.is_in(pc.utf8_upper(first), written)), first, names)
    return names


def _name_rows(parsed: ParsedInput, ids: pa.Array) -> pa.Table:
    """`id, symbol, alias`, with a row for each gene and for each of its other names."""
    nothing = pa.nulls(len(ids), ids.type)
    symbols = nothing if parsed.symbols is None else tidy_names(parsed.symbols)
    if (
        parsed.symbols is not None
        and (dates := looks_like_date(symbols) & flags(ids.is_valid())).any()
    ):
        lost = f"{dates.sum():,} ({examples(symbols.filter(dates))})"
        parsed.note(f"symbols that a spreadsheet turned into dates or numbers, not used: {lost}.")
        symbols = without(symbols, dates)
    own = pa.table({"id": ids, "symbol": symbols, "alias": nothing})
    others = _aliases(parsed, ids)
    return pa.concat_tables(
        [
            own.filter(ids.is_valid()),
            own.take(others["row"]).set_column(2, "alias", others["alias"]),
        ]
    )


def _aliases(parsed: ParsedInput, ids: pa.Array) -> pa.Table:
    """`row, alias` for the aliases and synonyms on the rows that have an id."""
    rows = np.arange(len(ids))
    tables = [pa.table({"row": rows, "alias": tidy_names(each)}) for each in parsed.aliases]
    lists = parsed.synonyms
    owners = rows[:0] if lists is None else lists.value_parent_indices()
    tables.append(
        pa.table({"row": owners, "alias": _NO_TEXT if lists is None else lists.flatten()})
    )
    found = pa.concat_tables(tables)
    return found.filter(pc.and_(found["alias"].is_valid(), ids.take(found["row"]).is_valid()))


def _other_names(parsed: ParsedInput, ids: pa.Array) -> pa.Table:
    """Like `_aliases`, with the input's own names too where they are not the ids."""
    names = parsed.names.cast(pa.large_string())
    differing = np.flatnonzero(flags(pc.not_equal(names, ids)))
    own = pa.table({"row": differing, "alias": tidy_names(names.take(differing))})
    return pa.concat_tables([_aliases(parsed, ids), own.drop_null()])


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


def _alias_frame(aliases: pa.Array, genes: np.ndarray) -> pd.DataFrame:
    """Distinct aliases in an order that does not depend on the files'."""
    rows = pa.table({"alias": aliases, "gene": genes.astype(np.int32)})
    rows = rows.filter(flags(aliases.is_valid()) & (genes >= 0))
    rows = rows.sort_by([("gene", "ascending"), ("alias", "ascending")])
    names, new = as_text(rows["alias"]), np.diff(rows["gene"].to_numpy(), prepend=-1) > 0
    new[1:] |= flags(pc.not_equal(names[1:], names[:-1]))
    return rows.filter(new).to_pandas()
