"""Whether a sample of a RAPIDS result agrees with plain array code. Every run asks."""

from typing import Any

import numpy as np

from cpu_fallback import portable
from gpu_starplast.backend.protocol import Array, cosine_error

# Enough to catch a misread array or a changed formula, too few to cost time.
PAIRS, ROWS, GENES = 1024, 16, 4
# Keys are sampled by their remainder, so that all copies of a key are in or out together.
KEY_CLASSES = 61
# Loss per row. cuML's line search lets through a step that raises the loss a little.
FIT_SLACK = 1e-5


def spread(xp: Any, items: int, at_most: int) -> Array:
    """Evenly spaced positions, the first and the last among them."""
    count = min(items, at_most)
    return xp.arange(count) * (items - 1) // max(count - 1, 1)


def strongest_edges(
    xp: Any, a: Array, b: Array, rank: Array, count: int, genes: Array, edges: Array
) -> bool:
    """`genes` and `edges` list each gene's strongest edges in order."""
    ends = xp.concatenate([a, b])
    if len(edges) != int(xp.minimum(xp.bincount(ends), count).sum()):
        return False
    sample = ends[spread(xp, len(ends), GENES)]
    own = xp.flatnonzero((ends[:, None] == sample).any(axis=1))
    numbers = own % len(a)
    # The few edges of the sample are ranked on the host, which spares a launch for each step.
    rows = xp.asnumpy(xp.stack([numbers, rank[numbers], ends[own]]))
    numbers, _, owners = rows[:, np.lexsort(rows)]
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    listed = xp.asnumpy(edges[(genes[:, None] == sample).any(axis=1)])
    return np.array_equal(listed, numbers[places < count])


def distinct(xp: Any, keys: Array, found: Array) -> bool:
    remainder = int(keys[-1]) % KEY_CLASSES
    expected = portable.distinct(xp, keys[keys % KEY_CLASSES == remainder])
    ascends = bool((found[1:] > found[:-1]).all())
    return ascends and bool(xp.array_equal(found[found % KEY_CLASSES == remainder], expected))


def nearest(xp: Any, rows: Array, partners: Array, cosines: Array) -> bool:
    """The cosines are those of the partners, and are the highest, to float32 error."""
    listed = xp.sort(partners, axis=1)
    if not ((listed >= 0) & (listed < len(rows))).all() or (listed[:, 1:] == listed[:, :-1]).any():
        return False
    sample, wide = spread(xp, len(rows), ROWS), rows.astype(np.float64)
    exact = wide[sample] @ wide.T
    exact[xp.arange(len(sample)), sample] = -np.inf
    of_partners = xp.take_along_axis(exact, partners[sample], axis=1)
    highest = -xp.sort(-exact, axis=1)[:, : partners.shape[1]]
    errors = xp.maximum(abs(of_partners - cosines[sample]), abs(highest - cosines[sample]))
    return bool((errors <= cosine_error(rows.shape[1])).all())


def fit(xp: Any, features: Array, labels: Array, weights: Array, point: Any) -> bool:
    """The fit is no worse than none. Newton's method finishes it, so it may be rough."""
    logits = xp.asarray(point[1:]) @ features + point[0]
    losses = xp.logaddexp(0.0, xp.where(labels, -logits, logits))
    gain = float((weights * (np.log(2) - losses)).sum()) - point[1:] @ point[1:] / 2
    return bool(gain >= -FIT_SLACK * len(labels))
