"""STRING's protein.info and protein.aliases files, which give the names of its protein ids."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, distinct, matches, tidy
from gpu_starplast.dataset.genes import TAXON
from gpu_starplast.io.formats.base.declared_tables import TableColumns, grouped
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_PROTEIN = "stringproteinid|proteinexternalid"
_INFO = TableColumns(
    symbol=("preferredname",), ids=(_PROTEIN,), description=("annotation",), is_names_file=True
)
# The sources of a gene's own symbol, best first, and those that give no names of genes.
_SYMBOL_SOURCES = ("HGNC_symbol", r"Ensembl_HGNC\b|HUGO\b", "SGD_PRIMARY", r"UniProt_GN(_Name)?\b")
_OTHER_SOURCES = (
    r"(?i)^(\S*(_DE(_\S*)?|description|PDB|_EMBL|trans(cript|_name)|UniParc|UCSC|HPA)\s*)+$"
)


def _is_old_aliases_file(table: RawTable) -> bool:
    """Up to release 11.0, the headings are in a comment."""
    if table.has_header or len(table.names) != 3 or not len(table):
        return False
    proteins, sources = (table.sample(table.names[at], 100) for at in (0, 2))
    return bool(matches(proteins, TAXON).all() and matches(sources, "(?i)Ensembl_|_UniProt_").any())


def _read_aliases(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    if _is_old_aliases_file(table):
        names = ["string_protein_id", "alias", "source"]
        table = replace(table, cells=table.cells.rename_columns(names))
    protein, alias, source = (
        table.find(table.column(_PROTEIN) or "string_protein_id"),
        *map(table.find, ("alias", "source")),
    )
    table = table.filter(~table.where(alias, r"\s|^$") & ~table.where(source, _OTHER_SOURCES))
    (ids, rows), aliases = distinct(table.text(protein)), table.text(alias)
    ids, symbols = pc.replace_substring_regex(tidy(ids), r"^\d+\.", ""), []
    rest = ~table.where(alias, ":")  # HGNC:11998 has the same source as TP53.
    for pattern in _SYMBOL_SOURCES:
        found = pa.table({"row": rows, "alias": aliases})
        found = found.filter(rest & table.where(source, pattern))
        least = found.group_by("row").aggregate([("alias", "min")])
        numbers = pc.index_in(np.arange(len(ids), dtype=np.int32), least["row"])
        symbols.append(as_text(least["alias_min"]).take(numbers))
    symbol = pc.coalesce(*symbols)
    return [
        GeneRows(
            origin=table.origin,
            names=pc.coalesce(symbol, ids),
            symbols=symbol,
            aliases=(ids,),
            synonyms=grouped(aliases, rows, len(ids)),
            values=np.empty((0, len(ids)), np.float32),
            is_names_file=True,
        )
    ]


STRING_INFO = Format(
    name="string_info",
    title="STRING's protein names",
    holds="genes",
    recognises=lambda table: table.has(_PROTEIN, "preferredname"),
    read=_INFO.read,
)

STRING_ALIASES = Format(
    name="string_aliases",
    title="STRING's aliases",
    holds="genes",
    recognises=lambda table: table.has(_PROTEIN, "alias", "source") or _is_old_aliases_file(table),
    read=_read_aliases,
)
