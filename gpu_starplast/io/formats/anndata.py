"""AnnData, in memory or as .h5ad: `X` as measurements, with a column for each observation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text, without
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.table import RawTable, unique_names

_HDF5_START = b"\x89HDF\r\n\x1a\n"
_OTHER_NAMES = ("gene_ids", "gene_symbols", "feature_name")  # as Cell Ranger and CELLxGENE write


@dataclass(frozen=True)
class _Matrix:
    """What is read of an AnnData."""

    values: Any  # observations by variables, dense or sparse
    observations: pa.Array
    variables: pa.Array
    other_names: tuple[pa.Array, ...]  # of the variables


def _claims(data: Any) -> bool:
    if isinstance(data, File):
        return data.start(len(_HDF5_START)) == _HDF5_START
    return hasattr(data, "var_names") and hasattr(data, "obs_names")


def _load(data: Any, origin: str) -> list[RawTable]:
    if isinstance(data, File):
        matrix = _read_h5ad(data, origin)
    elif data.X is None:
        raise InputError(f"{origin}: the AnnData has no X.")
    else:
        others = tuple(_texts(data.var[name]) for name in _OTHER_NAMES if name in data.var)
        matrix = _Matrix(data.X, _texts(data.obs_names), _texts(data.var_names), others)
    return [RawTable(origin, pa.table({"gene": matrix.variables}), content=matrix)]


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    matrix = table.content
    if options.genes_in == "rows":
        matrix = _Matrix(matrix.values.T, matrix.variables, matrix.observations, ())
    limits.COLUMNS.check(len(matrix.observations), table.origin)
    limits.VALUES.check(len(matrix.observations) * len(matrix.variables), table.origin)
    values = matrix.values
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    rows = GeneRows(
        origin=table.origin,
        names=matrix.variables,
        aliases=matrix.other_names,
        columns=unique_names(matrix.observations.fill_null("").to_pylist()),
        values=values if values.dtype == np.float32 else values.astype(np.float64),
    )
    return [rows]


def _read_h5ad(file: File, origin: str) -> _Matrix:
    """Read with h5py, as the anndata package would load every layer and hold pandas back."""
    advice = "Or give the AnnData object as a table in Python."
    try:
        import h5py
    except ImportError:
        raise InputError(
            f"{origin} is an HDF5 file. To read .h5ad: pip install 'gpu-starplast[h5ad]'. {advice}"
        ) from None
    from scipy import sparse

    try:
        with file.seekable() as stream, h5py.File(stream) as stored:
            x, obs, var = stored["X"], stored["obs"], stored["var"]
            is_sparse = isinstance(x, h5py.Group)
            shape = tuple(map(int, x.attrs["shape"] if is_sparse else x.shape))
            limits.COLUMNS.check(min(shape), origin)
            limits.VALUES.check(
                max(shape[0] * shape[1], x["data"].size if is_sparse else 0), origin
            )
            if is_sparse:
                by_row = x.attrs["encoding-type"] == "csr_matrix"
                parts = tuple(x[name][:] for name in ("data", "indices", "indptr"))
                values = (sparse.csr_array if by_row else sparse.csc_array)(parts, shape=shape)
                values.check_format()
            else:
                values = x[:]
            observations, variables = (_stored_texts(f, f.attrs["_index"]) for f in (obs, var))
            if shape != (len(observations), len(variables)) or values.dtype.kind not in "fiub":
                raise ValueError("X does not fit obs and var")
            others = tuple(_stored_texts(var, name) for name in _OTHER_NAMES if name in var)
            return _Matrix(values, observations, variables, others)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise InputError(
            f"{origin} cannot be read as an .h5ad file of AnnData 0.7 or later with an X "
            f"({str(error)[:100]}). Save it again. {advice}"
        ) from None


def _stored_texts(frame: Any, name: str) -> pa.Array:
    """A column of `obs` or `var`, stored plainly, with a mask, or as categories."""
    column = frame[name]
    if not hasattr(column, "keys"):
        if f"__categories/{name}" not in frame:
            return _texts(column[:].tolist())
        categories, codes = _stored_texts(frame, f"__categories/{name}"), column[:]
    elif "values" in column:
        return without(_stored_texts(column, "values"), column["mask"][:].astype(bool))
    else:
        categories, codes = _stored_texts(column, "categories"), column["codes"][:]
    return categories.take(pa.array(codes, mask=codes < 0))


def _texts(values: Any) -> pa.Array:
    return as_text(values).cast(pa.large_string())


ANNDATA = Format(
    name="anndata", title="AnnData", holds="genes", claims=_claims, load=_load, read=_read
)
