"""The sum and the minimum of log degree, for the models that show what fame alone can do."""

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.numerics.pairs import Pairs


class Degree(Term):
    name = "degree"

    @property
    def usable(self) -> Mask:
        return np.full(2, len(self.evidence.graph.partners) > 0)

    @property
    def sources(self) -> list[str]:
        return ["degree"]

    def features(self, pairs: Pairs) -> Array:
        xp = self.backend.xp
        logs = xp.log1p(self.evidence.graph.degrees.astype(np.float64))
        first, second = logs[pairs.a], logs[pairs.b]
        return xp.stack([first + second, xp.minimum(first, second)])

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        raise TypeError("a model that reads degree never ranks")
