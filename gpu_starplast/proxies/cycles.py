"""The `cycle` proxy."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from cpu_fallback.cycle_loops import OUT_OF_ROOM, basis_length, plan_search
from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import even_slices, expand, run_bounds, sum_ranges
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.batch import Batch

# Limits the GF(2) matrix behind one graph's cycle basis. Only large, dense, random-like graphs
# come near it.
MAX_BASIS_BYTES = 2**29
# Edges in one task: enough to outweigh its start, few enough to share the work evenly.
TASK_EDGES = 20_000
# The widest graph whose adjacency matrix is squared: 64 MB as float32.
MAX_MATRIX_NODES = 4096


def cycle(batch: Batch) -> Array:
    """First Betti number, mean length of a minimum cycle basis, triangles and 4-cycles."""
    xp = batch.xp
    betti, length = _minimum_basis(batch)
    basis = xp.asarray(np.stack([betti, length / np.maximum(betti, 1)]))
    return xp.concatenate([basis, _short_cycles(batch).astype(np.float64)])


def _minimum_basis(batch: Batch) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each basis's number of cycles and total length. This is sequential, so the host runs it."""
    graph, collection = batch.graph, batch.collection
    arrays = (batch.nodes_by_degree, graph.offsets, graph.partners, graph.edges)
    codes = Stream(np, "cycles").bits(len(collection.edges), 63)
    betti, length = np.empty(len(batch), np.int64), np.zeros(len(batch), np.int64)
    last_root = np.empty(graph.genes, np.int64)
    shared = (collection.starts, *map(batch.backend.to_host, arrays), codes, last_root, betti)
    plan_search(len(batch), 8 * (graph.genes + len(codes)), *shared)
    edges = batch.backend.to_host(batch.edge_counts)

    def search(chosen: NDArray[np.int64]) -> None:
        # Most graphs need one 64-bit word a row. The others are tried again with twice as many.
        words = 1
        while len(chosen):
            if 8 * words * betti[chosen].max() > MAX_BASIS_BYTES:
                worst = chosen[betti[chosen].argmax()]
                raise InputError(
                    f"{collection.name}: the minimum cycle basis of graph {collection.ids[worst]} "
                    f"({batch.host_sizes[worst]:,} nodes, {edges[worst]:,} edges) needs more than "
                    f"{MAX_BASIS_BYTES >> 20} MB, the limit. Leave that graph out."
                )
            steps = 2 * int(edges[chosen] @ betti[chosen])
            basis_length(len(chosen), steps, chosen, *shared, words, length, split=False)
            chosen, words = chosen[length[chosen] == OUT_OF_ROOM], 2 * words

    largest_first = np.argsort(-edges)
    largest_first = largest_first[betti[largest_first] > 0]
    thread_map(search, [largest_first[s] for s in even_slices(edges[largest_first], TASK_EDGES)])
    return betti, length


def _short_cycles(batch: Batch) -> Array:
    """Triangles and 4-cycles, from the paths of two edges between each pair of nodes."""
    xp, sizes = batch.xp, batch.host_sizes
    mean_degrees = 2 * batch.backend.to_host(batch.edge_counts) / sizes
    # With more paths than pairs of nodes, squaring the matrix beats listing them.
    dense = (mean_degrees**2 > sizes) & (sizes <= MAX_MATRIX_NODES)
    counts = _count_by_paths(batch, xp.asarray(~dense))
    groups = batch.group_by_width(dense)
    count = partial(_count_by_matrix, batch, xp.ones(len(batch.edges), dtype=np.float32))
    for (graphs, _), found in zip(groups, batch.backend.map(count, groups), strict=True):
        counts[:, graphs] = found
    return counts


def _count_by_matrix(batch: Batch, ones: Array, group: tuple[Array, int]) -> Array:
    adjacency = batch.matrices(*group, ones)
    paths = adjacency @ adjacency  # exact, since the entries are small integers
    degrees = adjacency.sum(axis=2).astype(np.int64)
    closed = (paths * adjacency).astype(np.int32).sum(axis=(1, 2), dtype=np.int64)
    path_pairs = (paths * (paths - 1)).astype(np.int32).sum(axis=(1, 2), dtype=np.int64)
    return batch.xp.stack([closed // 6, (path_pairs - (degrees * (degrees - 1)).sum(axis=1)) // 8])


def _count_by_paths(batch: Batch, chosen: Array) -> Array:
    """Count each cycle from its node of highest degree, so that no path runs through a hub."""
    xp, graph = batch.xp, batch.graph
    rank = xp.empty(graph.genes, dtype=np.int64)
    rank[batch.nodes_by_degree] = xp.arange(graph.genes)
    tops = batch.entry_nodes
    kept = (rank[tops] < rank[graph.partners]) & chosen[batch.node_graphs][tops]
    tops, middles = tops[kept], graph.partners[kept]
    bounds = xp.searchsorted(tops, xp.arange(graph.genes + 1))
    costs = batch.backend.to_host(sum_ranges(xp, graph.degrees[middles], bounds))

    def count(nodes: slice) -> Array:
        part = slice(int(bounds[nodes.start]), int(bounds[nodes.stop]))
        source, entries = expand(xp, graph.offsets[middles[part]], graph.degrees[middles[part]])
        top, end = tops[part][source], graph.partners[entries]
        keys = xp.sort(Pairs(top, end).keys()[rank[top] < rank[end]])
        runs = run_bounds(xp, keys)
        pairs, paths = Pairs.from_keys(keys[runs[:-1]]), runs[1:] - runs[:-1]
        by_graph = xp.searchsorted(pairs.a.astype(np.int64), batch.starts)
        twice = (paths * graph.contains(pairs), paths * (paths - 1))
        return xp.stack([sum_ranges(xp, each, by_graph) for each in twice])

    # Each part returns a count for every graph, so a small part would mostly return zeros.
    parts = even_slices(costs, max(batch.backend.batch, 16 * len(batch)))
    return sum(map(count, parts)) // 2
