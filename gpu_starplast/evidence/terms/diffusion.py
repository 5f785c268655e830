"""What the networks say about a pair beyond its own edges: two steps, and a diffusion."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Training, Vector
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import sum_ranges
from gpu_starplast.numerics.sparse import LazyRows

# Edge weights are whole multiples of 1 / UNIT, so that their sums are exact.
UNIT = 1024
# Random signs spread over the graph; genes that receive the same mix lie in the same region.
SIGNS, STEPS = 32, 6
# Added to each gene's total weight, as a share of the mean: a lone edge is not certainty.
DAMPING = 0.2
# Two-step weights are around a hundredth, where a logarithm would still be a straight line.
TWO_STEP_SCALE = 100.0


@dataclass(frozen=True, eq=False)
class DiffusionGraph:
    """A weighted graph of each gene's strongest edges, and a unit vector of diffusion a gene."""

    weights: Array  # by edge number, 0 for an edge that is left out
    totals: Array  # of each gene's weights
    vectors: Array


class Diffusion(Term):
    """Two features: log(1 + the weight of two-step paths), and the cosine of the diffusion."""

    state: DiffusionGraph

    name = "walks"
    captions: ClassVar = {
        "shared_partners": "genes that are linked to both",
        "diffusion": "how close the two are through chains of links",
    }

    @classmethod
    def learn(cls, training: Training) -> DiffusionGraph:
        return diffuse(training.evidence, training.graph_layers)

    @classmethod
    def extended(cls, state: Any, evidence: Evidence, layers: list[str]) -> DiffusionGraph:
        return diffuse(evidence, layers)

    @classmethod
    def load(cls, stored: dict[str, Any]) -> DiffusionGraph:
        return DiffusionGraph(**stored)

    @lazy
    def usable(self) -> Mask:
        return np.full(2, bool(self.state.totals.any()))

    def features(self, pairs: Pairs) -> Array:
        vectors, xp = self.state.vectors, self.backend.xp
        steps = self._steps.rows(xp.concatenate([pairs.a, pairs.b]))
        two_steps = self.backend.dot_shared(*steps, pairs.a, pairs.b)
        diffusion = self.backend.dot_pairs(vectors, vectors, pairs.a, pairs.b)
        return xp.stack([xp.log1p(two_steps), diffusion])

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._steps, self._steps))
        formula.products.append((coefficients[1], self.state.vectors))

    @lazy
    def _steps(self) -> LazyRows:
        evidence, weights, totals = self.evidence, self.state.weights, self.state.totals
        scales = TWO_STEP_SCALE**0.25 * _scales(self.backend.xp, totals, DAMPING)
        return LazyRows(
            evidence.network.graph,
            lambda rows: _normalised(evidence, rows.restricted(weights), weights, scales),
        )


def diffuse(evidence: Evidence, layers: list[str]) -> DiffusionGraph:
    """Over each gene's strongest edges in `layers`. Each weighs from a half to one."""
    network, backend, xp = evidence.network, evidence.backend, evidence.backend.xp
    weights = xp.zeros(network.strengths.shape[1], dtype=np.min_scalar_type(UNIT * len(layers)))
    for layer in layers:
        edges = network.path_edges[layer]
        strengths = network.strengths[network.layers.index(layer)][edges]
        weights[edges] += ((1 + strengths) * (UNIT // 2)).astype(weights.dtype)
    if evidence.visible is not None:
        weights *= evidence.visible
    graph = network.graph.restricted(weights)
    totals = total_weights(graph, weights)
    signs = network.stream.named("signs").bits(evidence.genes * SIGNS, 1)
    vectors = (2.0 * signs - 1).reshape(-1, SIGNS)
    steps = _normalised(evidence, graph, weights, _scales(xp, totals, 0))
    for _ in range(STEPS):
        vectors = backend.sum_partners(*steps, vectors)
    # The stationary distribution says how well connected a gene is, and nothing else.
    stationary = xp.sqrt(totals / xp.maximum(totals.sum(), 1))
    vectors -= stationary[:, None] * (stationary @ vectors)
    # The floor keeps a vector of nothing but round-off from being blown up to unit length.
    vectors /= xp.sqrt((vectors * vectors).sum(axis=1, keepdims=True) + 1e-10)
    return DiffusionGraph(weights, totals, vectors)


def total_weights(graph: Graph, weights: Array) -> Array:
    return sum_ranges(graph.backend.xp, weights[graph.edges], graph.offsets)


def _scales(xp: Any, totals: Array, damping: float) -> Array:
    return 1 / xp.sqrt(xp.maximum(totals + damping * totals.mean(), 1))


def _normalised(evidence: Evidence, graph: Graph, weights: Array, scales: Array) -> Sparse:
    """The weight of each of the graph's entries, times the scale of each of its ends."""
    ends = evidence.network.edges[graph.edges]
    return graph.matrix(weights[graph.edges] * (scales[ends.a] * scales[ends.b]))
