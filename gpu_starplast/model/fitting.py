"""Fitting the models of one fold."""

from copy import copy
from operator import methodcaller
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import EdgeSplit, Fold
from gpu_starplast.evidence.terms.base import AnyTerm, Fitted, Mask, Term, Vector
from gpu_starplast.evidence.terms.layers import Layers, supported_layers
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.model.model import Model
from gpu_starplast.model.recipes import FEW_EDGES, MIXED, RECIPES, Recipe
from gpu_starplast.model.shared_inputs import SharedFoldInputs, spreads
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs

# The detailed model weighs a dozen features, which these few edges settle. Its profile reads all.
FEW = 3000

Kind = type[Term]


class FoldTrainer:
    """Fits and tests recipes on one fold, computing each feature of each pair once.

    It is the `Training` that the terms learn from.
    """

    def __init__(self, fold: Fold, shared: SharedFoldInputs, test_pairs: Pairs) -> None:
        self.fold, self.shared, self.backend = fold, shared, fold.evidence.backend
        self.evidence, self.stream = fold.evidence, fold.stream
        self._terms: dict[Kind, Any] = {}
        self._fitted: list[Model] = []
        self._start_on(fold.training, test_pairs)

    def fit(self, name: str) -> Model:
        recipe = RECIPES[name]
        used = {kind: self.term(kind).trainable(self) for kind in recipe.terms}
        model = self._fit(recipe, used)
        # More evidence must never lower a pair: what would, leaves, and the rest is refitted.
        while recipe.monotone and (wrong := self._most_negative(model)):
            used |= {kind: used[kind] & ~mask for kind, mask in wrong.items()}
            model = self._fit(recipe, used)
        for kind in used:
            kept = self.term(kind).constrained(model.coefficients(kind), self, recipe.edge_floor)
            model = model.with_coefficients(kind, kept)
        return model

    def refit(self, name: str) -> Model:
        """The model fitted again on all the layer's edges, with the same supported layers."""
        whole = copy(self)
        whole._start_on(self.fold.whole, self._pairs["test"])
        return whole.fit(name)

    def test_logits(self, model: Model) -> Array:
        logits = self.backend.xp.full(len(self._pairs["test"]), model.intercept)
        weighed = [TERMS[name] for name, part in model.terms.items() if part.coefficients.any()]
        for kind, block in zip(weighed, self._blocks(weighed, "test"), strict=True):
            weights = model.coefficients(kind)[self.term(kind).usable]
            logits += self.backend.to_device(weights) @ block
        return logits

    def term(self, kind: type[AnyTerm]) -> AnyTerm:
        if kind not in self._terms:
            self._terms[kind] = kind(self.evidence, kind.learn(self))
        return self._terms[kind]

    @lazy
    def supported(self) -> Mask:
        term = self.term(Layers)
        if not term.usable.any():
            return term.usable[::2]
        sides = (self._blocks([Layers], side)[0] for side in ("edges", "degree_matched"))
        return supported_layers(term, *sides)

    @property
    def graph_layers(self) -> list[str]:
        supported = np.array(self.evidence.network.layers)[self.supported].tolist()
        return supported + [self.fold.layer] * self.fold.is_lone

    def _start_on(self, training: EdgeSplit, test_pairs: Pairs) -> None:
        self._training, self.edges = training, training.edges
        self._pairs = {"edges": training.edges, "test": test_pairs}
        self._terms = {kind: term for kind, term in self._terms.items() if not kind.is_supervised}
        self._features: dict[tuple[Kind, str], Array] = {}

    def _fit(self, recipe: Recipe, used: dict[Kind, Mask]) -> Model:
        xp, present = self.backend.xp, [kind for kind, mask in used.items() if mask.any()]
        scales = {kind: self._scales(recipe, kind)[used[kind]] for kind in present}
        ends = np.cumsum([0, *map(len, scales.values())])
        positives, negatives = (len(self._side(side)) for side in recipe.sides)
        design = xp.empty((int(ends[-1]), positives + negatives))
        blocks = zip(*(self._blocks(present, side) for side in recipe.sides), strict=True)
        for kind, sides, start, end in zip(present, blocks, ends, ends[1:], strict=False):
            chosen = used[kind][self.term(kind).usable]
            rows = slice(None) if chosen.all() else self.backend.to_device(np.flatnonzero(chosen))
            factors = self.backend.to_device(1 / scales[kind])[:, None]
            for block, part in zip(sides, (np.s_[:positives], np.s_[positives:]), strict=True):
                xp.multiply(block[rows], factors, out=design[start:end, part])
        labels = xp.arange(design.shape[1]) < positives
        point = fit_logistic(self.backend, design, labels, guess=self._guess(used, scales))

        coefficients = {kind: np.zeros(len(mask)) for kind, mask in used.items()}
        for kind, start, end in zip(present, ends, ends[1:], strict=False):
            coefficients[kind][used[kind]] = point[1:][start:end] / scales[kind]
        terms = {k.name: Fitted(each, self.term(k).state) for k, each in coefficients.items()}
        self._fitted.append(Model(float(point[0]), terms))
        return self._fitted[-1]

    def _guess(self, used: dict[Kind, Mask], scales: dict[Kind, Vector]) -> Vector | None:
        """An earlier fit of some of the same terms, which is a few Newton steps from this one."""
        for near in reversed(self._fitted):
            if near.terms.keys() <= {kind.name for kind in used}:
                parts = [
                    near.coefficients(kind)[used[kind]] * scale
                    if kind.name in near.terms
                    else 0 * scale
                    for kind, scale in scales.items()
                ]
                return np.concatenate([[near.intercept], *parts])
        return None

    def _most_negative(self, model: Model) -> dict[Kind, Mask]:
        kinds = [TERMS[name] for name in model.terms]
        found = {kind: self.term(kind).lowering(model.coefficients(kind)) for kind in kinds}
        lowest = min(values.min(initial=0) for values in found.values())
        return {kind: values == lowest for kind, values in found.items()} if lowest < 0 else {}

    def _side(self, name: str) -> Pairs:
        if name in (FEW_EDGES, MIXED) and name not in self._pairs:
            self._pairs[FEW_EDGES], self._pairs[MIXED] = _few(self._training)
        return self._pairs[name] if name in self._pairs else self._training.negatives(name)

    def _blocks(self, kinds: list[Kind], side: str) -> list[Array]:
        """The features of these terms, for one side's pairs."""
        missing = {kind: self.term(kind) for kind in kinds if (kind, side) not in self._features}
        found = self.backend.map(methodcaller("features", self._side(side)), missing.values())
        self._features |= {(kind, side): each for kind, each in zip(missing, found, strict=True)}
        return [self._features[kind, side] for kind in kinds]

    def _scales(self, recipe: Recipe, kind: Kind) -> Vector:
        if not recipe.standardised:
            return np.ones(len(self.term(kind).usable))
        if kind.name in self.shared.spreads:
            return self.shared.spreads[kind.name]
        return spreads(self.term(kind), self.shared.sample)


def _few(training: EdgeSplit) -> tuple[Pairs, Pairs]:
    """Rewired non-pairs stand beside matched ones: only they punish knowing what an assay sees."""
    stream = training.stream.named("few")
    edges = training.edges[stream.sample(len(training.edges), FEW)]
    drawn = [
        training.nulls.draw(null, edges, stream) for null in ("degree_matched", "configuration")
    ]
    return edges, Pairs.join(stream.xp, drawn)
