"""Each operation of the Backend protocol, on each backend, against a plain loop."""

import inspect

import networkx as nx
import numpy as np
import pytest

from gpu_starplast.backend.protocol import Backend, Sparse, cosine_error
from tests.support.examples import (
    GRAPHS,
    TABLES,
    edges_of,
    every_pair,
    exact_cosines,
    upload_graph,
    upload_pairs,
)

each_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


@pytest.fixture
def random():
    return np.random.default_rng(7)


def weigh(graph, random):
    """The adjacency matrix, with another weight at each end of each edge."""
    adjacency = nx.to_numpy_array(graph, nodelist=range(len(graph)))
    return adjacency * random.normal(size=adjacency.shape)


def upload_sparse(backend, dense):
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    return Sparse(*map(backend.xp.asarray, (offsets, columns.astype("i4"), dense[rows, columns])))


def test_signatures_are_those_of_the_protocol(backend):
    for name, declared in inspect.getmembers(Backend, inspect.isfunction):
        if not name.startswith("_"):
            ours = inspect.signature(getattr(type(backend), name))
            assert list(ours.parameters) == list(inspect.signature(declared).parameters), name


def test_map_keeps_order_and_passes_errors_on(backend):
    with backend.running():
        assert backend.map(lambda k: k * k, iter(range(9))) == [k * k for k in range(9)]
        assert backend.map(abs, []) == []
        with pytest.raises(ZeroDivisionError):
            backend.map(lambda k: 1 / k, [2, 1, 0])


@each_graph
def test_strongest_edges(backend, graph, random):
    edges = edges_of(graph)
    pairs = upload_pairs(backend, edges)
    for places, count in [(1, 2), (3, 1), (3, 4), (2**31, 3), (5, 500), (5, 0)]:
        place = random.integers(0, places, len(edges))
        expected = set()
        for gene in graph:
            own = [(place[k], sum(edge) - gene, k) for k, edge in enumerate(edges) if gene in edge]
            expected |= {k for *_, k in sorted(own)[:count]}
        found = backend.strongest_edges(pairs.a, pairs.b, backend.xp.asarray(place), count)
        assert set(found.tolist()) == expected


@pytest.mark.parametrize("size", [0, 1, 500])
def test_distinct(backend, size, random):
    keys = random.integers(0, 9, 2 * size) << 59 | random.integers(0, 9, 2 * size)
    found = backend.distinct(backend.xp.asarray(keys)[::2])
    assert found.dtype == np.int64
    assert found.tolist() == sorted(set(keys[::2].tolist()))


@each_graph
def test_shared_partners(backend, graph, random):
    backend.batch = 3000
    built, asked = upload_graph(backend, graph), [*every_pair(graph), (1, 1)]
    gene_weights, pairs = random.integers(1, 2**31, len(graph)), upload_pairs(backend, asked)
    for chosen in (slice(None), slice(0)):
        some = pairs[chosen]
        found = backend.shared_partners(
            built.offsets, built.partners, backend.xp.asarray(gene_weights), some.a, some.b
        )
        expected = [
            sum(gene_weights[k] for k in graph[a] if k in graph[b]) for a, b in asked[chosen]
        ]
        assert found.dtype == np.int64
        assert found.tolist() == expected


def test_shared_partners_of_a_pair_larger_than_a_batch(backend):
    backend.batch = 2
    built, pairs = upload_graph(backend, GRAPHS["clique"]), upload_pairs(backend, [(0, 1), (5, 2)])
    gene_weights = backend.xp.ones(built.genes, dtype=np.int64)
    found = backend.shared_partners(built.offsets, built.partners, gene_weights, pairs.a, pairs.b)
    assert found.tolist() == [10, 10]


@each_graph
def test_find_edges(backend, graph):
    built, asked = upload_graph(backend, graph), every_pair(graph)
    entries = [(gene, partner) for gene in range(len(graph)) for partner in sorted(graph[gene])]
    position, pairs = {entry: k for k, entry in enumerate(entries)}, upload_pairs(backend, asked)
    numbers = backend.xp.arange(len(entries), dtype=np.int32)
    found = backend.find_edges(built.offsets, built.partners, numbers, pairs.a, pairs.b)
    assert found.tolist() == [position.get(pair, -1) for pair in asked]


@each_graph
def test_dot_shared(backend, graph, random):
    weights, asked = weigh(graph, random), [(0, 0), *every_pair(graph)]
    pairs = upload_pairs(backend, asked)
    found = backend.dot_shared(*upload_sparse(backend, weights), pairs.a, pairs.b)
    expected = [weights[a] @ weights[b] for a, b in asked]
    np.testing.assert_allclose(backend.to_host(found), expected, atol=1e-12)


@each_graph
@pytest.mark.parametrize(("rows", "width"), [(None, 1), (None, 7), (2, 3)])
def test_sum_partners(backend, graph, rows, width, random):
    weights, block = weigh(graph, random)[:rows], random.normal(size=(width, len(graph)))
    found = backend.sum_partners(*upload_sparse(backend, weights), backend.xp.asarray(block).T)
    np.testing.assert_allclose(backend.to_host(found), weights @ block.T, atol=1e-12)


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
@pytest.mark.parametrize(("first", "width"), [(0, 700), (0, 1), (1, 256), (130, 513), (699, 1)])
@pytest.mark.parametrize("repeats", [1, 4])
def test_add_paths(backend, kind, tolerance, first, width, repeats, random):
    # Rows run from empty to full.
    near, far = (
        random.normal(size=shape)
        * (random.random(shape) < np.linspace(0, 1, shape[0])[:, None] ** 3)
        for shape in [(9, 14), (14, 700)]
    )
    genes = np.int32([8, 0, 5, 8, 6] * repeats)
    before = random.normal(size=(len(genes), width)).astype(kind)
    tile, matrices = backend.xp.array(before), [upload_sparse(backend, m) for m in (near, far)]
    backend.add_paths(tile, backend.xp.asarray(genes), first, *matrices)
    expected = before + (near @ far)[genes, first : first + width]
    np.testing.assert_allclose(backend.to_host(tile), expected, atol=tolerance)


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float32, 2e-5), (np.float64, 1e-12)])
@pytest.mark.parametrize(("first", "width"), [(0, 700), (130, 513), (699, 1)])
def test_add_log_paths(backend, kind, tolerance, first, width, random):
    near, far = (
        10 ** random.uniform(-4, 3, s) * (random.random(s) < 0.3) for s in [(9, 14), (14, 700)]
    )
    genes, before = np.int32([8, 0, 5, 8, 6]), random.normal(size=(5, width)).astype(kind)
    tile, matrices = backend.xp.array(before), [upload_sparse(backend, m) for m in (near, far)]
    backend.add_log_paths(tile, backend.xp.asarray(genes), first, *matrices, 2.5)
    expected = before + 2.5 * np.log1p(near @ far)[genes, first : first + width]
    np.testing.assert_allclose(backend.to_host(tile), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize(("size", "width"), [(0, 3), (5, 0), (1, 1), (300, 37)])
def test_dot_pairs(backend, kind, size, width, random):
    left, right = random.normal(size=(2, 20, width)).astype(kind)
    asked = random.integers(0, 20, (size, 2))
    pairs, xp = upload_pairs(backend, asked), backend.xp
    found = backend.dot_pairs(xp.asarray(left), xp.asarray(right), pairs.a, pairs.b)
    expected = [left[a].astype(float) @ right[b].astype(float) for a, b in asked]
    np.testing.assert_allclose(backend.to_host(found), expected, atol=1e-13)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("kept", [1, 4, 30])
def test_update_top_k(backend, kind, kept, random):
    xp, genes = backend.xp, 90
    scores = xp.full((genes, kept), -np.inf, dtype=kind)
    partners = xp.full((genes, kept), -1, dtype=np.int32)
    offered = [[] for _ in range(genes)]
    for row, column, shape, mirror in [
        (0, 70, (70, 9), True),
        (3, 0, (80, 11), False),
        (60, 20, (1, 1), True),
        (80, 12, (10, 66), True),
    ]:
        tile = random.choice([-np.inf, -1, 0, 0.25, 2], shape).astype(kind)
        backend.update_top_k(xp.asarray(tile), row, column, scores, partners, mirror=mirror)
        for (down, across), value in np.ndenumerate(tile):
            offered[row + down].append((value, column + across))
            if mirror:
                offered[column + across].append((value, row + down))
    for gene, offers in enumerate(offered):
        best = sorted([(-np.inf, -1)] * kept + offers, key=lambda offer: -offer[0])[:kept]
        assert list(zip(scores[gene].tolist(), partners[gene].tolist(), strict=True)) == best


@pytest.mark.parametrize("name", ["plain", "duplicate rows", "near duplicates", "one column"])
def test_a_proposal_is_none_or_right_to_float32_error(backend, name):
    rows = TABLES[name] / np.linalg.norm(TABLES[name], axis=1, keepdims=True)
    proposal = backend.propose_nearest(backend.xp.asarray(rows), 6)
    assert (proposal is not None) == (backend.name == "rapids")
    if proposal:
        partners, cosines = map(backend.to_host, proposal)
        exact = exact_cosines(rows)
        np.fill_diagonal(exact, -np.inf)
        for expected in np.take_along_axis(exact, partners, 1), -np.sort(-exact)[:, :6]:
            assert np.abs(cosines - expected).max() <= cosine_error(rows.shape[1])


def test_a_start_is_none_or_near_the_optimum(backend, random):
    features = random.normal(size=(2, 4000))
    labels = random.logistic(size=4000) < 0.5 + features[0] - 2 * features[1]
    start = backend.start_fit(*map(backend.xp.asarray, (features, labels, np.full(4000, 3.0))))
    assert (start is not None) == (backend.name == "rapids")
    if start is not None:
        np.testing.assert_allclose(start, [0.5, 1, -2], atol=0.2)
