"""Fitting and testing every fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Workers
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.heldout import EDGES, HeldOut
from gpu_starplast.evaluation.metrics import Figures, measure
from gpu_starplast.evidence.terms.base import Vector
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.model import Model

MATCHED = "degree_matched"
# Standard errors above chance at which a layer is predictable.
PREDICTABLE = 3.0

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Each dict is by model name."""

    held_out: HeldOut
    models: dict[str, Model]  # fitted without the held-out genes
    logits: dict[str, Vector]
    figures: dict[str, dict[str, Figures]]

    def is_predictable(self, name: str) -> bool:
        auroc = self.figures[name]["configuration"].auroc
        return auroc.value > 0.5 + PREDICTABLE * auroc.standard_error

    def matched(self, logits: Vector) -> tuple[Vector, Vector]:
        """Of all test logits, those of the edges and of their degree-matched non-pairs."""
        return logits[self.held_out.parts[EDGES]], logits[self.held_out.parts[MATCHED]]


def map_folds(
    fit: Callable[[Fold], Result], folds: list[Fold], workers: Workers
) -> dict[str, Result]:
    """By the fold's name. The largest start first, so that all end at about the same time."""
    largest_first = sorted(folds, key=lambda fold: -len(fold.training.edges))
    found = dict(zip(largest_first, workers.map(fit, largest_first), strict=True))
    return {fold.name: found[fold] for fold in folds}


def fit_and_test(
    trainer: FoldTrainer,
    held_out: HeldOut,
    names: tuple[str, ...],
    groups: np.ndarray | None = None,
) -> FoldResult:
    models = {name: trainer.fit(name) for name in names}
    logits = {name: trainer.logits(model, "test") for name, model in models.items()}
    measured = thread_map(
        partial(measure, held_out, genes=trainer.evidence.genes, groups=groups), logits.values()
    )
    return FoldResult(held_out, models, logits, dict(zip(logits, measured, strict=True)))
