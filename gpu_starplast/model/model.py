"""A fitted model, and scoring pairs with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence import terms
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Term, Vector
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.spectral import Embedding

_TERMS: dict[str, Callable[[Evidence], Term]] = {
    "layers": terms.Layers,
    "similarity": terms.Similarity,
    "shared_partners": terms.SharedPartners,
    "labels": terms.SharedLabels,
    "degree": terms.Degrees,
}


def make_term(name: str, evidence: Evidence, embedding: Embedding | None = None) -> Term:
    if name == "embedding" and embedding:
        return terms.Spectral(evidence, embedding)
    return _TERMS[name](evidence)


@dataclass(frozen=True, eq=False)
class Model:
    """logit = intercept + the sum of coefficient times feature, in the features' own units."""

    intercept: float
    coefficients: dict[str, Vector]  # by term; 0 for a feature that was not usable
    embedding: Embedding | None = None

    def rescaled(self, intercept: float, slope: float) -> "Model":
        """The model whose logit is `intercept + slope * logit`."""
        coefficients = {name: slope * values for name, values in self.coefficients.items()}
        return replace(
            self, intercept=intercept + slope * self.intercept, coefficients=coefficients
        )


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model reading some evidence."""

    model: Model
    evidence: Evidence

    @cached_property
    def terms(self) -> dict[str, Term]:
        made = {
            n: make_term(n, self.evidence, self.model.embedding) for n in self.model.coefficients
        }
        return {name: term for name, term in made.items() if term.usable.any()}

    @cached_property
    def sources(self) -> list[str]:
        usable = [np.array(term.sources)[term.usable].tolist() for term in self.terms.values()]
        return [source for owners in usable for source in dict.fromkeys(owners)]

    def logits(self, pairs: Pairs) -> Array:
        backend, xp = self.evidence.backend, self.evidence.backend.xp
        logits = xp.full(len(pairs), self.model.intercept)
        for name, term in self.terms.items():
            weights = xp.asarray(self.model.coefficients[name][term.usable])

            def add(part: slice, term: Term = term, weights: Array = weights) -> None:
                logits[part] += weights @ term.features(pairs[part])

            backend.map(add, spans(len(pairs), backend.batch))
        return logits

    def contributions(self, pairs: Pairs) -> tuple[Array, Array]:
        """For each of `sources`, a row of values and a row of contributions to the logit."""
        xp = self.evidence.backend.xp
        values, shares = [xp.zeros((0, len(pairs)))], [xp.zeros((0, len(pairs)))]
        for name, term in self.terms.items():
            owners = np.array(term.sources)[term.usable]
            named = list(dict.fromkeys(owners.tolist()))
            owned = owners == np.array(named)[:, None]
            features = term.features(pairs)
            values.append(features[xp.asarray(owned.argmax(axis=1))])
            shares.append(xp.asarray(owned * self.model.coefficients[name][term.usable]) @ features)
        return xp.concatenate(values), xp.concatenate(shares)
