"""From the folds' models to the calibrated ones that rank."""

from dataclasses import dataclass, replace

import numpy as np

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.heldout import EDGES
from gpu_starplast.evaluation.metrics import measure
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Vector
from gpu_starplast.evidence.walks import make_walk
from gpu_starplast.model.calibration import Gate, platt
from gpu_starplast.model.crossvalidation import MATCHED, FoldResult
from gpu_starplast.model.layer_weights import (
    LEAST_WALKED,
    borrowing,
    has_weight,
    never_lowering,
    too_small,
)
from gpu_starplast.model.model import ALL_LAYERS, Learned, Model, Scorer
from gpu_starplast.model.shared_inputs import Groundwork
from gpu_starplast.numerics.spectral import Embedding

INTEGRATED = "integrated"


@dataclass(frozen=True, eq=False)
class Outcome:
    """The results include the integrated model, as `INTEGRATED`."""

    results: dict[str, FoldResult]  # by fold
    gate: Gate
    ranking: str  # the recipe behind the calibrated models
    scorers: dict[str, Scorer]  # calibrated; by layer, and `ALL_LAYERS`
    voters: list[str]  # the folds that make the integrated model
    borrowers: list[str]


def integrate(
    everything: Evidence,
    groundwork: Groundwork,
    folds: list[Fold],
    results: dict[str, FoldResult],
    asked: str,
) -> Outcome:
    backend, gate = everything.backend, _gate(list(results.values()))
    ranking = "embedding" if asked == "logistic" and gate.is_open else asked
    predictable = [fold for fold in folds if results[fold.name].is_predictable(ranking)]
    voting = predictable if predictable and ranking == "detailed" else folds
    voters = [fold.name for fold in voting]
    tested = [results[name].models[ranking] for name in voters]
    final = [results[name].final(ranking) for name in voters]
    borrowers = _borrowers(everything, voting, final, [fold.layer for fold in predictable])

    def test(fold: Fold) -> Vector:
        result = results[fold.name]
        model = borrowing(mean_model(backend, tested, result.models[ranking]), borrowers, tested)
        return backend.to_host(Scorer(model, fold.evidence).logits(result.held_out.pairs))

    raw = dict(zip(results, backend.map(test, folds), strict=True))
    sides = zip(*(results[layer].matched(raw[layer]) for layer in voters), strict=True)
    intercept, slope = platt(backend, *map(np.concatenate, sides))

    def walking_everything(model: Model, layers: list[str]) -> Model:
        if not model.learned.walk:
            return model
        walk = make_walk(everything, groundwork.strong, layers, groundwork.stream)
        return replace(model, learned=replace(model.learned, walk=walk))

    def finish(fold: Fold) -> Scorer:
        result = results[fold.name]
        logits = result.logits[INTEGRATED] = intercept + slope * raw[fold.name]
        result.figures[INTEGRATED] = measure(result.held_out, logits, everything.genes)
        scaling = platt(backend, *result.matched(result.logits[ranking]))
        model = result.final(ranking).rescaled(*scaling)
        if fold.is_lone:
            return Scorer(walking_everything(model, [fold.layer]), everything)
        return Scorer(model, fold.evidence)

    finished = zip(folds, backend.map(finish, folds), strict=True)
    by_layer = {fold.layer: scorer for fold, scorer in finished if fold.name == fold.layer}
    integrated = borrowing(mean_model(backend, final), borrowers, final).rescaled(intercept, slope)
    layers = np.array(everything.layers)
    integrated = walking_everything(integrated, layers[has_weight(integrated)].tolist())
    scorers = {ALL_LAYERS: Scorer(integrated, everything)} | by_layer
    return Outcome(results, gate, ranking, scorers, voters, layers[borrowers].tolist())


def mean_model(backend: Backend, models: list[Model], own: Model | None = None) -> Model:
    """The mean over folds, which counts zero where a source was held out.

    Profiles and singular vectors differ by fold, so they stand side by side. Other folds' walks
    and vectors have seen a fold's layer: to score its test pairs, pass its model as `own`.
    """

    def side_by_side(name: str, sources: list[Model]) -> Vector:
        return np.concatenate([model.coefficients[name] for model in sources]) / len(sources)

    mean, first = {}, own or models[0]
    learned = Learned(walk=first.learned.walk)
    for name in first.coefficients:
        if name == "experiments":
            # Which genes one assay can see says nothing of which genes belong together.
            mean[name] = (side_by_side(name, models).reshape(-1, 3) * [1, 1, 0]).ravel()
            learned = replace(learned, profiles=sum((m.learned.profiles for m in models), ()))
        elif name == "embedding":
            sources = [own] if own else models
            mean[name] = side_by_side(name, sources)
            learned = replace(learned, embedding=_joined(backend, sources))
        else:
            mean[name] = np.mean([model.coefficients[name] for model in models], axis=0)
    if learned.walk:
        least = LEAST_WALKED * np.max([has_weight(model) for model in models], axis=0)
        mean["layers"] = never_lowering(mean["layers"], least)
    return Model(float(np.mean([model.intercept for model in models])), mean, learned)


def _joined(backend: Backend, models: list[Model]) -> Embedding:
    embeddings = [model.learned.embedding for model in models if model.learned.embedding]
    firsts = np.cumsum([0] + [len(model.coefficients["embedding"]) for model in models])
    return Embedding(
        backend.xp.concatenate([each.vectors for each in embeddings], axis=1),
        np.concatenate([e.groups + first for e, first in zip(embeddings, firsts, strict=False)]),
    )


def _borrowers(
    everything: Evidence, folds: list[Fold], models: list[Model], predictable: list[str]
) -> np.ndarray:
    """The layers that are too small, that no fold could read, or that are real but met no other."""
    read = np.isin(everything.layers, [layer for fold in folds for layer in fold.evidence.layers])
    weighed = np.sum([has_weight(model) for model in models], axis=0) > 0
    return too_small(everything) | ~read | (np.isin(everything.layers, predictable) & ~weighed)


def _gate(results: list[FoldResult]) -> Gate:
    with_it, without = (
        np.array([result.figures[name][MATCHED].auroc.value for result in results])
        for name in ("embedding", "logistic")
    )
    edges = [result.held_out.parts[EDGES].stop for result in results]
    return Gate.of(with_it - without, np.array(edges))
