import numpy as np
import pytest
from scipy.linalg import eigh

from gpu_starplast.numerics.canonical import EdgeMoments, canonical_axes, whitening
from tests.support.examples import GRAPHS, edges_of, upload_pairs

RIDGE = 0.1


def agreeing_axes(backend, edges, rows, components):
    moments = EdgeMoments.of(
        backend, edges, backend.xp.ones(len(edges)), len(rows), rows.__getitem__
    )
    within = moments.within + RIDGE * backend.xp.eye(rows.shape[1])
    return moments.mean, *canonical_axes(
        backend.xp, moments.across, whitening(backend.xp, within), components
    )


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
    found = agreeing_axes(backend, edges, backend.xp.array(rows), components)
    mean, ours, correlations = map(backend.to_host, found)
    np.testing.assert_allclose(mean, first.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(correlations, values, atol=1e-10)
    np.testing.assert_allclose(ours * correlations @ ours.T, axes * values @ axes.T, atol=1e-9)


def test_a_tie_at_the_cut_is_left_out(backend):
    # Indicators of components agree perfectly along edges, and seven of these are alike.
    graph = GRAPHS["equal components"]
    rows = backend.xp.asarray(np.kron(np.eye(7), np.ones((7, 1))))
    edges = upload_pairs(backend, edges_of(graph))
    found = agreeing_axes(backend, edges, rows, 3)
    assert found[2].tolist() == [0, 0, 0]


def test_a_weight_of_two_is_an_edge_taken_twice(backend):
    edges, xp = upload_pairs(backend, edges_of(GRAPHS["hubs"])), backend.xp
    rows = np.random.default_rng(0).normal(size=(90, 4))
    weighted = EdgeMoments.of(
        backend, edges, 1.0 + (xp.arange(len(edges)) < 50), 90, xp.array(rows).__getitem__
    )
    once, again = (
        EdgeMoments.of(backend, e, xp.ones(len(e)), 90, xp.array(rows).__getitem__)
        for e in (edges, edges[:50])
    )
    for name in ("mean", "within", "across"):
        found = (backend.to_host(getattr(each, name)) for each in (weighted, once + again))
        np.testing.assert_allclose(*found, atol=1e-12)
