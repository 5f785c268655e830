"""The permitted layers, over the union of their edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.dataset import limits
from gpu_starplast.dataset.dataset import Dataset, Layer
from gpu_starplast.dataset.edge_weights import EdgeWeights
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.numerics.streams import Stream

# Below this a layer's figures, and any weight learned from it, are mostly noise.
MIN_EDGES = 200


@dataclass(frozen=True, eq=False)
class Network:
    layers: list[str]
    sizes: list[int]
    edges: Pairs  # of any layer, sorted
    graph: Graph
    # A row a layer: each edge's float32 percentile among the layer's weights, 0 if unrecorded.
    # A last column of zeros answers for the edge number -1.
    strengths: Array
    # By layer. They stay on the host, and old spaces lack them.
    weights: dict[str, EdgeWeights] | None = None
    # A hash of each gene's id, in a build. Draws keyed by it stay as they are when genes are added.
    gene_hashes: Array | None = None

    def hashes(self, stream: Stream, pairs: Pairs, width: int) -> Array:
        """For each pair, a draw of `width` bits that depends only on the ids of its genes."""
        assert self.gene_hashes is not None
        return stream.hashes(self.gene_hashes[pairs.a] ^ self.gene_hashes[pairs.b], width)

    @lazy
    def records(self) -> Array:
        """Like `strengths`: whether each layer records each edge."""
        return self.strengths > 0

    def members(self, layer: str) -> Array:
        """The numbers of the layer's edges."""
        return self._members[self.layers.index(layer)]

    def layer_graph(self, layer: str) -> Graph:
        """The graph of one layer's edges, which keep their numbers."""
        if layer not in self._layer_graphs:
            self._layer_graphs[layer] = self.graph.restricted(
                self.records[self.layers.index(layer)]
            )
        return self._layer_graphs[layer]

    @lazy
    def _layer_graphs(self) -> dict[str, Graph]:
        return {}

    def places(self, layer: str, edges: Array) -> Array:
        """Where these edges of the layer stand among its own."""
        return np.searchsorted(np.flatnonzero(self.strengths[self.layers.index(layer)] > 0), edges)

    def recorded(self, layers: list[str]) -> Array:
        """For each edge number, and for -1, whether any of these layers records it."""
        found = self.graph.backend.xp.zeros(self.strengths.shape[1], dtype=bool)
        for layer in layers:
            found |= self.records[self.layers.index(layer)]
        return found

    def strongest(self, layer: str, count: int) -> Array:
        """The numbers, with repeats, of each gene's `count` strongest edges. Ties go by gene id."""
        backend, members = self.graph.backend, self.members(layer)
        edges, strengths = self.edges[members], self.strengths[self.layers.index(layer)]
        # Positive floats sort as their bits do.
        rank = int(np.float32(1).view(np.int32)) - strengths[members].view(np.int32)
        return members[backend.strongest_edges(edges.a, edges.b, rank, count)]

    @lazy
    def _members(self) -> list[Array]:
        return [self.graph.backend.xp.flatnonzero(row) for row in self.records]


def unite_layers(backend: Backend, data: Dataset, banned: set[str]) -> Network:
    xp = backend.xp
    layers = [layer for name, layer in sorted(data.layers.items()) if name not in banned]
    limits.LAYERS.check(len(layers), "The dataset")
    keys = [
        Pairs(backend.to_device(layer.a), backend.to_device(layer.b)).keys() for layer in layers
    ]
    united = backend.distinct(xp.concatenate([xp.zeros(0, dtype=np.int64), *keys]))
    limits.LAYER_CELLS.check(len(layers) * len(united), "The dataset")
    strengths = xp.zeros((len(layers), len(united) + 1), dtype=np.float32)

    def fill(row: int) -> None:
        strengths[row][xp.searchsorted(united, keys[row])] = _percentiles(backend, layers[row])

    backend.map(fill, range(len(layers)))
    edges = Pairs.from_keys(united)
    graph = Graph.from_edges(backend, len(data.genes), edges)
    names = [layer.name for layer in layers]
    weights = {layer.name: EdgeWeights.of(layer) for layer in layers}
    hashes = pd.util.hash_array(data.genes.table["id"].to_numpy(object), categorize=False).view(
        np.int64
    )
    sizes = [len(layer) for layer in layers]
    return Network(names, sizes, edges, graph, strengths, weights, backend.to_device(hashes))


def _percentiles(backend: Backend, layer: Layer) -> Array:
    ranks = average_ranks(backend.xp, backend.to_device(layer.weights)[None])[0]
    return (ranks / max(len(layer), 1)).astype(np.float32)
