"""Fitting the models of one fold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evidence.terms import Term, Vector
from gpu_starplast.model.layer_weights import borrowing, never_lowering, supported, too_small
from gpu_starplast.model.model import Model, make_term
from gpu_starplast.model.reference import Reference, spreads
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.spectral import Embedding, embed

DIMENSIONS = 24
SOURCES = ("layers", "similarity", "shared_partners", "labels")


@dataclass(frozen=True)
class Recipe:
    terms: tuple[str, ...]
    negatives: str


RECIPES = {
    "logistic": Recipe(SOURCES, "degree_matched"),
    "embedding": Recipe((*SOURCES, "embedding"), "degree_matched"),
    # These two show what well-connected genes alone would score. They never rank.
    "fame": Recipe((*SOURCES, "degree"), "random"),
    "degree": Recipe(("degree",), "random"),
}


class FoldTrainer:
    """Fits and tests recipes on one fold, computing each feature of each pair once."""

    def __init__(self, fold: Fold, reference: Reference, test_pairs: Pairs) -> None:
        self.fold, self.reference, self.backend = fold, reference, fold.evidence.backend
        self._pairs = {"edges": fold.training.edges, "test": test_pairs}
        self._features: dict[tuple[str, str], Array] = {}

    def fit(self, recipe: Recipe) -> Model:
        xp, sides = self.backend.xp, ("edges", recipe.negatives)
        terms = {name: self._term(name) for name in recipe.terms}
        used = {name: self._used(name, term, recipe) for name, term in terms.items()}
        scales = {name: self._spreads(name)[used[name]] for name in terms}
        positives, negatives = (len(self._side(side)) for side in sides)

        design = xp.empty((sum(map(len, scales.values())), positives + negatives))
        row = 0
        for name, scale in scales.items():
            rows, chosen = slice(row, row + len(scale)), used[name][terms[name].usable]
            for side, columns in zip(
                sides, (slice(positives), slice(positives, None)), strict=True
            ):
                if len(scale):
                    block = self._block(name, side)
                    block = block if chosen.all() else block[xp.asarray(np.flatnonzero(chosen))]
                    xp.multiply(block, xp.asarray(1 / scale)[:, None], out=design[rows, columns])
            row = rows.stop
        fitted = fit_logistic(self.backend, design, xp.arange(design.shape[1]) < positives)

        coefficients = {name: np.zeros(len(mask)) for name, mask in used.items()}
        ends = np.cumsum([len(scale) for scale in scales.values()])
        for name, values in zip(terms, np.split(fitted[1:], ends), strict=False):
            coefficients[name][used[name]] = values / scales[name]
        embedding = self._embedding if "embedding" in terms else None
        if "layers" not in terms:
            return Model(fitted[0], coefficients, embedding)
        coefficients["layers"] = never_lowering(coefficients["layers"])
        return borrowing(Model(fitted[0], coefficients, embedding), too_small(self.fold.evidence))

    def test_logits(self, model: Model) -> Array:
        logits = self.backend.xp.full(len(self._pairs["test"]), model.intercept)
        for name, coefficients in model.coefficients.items():
            if (usable := self._term(name).usable).any():
                logits += self.backend.xp.asarray(coefficients[usable]) @ self._block(name, "test")
        return logits

    @cached_property
    def _embedding(self) -> Embedding:
        return embed(self.fold.evidence.graph, DIMENSIONS, self.fold.stream.named("embedding"))

    def _term(self, name: str) -> Term:
        return make_term(name, self.fold.evidence, self._embedding if name == "embedding" else None)

    def _side(self, side: str) -> Pairs:
        return self._pairs[side] if side in self._pairs else self.fold.training.negatives(side)

    def _block(self, name: str, side: str) -> Array:
        if (name, side) not in self._features:
            self._features[name, side] = self._term(name).features(self._side(side))
        return self._features[name, side]

    def _spreads(self, name: str) -> Vector:
        if name in self.reference.spreads:
            return self.reference.spreads[name]
        return spreads(self.fold.evidence, self._term(name), self.reference.pairs)

    def _used(self, name: str, term: Term, recipe: Recipe) -> np.ndarray:
        """The usable features, less the layers that are too small or no better than random."""
        used = term.usable.copy()
        if name == "layers" and used.any():
            sides = ("edges", recipe.negatives)
            hits = [self.backend.to_host(self._block(name, s)[1::2].sum(axis=1)) for s in sides]
            positives, negatives = (len(self._side(side)) for side in sides)
            used[used] = supported(hits[0], hits[1], positives / (positives + negatives)).repeat(2)
            used &= ~too_small(self.fold.evidence).repeat(2)
        return used
