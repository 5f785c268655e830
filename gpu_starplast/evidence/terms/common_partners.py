"""Partners that experiments found for both genes, on the union of the measured layers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, shared_partners_detail
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.graph import FIXED_POINT, Graph
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import LazyRows

# Added to each gene's degree, so that a single shared partner is thin support.
DEGREE_DAMPING = 15.0
# Brings a few shared partners to where the logarithm bends.
SCALE = 50.0


@dataclass(frozen=True, eq=False)
class PartnerGraph:
    kept: Array  # by edge number
    degrees: Array


class CommonPartners(Term):
    """log(1 + the shared partners), each divided by the roots of all three genes' degrees."""

    state: PartnerGraph

    name = "common_partners"
    captions: ClassVar = {"shared_partners": "genes that experiments link to both"}

    @classmethod
    def learn(cls, training: Training) -> PartnerGraph:
        network, xp = training.evidence.network, training.evidence.backend.xp
        kept = xp.zeros(network.strengths.shape[1], dtype=bool)
        for layer, reliability in training.path_layers:
            # Edges have no weights here, so a layer is either in or out.
            if reliability > 0.5 and not layer.is_annotation:
                kept[layer.path_edges] = True
        return PartnerGraph(kept, network.edges[kept[:-1]].degrees(xp, network.graph.genes))

    @classmethod
    def load(cls, stored: dict[str, Any]) -> PartnerGraph:
        return PartnerGraph(**stored)

    @lazy
    def usable(self) -> Mask:
        return np.array([bool(self.state.degrees.any())])

    def features(self, pairs: Pairs) -> Array:
        xp, a, b = self.backend.xp, pairs.a, pairs.b
        if not len(pairs):
            return xp.zeros((1, 0))
        offsets, partners, _ = self._partners(xp.concatenate([a, b]))
        sums = self.backend.shared_partners(offsets, partners, self._partner_weights, a, b)
        return xp.log1p(sums * (self._scales[a] * self._scales[b] / FIXED_POINT))[None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        far = self._matrix(self._scales, self.backend.xp.ones(self.evidence.genes))
        formula.paths.append((float(coefficients[0]), self._near, far))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        graph = self.evidence.network.graph.rows(np.r_[pair.a, pair.b]).restricted(self.state.kept)
        return [shared_partners_detail(self.evidence, graph, self._partner_weights, pair, name)]

    @lazy
    def _partners(self) -> LazyRows:
        """Without values, which `features` has no use for."""
        kept = self.state.kept
        return LazyRows(
            self.evidence.network.graph, lambda rows: rows.restricted(kept).matrix(None)
        )

    @lazy
    def _near(self) -> LazyRows:
        return self._matrix(self._partner_weights / FIXED_POINT, self._scales)

    def _matrix(self, by_column: Array, by_row: Array) -> LazyRows:
        edges = self.evidence.network.edges

        def weigh(rows: Graph) -> Sparse:
            rows = rows.restricted(self.state.kept)
            genes = edges.a[rows.edges] + edges.b[rows.edges] - rows.partners
            return rows.matrix(by_row[genes] * by_column[rows.partners])

        return LazyRows(self.evidence.network.graph, weigh)

    @lazy
    def _partner_weights(self) -> Array:
        xp = self.backend.xp
        roots = xp.sqrt(xp.maximum(self.state.degrees, 2).astype(np.float64))
        return xp.rint(FIXED_POINT / roots).astype(np.int64)

    @lazy
    def _scales(self) -> Array:
        return self.backend.xp.sqrt(SCALE / (self.state.degrees + DEGREE_DAMPING))
