"""MaxQuant's proteinGroups.txt."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = TableColumns(
    symbol=("[tc]?genenames?",),
    ids=("[tc]?majorityproteinids", "[tc]?proteinids"),
    description=("[tc]?proteinnames?",),
    quantities=(
        "ratio[hm][lm]normalized.+",
        "ratio[hm][lm]normalized",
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

MAXQUANT = Format(
    name="maxquant",
    title="MaxQuant's protein groups",
    holds="genes",
    recognises=lambda table: (
        table.has("[tc]?majorityproteinids")
        or table.has("proteinids", "(lfq|reporter)intensity.*|potentialcontaminant|reverse")
    ),
    read=_COLUMNS.read,
)
