"""FragPipe's combined_protein.tsv and protein.tsv, and TMT-Integrator's abundances and ratios."""

from dataclasses import replace

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = TableColumns(
    symbol=("gene", "genenames?"),
    ids=("proteinid", "protein", "index"),
    description=("(protein)?description",),
    quantities=(
        ".+maxlfqintensity",
        ".+(?<!total)(?<!unique)(?<!razor)(?<!reference)intensity",
        ".*razorintensity",
        ".*totalintensity",
        "(?!combined|summarized).+(?<!total)(?<!unique)spectralcount",
    ),
    bookkeeping="numberpsm|maxpepprob|referenceintensity|.*(length|coverage|probability|peptides|qvalue)",
)
# The index is the gene in a table of genes, and the accession in one of proteins.
_ISOBARIC = replace(_COLUMNS, symbol=("gene", "index"), quantities=())


def _recognises(table: RawTable) -> bool:
    label_free = table.has(
        "proteinid", "proteinprobability|indistinguishableproteins|combined.*count"
    )
    return label_free or table.has("protein", "proteinid", "entryname") or _is_isobaric(table)


def _is_isobaric(table: RawTable) -> bool:
    return table.has("index", "numberpsm|maxpepprob", "referenceintensity")


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    return (_ISOBARIC if _is_isobaric(table) else _COLUMNS).read(table, options, known)


FRAGPIPE = Format(
    name="fragpipe",
    title="FragPipe's protein table",
    holds="genes",
    recognises=_recognises,
    read=_read,
)
