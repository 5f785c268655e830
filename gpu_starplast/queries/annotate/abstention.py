"""Which best guesses become calls. Every threshold is learned from the held-out genes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from gpu_starplast.backend.protocol import Array
from gpu_starplast.queries.annotate.knn import Predictions

# A gene is atypical when it looks less like a labelled gene than all but this share of them.
ATYPICAL = 0.01
# A call must be more likely right than wrong.
MIN_CONFIDENCE = 0.5
# The share of a class's calls that must be right among held-out genes.
PRECISION = 0.75
# That share must also beat the class's frequency. The level is strict, as many cuts are tried.
LEVEL = 0.001

UNLIKE, UNSURE, UNRELIABLE = "unlike labelled genes", "low confidence", "unreliable class"


@dataclass(frozen=True, eq=False)
class Decisions:
    min_confidence: Array  # for each class, or infinity where it is never called
    typical: Array  # for each prediction
    reasons: Array  # for each prediction, why it is no call, or "" where it is one


def decide(
    predictions: Predictions, typicality: Array, truth: Array, folds: list[Array]
) -> Decisions:
    """Each fold is judged by the thresholds of the other folds, so its precision is honest."""
    guesses, confidence = predictions.classes[:, 0], predictions.confidence
    known, typicality = truth[predictions.genes], typicality[predictions.genes]
    typical = typicality >= np.quantile(typicality[known >= 0], ATYPICAL)

    def learn(rows: Array) -> Array:
        return class_thresholds(guesses[rows], confidence[rows], known[rows], truth.max() + 1)

    thresholds = learn(known >= 0)
    needed = thresholds[guesses]
    for fold in folds:
        own = np.isin(predictions.genes, fold)
        needed[own] = learn((known >= 0) & ~own)[guesses[own]]
    reasons = np.select(
        [~typical, confidence < MIN_CONFIDENCE, np.isinf(needed), confidence < needed],
        [UNLIKE, UNSURE, UNRELIABLE, UNSURE],
        "",
    )
    return Decisions(thresholds, typical, reasons)


def class_thresholds(guesses: Array, confidence: Array, truth: Array, class_count: int) -> Array:
    """For each class, the lowest confidence from which its held-out guesses were good enough."""
    thresholds = np.full(class_count, np.inf)
    for each in np.unique(guesses):
        rows = np.flatnonzero((guesses == each) & (confidence >= MIN_CONFIDENCE))
        rows = rows[np.argsort(-confidence[rows])]
        # Cutting below row i calls i + 1 genes. A cut cannot part genes of equal confidence.
        cuts, right = confidence[rows], np.cumsum(truth[rows] == each)
        called = np.arange(1, len(rows) + 1)
        by_chance = bdtrc(right - 1, called, np.mean(truth == each))
        good = (right >= PRECISION * called) & (by_chance <= LEVEL) & (np.diff(cuts, append=0) < 0)
        if good.any():
            thresholds[each] = MIN_CONFIDENCE if good[-1] else cuts[good][-1]
    return thresholds
