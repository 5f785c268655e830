"""Fitting the models of one fold."""

from copy import copy
from dataclasses import replace
from operator import methodcaller

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import Fold, Side
from gpu_starplast.evidence.coordinates import Coordinates, coordinates_of
from gpu_starplast.evidence.profiles import learn_profile
from gpu_starplast.evidence.terms import Term, Vector
from gpu_starplast.evidence.walks import make_walk
from gpu_starplast.model.layer_weights import (
    LEAST_WALKED,
    borrowing,
    never_lowering,
    supported,
    too_small,
)
from gpu_starplast.model.model import Learned, Model, make_term
from gpu_starplast.model.recipes import FEW_EDGES, MIXED, RECIPES, Recipe
from gpu_starplast.model.shared_inputs import Groundwork, spreads
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.spectral import embed

DIMENSIONS = 24
# The detailed model weighs a dozen features, which these few edges settle. Its profile reads all.
FEW = 3000

Mask = NDArray[np.bool_]


class FoldTrainer:
    """Fits and tests recipes on one fold, computing each feature of each pair once."""

    def __init__(self, fold: Fold, groundwork: Groundwork, test_pairs: Pairs) -> None:
        self.fold, self.groundwork, self.backend = fold, groundwork, fold.evidence.backend
        self._learned, self._fitted = Learned(), list[Model]()
        self._start_on(fold.training, test_pairs)

    def fit(self, name: str) -> Model:
        recipe = RECIPES[name]
        used = {term: self._used(term) for term in recipe.terms}
        model = self._fit(recipe, used)
        # More evidence must never lower a pair: what would, leaves, and the rest is refitted.
        while recipe.monotone and (wrong := _most_negative(model)):
            used |= {term: used[term] & ~mask for term, mask in wrong.items()}
            model = self._fit(recipe, used)
        if "layers" not in used:
            return model
        least = np.where(self._supported & ("walks" in used), LEAST_WALKED, 0.0)
        layers = {"layers": never_lowering(model.coefficients["layers"], least)}
        model = replace(model, coefficients=model.coefficients | layers)
        return borrowing(model, too_small(self.fold.evidence), [model])

    def refit(self, name: str) -> Model:
        """The model fitted again on all the layer's edges, with the same layers and walk."""
        whole = copy(self)
        whole._start_on(self.fold.whole, self._pairs["test"])
        return whole.fit(name)

    def test_logits(self, model: Model) -> Array:
        logits = self.backend.xp.full(len(self._pairs["test"]), model.intercept)
        weighed = [name for name, values in model.coefficients.items() if values.any()]
        for name, block in zip(weighed, self._blocks(weighed, "test"), strict=True):
            usable = self._term(name).usable
            logits += self.backend.to_device(model.coefficients[name][usable]) @ block
        return logits

    def _start_on(self, training: Side, test_pairs: Pairs) -> None:
        self._training, self._learned = training, replace(self._learned, profiles=())
        self._pairs = {"edges": training.edges, "test": test_pairs}
        self._terms: dict[str, Term] = {}
        self._features: dict[tuple[str, str], Array] = {}

    def _fit(self, recipe: Recipe, used: dict[str, Mask]) -> Model:
        xp, present = self.backend.xp, [name for name, mask in used.items() if mask.any()]
        scales = {name: self._scales(recipe, name)[used[name]] for name in present}
        ends = np.cumsum([0, *map(len, scales.values())])
        positives, negatives = (len(self._side(side)) for side in recipe.sides)
        design = xp.empty((int(ends[-1]), positives + negatives))
        blocks = zip(*(self._blocks(present, side) for side in recipe.sides), strict=True)
        for name, sides, start, end in zip(present, blocks, ends, ends[1:], strict=False):
            chosen = used[name][self._term(name).usable]
            rows = slice(None) if chosen.all() else self.backend.to_device(np.flatnonzero(chosen))
            factors = self.backend.to_device(1 / scales[name])[:, None]
            for block, part in zip(sides, (np.s_[:positives], np.s_[positives:]), strict=True):
                xp.multiply(block[rows], factors, out=design[start:end, part])
        guess = self._guess(used, scales)
        labels = xp.arange(design.shape[1]) < positives
        fitted = fit_logistic(self.backend, design, labels, guess=guess)

        coefficients = {name: np.zeros(len(mask)) for name, mask in used.items()}
        for name, start, end in zip(present, ends, ends[1:], strict=False):
            coefficients[name][used[name]] = fitted[1:][start:end] / scales[name]
        learned = Learned(
            self._learned.embedding if "embedding" in used else None,
            self._learned.walk if "walks" in used else None,
            self._learned.profiles if "experiments" in used else (),
        )
        model = Model(float(fitted[0]), coefficients, learned)
        self._fitted.append(model)
        return model

    def _guess(self, used: dict[str, Mask], scales: dict[str, Vector]) -> Vector | None:
        """An earlier fit of some of the same terms, which is a few Newton steps from this one."""
        for near in reversed(self._fitted):
            if near.coefficients.keys() <= used.keys():
                known = {n: near.coefficients.get(n, np.zeros(len(used[n]))) for n in scales}
                parts = [known[name][used[name]] * scale for name, scale in scales.items()]
                return np.concatenate([[near.intercept], *parts])
        return None

    def _term(self, name: str) -> Term:
        if name not in self._terms:
            self._learn(name)
            self._terms[name] = make_term(name, self.fold.evidence, self._learned)
        return self._terms[name]

    def _learn(self, name: str) -> None:
        fold, evidence, learned = self.fold, self.fold.evidence, self._learned
        if name == "embedding" and not learned.embedding:
            embedding = embed(evidence.graph, DIMENSIONS, fold.stream.named("embedding"))
            self._learned = replace(learned, embedding=embedding)
        if name == "walks" and not learned.walk:
            layers = [
                n for n, flag in zip(evidence.network.layers, self._supported, strict=True) if flag
            ]
            layers += [fold.layer] * fold.is_lone
            walk = make_walk(evidence, self.groundwork.strong, layers, self.groundwork.stream)
            self._learned = replace(learned, walk=walk)
        if name == "experiments" and evidence.readable.any():
            profile = learn_profile(self._coordinates, self._training.edges)
            self._learned = replace(learned, profiles=(profile,))

    def _side(self, name: str) -> Pairs:
        if name in (FEW_EDGES, MIXED) and name not in self._pairs:
            self._pairs[FEW_EDGES], self._pairs[MIXED] = _few(self._training)
        return self._pairs[name] if name in self._pairs else self._training.negatives(name)

    def _blocks(self, names: list[str], side: str) -> list[Array]:
        """The features of these terms, for one side's pairs."""
        missing = {name: self._term(name) for name in names if (name, side) not in self._features}
        found = self.backend.map(methodcaller("features", self._side(side)), missing.values())
        self._features |= {(name, side): each for name, each in zip(missing, found, strict=True)}
        return [self._features[name, side] for name in names]

    def _scales(self, recipe: Recipe, name: str) -> Vector:
        if not recipe.standardised:
            return np.ones(len(self._term(name).usable))
        if name in self.groundwork.spreads:
            return self.groundwork.spreads[name]
        return spreads(self.backend, self._term(name), self.groundwork.sample)

    def _used(self, name: str) -> Mask:
        return self._supported.repeat(2) if name == "layers" else self._term(name).usable

    @lazy
    def _coordinates(self) -> Coordinates:
        return coordinates_of(self.fold.evidence)

    @lazy
    def _supported(self) -> Mask:
        """The layers that may be read, are large enough to weigh, and are better than random."""
        found, sides = self._term("layers").usable[::2].copy(), ("edges", "degree_matched")
        if found.any():
            recorded = (self._blocks(["layers"], side)[0][1::2] for side in sides)
            hits = [self.backend.to_host(rows.sum(axis=1)) for rows in recorded]
            positives, negatives = (len(self._side(side)) for side in sides)
            found[found] = supported(hits[0], hits[1], positives / (positives + negatives))
        return found & ~too_small(self.fold.evidence)


def _few(training: Side) -> tuple[Pairs, Pairs]:
    """Rewired non-pairs stand beside matched ones: only they punish knowing what an assay sees."""
    stream = training.stream.named("few")
    edges = training.edges[stream.sample(len(training.edges), FEW)]
    drawn = [
        training.nulls.draw(null, edges, stream) for null in ("degree_matched", "configuration")
    ]
    return edges, Pairs.join(stream.xp, drawn)


def _most_negative(model: Model) -> dict[str, Mask]:
    """Layers are left to `never_lowering`: a layer's two features only mean something together."""
    others = {name: values for name, values in model.coefficients.items() if name != "layers"}
    lowest = min(values.min(initial=0) for values in others.values())
    return {name: values == lowest for name, values in others.items()} if lowest < 0 else {}
