"""NCBI's gene_info, for one organism."""

from dataclasses import replace

import pyarrow.compute as pc

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("symbol",),
    ids=("locustag", "geneid"),
    synonyms=("symbolfromnomenclatureauthority", "dbxrefs", "synonyms"),
    description=("description",),
    is_names_file=True,
)
# Other databases' numbers would pass for NCBI's own, so only ids with letters are kept.
_UNUSED_XREFS = r"(^|\|)(AllianceGenome:[^|]*|\w+:\d+\b)"


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    if kind := table.column("typeofgene"):
        table = table.filter(~table.where(kind, "biological-region"))
    table = table.filter(~table.where(table.find("Symbol"), "^NEWENTRY$"))
    if column := table.column("dbxrefs"):
        xrefs = pc.replace_substring_regex(table.text(column), _UNUSED_XREFS, "")
        xrefs = pc.replace_substring_regex(xrefs, r"(^|\|)[^:|]+:", r"\1")
        table = replace(
            table, cells=table.cells.set_column(table.names.index(column), column, xrefs)
        )
    # Microbes and plants are known by their locus tags, and few animal genes have one.
    tags = table.column("locustag")
    by_tag = bool(tags) and 10 * table.text(tags).null_count < len(table)
    return replace(_COLUMNS, named_by_id=by_tag).read(table, options, known)


GENE_INFO = Format(
    name="gene_info",
    title="NCBI's gene_info",
    holds="genes",
    recognises=lambda table: table.has("taxid", "geneid", "symbol", "synonyms|locustag"),
    read=_read,
)
