"""Calling a label for unlabelled genes by a vote of labelled neighbours, and testing the calls."""

from itertools import combinations

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.evidence.guard import exclusion
from gpu_starplast.names import find_name, suggest
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.queries.annotate.abstention import decide
from gpu_starplast.queries.annotate.features import Features
from gpu_starplast.queries.annotate.knn import (
    NEIGHBOURS,
    KnnClassifier,
    Neighbours,
    NeighbourSearch,
    Predictions,
)
from gpu_starplast.queries.annotate.lda import TrainingFold
from gpu_starplast.queries.annotate.tables import Annotation
from gpu_starplast.storage.contents import Contents

FOLDS = 5
# On fewer labelled groups than this, neither an accuracy nor a confidence means anything.
MIN_GROUPS = 30
# Time grows with the square of the classes. A column with more holds names, not classes.
MAX_CLASSES = 300
# Genes from each other fold that fit a fold's classifier: plenty for its dozen coefficients.
TUNING_GENES = 400


def annotate(contents: Contents, label: str) -> Annotation:
    """See `Space.annotate`. No model of the space is read, since it may have seen the label."""
    label = _choose_label(label, contents.labels.columns.tolist())
    classes, names = pd.factorize(contents.labels[label], sort=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"{label} has {len(names):,} different values, and a label to call needs from 2 to "
            f"{MAX_CLASSES}. Choose another, or merge its classes."
        )
    with contents.evidence.backend.running():
        removed = exclusion(contents.to_dataset(), label)
    evidence, groups = contents.evidence.without(removed), contents.genes.table["group"].to_numpy()
    labelled = np.flatnonzero(evidence.known & (classes >= 0))
    if (found := len(np.unique(groups[labelled]))) < MIN_GROUPS:
        raise InputError(
            f"{found} gene groups have both a {label} and evidence that does not restate it; "
            f"{MIN_GROUPS} are needed. Label more genes, or add other evidence."
        )
    stream = Stream(np, str(contents.record["settings"]["seed"]))
    with evidence.backend.running():
        features = Features.from_evidence(evidence, groups, stream)
        folds = split_folds(labelled, groups, stream)
        unlabelled = np.flatnonzero(evidence.known & (classes < 0))
        typicality = features.typicality(labelled)
        predictions = cross_predict(features, typicality, classes, folds, unlabelled)
    decisions = decide(predictions, typicality, classes, folds)
    return Annotation(
        contents.genes, label, names.to_numpy(object), classes, predictions, decisions, removed
    )


def split_folds(labelled: Array, groups: Array, stream: Stream) -> list[Array]:
    """Folds of whole gene groups, each in random order."""
    labelled = labelled[stream.named("annotation", "genes").permutation(len(labelled))]
    places = pd.factorize(groups[labelled])[0] % FOLDS
    return [labelled[places == fold] for fold in range(FOLDS)]


def cross_predict(
    features: Features, typicality: Array, classes: Array, folds: list[Array], unlabelled: Array
) -> Predictions:
    """Predict the `unlabelled` from all folds, and each fold from the others. In gene order.

    This is nested cross-validation. The classifier is fitted on genes that the LDA has not seen,
    so the classifier for one fold needs searches that leave out a second fold.
    """
    backend, every, class_count = features.backend, range(len(folds)), classes.max() + 1
    search = NeighbourSearch(features, min(NEIGHBOURS, sum(sorted(map(len, folds))[:-2])))
    training = backend.map(lambda f: TrainingFold.of(features, f, classes[f], class_count), folds)

    def find(left_out: tuple[int, ...]) -> Neighbours:
        at_most = TUNING_GENES if len(left_out) == 2 else None
        genes = np.concatenate([folds[k][:at_most] for k in left_out] or [unlabelled])
        return search.find(genes, [training[k] for k in every if k not in left_out])

    choices = [left_out for size in range(3) for left_out in combinations(every, size)]
    found = dict(zip(choices, backend.map(find, choices), strict=True))

    def predict(left_out: tuple[int, ...]) -> Predictions:
        others = [(k, found[tuple(sorted((*left_out, k)))]) for k in every if k not in left_out]
        tuning = Neighbours.join([each[np.isin(each.genes, folds[k])] for k, each in others])
        return KnnClassifier.fit(tuning, classes[tuning.genes], typicality).predict(found[left_out])

    joined = Predictions.join(backend.map(predict, [each for each in choices if len(each) < 2]))
    return joined[np.argsort(joined.genes)]


def _choose_label(asked: str, labels: list[str]) -> str:
    if (label := find_name(asked, labels)) is None:
        raise InputError(
            f"{asked!r} is not a label, which is a column of text. {suggest(asked, labels)} "
            "To add your own, give its table to build with --table."
        )
    return label
