"""Slow, obvious versions of the proxies, and graphs to try them on."""

import zipfile
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np

from tests.support.examples import GRAPHS

AWKWARD = {
    **GRAPHS,
    "one node": nx.empty_graph(1),
    "triangle": nx.complete_graph(3),
    "petersen": nx.petersen_graph(),
    "torus": nx.grid_2d_graph(5, 6, periodic=True),
    "cube": nx.hypercube_graph(4),
    "long and short cycles": nx.disjoint_union(nx.cycle_graph(31), nx.dodecahedral_graph()),
    "barbell": nx.barbell_graph(5, 4),
    "wheel": nx.wheel_graph(9),
}


def random_graphs(seed, count, *, largest=16):
    """From forests to near-cliques, some with their edges drawn out into paths."""
    random, graphs = np.random.default_rng(seed), []
    for _ in range(count):
        nodes = int(random.integers(1, largest + 1))
        graph = nx.gnp_random_graph(nodes, random.random() ** 2, seed=int(random.integers(2**31)))
        for a, b in list(graph.edges)[: random.integers(5)]:
            graph.remove_edge(a, b)
            nx.add_path(graph, [a, *range(len(graph), len(graph) + random.integers(4)), b])
        graphs.append(graph)
    return graphs


def renumbered(graph, seed):
    nodes = list(graph)
    result = nx.empty_graph(
        [nodes[each] for each in np.random.default_rng(seed).permutation(len(nodes))]
    )
    result.add_edges_from(graph.edges)
    return result


def size(graph):
    return [len(graph)]


def degree(graph):
    degrees = np.array([each for _, each in graph.degree])
    return [degrees.mean(), degrees.max(), degrees.std(), (degrees == 0).sum(), nx.density(graph)]


def wl(graph):
    labels, counts = dict.fromkeys(graph, 0), np.zeros(32)
    for _ in range(2):
        labels = {
            node: hash((labels[node], tuple(sorted(labels[n] for n in graph[node])))) & 0xFFFF
            for node in graph
        }
        np.add.at(counts, [label % 32 for label in labels.values()], 1)
    return counts / counts.sum()


def wl_exact(graph):
    counts = Counter()
    for node, own in graph.degree:
        around = sorted(Counter(graph.degree[n] for n in graph[node]).items())
        listed = ",".join(f"{d}x{times}" if times > 1 else f"{d}" for d, times in around)
        counts.update([f"{own}", f"{own}:{listed}"])
    return {label: times / (2 * len(graph)) for label, times in counts.items()}


def basis_lengths(graph):
    """Horton's algorithm: each root and edge gives a cycle; take the shortest independent ones."""
    bit = {frozenset(edge): 1 << place for place, edge in enumerate(graph.edges)}
    cycles = set()
    for root in graph:
        path = {root: 0}
        for parent, child in nx.bfs_edges(graph, root):
            path[child] = path[parent] | bit[frozenset((parent, child))]
        cycles |= {path[a] ^ path[b] ^ bit[frozenset((a, b))] for a, b in graph.edges if a in path}
    pivots, lengths = {}, []
    for cycle in sorted(cycles, key=int.bit_count):
        rest = cycle
        while rest.bit_length() in pivots:
            rest ^= pivots[rest.bit_length()]
        if rest:
            pivots[rest.bit_length()] = rest
            lengths.append(cycle.bit_count())
    return lengths


def cycle(graph):
    betti = graph.number_of_edges() - len(graph) + nx.number_connected_components(graph)
    shared = [len(set(graph[a]) & set(graph[b])) for a, b in combinations(graph, 2)]
    return [
        betti,
        sum(basis_lengths(graph)) / max(betti, 1),
        sum(nx.triangles(graph).values()) / 3,
        sum(each * (each - 1) / 2 for each in shared) / 2,
    ]


def spectral(graph):
    values = np.linalg.eigvalsh(nx.normalized_laplacian_matrix(graph).toarray())
    return np.r_[values[::-1], np.zeros(5)][:5]


def separability(values, labels, strata=None):
    """By looking at every pair."""
    values, labels = np.round(values, 9), np.asarray(labels)
    compared = labels[:, None] != labels
    if strata is not None:
        compared &= np.equal.outer(strata, strata)
    signs = np.sign(values[:, None] - values) * compared
    return sum(abs(signs[labels == each].sum()) for each in set(labels)) / compared.sum()


def tu_files(graphs, labels, name="TOY"):
    """The text of each file, with both directions of every edge, as TUDataset writes them."""
    whole = nx.disjoint_union_all(graphs).to_directed()
    return {
        f"{name}_A.txt": "".join(f"{a + 1}, {b + 1}\n" for a, b in whole.edges),
        f"{name}_graph_indicator.txt": "".join(f"{k}\n" * len(g) for k, g in enumerate(graphs, 1)),
        f"{name}_graph_labels.txt": "".join(f"{label}\n" for label in labels),
    }


def write_zip(path, files, folder="TOY/"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(folder + name, text)
    return path
