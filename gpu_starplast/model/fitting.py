"""Fitting the models of one fold."""

from itertools import pairwise
from operator import methodcaller

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.folds import EdgeSplit, Fold
from gpu_starplast.evidence.terms.base import Fitted, Mask, Term, Vector
from gpu_starplast.evidence.terms.layers import Layers, supported_layers
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.evidence.terms.training import Training, visible_part
from gpu_starplast.model.model import Model
from gpu_starplast.model.recipes import RECIPES, Recipe
from gpu_starplast.model.shared_inputs import SharedFoldInputs, spreads
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs

# In logits: the standard deviation, over the edges, below which a feature leaves a monotone model.
NEGLIGIBLE = 0.1

Kind = type[Term]


class FoldTrainer(Training):
    """Fits and tests recipes on one fold, computing each feature of each pair once.

    Supervised terms learn from all the edges of `split`, and the weights from `at_most` of them.
    """

    def __init__(
        self,
        fold: Fold,
        shared: SharedFoldInputs,
        split: EdgeSplit,
        test: Pairs,
        at_most: int | None = None,
    ) -> None:
        own = shared.summaries.get(fold.layer) if fold.is_lone else None
        own = visible_part(fold.evidence, own, fold.evidence.visible) if own else None
        super().__init__(fold.evidence, shared.summaries, own)
        self.fold, self.shared, self.backend = fold, shared, fold.evidence.backend
        self.edges, self.stream, self._at_most = split.edges, fold.stream, at_most
        self._split, self._test = split.sample(at_most or len(split.edges)), test
        self._features: dict[tuple[Kind, str], Array] = {}
        self._fitted: list[Model] = []

    def fit(self, name: str) -> Model:
        recipe = RECIPES[name]
        used = {kind: self.term(kind).trainable(self) for kind in recipe.terms}
        model = self._fit(recipe, used)
        # More evidence must never lower a pair: what would, leaves, and the rest is refitted.
        # So does what hardly moves the logit, since each feature slows the search.
        while recipe.monotone and (wrong := self._weakest(model)):
            used |= {kind: used[kind] & ~mask for kind, mask in wrong.items()}
            model = self._fit(recipe, used)
        for kind in used:
            kept = self.term(kind).constrained(model.coefficients(kind), self, recipe.edge_floor)
            model = model.with_coefficients(kind, kept)
        return model

    def on_all_edges(self) -> "FoldTrainer":
        """For a last fit, which is never tested. What did not learn from the edges is kept."""
        whole = FoldTrainer(self.fold, self.shared, self.fold.whole, self._test, self._at_most)
        whole._terms = {kind: term for kind, term in self._terms.items() if not kind.is_supervised}
        return whole

    def pairs(self, side: str) -> Pairs:
        """`side` is "test", "edges" or the name of a null."""
        if side == "test":
            return self._test
        return self._split.edges if side == "edges" else self._split.negatives(side)

    def logits(self, model: Model, side: str) -> Vector:
        logits = self.backend.xp.full(len(self.pairs(side)), model.intercept)
        weights = {TERMS[name]: part.coefficients for name, part in model.terms.items()}
        weights = {kind: each[self.term(kind).usable] for kind, each in weights.items()}
        weighed = [kind for kind, each in weights.items() if each.any()]
        for kind, block in zip(weighed, self._blocks(weighed, side), strict=True):
            logits += self.backend.to_device(weights[kind]) @ block
        return self.backend.to_host(logits)

    @lazy
    def supported(self) -> Mask:
        term = self.term(Layers)
        if not term.usable.any():
            return term.usable[::2]
        sides = (self._blocks([Layers], side)[0] for side in ("edges", "degree_matched"))
        return supported_layers(term, *sides)

    def _fit(self, recipe: Recipe, used: dict[Kind, Mask]) -> Model:
        xp, present = self.backend.xp, [kind for kind, mask in used.items() if mask.any()]
        scales = {kind: self._scales(recipe, kind)[used[kind]] for kind in present}
        ends = np.cumsum([0, *map(len, scales.values())])
        names = ("edges", *recipe.nulls)
        bounds = np.cumsum([0, *(len(self.pairs(name)) for name in names)]).tolist()
        design = xp.empty((int(ends[-1]), bounds[-1]))
        blocks = zip(*(self._blocks(present, name) for name in names), strict=True)
        for kind, sides, start, end in zip(present, blocks, ends, ends[1:], strict=False):
            chosen = used[kind][self.term(kind).usable]
            rows = slice(None) if chosen.all() else self.backend.to_device(np.flatnonzero(chosen))
            factors = self.backend.to_device(1 / scales[kind])[:, None]
            for block, (first, last) in zip(sides, pairwise(bounds), strict=True):
                xp.multiply(block[rows], factors, out=design[start:end, first:last])
        labels = xp.arange(design.shape[1]) < bounds[1]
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

    def _weakest(self, model: Model) -> dict[Kind, Mask]:
        """Marks the feature that moves the logit least or most wrongly, if that is too little."""
        found = {}
        for kind in (TERMS[name] for name in model.terms):
            term, effects = self.term(kind), np.full(len(model.coefficients(kind)), np.inf)
            weighed = (model.coefficients(kind) != 0) & term.is_prunable
            if weighed.any():
                effects[term.usable] = self._spreads(kind)
                effects = np.where(
                    weighed, effects * np.where(weighed, model.coefficients(kind), 1), np.inf
                )
            found[kind] = effects
        lowest = min(effects.min(initial=np.inf) for effects in found.values())
        return (
            {kind: effects == lowest for kind, effects in found.items()}
            if lowest < NEGLIGIBLE
            else {}
        )

    def _spreads(self, kind: Kind) -> Vector:
        """Each usable feature's standard deviation over the edges."""
        return self.backend.to_host(self._blocks([kind], "edges")[0].std(axis=1))

    def _blocks(self, kinds: list[Kind], side: str) -> list[Array]:
        """The features of these terms, for one side's pairs."""
        missing = {kind: self.term(kind) for kind in kinds if (kind, side) not in self._features}
        found = self.backend.map(methodcaller("features", self.pairs(side)), missing.values())
        self._features |= {(kind, side): each for kind, each in zip(missing, found, strict=True)}
        return [self._features[kind, side] for kind in kinds]

    def _scales(self, recipe: Recipe, kind: Kind) -> Vector:
        if not recipe.standardised:
            return np.ones(len(self.term(kind).usable))
        if kind.name in self.shared.spreads:
            return self.shared.spreads[kind.name]
        return spreads(self.term(kind), self.shared.sample)
