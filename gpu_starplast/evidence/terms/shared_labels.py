"""Whether two genes have the same orthogroup, or the same Pfam entry."""

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName
from gpu_starplast.numerics.pairs import Pairs


class SharedLabels(Term):
    name = "labels"

    @property
    def usable(self) -> Mask:
        return self.evidence.permits(list(self.evidence.labels))

    @property
    def sources(self) -> list[str]:
        return [f"same_{label.casefold()}" for label in self._codes]

    def features(self, pairs: Pairs) -> Array:
        same = [(c[pairs.a] == c[pairs.b]) & (c[pairs.a] >= 0) for c in self._codes.values()]
        return self.backend.xp.stack(same).astype(np.float64)

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.classes += zip(coefficients.tolist(), self._codes.values(), strict=True)

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        return [
            f"the genes {'have' if same else 'are not known to have'} the same {label}"
            for label, same in zip(self._codes, self.features(pair)[:, 0], strict=True)
        ]

    @property
    def _codes(self) -> dict[str, Array]:
        labels = zip(self.evidence.labels.items(), self.usable, strict=True)
        return dict(label for label, usable in labels if usable)
