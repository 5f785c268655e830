"""What the default model needs to know of each layer. It is worked out once, for all folds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.coordinates import WIDEST
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.evidence.reliability import RewiredSample, shared_partners, three_step_paths
from gpu_starplast.numerics.canonical import EdgeMoments
from gpu_starplast.numerics.streams import Stream

# A gene's partners in each layer that a path may take. More would let cliques drown the rest.
PATH_PARTNERS = 30
# Added to a gene's count of competing edges: a lone edge is not certainty.
DEGREE_DAMPING = 2.0
# An edge of middling strength between genes of this degree has a specificity of 1.
TYPICAL_DEGREE = 8.0
# Layers times columns squared, up to which each layer keeps its moments for all folds.
MOST_MOMENTS = 2**24


@dataclass(frozen=True, eq=False)
class LayerSummary:
    name: str
    is_annotation: bool
    sources: np.ndarray  # marks the table's columns that it was built from
    is_computed: bool  # from those columns, so that it adds nothing to them
    degrees: Array
    path_edges: Array  # the numbers of each gene's most specific edges, ascending
    strengths: Array  # of those
    specificities: Array
    sample: RewiredSample | None  # None where the layer is too small to judge
    own_reliability: float  # by its own triangles and three-step paths
    # Of all the table's columns, over the path edges. None where they would take too much memory.
    moments: EdgeMoments | None = None

    @property
    def values(self) -> Array:
        """Of the path edges."""
        return (0.5 + self.strengths) * self.specificities

    def reliability(self, evidence: Evidence) -> float:
        """From 0 to 1: by its own structure, or else by the other layers or by the table."""
        if self.sample is None or self.own_reliability == 1:
            return 1.0
        network = evidence.network
        others = [layer for layer in evidence.layers if layer != self.name]
        graph = network.graph.restricted(network.recorded(others))
        cosines = evidence.table.cosines(evidence.backend, evidence.readable & ~self.sources)
        found = self.sample.best(
            graph, graph.contains, partial(shared_partners, graph), cosines.exact
        )
        return max(found, self.own_reliability)


def summarise_layer(
    evidence: Evidence,
    layer: str,
    *,
    is_annotation: bool = False,
    is_computed: bool = False,
    sources: np.ndarray | None = None,
) -> LayerSummary:
    """`sources` marks the columns that leave with the layer when it is held out."""
    network, stream = evidence.network, Stream.fixed(evidence.backend.xp, "layer", layer)
    graph = network.layer_graph(layer)
    sample = RewiredSample.of(graph, network.edges[network.members(layer)], stream)
    tests = partial(shared_partners, graph), partial(three_step_paths, graph, stream.named("paths"))
    sources = np.zeros(len(evidence.table.columns), dtype=bool) if sources is None else sources
    summary = LayerSummary(
        layer,
        is_annotation,
        sources,
        is_computed,
        *path_edges(network, layer, network.members(layer), is_focused=sample is None),
        sample,
        sample.best(graph, *tests) if sample else 1.0,
    )
    columns = len(evidence.table.columns)
    if (
        is_computed
        or not 0 < columns <= WIDEST
        or len(network.layers) * columns**2 > MOST_MOMENTS
        or not len(summary.path_edges)
    ):
        return summary
    return replace(
        summary,
        moments=evidence.coordinates.moments(network.edges[summary.path_edges], summary.values),
    )


def path_edges(
    network: Network, layer: str, members: Array, *, is_focused: bool
) -> tuple[Array, Array, Array, Array]:
    """Among these edges of a layer: the degrees, and the path edges with their two values.

    In a focused experiment a bait has many edges by design, and not because it is sticky.
    """
    backend, xp, edges = network.graph.backend, network.graph.backend.xp, network.edges[members]
    degrees = edges.degrees(xp, network.graph.genes)
    strengths = network.strengths[network.layers.index(layer)][members].astype(np.float64)
    specific = specificity(
        xp, degrees[edges.a], degrees[edges.b], strengths if is_focused else None
    )
    # Positive floats sort as their bits do. The low bits break ties by lot, since by gene id
    # every member of a clique would choose the same few genes.
    bits = ((0.5 + strengths) * specific).astype(np.float32).view(np.int32)
    lots = network.hashes(Stream.fixed(xp, "ties", layer), edges, 14)
    rank = ((np.int32(2**31 - 1) - bits) >> 14 << 14 | lots).astype(np.int32)
    is_kept = xp.zeros(len(members), dtype=bool)
    is_kept[backend.strongest_edges(edges.a, edges.b, rank, PATH_PARTNERS)] = True
    kept = xp.flatnonzero(is_kept)
    return degrees, members[kept], strengths[kept], specific[kept]


def specificity(
    xp: Any, degrees_a: Array, degrees_b: Array, strengths: Array | None = None
) -> Array:
    """An edge says less for each other edge of its two genes, so a sticky prey's say little.

    Given the edges' `strengths`, weaker edges do not count against one: a bait's best preys then
    say much, however many follow.
    """
    competing = 1.0 if strengths is None else 2 * (1 - strengths)
    a, b = competing * degrees_a + DEGREE_DAMPING, competing * degrees_b + DEGREE_DAMPING
    return (TYPICAL_DEGREE + DEGREE_DAMPING) / xp.sqrt(a * b)
