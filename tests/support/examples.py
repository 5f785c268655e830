"""Awkward graphs and tables, and slow, obvious ways to work things out on them."""

from itertools import combinations

import networkx as nx
import numpy as np

from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.nearest import on_grid
from gpu_starplast.numerics.pairs import Pairs


def _with_isolated_genes():
    graph = nx.empty_graph(40)
    graph.add_edges_from((3 * a + 2, 3 * b + 2) for a, b in nx.gnm_random_graph(12, 30, 1).edges)
    return graph


GRAPHS = {
    "no edges": nx.empty_graph(5),
    "one edge": nx.path_graph(2),
    "star": nx.star_graph(70),
    "clique": nx.complete_graph(12),
    "bipartite": nx.complete_bipartite_graph(9, 21),
    "isolated genes": _with_isolated_genes(),
    "equal components": nx.disjoint_union_all([nx.cycle_graph(5), nx.path_graph(2)] * 7),
    "hubs": nx.barabasi_albert_graph(90, 3, seed=2),
}


def _tables():
    random = np.random.default_rng(3)
    plain = random.random((70, 9)) - 0.5
    yield "plain", plain
    yield "duplicate rows", plain[random.integers(0, 4, 60)]
    yield "near duplicates", plain[0] + random.integers(0, 3, (60, 9)) * 2.0**-20
    yield "zero rows", plain * (random.random((70, 1)) < 0.6)
    yield "heavy ties", random.integers(-1, 2, (80, 3)) / 2
    yield "one column", plain[:, :1]
    yield "three rows", plain[:3]
    yield "one row that is not zero", np.diag([0.5, 0, 0])


TABLES = {name: on_grid(np, rows) for name, rows in _tables()}


def edges_of(graph):
    """Sorted, with the lower gene first."""
    return sorted((min(edge), max(edge)) for edge in graph.edges)


def every_pair(graph):
    """In both directions, and out of order."""
    pairs = list(combinations(range(len(graph)), 2))
    return pairs[::-2] + [(b, a) for a, b in pairs]


def upload_pairs(backend, pairs):
    """As columns of one array, so that they are strided."""
    both = backend.xp.asarray(np.array(pairs, dtype=np.int32).reshape(-1, 2))
    return Pairs(both[:, 0], both[:, 1])


def upload_graph(backend, graph):
    return Graph.from_edges(backend, len(graph), upload_pairs(backend, edges_of(graph)))


def exact_cosines(rows):
    wide = rows.astype(np.float64)
    lengths = np.sqrt((wide * wide).sum(axis=1))
    lengths[lengths == 0] = 1
    return wide @ wide.T / np.outer(lengths, lengths)


def best_of_each_row(scores, count):
    """(gene, partner, score), best first and ties by partner. Minus infinity is never chosen."""
    found = []
    for gene, row in enumerate(scores):
        others = [k for k in range(len(row)) if k != gene and row[k] > -np.inf]
        found += [(gene, k, row[k]) for k in sorted(others, key=lambda k: -row[k])[:count]]
    return found
