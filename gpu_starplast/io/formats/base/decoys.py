"""The decoys and contaminants that search engines leave in their results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset.cells import as_text, distinct, matches, plain
from gpu_starplast.io.tables.table import RawTable

_FLAGS = (
    r"(eg|pg|f)?(is)?decoy([12ab]|type)?|reverse|(is|potential)?contaminant|onlyidentifiedbysite"
    r"|is(td|dd)|targetdecoy"
)
_FLAG_VALUES = 5  # TT, TD, DT, DD and blank. A column with more holds something else.
_MARKED = r"(?i)^(\+|true|t|yes|y|1(\.0)?|td|dt|dd|.*(decoy|reverse).*)$"
# At the start of a name, or of the accession in sp|ACCESSION|NAME. REV1 and CON7 are genes.
_PREFIXED = (
    r"(?i)^>?((sp|tr)\|)?(decoy([\d_:-]|$)|rev(erse|ersed)?_"
    r"|con__|cont(am(inant)?)?_|crap[-_]|##)"
)


def may_hold_decoys(table: RawTable, names: pa.Array) -> bool:
    """A quick test, given the distinct names that the table holds."""
    return bool(table.columns(_FLAGS)) or bool(matches(plain(names), _PREFIXED).any())


def without_decoys(table: RawTable, name_columns: Sequence[str]) -> RawTable:
    """The table less the rows that a flag, or the prefix of a name, marks as no real protein."""
    # The chunks of each column are joined once here, and not again by each later step.
    cells = table.cells
    for name in name_columns:
        if cells[name].num_chunks > 1:
            cells = cells.set_column(table.names.index(name), name, as_text(cells[name]))
    table, marked = replace(table, cells=cells), np.zeros(len(table), bool)
    for name in table.columns(_FLAGS):
        if name not in name_columns and len(distinct(table.cells[name])[0]) <= _FLAG_VALUES:
            marked |= table.where(name, _MARKED)
    for name in name_columns:
        marked |= table.where(name, _PREFIXED)
    return table.leaving_out(marked, "decoys and contaminants")
