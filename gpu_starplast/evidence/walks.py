"""What the networks say about a pair beyond its own edges: two steps, and a longer diffusion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.evidence.terms import Formula, Term, Vector
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import sum_ranges
from gpu_starplast.numerics.streams import Stream

# Edge weights are whole multiples of 1 / UNIT, so that their sums are exact.
UNIT = 1024
# Random signs spread over the graph; genes that receive the same mix lie in the same region.
SIGNS, STEPS = 32, 6
# Added to each gene's total weight, as a share of the mean: a lone edge is not certainty.
DAMPING = 0.2
# Two-step weights are around a hundredth, where a logarithm would still be a straight line.
TWO_STEP_SCALE = 100.0
# For fewer pairs than this, only their own genes' steps are worked out.
FEW_PAIRS = 500


@dataclass(frozen=True, eq=False)
class Walk:
    """A weighted graph of each gene's strongest edges, and a unit vector of diffusion a gene."""

    network: Network
    weights: Array  # by edge number, 0 for an edge that is left out
    totals: Array  # of each gene's weights
    vectors: Array

    def steps(self, genes: Array | None) -> Sparse:
        """The damped steps from these genes, or for None from every gene."""
        if genes is None:
            return self._every_step
        return _steps(self, self.network.graph.rows(genes).restricted(self.weights), DAMPING)

    @lazy
    def _every_step(self) -> Sparse:
        return _steps(self, self.network.graph.restricted(self.weights), DAMPING)


def make_walk(evidence: Evidence, strong: Array, layers: list[str], stream: Stream) -> Walk:
    """Over those edges of `layers` that `strong` marks. Each weighs from a half to one."""
    network, backend, xp = evidence.network, evidence.backend, evidence.backend.xp
    weights = xp.zeros(network.strengths.shape[1], dtype=np.min_scalar_type(UNIT * len(layers)))
    for row in map(network.layers.index, layers):
        weights += ((1 + network.strengths[row]) * (UNIT // 2)).astype(weights.dtype) * strong[row]
    if evidence.visible is not None:
        weights *= evidence.visible
    graph = network.graph.restricted(weights)
    walk = Walk(network, weights, total_weights(graph, weights), xp.empty((evidence.genes, SIGNS)))
    vectors = (2.0 * stream.named("signs").bits(walk.vectors.size, 1) - 1).reshape(-1, SIGNS)
    steps = _steps(walk, graph, 0)
    for _ in range(STEPS):
        vectors = backend.sum_partners(*steps, vectors)
    # Where every walk ends up says how well connected a gene is, and nothing else.
    settled = xp.sqrt(walk.totals / xp.maximum(walk.totals.sum(), 1))
    vectors -= settled[:, None] * (settled @ vectors)
    # The floor keeps a vector of nothing but round-off from being blown up to unit length.
    walk.vectors[:] = vectors / xp.sqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-10)
    return walk


def total_weights(graph: Graph, weights: Array) -> Array:
    return sum_ranges(graph.backend.xp, weights[graph.edges], graph.offsets)


def _steps(walk: Walk, graph: Graph, damping: float) -> Sparse:
    """The weights of the graph's entries, divided by the root of the total at each end."""
    xp, edges, numbers = graph.backend.xp, walk.network.edges, graph.edges
    scale = 1 / xp.sqrt(xp.maximum(walk.totals + damping * walk.totals.mean(), 1))
    return graph.matrix(walk.weights[numbers] * (scale[edges.a[numbers]] * scale[edges.b[numbers]]))


@dataclass(frozen=True, eq=False)
class Walks(Term):
    """Two features: log(1 + the weight of two-step paths), and the cosine of the diffusion."""

    walk: Walk

    @property
    def sources(self) -> list[str]:
        return ["shared_partners", "diffusion"]

    @lazy
    def usable(self) -> NDArray[np.bool_]:
        return np.full(2, bool(self.walk.totals.any()))

    def features(self, pairs: Pairs) -> Array:
        vectors, backend = self.walk.vectors, self.walk.network.graph.backend
        ends = backend.xp.concatenate([pairs.a, pairs.b]) if len(pairs) < FEW_PAIRS else None
        two_steps = backend.dot_shared(*self.walk.steps(ends), pairs.a, pairs.b)
        diffusion = backend.dot_pairs(vectors, vectors, pairs.a, pairs.b)
        return backend.xp.stack([backend.xp.log1p(TWO_STEP_SCALE * two_steps), diffusion])

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._paths))
        formula.products.append((coefficients[1], self.walk.vectors))

    def _paths(self, genes: Array | None) -> tuple[Sparse, Sparse]:
        near = self.walk.steps(genes)
        far = self.walk.steps(None if genes is None else near.columns)
        return near._replace(values=TWO_STEP_SCALE * near.values), far
