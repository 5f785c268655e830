"""The steps that a build and a self-test share: guard the evidence, then make the folds."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.folds import Fold, hold_out_groups, make_fold
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.computed_layers import is_computed
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.layer_summary import LayerSummary, summarise_layer
from gpu_starplast.evidence.leak_detection import find_leaks
from gpu_starplast.evidence.row_patterns import row_patterns
from gpu_starplast.evidence.terms.registry import check_source_names
from gpu_starplast.evidence.triangles import Triangles
from gpu_starplast.model.shared_inputs import SharedFoldInputs, share_inputs
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.settings import Settings


def banned_evidence(data: Dataset, settings: Settings) -> list[guard.Removal]:
    check_source_names(data)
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
    stream = Stream(evidence.backend.xp, str(settings.seed))
    groups = data.genes.table["group"].to_numpy(np.int64)
    held = hold_out_groups(groups, settings.fraction, stream)
    patterns = row_patterns(evidence.backend, evidence.table)

    def fold(layer: str) -> Fold:
        declared = evidence.without(guard.closure(data, layer))
        if not len(evidence.network.members(layer)):
            return make_fold(declared, layer, groups, held, stream)
        triangles = Triangles.of(evidence.network, layer, stream.named("restating", layer))
        found, still_leaks = find_leaks(declared, patterns, layer, triangles)
        removals = [*declared.removed, *found, *guard.built_on(data, found)]
        made = make_fold(
            evidence.without(guard.distinct_removals(removals)), layer, groups, held, stream
        )
        computed = is_computed(evidence, triangles, ~made.evidence.readable)
        return replace(made, is_computed=computed, still_leaks=still_leaks)

    return evidence.backend.map(fold, layers)


def usable_folds(folds: list[Fold]) -> tuple[list[Fold], list[str]]:
    """The folds with enough edges, and what the others lack."""
    shortfalls = folds[0].evidence.backend.map(attrgetter("shortfall"), folds)
    if all(shortfalls):
        raise InputError(
            f"There is too little to learn from: {'; '.join(shortfalls)}. One measured layer of "
            "about 600 edges is enough; add one with --edges, or add these files to an organism."
        )
    usable = [fold for fold, lack in zip(folds, shortfalls, strict=True) if not lack]
    return usable, list(filter(None, shortfalls))


def shared_inputs(evidence: Evidence, folds: list[Fold], model: str) -> SharedFoldInputs:
    """`folds` has one for every measured layer, which says what the layer was built from."""
    by_layer = {fold.layer: fold for fold in folds}

    def summarise(layer: str) -> tuple[str, LayerSummary]:
        if fold := by_layer.get(layer):
            sources = ~fold.evidence.readable
            return layer, summarise_layer(
                evidence, layer, is_computed=fold.is_computed, sources=sources
            )
        return layer, summarise_layer(evidence, layer, is_annotation=True)

    summaries = evidence.backend.map(summarise, evidence.layers if model == "detailed" else [])
    return share_inputs(evidence, dict(summaries), folds[0].seed)
