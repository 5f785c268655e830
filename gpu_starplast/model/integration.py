"""From the folds' models to the calibrated ones that rank."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.heldout import EDGES
from gpu_starplast.evaluation.metrics import measure
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.base import Fitted, Vector
from gpu_starplast.evidence.terms.layers import Layers, at_least, borrowing, has_weight, too_small
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.model.calibration import Gate, platt
from gpu_starplast.model.crossvalidation import MATCHED, CrossValidation, FoldResult
from gpu_starplast.model.model import ALL_LAYERS, Model, Scorer
from gpu_starplast.model.recipes import RECIPES

INTEGRATED = "integrated"


@dataclass(frozen=True, eq=False)
class Integration:
    """The results include the integrated model, as `INTEGRATED`."""

    results: dict[str, FoldResult]  # by fold
    gate: Gate
    ranking: str  # the recipe behind the calibrated models
    scorers: dict[str, Scorer]  # calibrated; by layer, and `ALL_LAYERS`
    contributing: list[str]  # the folds that make the integrated model
    borrowers: list[str]


def integrate(
    everything: Evidence,
    validation: CrossValidation,
    asked: str,
) -> Integration:
    folds, results = validation.folds, validation.results
    backend, gate = everything.backend, _gate(list(results.values()))
    ranking = "embedding" if asked == "logistic" and gate.is_open else asked
    predictable = [fold for fold in folds if results[fold.name].is_predictable(ranking)]
    voting = predictable if predictable and ranking == "detailed" else folds
    contributing = [fold.name for fold in voting]
    tested = [results[name].models[ranking] for name in contributing]
    final = [results[name].final(ranking) for name in contributing]
    borrowers = _borrowers(everything, voting, final, [fold.layer for fold in predictable])

    def combined(models: list[Model], own: Model | None = None) -> Model:
        mean, lenders = mean_model(backend, models, own), [m.coefficients(Layers) for m in models]
        effects = mean.coefficients(Layers)
        if floor := RECIPES[ranking].edge_floor:
            effects = at_least(effects, floor * np.max([*map(has_weight, lenders)], axis=0))
        return mean.with_coefficients(Layers, borrowing(effects, borrowers, lenders))

    def test(fold: Fold) -> Vector:
        result = results[fold.name]
        model = combined(tested, result.models[ranking])
        return backend.to_host(Scorer(model, fold.evidence).logits(result.held_out.pairs))

    raw = dict(zip(results, backend.map(test, folds), strict=True))
    sides = zip(*(results[layer].matched(raw[layer]) for layer in contributing), strict=True)
    intercept, slope = platt(backend, *map(np.concatenate, sides))

    def extended(model: Model, layers: list[str]) -> Model:
        terms = {
            name: Fitted(part.coefficients, TERMS[name].extended(part.state, everything, layers))
            for name, part in model.terms.items()
        }
        return Model(model.intercept, terms)

    def finish(fold: Fold) -> Scorer:
        result = results[fold.name]
        logits = result.logits[INTEGRATED] = intercept + slope * raw[fold.name]
        result.figures[INTEGRATED] = measure(result.held_out, logits, everything.genes)
        scaling = platt(backend, *result.matched(result.logits[ranking]))
        model = result.final(ranking).rescaled(*scaling)
        if fold.is_lone:
            return Scorer(extended(model, [fold.layer]), everything)
        return Scorer(model, fold.evidence)

    finished = zip(folds, backend.map(finish, folds), strict=True)
    by_layer = {fold.layer: scorer for fold, scorer in finished if fold.name == fold.layer}
    integrated = combined(final).rescaled(intercept, slope)
    layers = np.array(everything.layers)
    integrated = extended(integrated, layers[has_weight(integrated.coefficients(Layers))].tolist())
    scorers = {ALL_LAYERS: Scorer(integrated, everything)} | by_layer
    return Integration(results, gate, ranking, scorers, contributing, layers[borrowers].tolist())


def mean_model(backend: Backend, models: list[Model], own: Model | None = None) -> Model:
    """The mean over folds, which counts zero where a source was held out.

    To score a fold's test pairs, pass its model as `own`.
    """
    terms = {
        name: TERMS[name].average(
            backend, [m.terms[name] for m in models], own.terms[name] if own else None
        )
        for name in models[0].terms
    }
    return Model(float(np.mean([model.intercept for model in models])), terms)


def _borrowers(
    everything: Evidence, folds: list[Fold], models: list[Model], predictable: list[str]
) -> np.ndarray:
    """The layers that are too small, that no fold could read, or that are real but met no other."""
    read = np.isin(everything.layers, [layer for fold in folds for layer in fold.evidence.layers])
    weighed = np.sum([has_weight(model.coefficients(Layers)) for model in models], axis=0) > 0
    return too_small(everything) | ~read | (np.isin(everything.layers, predictable) & ~weighed)


def _gate(results: list[FoldResult]) -> Gate:
    with_it, without = (
        np.array([result.figures[name][MATCHED].auroc.value for result in results])
        for name in ("embedding", "logistic")
    )
    edges = [result.held_out.parts[EDGES].stop for result in results]
    return Gate.of(with_it - without, np.array(edges))
