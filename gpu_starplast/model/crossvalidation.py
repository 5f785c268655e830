"""Fitting and testing every fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Workers
from gpu_starplast.evaluation.folds import Fold, from_own_edges
from gpu_starplast.evaluation.heldout import EDGES, HeldOut, draw_held_out
from gpu_starplast.evaluation.metrics import Figures, measure
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.evidence.terms.layers import Layers, has_weight, too_small
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.model import Model
from gpu_starplast.model.recipes import RECIPES, REPORTED
from gpu_starplast.model.shared_inputs import SharedFoldInputs

MATCHED = "degree_matched"
# Standard errors above chance at which a layer is predictable. A profile fits even a random
# layer's training edges, and would bring that noise into the mean.
PREDICTABLE = 3.0


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Each dict is by model name."""

    held_out: HeldOut
    models: dict[str, Model]  # fitted without the held-out genes
    refitted: dict[str, Model]  # on all the layer's edges, where that is worth the time
    logits: dict[str, Vector]
    figures: dict[str, dict[str, Figures]]

    def final(self, name: str) -> Model:
        return self.refitted.get(name, self.models[name])

    def is_predictable(self, name: str) -> bool:
        auroc = self.figures[name]["configuration"].auroc
        return auroc.value > 0.5 + PREDICTABLE * auroc.standard_error

    def matched(self, logits: Vector) -> tuple[Vector, Vector]:
        """Of all test logits, those of the edges and of their degree-matched non-pairs."""
        return logits[self.held_out.parts[EDGES]], logits[self.held_out.parts[MATCHED]]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    folds: list[Fold]
    results: dict[str, FoldResult]  # by the fold's name


def cross_validate(
    folds: list[Fold], shared: SharedFoldInputs, model: str, workers: Workers
) -> CrossValidation:
    """Fit and test each fold, and a second one for a large layer that none of them learned from."""
    results = _fit_folds(folds, shared, model, workers)
    unused = _largest_unused(folds, results, model)
    if unused and not (second := from_own_edges(unused)).shortfall:
        return CrossValidation(
            [*folds, second], results | _fit_folds([second], shared, model, workers)
        )
    return CrossValidation(folds, results)


def _fit_folds(
    folds: list[Fold], shared: SharedFoldInputs, model: str, workers: Workers
) -> dict[str, FoldResult]:
    largest_first = sorted(folds, key=lambda fold: -len(fold.training.edges))
    found = workers.map(partial(_fit_fold, shared, model), largest_first)
    by_layer = {fold.name: result for fold, result in zip(largest_first, found, strict=True)}
    return {fold.name: by_layer[fold.name] for fold in folds}


def _largest_unused(folds: list[Fold], results: dict[str, FoldResult], model: str) -> Fold | None:
    """The fold of a layer that outweighs all the layers from which any fold has learned.

    The space would then make no use of the shape of most of its edges.
    """
    network = folds[0].evidence.network
    sizes, read = np.array(network.sizes), np.zeros(len(network.layers), dtype=bool)
    for result in results.values():
        if result.is_predictable(model):
            read |= has_weight(result.models[model].coefficients(Layers)) & ~too_small(
                folds[0].evidence
            )
    largest = max(folds, key=lambda fold: sizes[network.layers.index(fold.layer)])
    outweighs = sizes[network.layers.index(largest.layer)] > sizes[read].sum()
    return largest if outweighs and not largest.is_lone else None


def _fit_fold(shared: SharedFoldInputs, asked: str, fold: Fold) -> FoldResult:
    held_out, to_host = draw_held_out(fold), fold.evidence.backend.to_host
    trainer = FoldTrainer(fold, shared, held_out.pairs)
    models = {name: trainer.fit(name) for name in REPORTED[asked]}
    logits = {name: to_host(trainer.test_logits(model)) for name, model in models.items()}
    measured = thread_map(partial(measure, held_out, genes=fold.evidence.genes), logits.values())
    figures = dict(zip(logits, measured, strict=True))
    # A profile has hundreds of parameters, and gains from the edges that were held out.
    is_supervised = any(
        k.is_supervised and trainer.term(k).usable.any() for k in RECIPES[asked].terms
    )
    refitted = {asked: trainer.refit(asked)} if is_supervised else {}
    return FoldResult(held_out, models, refitted, logits, figures)
