"""What a fold's model may depend on, and what it comes to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gpu_starplast.evidence.terms.base import Fitted
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.logistic import mean_model
from gpu_starplast.model.model import Model, Scorer
from gpu_starplast.model.recipes import PLAIN, RECIPES
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs
from tests.support.organisms import (
    all_pairs,
    build,
    evidence_of,
    folds_of,
    make_layer,
    named,
    pair_set,
    planted,
    planted_space,
    shared_inputs_of,
    with_experiment,
    with_layers,
)

PAIRS = all_pairs(400)[::11]


def fitted(data, layer, name):
    """With one standardisation, whose sample of pairs would otherwise follow the edges."""
    fold, fixed = folds_of(data)[layer], shared_inputs_of(with_closure(0))
    shared = replace(shared_inputs_of(data), sample=fixed.sample, spreads=fixed.spreads)
    model = FoldTrainer(fold, shared, fold.training, fold.test.edges).fit(name)
    return Scorer(model, fold.evidence)


def with_closure(seed, reweigh=True):
    """Co-expression has a source, which has a sibling layer and a summary; `seed` redraws them."""
    rng, data = np.random.default_rng(seed), planted()
    layer = replace(data.layers["coexpression"], built_from=("source",))
    degrees = np.bincount(np.r_[layer.a, layer.b], minlength=400)
    data = with_experiment(data, "source", {"raw": rng.normal(size=400)})
    summary = {"mean": degrees + 9 * seed * rng.normal(size=400)}
    data = with_experiment(data, "summary", summary, built_from=("source",))
    copied = list(pair_set(layer) if seed == 0 else rng.integers(400, size=(900, 2)))
    sibling = make_layer("sibling", copied, built_from=("summary",))
    return with_layers(
        data, replace(layer, weights=rng.random(len(layer))) if reweigh else layer, sibling
    )


@pytest.mark.parametrize("name", RECIPES)
def test_the_closure_of_a_held_out_layer_changes_nothing_in_its_fold(name):
    first, second = (fitted(with_closure(seed), "coexpression", name) for seed in (0, 1))
    assert_allclose(first.logits(PAIRS), second.logits(PAIRS), atol=1e-9)
    assert first.logits(PAIRS).std() > 0.01


def test_a_layers_own_model_answers_without_its_closure():
    first, second = (build(with_closure(seed, reweigh=False)) for seed in (0, 1))
    pairs = named(planted(), PAIRS)
    found = [space.score(pairs, layer="coexpression")["probability"] for space in (first, second)]
    assert_allclose(*found, atol=1e-9)
    removed = first.report.removed().query("fold == 'coexpression'")
    assert set(removed["name"]) == {"coexpression", "raw", "mean", "sibling"}


@pytest.mark.parametrize("name", RECIPES)
def test_the_edges_of_held_out_genes_are_never_trained_on(name):
    data, rng = with_closure(0), np.random.default_rng(0)
    fold = folds_of(data)["xlms"]
    others = np.c_[rng.choice(fold.test.nulls.pool.genes, 700), rng.integers(400, size=700)]
    redrawn = with_layers(data, make_layer("xlms", [*pair_set(fold.training.edges), *others]))
    first, second = (fitted(each, "xlms", name) for each in (data, redrawn))
    assert_allclose(first.logits(PAIRS), second.logits(PAIRS), atol=1e-9)


def test_the_logistic_model_is_scikit_learns():
    linear = pytest.importorskip("sklearn.linear_model")
    data = replace(planted(), layers={"xlms": planted().layers["xlms"]})
    fold, shared = folds_of(data, fraction=0.2)["xlms"], shared_inputs_of(data)
    model = FoldTrainer(fold, shared, fold.training, fold.test.edges).fit("logistic")
    terms = {kind.name: kind(fold.evidence) for kind in PLAIN}

    def design(pairs):
        usable = {name: term for name, term in terms.items() if term.usable.any()}
        return np.hstack([t.features(pairs).T / shared.spreads[n] for n, t in usable.items()])

    edges = fold.training.edges
    training = Pairs.join(np, [edges, fold.training.negatives("degree_matched")])
    reference = linear.LogisticRegression(C=1, class_weight="balanced", tol=1e-10)
    reference.fit(design(training), np.arange(len(training)) < len(edges))
    found = Scorer(model, fold.evidence).logits(PAIRS)
    assert_allclose(found, reference.decision_function(design(PAIRS)), atol=1e-5)


def test_an_integrated_weight_counts_zero_where_its_source_was_held_out():
    folds = [Model(-1.0, {"layers": Fitted(np.array([0, 0, 3, 1.0]))})]
    folds += [Model(-2.0, {"layers": Fitted(np.array([4, 2, 0, 0.0]))})]
    mean = mean_model(evidence_of(planted()).backend, folds)
    assert (mean.intercept, mean.coefficients(Layers).tolist()) == (-1.5, [2, 1, 1.5, 0.5])
    used = planted_space().report.weights().set_index("source")["folds_used"]
    assert used[["xlms", "orthogroup", "fitness_1"]].tolist() == [2, 3, 3]


@pytest.mark.parametrize("model", ["detailed", "logistic"])
def test_no_model_that_ranks_reads_degree(model):
    report = planted_space(model).report
    assert "degree" not in set(pd.concat([report.weights(), report.weights("xlms")])["source"])


def test_a_fit_survives_nearly_constant_features():
    """A nearly complete layer gives such features."""
    rng, backend = np.random.default_rng(0), evidence_of(planted()).backend
    features = rng.normal(size=(3, 2000))
    labels = rng.random(2000) < 1 / (1 + np.exp(-features[0] - features[1]))
    shifted = features + np.array([[1e6], [0], [1e6 / 3]])
    plain, found = (fit_logistic(backend, each, labels) for each in (features, shifted))
    assert_allclose(found[1:], plain[1:], atol=1e-6)
