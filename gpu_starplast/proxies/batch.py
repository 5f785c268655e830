"""A whole collection on a backend, as the disjoint union of its graphs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranges import expand, sum_ranges
from gpu_starplast.proxies.collection import GraphCollection


@dataclass(frozen=True, eq=False)
class Batch:
    """Arrays live on the backend, except `host_sizes` and those of `collection`."""

    collection: GraphCollection
    backend: Backend

    def __len__(self) -> int:
        return len(self.collection)

    @property
    def xp(self) -> Any:
        return self.backend.xp

    @lazy
    def edges(self) -> Pairs:
        edges = self.collection.edges
        return Pairs(self.xp.asarray(edges.a), self.xp.asarray(edges.b))

    @lazy
    def graph(self) -> Graph:
        return Graph.from_edges(self.backend, int(self.collection.starts[-1]), self.edges)

    @lazy
    def starts(self) -> Array:
        return self.xp.asarray(self.collection.starts)

    @lazy
    def host_sizes(self) -> NDArray[np.int64]:
        return np.diff(self.collection.starts)

    @lazy
    def sizes(self) -> Array:
        return self.xp.asarray(self.host_sizes)

    @lazy
    def edge_starts(self) -> Array:
        return self.graph.offsets[self.starts] >> 1

    @lazy
    def edge_counts(self) -> Array:
        return self.edge_starts[1:] - self.edge_starts[:-1]

    @lazy
    def node_graphs(self) -> Array:
        """The graph of each node."""
        return expand(self.xp, self.starts[:-1], self.sizes)[0]

    @lazy
    def entry_nodes(self) -> Array:
        """The row of each entry in the CSR adjacency `graph`."""
        return expand(self.xp, self.graph.offsets[:-1], self.graph.degrees)[0]

    @lazy
    def nodes_by_degree(self) -> Array:
        """Each graph's nodes by falling degree. Node counts and degrees fit in 16 bits."""
        firsts = self.starts[self.node_graphs]
        within = self.xp.arange(len(firsts)) - firsts
        keys = self.node_graphs << 32 | (0xFFFF - self.graph.degrees) << 16 | within
        return firsts + (self.xp.sort(keys) & 0xFFFF)

    def sum_by_graph(self, values: Array) -> Array:
        """The sum of an integer for each node, over each graph."""
        return sum_ranges(self.xp, values, self.starts)

    def group_by_width(self, chosen: NDArray[np.bool_]) -> list[tuple[Array, int]]:
        """The graphs that a host mask picks, in groups of similar size, each with its width."""
        # Rounding sizes up by at most a quarter gives few groups and little padding.
        step = np.maximum(4, 2 ** (np.frexp(self.host_sizes)[1] - 3.0)).astype(np.int64)
        widths = -(-self.host_sizes // step) * step
        groups = []
        for width in np.unique(widths[chosen])[::-1].tolist():
            graphs = self.xp.asarray(np.flatnonzero(chosen & (widths == width)))
            parts = spans(len(graphs), self.backend.batch // width**2)
            groups += [(graphs[part], width) for part in parts]
        return groups

    def matrices(self, graphs: Array, width: int, weights: Array) -> Array:
        """A stack of symmetric matrices with a weight for each edge, padded with zeros."""
        slot, edges = expand(self.xp, self.edge_starts[graphs], self.edge_counts[graphs])
        first = self.starts[graphs][slot]
        a, b, values = self.edges.a[edges] - first, self.edges.b[edges] - first, weights[edges]
        stack = self.xp.zeros(len(graphs) * width * width, dtype=weights.dtype)
        stack[(slot * width + a) * width + b] = values
        stack[(slot * width + b) * width + a] = values
        return stack.reshape(len(graphs), width, width)
