"""The Gene Ontology's annotation file, GAF 2: a set for each term."""

from dataclasses import replace

import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, matches, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import set_list
from gpu_starplast.io.tables.table import RawTable

# The columns that are read, by their standard positions from 0.
_COLUMNS = {
    "id": 1,
    "symbol": 2,
    "relation": 3,
    "term": 4,
    "evidence": 6,
    "synonyms": 10,
    "type": 11,
}
_ASPECT = 8
_SAMPLED = 50  # rows


def _recognises(table: RawTable) -> bool:
    if table.cells.num_columns <= _COLUMNS["type"] or not len(table):
        return False
    term, aspect = (
        tidy(as_text(table.cells.column(i)[:_SAMPLED])) for i in (_COLUMNS["term"], _ASPECT)
    )
    return bool(matches(term, r"(?i)^GO:\d+$").all() and matches(aspect, "(?i)^[CFP]$").all())


def _read(table: RawTable, options: FormatOptions, known: KnownGenes) -> list[SetList]:
    if table.cells.num_columns <= _COLUMNS["type"]:
        raise InputError(f"{table.origin} has {table.cells.num_columns} columns; GAF has 15 or 17.")
    table = replace(table, cells=table.cells.select(_COLUMNS.values()).rename_columns([*_COLUMNS]))
    table = table.leaving_out(table.where("relation", r"(?i)\bNOT\b"), "annotations that say NOT")
    table = table.leaving_out(table.where("evidence", "(?i)^ND$"), "annotations of no data")
    table = table.leaving_out(table.where("type", "(?i)complex"), "annotations of complexes")
    sets = set_list(table.origin, table.cells["term"], table.cells["id"])
    first = pc.index_in(pc.utf8_upper(sets.names), pc.utf8_upper(table.text("id")))
    symbols = table.text("symbol").take(first)
    return [
        replace(
            sets,
            names=pc.coalesce(symbols, sets.names),
            symbols=symbols,
            aliases=(sets.names,),
            synonyms=pc.split_pattern(table.text("synonyms").take(first).fill_null(""), "|"),
        )
    ]


GAF = Format(name="gaf", title="GAF", holds="sets", recognises=_recognises, read=_read)
