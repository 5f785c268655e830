"""The `logistic` space: the mean of one logistic regression for each layer."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gpu_starplast.backend.protocol import Backend, Workers
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evaluation.folds import Fold, from_own_edges
from gpu_starplast.evaluation.heldout import EDGES, draw_held_out
from gpu_starplast.evaluation.metrics import measure
from gpu_starplast.evaluation.selftest import MARGIN
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.base import Mask, Vector
from gpu_starplast.evidence.terms.layers import Layers, borrowing, has_weight, too_small
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.model.calibration import Gate, platt
from gpu_starplast.model.crossvalidation import MATCHED, FoldResult, fit_and_test, map_folds
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.integration import INTEGRATED, Integration
from gpu_starplast.model.model import ALL_LAYERS, Model, Scorer
from gpu_starplast.model.recipes import REPORTED
from gpu_starplast.model.shared_inputs import SharedFoldInputs


@dataclass(frozen=True, eq=False)
class LogisticFits:
    everything: Evidence
    folds: list[Fold]
    results: dict[str, FoldResult]  # by the fold's name

    @staticmethod
    def of(
        everything: Evidence,
        folds: list[Fold],
        shared: SharedFoldInputs,
        standards: dict[str, GeneSets],
        workers: Workers,
    ) -> "LogisticFits":
        """Fit and test each fold, and a second one for a large layer that none learned from.

        This model is not taught, so it leaves the standards aside.
        """
        fit = partial(_fit_fold, shared)
        results = map_folds(fit, folds, workers)
        unused = _largest_unused(folds, results)
        if unused and not (second := from_own_edges(unused)).shortfall:
            folds, results = [*folds, second], results | map_folds(fit, [second], workers)
        return LogisticFits(everything, folds, results)

    def integrate(self) -> Integration:
        everything, folds, results = self.everything, self.folds, self.results
        backend, gate = everything.backend, _gate(list(results.values()))
        ranking = "embedding" if gate.is_open else "logistic"
        models = [result.models[ranking] for result in results.values()]
        lenders = [model.coefficients(Layers) for model in models]
        borrowers = self._borrowers(ranking, lenders)

        def combined(own: Model | None = None) -> Model:
            mean = mean_model(backend, models, own)
            return mean.with_coefficients(
                Layers, borrowing(mean.coefficients(Layers), borrowers, lenders)
            )

        without = {
            fold.name: Scorer(combined(results[fold.name].models[ranking]), fold.evidence)
            for fold in folds
        }

        def test(fold: Fold) -> Vector:
            return backend.to_host(without[fold.name].logits(results[fold.name].held_out.pairs))

        raw = dict(zip(results, backend.map(test, folds), strict=True))
        sides = zip(*(results[name].matched(logits) for name, logits in raw.items()), strict=True)
        intercept, slope = platt(backend, *map(np.concatenate, sides))

        calibrated: dict[str, Vector] = {}

        def finish(fold: Fold) -> Scorer:
            result = results[fold.name]
            logits = result.logits[INTEGRATED] = intercept + slope * raw[fold.name]
            result.figures[INTEGRATED] = measure(result.held_out, logits, everything.genes)
            scaling = platt(backend, *result.matched(result.logits[ranking]))
            calibrated[fold.name] = scaling[0] + scaling[1] * result.logits[ranking]
            model = result.models[ranking].rescaled(*scaling)
            return Scorer(model, everything if fold.is_lone else fold.evidence)

        finished = zip(folds, backend.map(finish, folds), strict=True)
        by_layer = {fold.layer: scorer for fold, scorer in finished if fold.name == fold.layer}
        integrated = Scorer(combined().rescaled(intercept, slope), everything)
        return Integration(
            folds,
            results,
            self._one_fold_a_layer(ranking),
            {ALL_LAYERS: integrated} | by_layer,
            {
                f.layer: Scorer(results[f.name].models[ranking], f.evidence)
                for f in folds
                if f.name == f.layer
            },
            0.5 + MARGIN,
            {"ranked_by": ranking} | gate.facts,
            _notes(integrated, borrowers),
            without,
            calibrated={layer: calibrated[layer] for layer in by_layer},
        )

    def _borrowers(self, ranking: str, effects: list[Vector]) -> Mask:
        """The layers that are too small, that no fold read, or that are real but met no other."""
        layers = self.everything.layers
        read = np.isin(layers, [layer for fold in self.folds for layer in fold.evidence.layers])
        real = [
            fold.layer for fold in self.folds if self.results[fold.name].is_predictable(ranking)
        ]
        weighed = np.any([has_weight(each) for each in effects], axis=0)
        return too_small(self.everything) | ~read | (np.isin(layers, real) & ~weighed)

    def _one_fold_a_layer(self, ranking: str) -> list[str]:
        """A layer's two folds test the same edges. The stricter counts, unless it found nothing."""
        chosen: dict[str, str] = {}
        for fold in self.folds:
            if fold.layer not in chosen or not self.results[fold.layer].is_predictable(ranking):
                chosen[fold.layer] = fold.name
        return list(chosen.values())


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


def _gate(results: list[FoldResult]) -> Gate:
    with_it, without = (
        np.array([result.figures[name][MATCHED].auroc.value for result in results])
        for name in ("embedding", "logistic")
    )
    return Gate.of(with_it - without, np.array([r.held_out.parts[EDGES].stop for r in results]))


def _fit_fold(shared: SharedFoldInputs, fold: Fold) -> FoldResult:
    held_out = draw_held_out(fold)
    trainer = FoldTrainer(fold, shared, fold.training, held_out.pairs)
    return fit_and_test(trainer, held_out, REPORTED["logistic"])


def _largest_unused(folds: list[Fold], results: dict[str, FoldResult]) -> Fold | None:
    """The fold of a layer that outweighs all the layers from which any fold has learned.

    The space would then make no use of the shape of most of its edges.
    """
    network = folds[0].evidence.network
    sizes, read = np.array(network.sizes), np.zeros(len(network.layers), dtype=bool)
    for result in results.values():
        if result.is_predictable("logistic"):
            read |= has_weight(result.models["logistic"].coefficients(Layers))
    read &= ~too_small(folds[0].evidence)
    largest = max(folds, key=lambda fold: sizes[network.layers.index(fold.layer)])
    outweighs = sizes[network.layers.index(largest.layer)] > sizes[read].sum()
    return largest if outweighs and not largest.is_lone else None


def _notes(integrated: Scorer, borrowers: Mask) -> list[str]:
    layers = np.array(integrated.evidence.layers)
    is_weightless = ~has_weight(integrated.model.coefficients(Layers))
    lent = (
        "a fixed weight" if (borrowers | is_weightless).all() else "the typical weight of a layer"
    )
    return [
        *(
            f"{layer} could not be weighed on its own, and borrows {lent}."
            for layer in layers[borrowers]
        ),
        *(
            f"{layer} predicts no other layer better than random pairs would, so it has no weight."
            for layer in layers[is_weightless]
        ),
    ]
