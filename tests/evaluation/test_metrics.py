"""The figures against scikit-learn and plain loops, and their intervals by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr

from gpu_starplast.evaluation.heldout import EDGES, HeldOut
from gpu_starplast.evaluation.metrics import Auroc, Scored, measure
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.numerics.pairs import Pairs
from tests.support.organisms import planted_space

metrics = pytest.importorskip("sklearn.metrics")

GENES = 100


def random_pairs(rng, count):
    a = rng.integers(GENES, size=count)
    return Pairs(a, (a + rng.integers(1, GENES, size=count)) % GENES)


def figures(positives, negatives):
    logits, edges = np.r_[positives, negatives], len(positives)
    pairs = random_pairs(np.random.default_rng(0), len(logits))
    parts = {EDGES: slice(0, edges)} | dict.fromkeys(NULLS, slice(edges, None))
    return measure(HeldOut(pairs, pairs, parts, parts), logits, GENES)["random"].row()


@pytest.mark.parametrize("decimals", [0, 1, 8])
@pytest.mark.parametrize(("edges", "others"), [(20, 20), (300, 290), (1000, 1000)])
def test_figures_match_their_definitions(edges, others, decimals):
    labels = np.arange(edges + others) < edges
    logits = (np.random.default_rng(edges).normal(size=len(labels)) + labels).round(decimals)
    found = figures(logits[labels], logits[~labels])
    assert found["held_out_edges"] == edges
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(labels, logits))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(labels, expit(logits)))

    # Each pair counts as the mean of those it ties with.
    shared = np.array([labels[logits == logit].mean() for logit in np.sort(logits)[::-1]])
    assert found["precision_at_k"] == pytest.approx(shared[: min(100, edges)].mean())

    cuts = np.sort(logits)[np.arange(5) * len(logits) // 5]
    bins = (logits[:, None] >= cuts).sum(axis=1)
    errors = [abs((expit(logits) - labels)[bins == k].sum()) for k in np.unique(bins)]
    assert found["reliability_gap"] == pytest.approx(sum(errors) / len(logits))


def test_scores_that_differ_by_round_off_are_ties():
    found = figures(np.full(200, 1e-13), np.zeros(200))
    assert (found["auroc"], found["precision_at_k"]) == (0.5, 0.5)


@pytest.mark.parametrize("by_gene", [0.0, 0.6])
def test_intervals_cover_the_truth_19_times_in_20(by_gene):
    """Where some genes' edges are easier than others', pairs are not independent."""
    rng, covered = np.random.default_rng(0), []
    truth = ndtr(1 / np.sqrt(2 + 2 * by_gene**2))
    for _ in range(400):
        ease, edges = rng.normal(0, by_gene, GENES), random_pairs(rng, 600)
        positives = Scored.sort(edges, 1 + ease[edges.a] + ease[edges.b] + rng.normal(size=600))
        negatives = Scored.sort(random_pairs(rng, 600), rng.normal(size=600))
        low, high = Auroc.of(positives, negatives, GENES).interval()
        covered.append(low <= truth <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_pooled_figures_weigh_the_folds_by_their_test_edges():
    report = planted_space().report
    pooled = report.frame().set_index(["model", "null"])
    names = ["auroc", "precision_at_k", "brier", "reliability_gap"]
    for key, folds in report.per_layer().groupby(["model", "null"]):
        row, edges = pooled.loc[key], folds["held_out_edges"]
        assert_allclose(row[names].astype(float), np.average(folds[names], 0, edges))
        assert row["held_out_edges"] == edges.sum() >= row["gap_edges"]
        assert row["gap_auroc"] == pytest.approx(np.average(folds["gap_auroc"], 0, folds.gap_edges))
        assert row["auroc_low"] <= row["auroc"] <= row["auroc_high"]
