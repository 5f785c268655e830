"""STRING's protein.info and protein.aliases files, which give the names of its protein ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, distinct, tidy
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
_SYMBOL_SOURCES = (r"HGNC_symbol|HGNC\b|HUGO\b", r"SGD_PRIMARY", r"UniProt_GN(_Name)?\b")
_OTHER_SOURCES = (
    r"(?i)^(\S*(_DE(_\S*)?|description|PDB|_EMBL|trans(cript|_name)|UniParc|UCSC|HPA)\s*)+$"
)


def _read_aliases(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    protein, alias, source = (
        table.find(table.column(_PROTEIN) or "string_protein_id"),
        *map(table.find, ("alias", "source")),
    )
    table = table.filter(~table.where(alias, r"\s|^$") & ~table.where(source, _OTHER_SOURCES))
    (ids, rows), aliases = distinct(table.text(protein)), table.text(alias)
    ids, symbols = pc.replace_substring_regex(tidy(ids), r"^\d+\.", ""), []
    for pattern in _SYMBOL_SOURCES:
        found = pa.table({"row": rows, "alias": aliases}).filter(table.where(source, pattern))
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
    recognises=lambda table: table.has(_PROTEIN, "alias", "source"),
    read=_read_aliases,
)
