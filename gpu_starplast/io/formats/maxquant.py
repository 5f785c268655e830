"""MaxQuant's proteinGroups.txt, and its tables of peptides and sites."""

from gpu_starplast.io.formats.base.declared_networks import with_symbols
from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("[tc]?genenames?",),
    ids=("[tc]?majorityproteinids", "[tc]?proteinids", "leading(razor)?proteins?"),
    description=("[tc]?proteinnames?",),
    quantities=(
        "ratio[hm][lm]normalized.+",
        "ratio[hm][lm]normalized",
        r"reporterintensitycorrected\d+\D.*",  # for each experiment, and not their sum
        "reporterintensitycorrected.+",
        "lfqintensity.*",
        "reporterintensity(?!count).+",
        "intensity.+",
        "ibaq(?!peptides).+",
        "intensity",
    ),
    # For a table whose samples were renamed.
    bookkeeping=(
        "id|.*ids|.*peptides?.*|.*(coverage|length|count|type|positions?|fraction).*|.*israzor|bestmsms"
        "|numberofproteins|molweightkda|qvalue|score|reverse|.*contaminant|onlyidentifiedbysite|msms.*"
    ),
)


def _recognises(table: RawTable) -> bool:
    marks = "(lfq|reporter)intensity.*|potentialcontaminant|reverse"
    return (
        table.has("[tc]?majorityproteinids")
        or table.has("proteinids", marks)
        or table.has("leading(razor)?proteins?", "intensity.+")
    )


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    if not table.column(*_COLUMNS.symbol) and (headers := table.column("[tc]?fastaheaders?")):
        table = with_symbols(table, table.text(headers), "Gene names")
    return _COLUMNS.read(table, options, known)


MAXQUANT = Format(
    name="maxquant",
    title="MaxQuant's table",
    holds="genes",
    recognises=_recognises,
    read=_read,
)
