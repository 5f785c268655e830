"""Deciding which genes a dataset has, and what they are called."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
from gpu_starplast.io import headings
from gpu_starplast.io.sources import SEVERAL, GeneRows, Source, examples, looks_like_date
from gpu_starplast.io.table import Table

# Ids whose ".1" is surely a version or an isoform. In the worm's F52C9.8 it is part of the name.
_VERSIONED = r"(?i)^((ENS[A-Z]*\d+|AT\wG\d{5}|\w+_\d{5,})\.\d|\d+\.0$)"
_NAMES_PER_GENE = 5  # transcripts and aliases at most, for refusing before any are merged
_NO_TEXT = pa.array([], pa.large_string())


def listed_genes(rows: GeneRows) -> Genes:
    """The genes of a gene table, whose ids may differ by letter case alone."""
    ids = _ids(rows.names, _NO_TEXT)
    if ids.null_count == len(ids):
        raise InputError(f"{rows.origin} names no genes.")
    return _genes([_named(rows, ids)], rows.origin)


def gathered_genes(sources: Sequence[Source], notes: list[str] | None = None) -> Genes | None:
    """Every gene that the sources name. Those that give other names go first, to link the rest."""
    if not sources:
        return None
    written = pa.concat_arrays([pc.utf8_upper(tidy(source.names)) for source in sources])
    limits.GENES.check(len(pc.unique(written)) // _NAMES_PER_GENE, "The dataset")
    rich = [source for source in sources if source.symbols is not None or source.aliases]
    plain = [source for source in sources if source not in rich]
    found: list[pa.Table] = []
    genes = None
    for batch in filter(None, [*([source] for source in rich), plain]):
        ids = [_ids(source.informative(), written) for source in batch]
        if genes is not None:
            ids = [without(i, s.match(genes) != UNKNOWN) for i, s in zip(ids, batch, strict=True)]
        new = pa.concat_tables(map(_named, batch, ids))
        spelt = as_text(new["id"])
        folded = one_spelling(spelt, np.zeros(len(spelt), int))
        respelt = pc.unique(spelt.filter(pc.not_equal(spelt, folded)))
        if notes is not None and len(respelt):
            notes.append(
                f"Names merged with another letter case: {len(respelt):,} ({examples(respelt)})."
            )
        found.append(new.set_column(0, "id", folded))
        genes = _genes(found, "The dataset")
    if not genes:
        raise InputError(f"{sources[0].origin} names no genes.")
    return genes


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


def _named(source: Source, ids: pa.Array) -> pa.Table:
    """`id, symbol, alias`, with a row for each of a gene's other names."""
    nothing = pa.nulls(len(ids), ids.type)
    symbols = nothing if source.symbols is None else tidy(source.symbols)
    if (dates := looks_like_date(symbols) & flags(ids.is_valid())).any():
        lost = f"{dates.sum():,} ({examples(symbols.filter(dates))})"
        source.note(f"symbols that a spreadsheet turned into dates or numbers, not used: {lost}.")
        symbols = without(symbols, dates)
    aliases = [tidy(each) for each in source.aliases] or [nothing]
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


def with_aliases(genes: Genes, table: Table) -> Genes:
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


def drop_stray_sheets(files: list[list[Source]], notes: list[str]) -> None:
    """With no gene table, take out the sheets, such as legends, that share no gene."""
    for sheets in (each for each in files if len(each) > 1 and "sheet" in each[0].choices):
        for sheet in sorted(sheets, key=lambda each: len(each.names))[:-1]:
            others = gathered_genes([each for file in files for each in file if each is not sheet])
            if others and (sheet.match(others) < 0).all():
                sheets.remove(sheet)
                notes.append(
                    f"Left out: {sheet.origin} names no gene that another sheet or file has."
                )


def check_overlap(genes: Genes, sources: Sequence[Source], notes: list[str]) -> None:
    """With no gene table, refuse a file that shares no gene with another: its ids differ."""
    files: dict[str, np.ndarray] = {}
    for source in sources:
        numbers = source.match(genes)
        named = files.setdefault(source.origin.partition(", ")[0], np.zeros(len(genes), bool))
        named[numbers[numbers >= 0]] = True
    ids = as_text(genes.table["id"])
    namers = sum(files.values(), np.zeros(len(genes), int))
    for origin, named in sorted(files.items(), key=lambda item: item[1].sum()):
        shared, total = int((namers[named] > 1).sum()), int(named.sum())
        if len(files) > 1 and total and not shared:
            raise InputError(
                f"{origin}: none of its genes ({examples(ids.filter(named))}) is in another file "
                f"({examples(ids.filter(~named))}). Use one kind of id throughout, or give a table "
                "with both a gene_id and a symbol column."
            )
        if len(files) > 1 and 5 * shared < min(total, (namers > named).sum()):
            notes.append(f"{origin}: only {shared:,} of its {total:,} genes are in another file.")
