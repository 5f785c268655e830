"""Shrunk canonical correlation between the two ends of a graph's edges."""

from dataclasses import dataclass

from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.graph import Graph

# Correlations closer than this count as equal: round-off could rotate their axes.
EQUAL = 1e-5


@dataclass(frozen=True, eq=False)
class Agreement:
    """The directions in which linked rows agree, best first. All on the graph's backend."""

    mean: Array  # of the rows at the ends of edges
    axes: Array  # columns x components, of unit shrunk variance
    correlations: Array  # in [0, 1); 0 for a component that is not well defined


def agreeing_axes(graph: Graph, rows: Array, components: int, ridge: float) -> Agreement:
    """`rows` is float64, one for each gene of the graph, and is overwritten."""
    xp, width = graph.backend.xp, rows.shape[1]
    shares = graph.degrees / len(graph.partners)
    mean = shares @ rows
    rows -= mean
    across = rows.T @ graph.sum_partners(rows) / len(graph.partners)
    rows *= xp.sqrt(shares)[:, None]
    within = rows.T @ rows + ridge * xp.eye(width)
    whitening = xp.linalg.inv(xp.linalg.cholesky(within))
    correlations, turned = xp.linalg.eigh(whitening @ across @ whitening.T)
    correlations, axes = correlations[::-1], whitening.T @ turned[:, ::-1][:, :components]
    # A component that ties with the first one left out goes too.
    floor = xp.maximum(correlations[components : components + 1].sum(), 0) + EQUAL
    correlations = xp.where(correlations > floor, correlations, 0.0)
    return Agreement(mean, axes, correlations[:components])
