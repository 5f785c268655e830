"""The steps that a build and a self-test share: guard the evidence, then make the folds."""

import numpy as np

from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.folds import Fold, hold_out_groups, make_fold
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.inputs.dataset import Dataset
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.space.settings import Settings


def banned_evidence(data: Dataset, settings: Settings) -> list[guard.Removal]:
    excluded = [removal for label in settings.exclude for removal in guard.exclusion(data, label)]
    return guard.distinct_removals([*guard.never_evidence(data), *excluded])


def target_layers(data: Dataset, evidence: Evidence) -> list[str]:
    """The layers whose edges may be predicted."""
    targets = [layer for layer in evidence.layers if data.layers[layer].kind == "measured"]
    if not targets:
        raise InputError(
            "There is no measured layer to learn from. Add a network of a few hundred edges or "
            "more with --edges, or exclude less."
        )
    return targets


def make_folds(
    data: Dataset, evidence: Evidence, layers: list[str], settings: Settings
) -> list[Fold]:
    """One fold a layer. All hold out the same genes, so none trains on another's test."""
    stream = Stream(evidence.backend.xp, str(settings.seed))
    groups = data.genes.table["group"].to_numpy(np.int64)
    held = hold_out_groups(groups, settings.fraction, stream)

    def fold(layer: str) -> Fold:
        return make_fold(evidence, layer, guard.closure(data, layer), held, stream)

    return evidence.backend.map(fold, layers)
