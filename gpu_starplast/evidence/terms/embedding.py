"""The products of two genes' singular vectors, summed over each group of equal values."""

from typing import Any, ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.terms.base import Fitted, Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.spectral import Embedding, embed

DIMENSIONS = 24


class SpectralEmbedding(Term):
    state: Embedding

    name = "embedding"
    captions: ClassVar = {"embedding": "how alike their places in the network are"}

    @classmethod
    def learn(cls, training: Training) -> Embedding:
        return embed(training.evidence.graph, DIMENSIONS, training.stream.named("embedding"))

    @classmethod
    def average(cls, backend: Backend, folds: list[Fitted], own: Fitted | None) -> Fitted:
        """Vectors differ by fold, so they stand side by side."""
        if own:
            # The other folds' vectors have seen the layer that this fold is tested on.
            return own
        firsts = np.cumsum([0] + [len(fold.coefficients) for fold in folds])[:-1]
        joined = Embedding(
            backend.xp.concatenate([fold.state.vectors for fold in folds], axis=1),
            np.concatenate(
                [f.state.groups + first for f, first in zip(folds, firsts, strict=True)]
            ),
        )
        return Fitted(np.concatenate([fold.coefficients for fold in folds]) / len(folds), joined)

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Embedding:
        return Embedding(**stored)

    @property
    def usable(self) -> Mask:
        return np.ones(max(self.state.groups, default=-1) + 1, dtype=bool)

    def features(self, pairs: Pairs) -> Array:
        vectors, xp = self.state.vectors, self.backend.xp
        by_group = self.backend.to_device(np.eye(len(self.usable))[:, self.state.groups])
        features = xp.empty((len(by_group), len(pairs)))
        for part in spans(len(pairs), self.backend.batch // (2 * vectors.shape[1])):
            products = xp.take(vectors, pairs.a[part], axis=0)
            products *= xp.take(vectors, pairs.b[part], axis=0)
            features[:, part] = by_group @ products.T
        return features

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        weights = self.backend.to_device(coefficients[self.state.groups])
        formula.products.append((weights, self.state.vectors))

    def values(self, pairs: Pairs) -> Array:
        return self.features(pairs).sum(axis=0)[None]
