"""Many values and their percentiles, as codes for the few that differ once they are rounded."""

from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.report.page.packing import compact


def levels_of(values: Array | None, shares: Array) -> tuple[Array, dict[str, Any]]:
    """Each entry's level, and the levels' `values` and `percentiles`, the lowest first."""
    order = np.argsort(shares if values is None else values)
    percentiles = np.rint(100 * shares[order]).astype(np.uint8)
    shown = percentiles if values is None else rounded(values[order])
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (percentiles[1:] != percentiles[:-1]) | (shown[1:] != shown[:-1])
    codes = np.empty(len(order), dtype=np.int32)
    codes[order] = np.cumsum(is_new) - 1
    levels = {"values": None if values is None else shown[is_new]}
    return compact(codes), levels | {"percentiles": percentiles[is_new]}


def rounded(values: Array) -> Array:
    """To three significant digits, or to four from 1,000 up, so that such counts stay exact."""
    is_ordinary = np.isfinite(values) & (values != 0)
    magnitudes = np.floor(np.log10(np.abs(np.where(is_ordinary, values, 1), dtype=np.float64)))
    scales = 10.0 ** np.minimum(2 - magnitudes + (magnitudes >= 3), 300)
    return (np.rint(values * scales) / scales).astype(values.dtype)
