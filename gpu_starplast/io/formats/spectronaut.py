"""Spectronaut's reports, with a column or a row for each run."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = TableColumns(
    symbol=("pggenes",),
    ids=("pgproteingroups", "pgproteinaccessions", "pguniprotids"),
    description=("pgproteindescriptions",),
    quantities=(
        ".*pgquantity",
        ".*pglog2quantity",
        ".*pgms2quantity",
        ".*pgms1quantity",
        ".*pgibaq",
        ".*(pep|eg|fg)(total)?quantity.*",
    ),
    bookkeeping="(.*(raw|htrms|wiff|d))?(pg|pep|eg|fg)(?!\\d).+|rreplicate",  # if runs were renamed
    sample=("rfilename", "rlabel", "rcondition"),
)

SPECTRONAUT = Format(
    name="spectronaut",
    title="Spectronaut's report",
    holds="genes",
    recognises=lambda table: table.has("pg(genes|proteingroups|proteinaccessions)"),
    read=_COLUMNS.read,
)
