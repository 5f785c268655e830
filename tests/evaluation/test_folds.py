"""Which genes and edges a fold learns from, and which it is tested on."""

import numpy as np
import pytest

from gpu_starplast.evaluation import folds as limits
from gpu_starplast.evaluation.folds import hold_out_groups
from gpu_starplast.evaluation.heldout import EDGES, draw_held_out
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.numerics.streams import Stream
from tests.support.organisms import (
    all_pairs,
    folds_of,
    keeping,
    make_layer,
    pair_set,
    planted,
    with_layers,
)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fraction", [0.1, 0.25, 0.6])
def test_whole_groups_are_held_out_until_they_make_the_fraction(seed, fraction):
    groups = np.unique(np.random.default_rng(seed).integers(150, size=600), return_inverse=True)[1]
    held = hold_out_groups(groups, fraction, Stream(np, str(seed)))
    assert not set(groups[held]) & set(groups[~held])
    assert 0 <= held.sum() - fraction * 600 < np.bincount(groups).max()
    assert (held != hold_out_groups(groups, fraction, Stream(np, "another"))).any()


def test_training_edges_have_neither_end_held_out_and_test_edges_both():
    data, folds = planted(), folds_of(planted())
    assert list(folds) == ["coexpression", "cofitness", "xlms"]
    held, groups = set(folds["xlms"].test.nulls.pool.genes.tolist()), data.genes.table["group"]
    assert set(groups[list(held)]).isdisjoint(groups.drop(list(held)))
    for name, fold in folds.items():
        edges = pair_set(data.layers[name])
        assert pair_set(fold.training.edges) == {edge for edge in edges if held.isdisjoint(edge)}
        assert pair_set(fold.test.edges) == {edge for edge in edges if held.issuperset(edge)}
        assert name not in fold.evidence.layers


def test_a_lone_network_shows_none_of_the_edges_it_learns_or_is_tested_on():
    data = keeping(planted(), "coexpression", table=False)
    fold, pairs = folds_of(data)["coexpression"], all_pairs(len(data.genes))
    shown = pair_set(pairs[fold.evidence.graph.contains(pairs)])
    parts = [shown, pair_set(fold.training.edges), pair_set(fold.test.edges)]
    assert fold.is_lone
    assert set().union(*parts) == pair_set(data.layers["coexpression"])
    assert sum(map(len, parts)) == len(data.layers["coexpression"])
    assert shown.isdisjoint(pair_set(fold.whole.edges))


def test_gap_figures_use_only_pairs_that_no_readable_layer_records():
    fold = folds_of(planted())["xlms"]
    others = set().union(*(pair_set(planted().layers[name]) for name in fold.evidence.layers))
    held_out = draw_held_out(fold)
    drawn = {name: pair_set(held_out.pairs[part]) for name, part in held_out.gap_parts.items()}
    assert drawn[EDGES] == pair_set(fold.test.edges) - others != pair_set(fold.test.edges)
    for null in NULLS:
        assert drawn[null]
        assert drawn[null].isdisjoint(others | pair_set(planted().layers["xlms"]))


@pytest.mark.parametrize(
    ("training", "test", "across", "lack"),
    [
        (100, 20, 80, ""),
        (100, 20, 79, "199 edges and needs 200"),
        (99, 20, 100, "99 training edges and needs 100"),
        (100, 19, 100, "19 held-out edges and needs 20"),
    ],
)
def test_a_fold_needs_enough_edges_on_each_side(training, test, across, lack):
    pairs = all_pairs(len(planted().genes))
    held = np.isin([pairs.a, pairs.b], folds_of(planted())["xlms"].test.nulls.pool.genes).sum(
        axis=0
    )
    rng = np.random.default_rng(0)
    chosen = [
        rng.choice(np.flatnonzero(held == ends), count, replace=False)
        for ends, count in enumerate((training, across, test))
    ]
    layer = make_layer("new", pair_set(pairs[np.concatenate(chosen)]))
    assert folds_of(with_layers(planted(), layer))["new"].shortfall == (lack and f"new has {lack}")


def test_a_very_large_layer_is_sampled(monkeypatch):
    whole = folds_of(planted())["coexpression"]
    monkeypatch.setattr(limits, "MAX_TRAINING_EDGES", 300)
    sampled = folds_of(planted())["coexpression"]
    assert len(pair_set(sampled.training.edges)) == 300
    assert pair_set(sampled.training.edges) < pair_set(whole.training.edges)
