"""DIA-NN's matrices of protein groups, genes or precursors, and its main report."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("genes",),
    ids=("proteingroup", "proteinids"),
    description=("firstproteindescription",),
    quantities=("pgmaxlfq", "genesmaxlfq", "pgnormalised", "pgquantity", "precursornormalised"),
    bookkeeping="n(proteotypic|all)?sequences|proteotypic|precursor(charge|id)|decoy",
    sample=("run", "filename"),
)


def _recognises(table: RawTable) -> bool:
    others = "proteinids|proteinnames|firstproteindescription|pgmaxlfq|precursorid"
    return table.has("proteingroup", others) or table.has("genes", "nproteotypicsequences")


DIANN = Format(
    name="diann",
    title="DIA-NN's report",
    holds="genes",
    recognises=_recognises,
    read=_COLUMNS.read,
)
