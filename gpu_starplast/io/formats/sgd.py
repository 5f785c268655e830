"""SGD_features.tab, which has no header, and SGD's exported gene tables."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import matches
from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_SGDID, _SYSTEMATIC = (
    "(gene)?(primary(dbid|identifier)|(primary)?sgdid)",
    "(gene)?(systematicname|secondaryidentifier|featurename)",
)
_COLUMNS = TableColumns(
    symbol=("(gene)?(standard(gene)?name|symbol)",),
    ids=(_SYSTEMATIC, _SGDID),
    named_by_id=True,
    synonyms=("(gene)?(sgd)?alias(es)?",),
    description=("(gene)?(brief)?description", "(gene)?name"),
    bookkeeping=".*(start|stop|end|coordinate|position|strand|chromosome|version).*",
    is_names_file=True,
)
# The columns of SGD_features.tab that are read, by their positions from 0.
_POSITIONS = {"SGDID": 0, "Feature name": 3, "Standard name": 4, "Alias": 5, "Description": 15}
_GENE_TYPES = r"(?i)^(ORF|.*gene|blocked_reading_frame)$"


def _is_features_file(table: RawTable) -> bool:
    if table.has_header or table.cells.num_columns <= _POSITIONS["Alias"] or not len(table):
        return False
    return bool(matches(table.sample(table.names[0], 100), r"(?i)^(SGD:)?S\d{9}$").all())


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    if _is_features_file(table):
        table = table.filter(table.where(table.names[1], _GENE_TYPES))
        cells = {name: table.cells[at] for name, at in _POSITIONS.items() if at < len(table.names)}
        # Aliases are listed with bars, and some are phrases that name no gene.
        cells["Alias"] = pc.replace_substring_regex(table.text(table.names[5]), r"[^|]* [^|]*", "")
        table = replace(table, cells=pa.table(cells))
    return _COLUMNS.read(table, options, known)


SGD = Format(
    name="sgd",
    title="SGD's gene names",
    holds="genes",
    recognises=lambda table: table.has(_SGDID, _SYSTEMATIC) or _is_features_file(table),
    read=_read,
)
