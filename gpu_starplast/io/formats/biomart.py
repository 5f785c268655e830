"""A table of gene names and ids from Ensembl's BioMart."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("genename", "(hgnc|mgi)symbol"),
    ids=(
        "genestableid",
        "(transcript|protein)stableid",
        ".*entrezgeneid",
        "uniprotkb(swissprot|trembl|genename)id",
        "hgncid",
    ),
    synonyms=("genesynonym",),
    description=("genedescription",),
    is_names_file=True,
)


def _recognises(table: RawTable) -> bool:
    """An export with any other column, such as a GO term, is a plain table."""
    if not table.has("genestableid"):
        return False
    names = table.columns(*_COLUMNS.symbol, *_COLUMNS.ids, *_COLUMNS.synonyms)
    others = table.columns(*_COLUMNS.description, ".*stableidversion")
    return 1 < len(names) == len(table.names) - len(others)


BIOMART = Format(
    name="biomart",
    title="BioMart's gene names",
    holds="genes",
    recognises=_recognises,
    read=_COLUMNS.read,
)
