"""A table downloaded from UniProt. It is a names file, and its other columns are data."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = TableColumns(
    symbol=("genenamesprimary", "genenames"),
    ids=("entry", "entryname", "from", "geneid"),
    synonyms=("genenames(orderedlocus|orf)", "genenames(synonym)?"),
    description=("proteinnames",),
    bookkeeping="reviewed|status|organism(id)?|sequence|annotation|.*version|pubmedid|date.*",
    has_labels=True,
    is_names_file=True,
)

UNIPROT = Format(
    name="uniprot",
    title="UniProt's table",
    holds="genes",
    recognises=lambda table: table.has("entry", "entryname|genenames.*"),
    read=_COLUMNS.read,
)
