"""Data that is already in Python: frames, sparse matrices, networkx graphs and AnnData."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text
from gpu_starplast.errors import InputError
from gpu_starplast.io.manifest import Entry
from gpu_starplast.io.sources import GeneRows
from gpu_starplast.io.table import Table, unique_names
from gpu_starplast.io.tables import typed_table


def as_table(data: Any, origin: str) -> Table:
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


def _matrix_edges(matrix: Any, genes: Any, origin: str) -> Table:
    from scipy import sparse

    names = as_text(genes).cast(pa.large_string())
    if matrix.shape != (len(names), len(names)):
        raise InputError(f"{origin}: a matrix of shape {matrix.shape} has {len(names):,} names.")
    cells = sparse.coo_array(sparse.csr_array(matrix))
    kept = (cells.row != cells.col) & (cells.data != 0)
    if (cells != cells.T).nnz == 0:
        kept &= cells.row < cells.col
    a, b = (pa.DictionaryArray.from_arrays(end[kept], names) for end in (cells.row, cells.col))
    return Table(origin, pa.table({"gene_a": a, "gene_b": b, "weight": cells.data[kept]}))


def is_anndata(data: Any) -> bool:
    """Whether an object is an AnnData, told without importing that package."""
    return hasattr(data, "var_names") and hasattr(data, "obs_names")


def anndata_rows(data: Any, origin: str, entry: Entry) -> GeneRows:
    """`X` as measurements: a column for each observation, and genes from `var_names`."""
    if data.X is None:
        raise InputError(f"{origin}: the AnnData has no X.")
    data = data.T if entry.get("genes_in") == "rows" else data
    limits.COLUMNS.check(data.n_obs, origin)
    limits.VALUES.check(data.n_obs * data.n_vars, origin)
    values = np.asarray(data.X.toarray() if hasattr(data.X, "toarray") else data.X)
    others = {
        name: as_text(data.var[name]).cast(pa.large_string())
        for name in ("gene_ids", "gene_symbols", "feature_name")
        if name in data.var
    }
    return GeneRows(
        origin=origin,
        names=as_text(data.var_names),
        aliases=tuple(others.values()),
        columns=unique_names(map(str, data.obs_names)),
        values=values if values.dtype == np.float32 else values.astype(np.float64),
    )
