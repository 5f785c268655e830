"""Open triangles, which tell a layer's *source* from a measurement of the same biology.

Where a-b and b-c are edges and a-c is not, `c` shares the hidden causes of `a` and `b`. Only the
values that the layer was cut from can tell `b`, which it recorded, from `c`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.network import Network
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Edges looked at.
SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Triangles:
    """A sample of a layer's edges a-b, each with another partner `c` of `b`."""

    graph: Graph
    a: Array
    b: Array
    c: Array
    is_open: Array
    strengths: Array

    @staticmethod
    def of(network: Network, layer: str, stream: Stream) -> "Triangles":
        row = network.layers.index(layer)
        graph = network.layer_graph(layer)
        entries = stream.named("edges").integers(
            min(SAMPLE, network.sizes[row]), len(graph.partners)
        )
        b, edges = graph.partners[entries], graph.edges[entries]
        a = network.edges.a[edges] + network.edges.b[edges] - b
        c = graph.partners[
            graph.offsets[b] + stream.named("third").integers(len(b), graph.degrees[b])
        ]
        is_open = (a != c) & ~graph.contains(Pairs(a, c))
        return Triangles(graph, a, b, c, is_open, network.strengths[row][edges])

    @lazy
    def degree_steps(self) -> Array:
        """For each edge, the rank of degree at `a` less that at `b`, among genes with edges."""
        backend = self.graph.backend
        degrees = backend.to_host(self.graph.degrees)
        counts = np.bincount(degrees)
        ranks = backend.to_device((np.cumsum(counts) - counts / 2)[degrees])
        return ranks[self.a] - ranks[self.b]


def share_nearer(xp: Any, lead: Array, usable: Array) -> Array:
    """By column, how often the recorded partner leads, less two standard errors."""
    count = xp.maximum(usable.sum(axis=0), 1)
    wins = (xp.sign(lead) * usable).sum(axis=0, dtype=np.float64)
    return 0.5 + wins / (2 * count) - 1 / xp.sqrt(count)
