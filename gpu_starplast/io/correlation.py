"""A layer computed from an experiment: each gene with the genes whose profiles follow its own."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.fallback import run_with_fallback
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset import limits
from gpu_starplast.dataset.dataset import Layer
from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import LayerEntry
from gpu_starplast.numerics.nearest import Cosines, nearest_rows, on_grid
from gpu_starplast.numerics.pairs import Pairs

PARTNERS = 25  # as many as a layer may offer for each gene as candidates
MIN_CORRELATION = 0.5  # below this, a gene's best partners are mostly chance
FEWEST_VALUES = 3  # any two values correlate perfectly


def correlation_layer(
    name: str,
    profiles: NDArray[np.floating],
    entry: LayerEntry,
    backend: str | Backend,
    notes: list[str],
) -> Layer:
    """Pearson correlations between the rows of `profiles`, a missing value being the row's mean."""
    genes, columns = profiles.shape
    source, partners = entry.correlate, entry.partners or PARTNERS
    if columns < FEWEST_VALUES:
        raise InputError(
            f"Layer {name}: a correlation needs {FEWEST_VALUES} numeric columns, "
            f"and {source} has {columns}."
        )
    limits.ROWS.check(genes * min(partners, genes), f"Layer {name}")
    rows = _standardised(profiles)
    if flat := int((~rows.any(axis=1)).sum()):
        notes.append(f"Layer {name}: genes with a flat or mostly missing profile: {flat:,}.")
    a, b, correlations = run_with_fallback(partial(_best_partners, rows, partners), backend, notes)
    floor = MIN_CORRELATION if entry.min_correlation is None else entry.min_correlation
    strong = (correlations >= floor) & (correlations > 0)
    if not strong.any():
        raise InputError(f"Layer {name}: no genes correlate at {floor}. Lower min_correlation.")
    a, b = np.minimum(a, b)[strong], np.maximum(a, b)[strong]
    first = np.unique(Pairs(a, b).keys(), return_index=True)[1]
    return Layer(name, a[first], b[first], correlations[strong][first], f"correlation in {source}")


def _best_partners(rows: NDArray[np.float64], partners: int, engine: Backend) -> list[NDArray]:
    with engine.running():
        cosines = Cosines(engine, engine.to_device(on_grid(np, rows)))
        pairs = nearest_rows(engine, cosines.rows, partners)
        return list(map(engine.to_host, (pairs.a, pairs.b, cosines.exact(pairs))))


def _standardised(profiles: NDArray[np.floating]) -> NDArray[np.float64]:
    """Centred rows of unit length; zeros for a gene that is flat or mostly unmeasured."""
    rows = np.array(profiles, np.float64, order="C")
    measured = ~np.isnan(rows)
    counts = measured.sum(axis=1)
    varies = np.fmax.reduce(rows, axis=1) > np.fmin.reduce(rows, axis=1)
    measured[~varies | (counts < max(FEWEST_VALUES, rows.shape[1] / 2))] = False
    rows[~measured] = 0
    rows -= (rows.sum(axis=1) / np.maximum(counts, 1))[:, None]
    rows[~measured] = 0
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.divide(rows, lengths, out=rows, where=lengths > 0)
