"""The three nulls keep what they claim to keep, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gpu_starplast as gs
from gpu_starplast.evaluation.nulls import DEGREE_BINS, NULLS
from gpu_starplast.numerics.streams import Stream
from tests.support.organisms import folds_of, pair_set

STREAM = Stream(np, "test")


@pytest.fixture(scope="module")
def data():
    """Hubs are where a null goes wrong."""
    return gs.preferential_organism()


@pytest.fixture(scope="module")
def fold(data):
    return folds_of(data)["xlms"]


def ends(pairs):
    return np.r_[pairs.a, pairs.b]


@pytest.mark.parametrize("null", NULLS)
def test_each_edge_gets_one_non_pair_from_its_own_side(data, fold, null):
    for side in (fold.training, fold.test):
        drawn = side.negatives(null)
        assert 0.99 * len(side.edges) <= len(drawn) <= len(side.edges)
        assert (drawn.a != drawn.b).all()
        assert np.isin(ends(drawn), side.nulls.pool.genes).all()
        assert pair_set(drawn).isdisjoint(pair_set(data.layers["xlms"]))


def test_random_non_pairs_are_uniform_over_genes(fold):
    nulls, edges = fold.training.nulls, fold.training.edges
    drawn = [ends(nulls.draw("random", edges, STREAM.named(k))) for k in range(5)]
    counts = np.bincount(np.concatenate(drawn), minlength=fold.evidence.genes)[nulls.pool.genes]
    assert stats.chisquare(counts).pvalue > 0.001


def test_degree_matched_non_pairs_come_from_the_same_bins_of_the_other_layers(data, fold):
    union = pair_set(data.layers["coexpression"]) | pair_set(data.layers["cofitness"])
    degrees = np.bincount(np.ravel(list(union)), minlength=len(data.genes))
    pool = fold.training.nulls.pool.genes
    bins = np.full(len(degrees), -1)
    cuts = np.quantile(degrees[pool], np.arange(1, DEGREE_BINS) / DEGREE_BINS)
    bins[pool] = (degrees[pool, None] > cuts).sum(axis=1)
    edges, drawn = fold.training.edges, fold.training.negatives("degree_matched")
    assert len(set(bins[pool])) > 6
    assert sorted(bins[[drawn.a, drawn.b]].T.tolist()) == sorted(
        bins[[edges.a, edges.b]].T.tolist()
    )


def test_rewirings_keep_the_degree_sequence_and_differ_from_each_other(fold):
    edges, genes = fold.training.edges, fold.evidence.genes
    pairs, copies = fold.training.nulls.rewirings(edges, 20, STREAM)
    degrees = np.bincount(ends(edges), minlength=genes)
    for copy in range(20):
        lost = degrees - np.bincount(ends(pairs[copies == copy]), minlength=genes)
        assert lost.min() == 0
        assert lost.sum() <= 0.01 * degrees.sum()
    assert pd.Series(pairs.ordered(np).keys()).nunique() > 0.6 * len(pairs)
