"""The cosine of two genes' measurements."""

from typing import ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.numerics.pairs import Pairs


class Cosine(Term):
    name = "similarity"
    captions: ClassVar = {
        "measurement_similarity": "how alike the two genes are over all measurements"
    }

    @property
    def usable(self) -> Mask:
        return np.array([self.evidence.readable.any()])

    def features(self, pairs: Pairs) -> Array:
        return self.evidence.cosines.exact(pairs)[None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.products.append((coefficients[0], self.evidence.cosines.scaled(np.float64)))
