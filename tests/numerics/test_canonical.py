import numpy as np
import pytest
from scipy.linalg import eigh

from gpu_starplast.numerics.canonical import agreeing_axes
from tests.support.examples import GRAPHS, edges_of, upload_pairs

RIDGE = 0.1


def both_ends(graph, rows):
    """The rows at the two ends of each edge, taken in both directions."""
    a, b = np.array([*graph.edges, *(edge[::-1] for edge in graph.edges)]).T
    return rows[a], rows[b]


@pytest.mark.parametrize("name", [name for name in GRAPHS if name != "no edges"])
@pytest.mark.parametrize("components", [2, 20])
def test_axes_solve_the_generalised_eigenproblem(backend, name, components):
    graph = GRAPHS[name]
    plain = np.random.default_rng(2).normal(size=(len(graph), 4))
    trend = np.linspace(0, 9, len(graph))[:, None]
    rows = np.hstack([plain, plain[:, :1], trend, np.ones_like(trend)])
    first, second = both_ends(graph, rows)
    moments = np.cov(first.T, second.T, ddof=0)
    values, axes = eigh(moments[:7, 7:], moments[:7, :7] + RIDGE * np.eye(7))
    values, axes = values[::-1][:components].clip(0), axes[:, ::-1][:, :components]

    edges = upload_pairs(backend, edges_of(graph))
    found = agreeing_axes(backend, edges, backend.xp.array(rows), components, RIDGE)
    mean, ours, correlations = map(backend.to_host, (found.mean, found.axes, found.correlations))
    np.testing.assert_allclose(mean, first.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(correlations, values, atol=1e-10)
    np.testing.assert_allclose(ours * correlations @ ours.T, axes * values @ axes.T, atol=1e-9)


def test_a_tie_at_the_cut_is_left_out(backend):
    # Indicators of components agree perfectly along edges, and seven of these are alike.
    graph = GRAPHS["equal components"]
    rows = backend.xp.asarray(np.kron(np.eye(7), np.ones((7, 1))))
    edges = upload_pairs(backend, edges_of(graph))
    found = agreeing_axes(backend, edges, rows, 3, RIDGE)
    assert found.correlations.tolist() == [0, 0, 0]
