"""The numeric columns of a table of genes."""

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.io.formats.base.parsed import StoredColumns
from gpu_starplast.io.tables.numbers import as_numbers, is_numeric
from gpu_starplast.io.tables.table import RawTable


def numeric_columns(
    table: RawTable, names: list[str], *, across: bool = False, all_numeric: bool = False
) -> tuple[list[str], StoredColumns]:
    """The numeric columns among these, and their values.

    `across` says that the columns are genes. `all_numeric` reads any text in them as missing.
    """
    (limits.GENES if across else limits.COLUMNS).check(len(names), table.origin)
    limits.VALUES.check(len(names) * len(table), table.origin)
    columns = dict(zip(table.names, table.cells.columns, strict=True))
    found, text_rows, mixed = {}, {}, []
    for name in names:
        if is_numeric((column := columns[name]).type):
            found[name] = column
            continue
        numbers = as_numbers(column, table.decimal)
        if numbers.is_numeric or all_numeric:
            found[name], text_rows[name] = pa.chunked_array([numbers.values]), numbers.text_rows
        elif 9 * (~np.isnan(numbers.values)).sum() > len(numbers.text_rows):
            mixed.append(name)
    table.note_text_cells(text_rows, "missing")
    if mixed:
        table.note(f"columns with more text than numbers, read as labels: {', '.join(mixed[:5])}.")
    narrow = all(column.type == pa.float32() for column in found.values())
    kind = pa.float32() if narrow else pa.float64()
    chunks = [
        chunk
        for column in found.values()
        for chunk in (column if column.type == kind else column.cast(kind, safe=False)).chunks
    ]
    return list(found), StoredColumns(pa.chunked_array(chunks, kind), (len(found), len(table)))
