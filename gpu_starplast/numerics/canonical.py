"""Shrunk canonical correlation between the two ends of a graph's edges."""

from dataclasses import dataclass

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import tally

# Correlations closer than this count as equal: round-off could rotate their axes.
EQUAL = 1e-5


@dataclass(frozen=True, eq=False)
class Agreement:
    """The directions in which linked rows agree, best first. All on the backend."""

    mean: Array  # of the rows at the ends of edges
    axes: Array  # columns x components, of unit shrunk variance
    correlations: Array  # in [0, 1); 0 for a component that is not well defined


def agreeing_axes(
    backend: Backend, edges: Pairs, rows: Array, components: int, ridge: float
) -> Agreement:
    """`edges` are sorted and join rows of `rows`, which is float64 and is overwritten."""
    xp, (genes, width), ends = backend.xp, rows.shape, 2 * len(edges)
    shares = tally(xp, xp.concatenate([edges.a, edges.b]), genes) / ends
    mean = shares @ rows
    rows -= mean
    # Each edge from one end only; the other end gives the transpose.
    offsets = xp.searchsorted(edges.a, xp.arange(genes + 1, dtype=edges.a.dtype))
    across = rows.T @ backend.sum_partners(offsets, edges.b, xp.ones(len(edges)), rows)
    across = (across + across.T) / ends
    rows *= xp.sqrt(shares)[:, None]
    within = rows.T @ rows + ridge * xp.eye(width)
    whitening = xp.linalg.inv(xp.linalg.cholesky(within))
    correlations, turned = xp.linalg.eigh(whitening @ across @ whitening.T)
    correlations, axes = correlations[::-1], whitening.T @ turned[:, ::-1][:, :components]
    # A component that ties with the first one left out goes too.
    floor = xp.maximum(correlations[components : components + 1].sum(), 0) + EQUAL
    correlations = xp.where(correlations > floor, correlations, 0.0)
    return Agreement(mean, axes, correlations[:components])
