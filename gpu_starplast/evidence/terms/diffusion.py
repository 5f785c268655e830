"""Two steps and a diffusion on the layers, as spaces saved by releases 0.1 and 0.2 have them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, shared_partners_detail
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import sum_ranges
from gpu_starplast.numerics.sparse import LazyRows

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
    def load(cls, stored: dict[str, Any]) -> DiffusionGraph:
        return DiffusionGraph(**stored)

    @lazy
    def usable(self) -> Mask:
        return np.full(2, bool(self.state.totals.any()))

    def features(self, pairs: Pairs) -> Array:
        vectors, xp = self.state.vectors, self.backend.xp
        steps = self._steps(xp.concatenate([pairs.a, pairs.b]))
        two_steps = self.backend.dot_shared(*steps, pairs.a, pairs.b)
        diffusion = self.backend.dot_pairs(vectors, vectors, pairs.a, pairs.b)
        return xp.stack([xp.log1p(two_steps), diffusion])

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.paths.append((float(coefficients[0]), self._steps, self._steps))
        formula.products.append((coefficients[1], self.state.vectors))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        rows = self.evidence.network.graph.rows(np.r_[pair.a, pair.b])
        graph, rarity = rows.restricted(self.state.weights), -self.state.totals
        partners = shared_partners_detail(self.evidence, graph, rarity, pair, name)
        return [partners, self.captions["diffusion"]]

    @lazy
    def _steps(self) -> LazyRows:
        network, weights, totals = self.evidence.network, self.state.weights, self.state.totals
        damped = self.backend.xp.maximum(totals + DAMPING * totals.mean(), 1)
        scales = TWO_STEP_SCALE**0.25 / self.backend.xp.sqrt(damped)

        def weigh(rows: Graph) -> Sparse:
            rows = rows.restricted(weights)
            ends = network.edges[rows.edges]
            return rows.matrix(weights[rows.edges] * (scales[ends.a] * scales[ends.b]))

        return LazyRows(network.graph, weigh)


def total_weights(graph: Graph, weights: Array) -> Array:
    return sum_ranges(graph.backend.xp, weights[graph.edges], graph.offsets)
