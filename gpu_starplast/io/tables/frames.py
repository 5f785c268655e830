"""Data that is already in Python: frames, sparse matrices and networkx graphs."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from gpu_starplast.dataset.cells import as_text
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.reading import typed_table
from gpu_starplast.io.tables.table import RawTable


def as_table(data: Any, origin: str) -> RawTable:
    """A frame, graph, `(matrix, gene names)` or plain list as a table."""
    if isinstance(data, tuple) and len(data) == 2 and len(getattr(data[0], "shape", ())) == 2:
        return _matrix_edges(*data, origin)
    if hasattr(data, "tocoo"):
        raise InputError(f"{origin}: give a matrix with its genes' names, as (matrix, names).")
    if hasattr(data, "adj") and hasattr(data, "edges"):
        data = [{**about, "gene_a": a, "gene_b": b} for a, b, about in data.edges(data=True)]
    if isinstance(data, pa.Table):
        return typed_table(data, origin)
    try:
        frame = pd.DataFrame(data.to_pandas() if hasattr(data, "to_pandas") else data)
    except (ValueError, TypeError):
        raise InputError(
            f"{origin}: this {type(data).__name__} cannot be read as a table."
        ) from None
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    # Unnamed numbers in an index only count rows.
    columns = [(i.name or "", i) for i in levels if i.name is not None or i.dtype.kind not in "iu"]
    numbered = isinstance(frame.columns, pd.RangeIndex)
    columns += [("" if numbered else name, column) for name, column in frame.items()]
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n, _ in columns]
    table = typed_table(pa.table([_column(each) for _, each in columns], names), origin)
    categories = (each.name for each in table.cells.schema if pa.types.is_dictionary(each.type))
    return replace(table, classes=tuple(categories))


def _column(values: pd.Series | pd.Index) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError):  # numbers and text in one column
        return as_text([None if each is None else str(each) for each in values])


def _matrix_edges(matrix: Any, genes: Any, origin: str) -> RawTable:
    from scipy import sparse

    names = as_text(genes).cast(pa.large_string())
    if matrix.shape != (len(names), len(names)):
        raise InputError(f"{origin}: a matrix of shape {matrix.shape} has {len(names):,} names.")
    cells = sparse.coo_array(sparse.csr_array(matrix))
    kept = (cells.row != cells.col) & (cells.data != 0)
    if (cells != cells.T).nnz == 0:
        kept &= cells.row < cells.col
    a, b = (pa.DictionaryArray.from_arrays(end[kept], names) for end in (cells.row, cells.col))
    return RawTable(origin, pa.table({"gene_a": a, "gene_b": b, "weight": cells.data[kept]}))
