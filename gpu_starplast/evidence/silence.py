"""Genes that look alike only because little was seen of them."""

from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.table import Table

# Thinly measured: under this share of the median gene's columns, and this many columns short.
THIN, THIN_COLUMNS = 0.75, 5
# A column is a level, such as expression or abundance, if it correlates this well with how often
# a gene is detected at all. One or two such columns may be chance.
LEVEL, MIN_LEVELS = 0.4, 3
# Silent: a mean percentile below this over the levels, where missing counts as lowest.
SILENT = 1 / 3


def quiet_genes(xp: Any, table: Table) -> Array:
    """Marks the genes that are thinly measured or silent. One that the table omits is neither."""
    ranks, measured = table.ranks, table.measured
    if not ranks.size:
        return xp.zeros(len(ranks), dtype=bool)
    # A column counts as often as it is filled, so that missing a focused screen is no fault.
    coverage = table.presence @ table.presence.sum(axis=0)
    usual = xp.sort(coverage)[len(coverage) // 2]
    quiet = (coverage < THIN * usual) & (coverage <= usual - THIN_COLUMNS * len(ranks))

    lowest = xp.where(measured, ranks, np.float32(1)).min(axis=0)
    detected = (measured & (ranks > lowest)).sum(axis=1).astype(np.float64)
    listed = coverage > 0
    detected = (detected - detected[listed].mean()) * listed
    lengths = xp.sqrt(xp.einsum("gc,gc->c", table.values, table.values) * (detected @ detected))
    levels = xp.flatnonzero(detected @ table.values > LEVEL * lengths + 1e-9)
    if len(levels) >= MIN_LEVELS:
        percentiles = (xp.take(ranks, levels, axis=1) + 0.5) * xp.take(measured, levels, axis=1)
        quiet |= percentiles.sum(axis=1, dtype=np.float64) < SILENT * len(levels)
    return quiet & listed
