"""The default space: one ranking with fixed weights, and a fitted model for each layer.

Each fold tests both. The ranking is calibrated on training genes, and reported on held-out ones.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gpu_starplast.backend.protocol import Workers, together
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evaluation.folds import Fold, from_own_edges
from gpu_starplast.evaluation.heldout import draw_held_out
from gpu_starplast.evaluation.metrics import Auroc, Scored, measure
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.model.calibration import platt
from gpu_starplast.model.crossvalidation import (
    MATCHED,
    PREDICTABLE,
    FoldResult,
    fit_and_test,
    map_folds,
)
from gpu_starplast.model.default_weights import default_model
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.integration import INTEGRATED, Integration
from gpu_starplast.model.layer_model import layer_scorers
from gpu_starplast.model.model import ALL_LAYERS, Scorer
from gpu_starplast.model.recipes import FEW_EDGES, REPORTED
from gpu_starplast.model.shared_inputs import SharedFoldInputs
from gpu_starplast.model.teaching import Lesson, teach
from gpu_starplast.numerics.pairs import Pairs

# AUROCs of the ranking against rewirings. It is not fitted to the layers, so a little above chance
# is a real finding. Below `WEAK`, a calibration on it would make even clear modules look doubtful.
SOUND, WEAK = 0.52, 0.55


@dataclass(frozen=True, eq=False)
class FoldFit:
    result: FoldResult  # in which the logits of `INTEGRATED` are not yet calibrated
    integrated: Scorer
    # The default ranking on training genes: edges, degree-matched non-pairs, and against rewirings.
    of_edges: Vector
    of_matched: Vector
    training_auroc: Auroc
    # The layer's calibrated scorer, and the same without the test edges. None in a second fold.
    scorers: tuple[Scorer, Scorer] | None
    calibrated: Vector | None  # the latter's logits of the test pairs, on the former's scale


@dataclass(frozen=True, eq=False)
class DetailedFits:
    training: Training  # on all the evidence
    folds: list[Fold]
    fits: dict[str, FoldFit]  # by the fold's name
    pooled: list[str]  # the folds that calibrate the ranking and give the verdict
    lessons: dict[str, Lesson]  # by standard

    @staticmethod
    def of(
        everything: Evidence,
        folds: list[Fold],
        shared: SharedFoldInputs,
        standards: dict[str, GeneSets],
        workers: Workers,
    ) -> "DetailedFits":
        """Where the layers do not predict each other, each is also predicted from its own edges."""
        fit, training = partial(_fit_fold, shared), Training(everything, shared.summaries)

        def learn() -> dict[str, Lesson]:
            default_model(training)
            lessons = everything.backend.map(partial(teach, training), standards.values())
            return dict(zip(standards, lessons, strict=True))

        fits, lessons = together(
            everything.backend,
            partial(map_folds, fit, folds, workers),
            learn,
        )
        # A random layer has no weight, so it has no say in whether the space is sound either.
        real = [
            f
            for f in folds
            if f.layer in training.reliabilities or shared.summaries[f.layer].is_computed
        ]
        pooled = _vouching(real or folds)
        auroc = Auroc.pool([fits[fold.name].training_auroc for fold in pooled])
        # The detailed model's interval is about as wide as the ranking's will be.
        tests = [
            fits[fold.name].result.figures["detailed"]["configuration"].auroc for fold in pooled
        ]
        if real and auroc.value < max(WEAK, SOUND + PREDICTABLE * Auroc.pool(tests).standard_error):
            second = [from_own_edges(fold) for fold in real if not fold.is_lone]
            second = [fold for fold in second if not fold.shortfall]
            folds, fits = [*folds, *second], fits | map_folds(fit, second, workers)
            pooled = _vouching(list({fold.layer: fold for fold in [*real, *second]}.values()))
        return DetailedFits(training, folds, fits, [fold.name for fold in pooled], lessons)

    def integrate(self) -> Integration:
        everything, results = (
            self.training.evidence,
            {n: fit.result for n, fit in self.fits.items()},
        )
        intercept, slope = self._calibration()

        def calibrate(result: FoldResult) -> None:
            logits = result.logits[INTEGRATED] = intercept + slope * result.logits[INTEGRATED]
            result.figures[INTEGRATED] = measure(
                result.held_out, logits, everything.genes, self.folds[0].groups
            )

        everything.backend.map(calibrate, results.values())
        model = default_model(self.training).rescaled(intercept, slope)
        integrated = Scorer(model, everything).with_model(model, *self.training.learned)
        by_layer = {name: fit.scorers for name, fit in self.fits.items() if fit.scorers}
        lessons = self.lessons.values()
        taught = {name: each.scorer for name, each in self.lessons.items() if each.scorer}
        return Integration(
            self.folds,
            results,
            self.pooled,
            {ALL_LAYERS: integrated}
            | {layer: scorers[0] for layer, scorers in by_layer.items()}
            | taught,
            {layer: scorers[1] for layer, scorers in by_layer.items()},
            SOUND,
            {"ranked_by": "detailed"},
            [*self._notes(), *(note for lesson in lessons for note in lesson.notes)],
            {name: fit.integrated for name, fit in self.fits.items()},
            [row for lesson in lessons for row in lesson.grades],
            {name: fit.calibrated for name, fit in self.fits.items() if fit.calibrated is not None},
        )

    def _calibration(self) -> tuple[float, float]:
        """Platt scaling on training pairs, with folds in the proportions of their test edges."""
        fits = [self.fits[name] for name in self.pooled]
        sizes = np.array(
            [len(fit.result.matched(fit.result.logits[INTEGRATED])[0]) for fit in fits]
        )
        at_hand = np.array([min(len(fit.of_edges), len(fit.of_matched)) for fit in fits])
        counts = np.ceil(sizes * (at_hand / sizes).min()).astype(int)
        sides = [
            [side[np.arange(count) * len(side) // count] for side in (fit.of_edges, fit.of_matched)]
            for fit, count in zip(fits, counts, strict=True)
        ]
        return platt(self.training.evidence.backend, *map(np.concatenate, zip(*sides, strict=True)))

    def _notes(self) -> list[str]:
        notes = []
        for layer, summary in self.training.summaries.items():
            reliability = self.training.reliabilities.get(layer, 0)
            if summary.is_computed:
                notes.append(
                    f"{layer} was computed from the table, so it counts through the table alone."
                )
            elif summary.sample is None:
                notes.append(
                    f"{layer} is too small to judge, and borrows the weight of a sound layer."
                )
            elif not reliability:
                notes.append(
                    f"{layer} has no more structure or outside support than random pairs would, so "
                    "it has no weight."
                )
            elif reliability < 1:
                notes.append(
                    f"{layer} is little better than random pairs, and has {reliability:.0%} weight."
                )
        return notes


def _vouching(folds: list[Fold]) -> list[Fold]:
    return [fold for fold in folds if fold.vouches] or folds


def _fit_fold(shared: SharedFoldInputs, fold: Fold) -> FoldFit:
    held_out, backend = draw_held_out(fold), fold.evidence.backend
    trainer = FoldTrainer(fold, shared, fold.training, held_out.pairs, FEW_EDGES)
    result, model = (
        fit_and_test(trainer, held_out, REPORTED["detailed"], fold.groups),
        default_model(trainer),
    )
    result.logits[INTEGRATED] = trainer.logits(model, "test")
    logits = {side: trainer.logits(model, side) for side in ("edges", MATCHED, "configuration")}

    def scored(side: str) -> Scored:
        pairs = trainer.pairs(side)
        return Scored.sort(Pairs(backend.to_host(pairs.a), backend.to_host(pairs.b)), logits[side])

    scorers, calibrated = None, None
    if fold.name == fold.layer:
        answering, tested = layer_scorers(trainer, result.models["detailed"])
        raw = backend.to_host(tested.logits(held_out.pairs))
        intercept, slope = platt(backend, *result.matched(raw))
        scorers = answering.with_model(answering.model.rescaled(intercept, slope)), tested
        calibrated = intercept + slope * raw
    return FoldFit(
        result,
        Scorer(model, fold.evidence).with_model(model, *trainer.learned),
        logits["edges"],
        logits[MATCHED],
        Auroc.of(scored("edges"), scored("configuration"), fold.evidence.genes),
        scorers,
        calibrated,
    )
