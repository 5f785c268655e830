"""FragPipe's combined_protein.tsv and protein.tsv, and TMT-Integrator's abundances and ratios."""

from dataclasses import replace

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.headings import key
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
    bookkeeping=(
        "numberpsm|maxpepprob|referenceintensity|refd?int.*"
        "|.*(length|coverage|probability|peptides|qvalue)"
    ),
)
# The index is the gene in a table of genes, and the accession in one of proteins.
_ISOBARIC = replace(_COLUMNS, symbol=("gene", "index"), quantities=())
_FEWEST_CHANNELS = 4  # iTRAQ's


def _recognises(table: RawTable) -> bool:
    label_free = table.has(
        "proteinid", "proteinprobability|indistinguishableproteins|combined.*count"
    )
    return label_free or table.has("protein", "proteinid", "entryname") or _is_isobaric(table)


def _is_isobaric(table: RawTable) -> bool:
    return table.has("index", "numberpsm|maxpepprob", "referenceintensity")


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    columns = _ISOBARIC if _is_isobaric(table) else _COLUMNS
    if table.has("razorintensity") and (last := table.column("indistinguishableproteins")):
        # A labelled experiment's protein.tsv ends with a column for each channel.
        channels = [*filter(table.holds_numbers, table.names[table.names.index(last) + 1 :])]
        if len(channels) >= _FEWEST_CHANNELS:
            columns = replace(columns, quantities=("|".join(map(key, channels)),))
    return columns.read(table, options, known)


FRAGPIPE = Format(
    name="fragpipe",
    title="FragPipe's protein table",
    holds="genes",
    recognises=_recognises,
    read=_read,
)
