"""Shared partners: log(1 + Adamic-Adar) on the union of the layers."""

from typing import ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, shared_partners_detail
from gpu_starplast.numerics.graph import FIXED_POINT
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import LazyRows


class AdamicAdar(Term):
    name = "shared_partners"
    captions: ClassVar = {"shared_partners": "genes that are linked to both"}

    @property
    def usable(self) -> Mask:
        return np.array([len(self.evidence.graph.partners) > 0])

    def features(self, pairs: Pairs) -> Array:
        return self.backend.xp.log1p(self.evidence.graph.adamic_adar(pairs))[None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        graph = self.evidence.graph
        near = LazyRows(
            graph, lambda rows: rows.matrix(graph.gene_weights[rows.partners] / FIXED_POINT)
        )
        far = LazyRows(graph, lambda rows: rows.matrix(rows.ones))
        formula.paths.append((float(coefficients[0]), near, far))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        graph = self.evidence.graph
        return [shared_partners_detail(self.evidence, graph, graph.gene_weights, pair, name)]
