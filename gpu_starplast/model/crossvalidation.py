"""Fit and test every fold, then integrate and calibrate."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gpu_starplast.backend.protocol import Workers
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.heldout import EDGES, HeldOut, draw_held_out
from gpu_starplast.evaluation.metrics import Figures, measure
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Vector
from gpu_starplast.model.fitting import RECIPES, FoldTrainer
from gpu_starplast.model.integration import Gate, mean_model, platt
from gpu_starplast.model.layer_weights import borrowing, too_small
from gpu_starplast.model.model import Model, Scorer
from gpu_starplast.model.reference import Reference

INTEGRATED = "integrated"
MATCHED = "degree_matched"


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Each dict is by model name."""

    held_out: HeldOut
    models: dict[str, Model]
    logits: dict[str, Vector]
    figures: dict[str, dict[str, Figures]]

    def matched(self, logits: Vector) -> tuple[Vector, Vector]:
        """Of all test logits, those of the edges and of their degree-matched non-pairs."""
        return logits[self.held_out.parts[EDGES]], logits[self.held_out.parts[MATCHED]]


@dataclass(frozen=True, eq=False)
class Outcome:
    """The results include the integrated model, as `INTEGRATED`."""

    results: dict[str, FoldResult]  # by layer
    gate: Gate
    ranking: str  # the recipe behind the calibrated models
    integrated: Model
    by_layer: dict[str, Model]
    borrowers: list[str]


def fit_folds(
    folds: list[Fold], reference: Reference, recipes: list[str], workers: Workers
) -> dict[str, FoldResult]:
    largest_first = sorted(folds, key=lambda fold: -len(fold.training.edges))
    found = workers.map(partial(_fit_fold, reference, recipes), largest_first)
    by_layer = {fold.layer: result for fold, result in zip(largest_first, found, strict=True)}
    return {fold.layer: by_layer[fold.layer] for fold in folds}


def integrate(
    everything: Evidence, folds: list[Fold], results: dict[str, FoldResult], asked: str
) -> Outcome:
    backend, gate = everything.backend, _gate(list(results.values()))
    ranking = "embedding" if asked == "logistic" and gate.is_open else asked
    models = [result.models[ranking] for result in results.values()]
    weighed = {layer for fold in folds for layer in fold.evidence.layers}
    unweighed = np.array([layer not in weighed for layer in everything.layers], dtype=bool)
    borrowers = too_small(everything) | unweighed

    def mean(own: Model | None = None) -> Model:
        return borrowing(mean_model(backend, models, own), borrowers)

    def test(fold: Fold) -> Vector:
        result = results[fold.layer]
        scorer = Scorer(mean(result.models[ranking]), fold.evidence)
        return backend.to_host(scorer.logits(result.held_out.pairs))

    raw = dict(zip(results, backend.map(test, folds), strict=True))
    sides = zip(*(results[layer].matched(logits) for layer, logits in raw.items()), strict=True)
    intercept, slope = platt(backend, *map(np.concatenate, sides))

    def finish(layer: str) -> Model:
        result = results[layer]
        logits = result.logits[INTEGRATED] = intercept + slope * raw[layer]
        result.figures[INTEGRATED] = measure(result.held_out, logits, everything.genes)
        own_scaling = platt(backend, *result.matched(result.logits[ranking]))
        return result.models[ranking].rescaled(*own_scaling)

    by_layer = dict(zip(results, backend.map(finish, results), strict=True))
    named = [layer for layer, flag in zip(everything.layers, borrowers, strict=True) if flag]
    return Outcome(results, gate, ranking, mean().rescaled(intercept, slope), by_layer, named)


def _fit_fold(reference: Reference, recipes: list[str], fold: Fold) -> FoldResult:
    held_out = draw_held_out(fold)
    trainer = FoldTrainer(fold, reference, held_out.pairs)
    models = {name: trainer.fit(RECIPES[name]) for name in recipes}
    logits = {n: fold.evidence.backend.to_host(trainer.test_logits(m)) for n, m in models.items()}
    figures = {name: measure(held_out, each, fold.evidence.genes) for name, each in logits.items()}
    return FoldResult(held_out, models, logits, figures)


def _gate(results: list[FoldResult]) -> Gate:
    with_it, without = (
        np.array([result.figures[name][MATCHED].auroc.value for result in results])
        for name in ("embedding", "logistic")
    )
    edges = [result.held_out.parts[EDGES].stop for result in results]
    return Gate.of(with_it - without, np.array(edges))
