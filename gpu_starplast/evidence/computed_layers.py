"""Layers that are top correlations over some columns of the table, and which columns those are."""

import numpy as np

from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.triangles import Triangles, share_nearer
from gpu_starplast.numerics.ranks import beaten

# Two values always correlate perfectly, and the columns beyond this many add little to the test.
FEWEST_COLUMNS, MOST_COLUMNS = 3, 64
OPEN_TRIANGLES = 500
# Once some sources are found, a column with this share of their agreement goes with them.
LIKE_SOURCES = 0.5
# The AUROC by which a layer's sources tell its edges from rewired ones, if they compute it.
# Correlation layers give over 0.75; structures against their confidence scores give about 0.5.
COMPUTES = 0.68


def best_column_subset(
    evidence: Evidence, triangles: Triangles, agreement: np.ndarray
) -> tuple[float, np.ndarray]:
    """`share_nearer` by correlation over the best few columns, and marks for those and their like.

    Columns are added in the order of their `agreement` across edges, whatever their experiment.
    """
    table, to_host = evidence.table, evidence.backend.to_host
    order = np.argsort(-agreement.round(6), kind="stable")[
        : min(MOST_COLUMNS, (agreement > 0).sum())
    ]
    is_open = to_host(triangles.is_open)
    if len(order) < FEWEST_COLUMNS or not is_open.any():
        return 0.0, np.zeros(len(agreement), dtype=bool)
    ends = np.stack(
        [to_host(end)[is_open][:OPEN_TRIANGLES] for end in (triangles.a, triangles.b, triangles.c)]
    )
    ranks = to_host(
        table.ranks[evidence.backend.to_device(ends)[:, :, None], evidence.backend.to_device(order)]
    )
    assert table.raw is not None
    raw = np.nan_to_num(table.raw[order[:, None], ends[:, None]], posinf=0, neginf=0)
    nearer = np.maximum(*(_nearer_by_prefix(each) for each in (ranks, raw.transpose(0, 2, 1))))
    count = FEWEST_COLUMNS + int(nearer.argmax())
    return float(nearer.max()), agreement >= min(
        LIKE_SOURCES * np.median(agreement[order[:count]]), agreement[order[count - 1]]
    )


def _nearer_by_prefix(values: np.ndarray) -> np.ndarray:
    """`values` has the rows of a, b and c. One result for each number of leading columns."""
    values, sizes = values.astype(np.float64), np.arange(FEWEST_COLUMNS, values.shape[2] + 1)
    prefixes = (np.arange(values.shape[2])[:, None] < sizes).astype(np.float64)
    sums = values @ prefixes
    spreads = np.maximum((values[1:] * values[1:]) @ prefixes - sums[1:] ** 2 / sizes, 1e-30)
    # Both correlations are with `a`, so its own spread cancels.
    to_b, to_c = ((values[0] * values[1:]) @ prefixes - sums[0] * sums[1:] / sizes) / np.sqrt(
        spreads
    )
    return share_nearer(np, to_b - to_c, np.ones(to_b.shape, dtype=bool))


def is_computed(evidence: Evidence, triangles: Triangles, sources: np.ndarray) -> bool:
    """Whether the columns that a layer was built from say much the same as its edges."""
    if not sources.any():
        return False
    backend, columns = evidence.backend, np.flatnonzero(sources)
    columns = backend.to_device(columns[:: len(columns) // (4 * MOST_COLUMNS) + 1])
    a, b = (
        backend.to_host(evidence.table.ranks[end[:, None], columns]).astype(np.float64)
        for end in (triangles.a, triangles.b)
    )
    a, b = (rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True) + 1e-12) for rows in (a, b))
    # The sample is in random order, so a shift rewires it.
    rewired = np.sort((a * np.roll(b, 1, axis=0)).sum(axis=1))
    return bool(beaten(np, (a * b).sum(axis=1), rewired).mean() >= COMPUTES * len(rewired))
