import networkx as nx
import numpy as np
import pytest

from cpu_fallback.backend import NumpyBackend
from gpu_starplast.numerics.spectral import embed
from gpu_starplast.numerics.streams import Stream
from tests.support.examples import GRAPHS, upload_graph

LARGER = {
    "modules": nx.planted_partition_graph(6, 30, 0.6, 0.01, seed=1),
    "more components than vectors": nx.disjoint_union_all([nx.complete_graph(4)] * 40),
    "long path": nx.path_graph(300),
    "sparse": nx.gnm_random_graph(400, 300, seed=1),
}


@pytest.fixture(autouse=True)
def without_blas_threads():
    """On matrices this small they only wait for one another."""
    with NumpyBackend().running():
        yield


def products(backend, graph, dimensions):
    """Per group of columns, the product of each pair of genes."""
    found = embed(upload_graph(backend, graph), dimensions, Stream(backend.xp, "0"))
    vectors = backend.to_host(found.vectors)
    parts = [vectors[:, found.groups == group] for group in np.unique(found.groups)]
    return np.array([part @ part.T for part in parts]).reshape(-1, len(graph), len(graph))


def dense_products(graph, dimensions):
    adjacency = nx.to_numpy_array(graph, nodelist=range(len(graph)))
    scale = np.maximum(adjacency.sum(axis=1), 1) ** -0.5
    vectors, values, _ = np.linalg.svd(adjacency * np.outer(scale, scale))
    return (vectors * values)[:, :dimensions] @ vectors[:, :dimensions].T


@pytest.mark.parametrize("graph", (GRAPHS | LARGER).values(), ids=GRAPHS | LARGER)
@pytest.mark.parametrize("dimensions", [2, 16])
def test_products_are_the_same_everywhere(device_backend, graph, dimensions):
    found = products(device_backend, graph, dimensions)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found, products(NumpyBackend(), graph, dimensions), atol=1e-10)


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_with_every_vector_the_products_are_those_of_a_dense_svd(backend, graph):
    found = products(backend, graph, len(graph)).sum(axis=0)
    np.testing.assert_allclose(found, dense_products(graph, len(graph)), atol=1e-7)


@pytest.mark.parametrize(
    ("graph", "dimensions"), [(LARGER["modules"], 6), (GRAPHS["star"], 8), (GRAPHS["bipartite"], 8)]
)
def test_leading_vectors_are_those_of_a_dense_svd(backend, graph, dimensions):
    found = products(backend, graph, dimensions).sum(axis=0)
    np.testing.assert_allclose(found, dense_products(graph, dimensions), atol=1e-7)
