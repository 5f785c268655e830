"""What the networks say about a pair beyond its own edges: two steps, and a longer diffusion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import Network
from gpu_starplast.evidence.terms import Formula, Term, Vector
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Edge weights are whole multiples of 1 / UNIT, so that their sums are exact.
UNIT = 1024
# Random signs spread over the graph; genes that receive the same mix lie in the same region.
SIGNS, STEPS = 32, 6
# Added to each gene's total weight, as a share of the mean: a lone edge is not certainty.
DAMPING = 0.2
# Two-step weights are around a hundredth, where a logarithm would still be a straight line.
TWO_STEP_SCALE = 100.0


@dataclass(frozen=True, eq=False)
class Walk:
    """A weighted graph of each gene's strongest edges, and a unit vector of diffusion a gene."""

    network: Network
    weights: Array  # int32 by edge number, 0 for an edge that is left out
    vectors: Array

    @lazy
    def graph(self) -> Graph:
        return self.network.graph.restricted(self.weights > 0)

    @lazy
    def totals(self) -> Array:
        xp = self.graph.backend.xp
        running = xp.zeros(len(self.graph.edges) + 1, dtype=np.int64)
        running[1:] = xp.cumsum(self.weights[self.graph.edges], dtype=np.int64)
        return running[self.graph.offsets[1:]] - running[self.graph.offsets[:-1]]

    @lazy
    def damped_step(self) -> Array:
        return self.step(DAMPING)

    def step(self, damping: float) -> Array:
        """The graph's entries, divided by the root of the total weight at each end."""
        xp, edges, numbers = self.graph.backend.xp, self.network.edges, self.graph.edges
        scale = 1 / xp.sqrt(xp.maximum(self.totals + damping * self.totals.mean(), 1))
        return self.weights[numbers] * (scale[edges.a[numbers]] * scale[edges.b[numbers]])


def make_walk(evidence: Evidence, strong: Array, layers: list[str], stream: Stream) -> Walk:
    """Over those edges of `layers` that `strong` marks. Each weighs from a half to one."""
    network, xp = evidence.network, evidence.backend.xp
    weights = xp.zeros(network.strengths.shape[1], dtype=np.int32)
    for row in map(network.layers.index, layers):
        weights += ((1 + network.strengths[row]) * (UNIT // 2)).astype(np.int32) * strong[row]
    if evidence.visible is not None:
        weights *= evidence.visible
    walk = Walk(network, weights, xp.empty((evidence.genes, SIGNS)))
    vectors = (2.0 * stream.named("signs").bits(walk.vectors.size, 1) - 1).reshape(-1, SIGNS)
    step = walk.step(0)
    for _ in range(STEPS):
        vectors = walk.graph.sum_partners(vectors, step)
    # Where every walk ends up says how well connected a gene is, and nothing else.
    settled = xp.sqrt(walk.totals / xp.maximum(walk.totals.sum(), 1))
    vectors -= settled[:, None] * (settled @ vectors)
    # The floor keeps a vector of nothing but round-off from being blown up to unit length.
    walk.vectors[:] = vectors / xp.sqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-10)
    return walk


@dataclass(frozen=True, eq=False)
class Walks(Term):
    """Two features: log(1 + the weight of two-step paths), and the cosine of the diffusion."""

    walk: Walk

    @property
    def sources(self) -> list[str]:
        return ["shared_partners", "diffusion"]

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.full(2, len(self.walk.graph.partners) > 0)

    def features(self, pairs: Pairs) -> Array:
        graph, vectors, backend = self.walk.graph, self.walk.vectors, self.walk.graph.backend
        step, ends = self.walk.damped_step, (pairs.a, pairs.b)
        two_steps = backend.dot_shared(graph.offsets, graph.partners, step, *ends)
        diffusion = backend.dot_pairs(vectors, vectors, *ends)
        return backend.xp.stack([backend.xp.log1p(TWO_STEP_SCALE * two_steps), diffusion])

    def fold_into(self, formula: Formula, coefficients: Vector) -> None:
        graph, step, vectors = self.walk.graph, self.walk.damped_step, self.walk.vectors
        near, far = graph.matrix(TWO_STEP_SCALE * step), graph.matrix(step)
        formula.paths.append((float(coefficients[0]), near, far))
        formula.products.append((coefficients[1] * vectors, vectors))
