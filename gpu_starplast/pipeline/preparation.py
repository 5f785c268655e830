"""The steps that a build and a self-test share: guard the evidence, then make the folds."""

import numpy as np

from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.folds import Fold, hold_out_groups, make_fold
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.leak_detection import restating
from gpu_starplast.evidence.row_patterns import find_shapes
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.settings import Settings


def banned_evidence(data: Dataset, settings: Settings) -> list[guard.Removal]:
    excluded = [removal for label in settings.exclude for removal in guard.exclusion(data, label)]
    return guard.distinct_removals([*guard.never_evidence(data), *excluded])


def target_layers(data: Dataset, evidence: Evidence) -> list[str]:
    """The layers whose edges may be predicted."""
    targets = [layer for layer in evidence.layers if data.layers[layer].kind == "measured"]
    if not targets:
        raise InputError(
            "There is no measured layer to learn from. Add a network of a few hundred edges or "
            "more with --edges, make one from a table with `correlate` in a manifest, or exclude "
            "less."
        )
    return targets


def make_folds(
    data: Dataset, evidence: Evidence, layers: list[str], settings: Settings
) -> list[Fold]:
    """One fold a layer. All hold out the same genes, so none trains on another's test."""
    held, stream = _split(data, evidence, settings)
    shapes = find_shapes(evidence.backend, evidence.table)

    def fold(layer: str) -> Fold:
        declared = evidence.without(guard.closure(data, layer))
        found = restating(declared, shapes, layer, stream.named("restating", layer))
        removals = [*declared.removed, *found, *guard.built_on(data, found)]
        return make_fold(evidence.without(guard.distinct_removals(removals)), layer, held, stream)

    return evidence.backend.map(fold, layers)


def fold_beside(data: Dataset, fold: Fold, settings: Settings) -> Fold:
    """A second fold for the layer, which predicts it from its own other edges too."""
    return make_fold(fold.evidence, fold.layer, *_split(data, fold.evidence, settings), beside=True)


def _split(data: Dataset, evidence: Evidence, settings: Settings) -> tuple[np.ndarray, Stream]:
    stream = Stream(evidence.backend.xp, str(settings.seed))
    groups = data.genes.table["group"].to_numpy(np.int64)
    return hold_out_groups(groups, settings.fraction, stream), stream
