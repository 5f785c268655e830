"""A table downloaded from UniProt. It is a names file, and its other columns are data."""

from dataclasses import replace

import pyarrow.compute as pc

from gpu_starplast.dataset.cells import matches
from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("genenamesprimary", "genenames"),
    ids=("entry", "entryname", "from", "(crossreference)?(geneid|string|veupathdb)"),
    synonyms=("genenames(orderedlocus|orf)", "genenames(synonym)?"),
    description=("proteinnames",),
    bookkeeping="reviewed|status|organism(id)?|sequence|annotation|.*version|pubmedid|date.*",
    has_labels=True,
    is_names_file=True,
)
_ACCESSION = r"(?i)^([OPQ]\d\w{3}\d|[A-NR-Z]\d([A-Z]\w\w\d){1,2})(-\d+)?$"


def _is_id_mapping(table: RawTable) -> bool:
    """Whether From and To give accessions other names. In a network, genes would repeat."""
    if len(table.names) != 2 or not table.has("from", "to") or len(table) < 3:
        return False
    first, second = (table.sample(table.column(end)).drop_null() for end in ("from", "to"))
    once = all(2 * len(pc.unique(each)) > len(each) for each in (first, second))
    is_accessions = [2 * matches(each, _ACCESSION).sum() > len(each) for each in (first, second)]
    return once and is_accessions == [True, False]


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    columns = replace(_COLUMNS, symbol=("to",)) if _is_id_mapping(table) else _COLUMNS
    return columns.read(table, options, known)


UNIPROT = Format(
    name="uniprot",
    title="UniProt's table",
    holds="genes",
    recognises=lambda table: table.has("entry", "entryname|genenames.*") or _is_id_mapping(table),
    read=_read,
)
