"""Genes that look alike only because little was seen of them."""

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.measurements import RankTable

# Thinly measured: under this share of the median gene's columns, and this many columns short.
THIN, THIN_COLUMNS = 0.75, 5
# A column is a level, such as expression or abundance, if it correlates this well with how often
# a gene is detected at all. One or two such columns may be chance.
LEVEL, MIN_LEVELS = 0.4, 3
# Silent: a mean percentile below this over the levels, where missing counts as lowest.
SILENT = 1 / 3


def quiet_genes(backend: Backend, table: RankTable) -> Array:
    """Marks the genes that are thinly measured or silent. One that the table omits is neither."""
    ranks, measured, xp, strips = table.ranks, table.measured, backend.xp, table.strips(backend)
    if not ranks.size:
        return xp.zeros(len(ranks), dtype=bool)
    # A column counts as often as it is filled, so that missing a focused screen is no fault.
    coverage = xp.concatenate([measured[genes].astype(float) @ table.counts for genes in strips])
    usual = xp.sort(coverage)[len(coverage) // 2]
    quiet = (coverage < THIN * usual) & (coverage <= usual - THIN_COLUMNS * len(ranks))

    lowest = xp.where(measured, ranks, np.float32(1)).min(axis=0)
    detected = (measured & (ranks > lowest)).sum(axis=1).astype(np.float64)
    listed = coverage > 0
    detected = (detected - detected[listed].mean()) * listed
    along, squares = xp.zeros((2, ranks.shape[1]))
    for genes in strips:
        values = table.values(genes)
        along += detected[genes] @ values
        squares += (values * values).sum(axis=0)
    levels = xp.flatnonzero(along > LEVEL * xp.sqrt(squares * (detected @ detected)) + 1e-9)
    if len(levels) >= MIN_LEVELS:
        percentiles = (xp.take(ranks, levels, axis=1) + 0.5) * xp.take(measured, levels, axis=1)
        quiet |= percentiles.sum(axis=1, dtype=np.float64) < SILENT * len(levels)
    return quiet & listed
