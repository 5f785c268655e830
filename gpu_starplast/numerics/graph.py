"""An undirected graph on a backend."""

from dataclasses import dataclass

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array, Backend, Sparse
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import entries_of

# Adamic-Adar is summed in units of 2**-30: integer sums do not depend on their order.
FIXED_POINT = 2**30


@dataclass(frozen=True, eq=False)
class Graph:
    """Gene `g` has the ascending partners `partners[offsets[g]:offsets[g + 1]]`."""

    backend: Backend
    offsets: Array
    partners: Array
    edges: Array  # for each entry of `partners`, the number of its edge

    @staticmethod
    def from_edges(backend: Backend, genes: int, edges: Pairs) -> "Graph":
        """From distinct edges sorted by `(a, b)`, with `a < b`."""
        xp = backend.xp
        ends = xp.stack([edges.a, edges.b], axis=1).ravel()
        order = stable_order(xp, ends)
        offsets = xp.searchsorted(ends[order], xp.arange(genes + 1, dtype=np.int32))
        return Graph(backend, offsets, ends[order ^ 1], (order >> 1).astype(np.int32))

    @property
    def genes(self) -> int:
        return len(self.offsets) - 1

    @lazy
    def degrees(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    @lazy
    def gene_weights(self) -> Array:
        """What each gene adds to Adamic-Adar as a shared partner: 1 / log(degree), fixed point."""
        # On the host, since a device's logarithm may round the other way.
        degrees = np.maximum(self.backend.to_host(self.degrees), 2)
        return self.backend.to_device(np.rint(FIXED_POINT / np.log(degrees)).astype(np.int64))

    def restricted(self, kept: Array) -> "Graph":
        """The graph of the edges for which `kept` is not 0. They keep their numbers."""
        xp = self.backend.xp
        entries = xp.flatnonzero(xp.take(kept, self.edges).astype(bool, copy=False))
        offsets = xp.searchsorted(entries, self.offsets)
        return Graph(self.backend, offsets, self.partners.take(entries), self.edges.take(entries))

    def rows(self, genes: Array) -> "Graph":
        """The entries of these genes alone: a question about a few then costs next to nothing."""
        offsets, entries = entries_of(self.backend.xp, self.offsets, genes)
        return Graph(self.backend, offsets, self.partners[entries], self.edges[entries])

    def edge_numbers(self, pairs: Pairs) -> Array:
        """The number of each pair's edge, or -1."""
        return self.backend.find_edges(self.offsets, self.partners, self.edges, pairs.a, pairs.b)

    def contains(self, pairs: Pairs) -> Array:
        return self.edge_numbers(pairs) >= 0

    def adamic_adar(self, pairs: Pairs) -> Array:
        """The sum of 1 / log(degree) over the partners that each pair shares."""
        if not len(pairs) or not len(self.partners):
            return self.backend.xp.zeros(len(pairs))
        sums = self.backend.shared_partners(
            self.offsets, self.partners, self.gene_weights, pairs.a, pairs.b
        )
        return sums / FIXED_POINT

    def sum_partners(self, block: Array, weights: Array | None = None) -> Array:
        """The adjacency matrix, with a weight for each entry or else ones, times `block`."""
        weights = self.ones if weights is None else weights
        return self.backend.sum_partners(self.offsets, self.partners, weights, block)

    def matrix(self, values: Array) -> Sparse:
        return Sparse(self.offsets, self.partners, values)

    @lazy
    def ones(self) -> Array:
        return self.backend.xp.ones(len(self.partners))
