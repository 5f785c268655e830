"""What restates a held-out layer leaves its fold, though no manifest says so."""

from dataclasses import replace

import numpy as np
import pytest

import gpu_starplast as gs
from tests.support.organisms import (
    all_pairs,
    build,
    folds_of,
    make_layer,
    pair_set,
    planted,
    with_experiment,
    with_layers,
)

XLMS = planted().layers["xlms"]
DEGREES = np.bincount(np.r_[XLMS.a, XLMS.b], minlength=400).astype(float)
PAIRS = all_pairs(400)


def left_out(data):
    """By fold, besides its own layer."""
    found = {
        name: {removal.name for removal in fold.evidence.removed} - {name}
        for name, fold in folds_of(data).items()
    }
    return {name: removed for name, removed in found.items() if removed}


def best_pairs(scores):
    best = np.argsort(-scores)[:6000]
    return make_layer("cut", np.c_[PAIRS.a, PAIRS.b][best], scores[best])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make", [gs.planted_organism, gs.preferential_organism])
def test_honest_evidence_of_the_same_biology_stays(make, seed):
    assert left_out(make(seed=seed)) == {}


@pytest.mark.parametrize(
    "column",
    [DEGREES, -np.log1p(DEGREES), np.where(DEGREES > 0, DEGREES, np.nan)],
    ids=["count", "falling", "missing for none"],
)
def test_a_column_that_counts_a_layers_edges_leaves_its_fold(column):
    assert left_out(with_experiment(planted(), "notes", {"n": column})) == {"xlms": {"n"}}


@pytest.mark.parametrize("part", ["all", "a part", "a merger"])
def test_a_copy_of_a_layer_leaves_its_fold(part):
    edges = sorted(pair_set(XLMS))
    others = np.random.default_rng(0).integers(400, size=(3000, 2))
    copied = {"all": edges, "a part": edges[::10], "a merger": [*edges, *others]}[part]
    data = with_layers(planted(), make_layer("again", copied, kind="annotation"))
    assert left_out(data) == {"xlms": {"again"}}


def test_a_layer_of_whole_classes_that_holds_a_sparse_one_is_no_copy():
    together = PAIRS[PAIRS.a % 8 == PAIRS.b % 8]
    sample = np.random.default_rng(0).choice(len(together), 900, replace=False)
    classes = make_layer("classes", pair_set(together), kind="annotation")
    data = with_layers(planted(), classes, make_layer("sparse", pair_set(together[sample])))
    assert left_out(data) == {}


def test_the_experiment_that_a_layer_was_cut_from_leaves_with_all_built_on_it():
    columns = list(planted().experiments["fitness_1"].columns)
    correlations = np.corrcoef(planted().measurements[columns].fillna(0))[PAIRS.a, PAIRS.b]
    sibling = replace(planted().layers["cofitness"], built_from=("fitness_1",), kind="annotation")
    data = with_layers(planted(), best_pairs(correlations), sibling)
    assert left_out(data) == {"cut": {*columns, "cofitness"}}


def test_the_column_that_a_layer_was_cut_from_leaves():
    values = np.random.default_rng(0).random(400)
    data = with_layers(planted(), best_pairs(-abs(values[PAIRS.a] - values[PAIRS.b])))
    assert left_out(with_experiment(data, "gel", {"mass": values})) == {"cut": {"mass"}}


@pytest.mark.parametrize("model", ["detailed", "logistic"])
def test_a_random_layer_given_twice_is_not_predicted_and_the_report_says_why(model):
    noise = make_layer("noise", np.random.default_rng(0).integers(400, size=(3000, 2)))
    data = with_layers(planted(), noise, replace(noise, name="again"))
    space = build(data, model)
    assert space.report.per_layer().query("layer == 'noise'")["auroc"].max() < 0.62
    assert any("noise" in note and "restate: again" in note for note in space.report.notes)
    assert "again" not in set(space.evidence("G000001", "G000002", layer="noise")["source"])
    assert gs.hidden_edge_test(data, "noise", model=model, backend="numpy")["verdict"][0] == "FAIL"


def test_a_denser_cut_of_the_same_scores_is_a_copy():
    family = planted().genes.table["description"].to_numpy()
    pairs = np.c_[PAIRS.a, PAIRS.b][family[PAIRS.a] == family[PAIRS.b]]
    scores = np.random.default_rng(0).random(len(pairs))
    dense, top = (
        make_layer("dense", pairs, scores),
        make_layer("top", pairs[scores > 0.7], scores[scores > 0.7]),
    )
    assert "dense" in left_out(with_layers(planted(), dense, top))["top"]
