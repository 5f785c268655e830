"""Weisfeiler-Lehman subtrees: `wl` in its 32 buckets, and `wl_exact` without them."""

from dataclasses import dataclass

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import expand, run_bounds, sum_ranges, tally
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.batch import Batch

# The published definition: two rounds, 16-bit labels, 32 buckets.
ROUNDS = 2
LABEL_MASK = 0xFFFF
BUCKETS = 32

# 64-bit CPython hashes a tuple with these primes of xxHash. Spelt out here, the hash runs on any
# device and stays the same under any interpreter.
_PRIME_1 = np.uint64(11400714785074694791)
_PRIME_2 = np.uint64(14029467366897019727)
_PRIME_5 = np.uint64(2870177450012600261)
_LENGTH_SALT = _PRIME_5 ^ np.uint64(3527539)


def wl(batch: Batch) -> Array:
    """The share of both rounds' labels that falls in each bucket."""
    xp, graph = batch.xp, batch.graph
    # With the nodes by falling degree, those that have a k-th neighbour come first.
    order = stable_order(xp, LABEL_MASK - graph.degrees)
    firsts = graph.offsets[order]
    by_degree = batch.backend.to_host(tally(xp, graph.degrees, int(graph.degrees.max()) + 1))
    with_neighbour = (graph.genes - np.cumsum(by_degree))[:-1].tolist()

    labels = xp.zeros(graph.genes, dtype=np.int64)
    counts = xp.zeros(BUCKETS * len(batch), dtype=np.int64)
    for _ in range(ROUNDS):
        around = xp.sort(batch.entry_nodes << 16 | labels[graph.partners]) & LABEL_MASK
        state = xp.full(graph.genes, _PRIME_5, dtype=np.uint64)
        for place, nodes in enumerate(with_neighbour):
            state[:nodes] = _hash_item(state[:nodes], around[firsts[:nodes] + place])
        inner = xp.empty_like(state)
        inner[order] = state
        inner += graph.degrees.astype(np.uint64) ^ _LENGTH_SALT
        outer = _hash_item(_hash_item(_PRIME_5, labels), inner) + (np.uint64(2) ^ _LENGTH_SALT)
        labels = outer.view(np.int64) & LABEL_MASK
        cells = (labels & (BUCKETS - 1)) * len(batch) + batch.node_graphs
        counts += tally(xp, cells, len(counts))
    return counts.reshape(BUCKETS, len(batch)) / (ROUNDS * batch.sizes)


def _hash_item(state: Array, item_hashes: Array) -> Array:
    """One step of CPython's tuple hash."""
    state = item_hashes.view(np.uint64) * _PRIME_2 + state
    return (state << np.uint64(31) | state >> np.uint64(33)) * _PRIME_1


@dataclass(frozen=True, eq=False)
class SubtreeLabels:
    """Every distinct label of both rounds. Counts are sparse, as every node may have its own.

    Label `i` is found in `graphs[bounds[i]:bounds[i + 1]]`, with those `frequencies`.
    """

    batch: Batch
    bounds: Array
    graphs: Array
    frequencies: Array
    examples: Array  # a node with each label; those of round 2 have the number of nodes added

    def __len__(self) -> int:
        return len(self.examples)

    def rows(self, labels: Array) -> Array:
        """The frequency of these labels in every graph."""
        xp, firsts = self.batch.xp, self.bounds[labels]
        row, entries = expand(xp, firsts, self.bounds[labels + 1] - firsts)
        rows = xp.zeros((len(labels), len(self.batch)))
        rows[row, self.graphs[entries]] = self.frequencies[entries]
        return rows

    def names(self, labels: Array) -> list[str]:
        """`3` is a node of degree 3; `3:1,2x2` is one whose neighbours have degrees 1, 2 and 2."""
        graph, to_host = self.batch.graph, self.batch.backend.to_host
        nodes = self.examples[labels] % graph.genes
        degrees = graph.degrees[nodes]
        entries = expand(self.batch.xp, graph.offsets[nodes], degrees)[1]
        around = np.split(
            to_host(graph.degrees[graph.partners[entries]]), np.cumsum(to_host(degrees))[:-1]
        )
        names = []
        for second, each in zip(to_host(self.examples[labels] >= graph.genes), around, strict=True):
            counted = zip(*np.unique(each, return_counts=True), strict=True)
            listed = ",".join(f"{degree}x{n}" if n > 1 else f"{degree}" for degree, n in counted)
            names.append(f"{len(each)}:{listed}" if second else f"{len(each)}")
        return names


def wl_exact(batch: Batch) -> SubtreeLabels:
    """Round 1 tells a node's degree, and round 2 also the degrees of its neighbours."""
    xp, graph = batch.xp, batch.graph
    # A multiset of degrees is hashed as a sum of random keys. Two collide with a chance of 2**-63.
    keys = Stream(xp, "subtrees").bits(int(graph.degrees.max()) + 1, 63)
    sums = sum_ranges(xp, keys[graph.degrees][graph.partners], graph.offsets)
    order = xp.argsort(sums)
    runs = run_bounds(xp, sums[order])
    second = xp.empty(graph.genes, dtype=np.int64)
    second[order] = len(keys) + expand(xp, runs[:-1], runs[1:] - runs[:-1])[0]

    # Nodes are numbered graph by graph, so this sorts by label and then by graph.
    labels = xp.concatenate([graph.degrees, second])
    nodes = stable_order(xp, labels)
    labels = labels[nodes]
    owners = xp.concatenate([batch.node_graphs, batch.node_graphs])[nodes]
    cells = run_bounds(xp, Pairs(labels, owners).keys())
    graphs, bounds = owners[cells[:-1]], run_bounds(xp, labels[cells[:-1]])
    frequencies = (cells[1:] - cells[:-1]) / (ROUNDS * batch.sizes[graphs])
    return SubtreeLabels(batch, bounds, graphs, frequencies, nodes[cells[bounds[:-1]]])
