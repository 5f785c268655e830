"""The counts of Subread's featureCounts."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = TableColumns(
    symbol=("genename",),
    ids=("geneid",),
    named_by_id=True,
    bookkeeping="chr|start|end|strand|length",
)

FEATURECOUNTS = Format(
    name="featurecounts",
    title="featureCounts' table",
    holds="genes",
    recognises=lambda table: table.has("geneid", "chr", "start", "end", "strand", "length"),
    read=_COLUMNS.read,
)
