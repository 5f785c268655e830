"""HGNC's complete set, or a custom download of it."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_PREVIOUS, _ALIASES = "prev(ious)?symbols?", "aliassymbols?|synonyms"
_COLUMNS = TableColumns(
    symbol=("(approved)?symbol",),
    ids=("ensembl(gene)?id.*", "(entrez|ncbi)(gene)?id.*", "hgncid"),
    synonyms=(_PREVIOUS, "uniprot(ids?|accession).*", _ALIASES),
    description=("(approved)?name",),
    is_names_file=True,
)


def _recognises(table: RawTable) -> bool:
    return table.has("hgncid", "approvedsymbol") or table.has(
        "hgncid|approvedsymbol|prevsymbol", "(approved)?symbol", f"{_PREVIOUS}|{_ALIASES}"
    )


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    if status := table.column("status"):
        table = table.filter(~table.where(status, "(?i)withdrawn"))
    return _COLUMNS.read(table, options, known)


HGNC = Format(
    name="hgnc",
    title="HGNC's gene names",
    holds="genes",
    recognises=_recognises,
    read=_read,
)
