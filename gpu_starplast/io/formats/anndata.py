"""AnnData: `X` as measurements, with a column for each observation and genes from `var_names`."""

from typing import Any

import numpy as np
import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes
from gpu_starplast.io.tables.table import RawTable, unique_names

_OTHER_NAMES = ("gene_ids", "gene_symbols", "feature_name")  # as Cell Ranger and CELLxGENE write


def _claims(data: Any) -> bool:
    return hasattr(data, "var_names") and hasattr(data, "obs_names")


def _load(data: Any, origin: str) -> list[RawTable]:
    if data.X is None:
        raise InputError(f"{origin}: the AnnData has no X.")
    return [RawTable(origin, pa.table({"gene": as_text(data.var_names)}), content=data)]


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    data = table.content.T if options.genes_in == "rows" else table.content
    limits.COLUMNS.check(data.n_obs, table.origin)
    limits.VALUES.check(data.n_obs * data.n_vars, table.origin)
    values = np.asarray(data.X.toarray() if hasattr(data.X, "toarray") else data.X)
    others = (as_text(data.var[name]) for name in _OTHER_NAMES if name in data.var)
    rows = GeneRows(
        origin=table.origin,
        names=as_text(data.var_names),
        aliases=tuple(each.cast(pa.large_string()) for each in others),
        columns=unique_names(map(str, data.obs_names)),
        values=values if values.dtype == np.float32 else values.astype(np.float64),
    )
    return [rows]


ANNDATA = Format(
    name="anndata", title="AnnData", holds="genes", claims=_claims, load=_load, read=_read
)
