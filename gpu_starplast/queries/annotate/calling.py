"""Calling a label for unlabelled genes by a vote of labelled neighbours, and testing the calls."""

from itertools import combinations

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.evidence.guard import exclusion
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.queries.annotate.metric import Clues
from gpu_starplast.queries.annotate.tables import Annotation
from gpu_starplast.queries.annotate.votes import Ballots, Electorate, Outcome, Rules
from gpu_starplast.storage.contents import Contents

FOLDS = 5
# On fewer labelled groups than this, neither an accuracy nor a confidence means anything.
MIN_GROUPS = 30
# Time grows with the square of the classes. A column with more holds names, not classes.
MAX_CLASSES = 300
# Genes of each other fold that tune a fold's rules: plenty for a dozen numbers.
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
        clues = Clues.gather(evidence, groups, stream)
        folds = deal_folds(labelled, groups, stream)
        unlabelled = np.flatnonzero(evidence.known & (classes < 0))
        typicality = clues.typicality(labelled)
        outcome = elect(clues, typicality, classes, folds, unlabelled)
    return Annotation(
        contents.genes, label, names.to_numpy(object), classes, outcome, typicality, removed
    )


def deal_folds(labelled: Array, groups: Array, stream: Stream) -> list[Array]:
    """Whole groups dealt out like cards, and each fold in random order."""
    labelled = labelled[stream.named("annotation", "genes").permutation(len(labelled))]
    places = pd.factorize(groups[labelled])[0] % FOLDS
    return [labelled[places == fold] for fold in range(FOLDS)]


def elect(
    clues: Clues, typicality: Array, classes: Array, folds: list[Array], unlabelled: Array
) -> Outcome:
    """Calls for the `unlabelled`, and for each fold with nothing fitted on that fold's classes.

    Rules are fitted on genes that the metric has not seen, so a fold's own rules need polls that
    leave out a second fold.
    """
    electorate = Electorate.of(clues, sum(sorted(map(len, folds))[:-2]))
    backend, every = clues.backend, range(len(folds))
    blocs = backend.map(lambda fold: clues.bloc(fold, classes[fold], classes.max() + 1), folds)

    def poll(left_out: tuple[int, ...]) -> Ballots:
        at_most = TUNING_GENES if len(left_out) == 2 else None
        genes = np.concatenate([folds[k][:at_most] for k in left_out] or [unlabelled])
        return electorate.poll(genes, [blocs[k] for k in every if k not in left_out])

    choices = [chosen for size in range(3) for chosen in combinations(every, size)]
    polls = dict(zip(choices, backend.map(poll, choices), strict=True))

    def count(left_out: tuple[int, ...]) -> Outcome:
        others = [(k, polls[tuple(sorted((*left_out, k)))]) for k in every if k not in left_out]
        tuning = Ballots.join([each[np.isin(each.genes, folds[k])] for k, each in others])
        return Rules.fit(tuning, classes[tuning.genes], typicality).count(polls[left_out])

    return Outcome.join(backend.map(count, [chosen for chosen in choices if len(chosen) < 2]))


def _choose_label(asked: str, labels: list[str]) -> str:
    matches = [name for name in labels if name.casefold() == asked.strip().casefold()]
    if asked in labels or len(matches) == 1:
        return asked if asked in labels else matches[0]
    choice = f"Choose from {', '.join(labels)}" if labels else "This space has none"
    raise InputError(
        f"{asked!r} is not a label, which is a column of text. {choice}; to add your own, give "
        "its table to build with --table."
    )
