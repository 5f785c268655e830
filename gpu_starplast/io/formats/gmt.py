"""GMT: a set on each line, as its name, a description and its genes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.io.formats.base.format import Format, has_suffix
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import set_list
from gpu_starplast.io.tables.delimited import ragged_rows
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.table import RawTable


def _load(file: File, origin: str) -> list[RawTable]:
    rows = [row for _, row in ragged_rows(file)]
    genes = as_text([gene for row in rows for gene in row[2:]])
    genes = pc.replace_substring_regex(genes, r",[\d.]+$", "")  # Enrichr's "TP53,1.0"
    sets = np.repeat(np.arange(len(rows)), [len(row[2:]) for row in rows])
    return [RawTable(origin, pa.table({"set": sets, "gene": genes}))]


def _read(table: RawTable, options: FormatOptions, known: KnownGenes) -> list[SetList]:
    return [set_list(table.origin, table.cells["set"], table.cells["gene"])]


GMT = Format(
    name="gmt", title="GMT", holds="sets", claims=has_suffix(".gmt"), load=_load, read=_read
)
