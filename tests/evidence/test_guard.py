"""The closure, and what `exclude` takes with a label."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gpu_starplast as gs
from gpu_starplast.dataset.dataset import Experiment
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.association import association
from tests.support.organisms import (
    assert_same_answers,
    build,
    make_layer,
    planted,
    with_experiment,
    with_layers,
)


def names(removals):
    return {removal.name for removal in removals}


@pytest.mark.parametrize("seed", range(10))
def test_the_closure_is_all_origins_and_all_built_from_them(seed):
    sources = nx.gnp_random_graph(12, 0.1, seed=seed, directed=True)  # cycles too
    origins = {k: tuple(f"s{origin}" for origin in sources.predecessors(k)) for k in sources}
    layers = [make_layer(f"s{k}", [], built_from=origins[k]) for k in range(6)]
    experiments = [
        Experiment(f"s{k}", (f"c{k}", f"d{k}"), built_from=origins[k]) for k in range(6, 12)
    ]
    data = replace(
        planted(),
        layers={each.name: each for each in layers},
        experiments={each.name: each for each in experiments},
    )
    for start in sources:
        roots = nx.ancestors(sources, start) | {start}
        gone = roots.union(*(nx.descendants(sources, root) for root in roots))
        expected = {name for k in gone for name in ([f"s{k}"] if k < 6 else [f"c{k}", f"d{k}"])}
        assert names(guard.closure(data, f"s{start}")) == expected


def test_an_origin_that_the_dataset_lacks_is_an_error():
    broken = replace(planted().layers["xlms"], built_from=("mass_spec",))
    with pytest.raises(gs.InputError, match="mass_spec"):
        build(with_layers(planted(), broken))


def test_a_column_leaves_with_its_experiment_and_what_is_built_from_it():
    built = replace(planted().layers["cofitness"], built_from=("fitness_1",))
    removed = guard.exclusion(with_layers(planted(), built), " FITNESS_1_2 ")
    assert names(removed) == {"cofitness", *planted().experiments["fitness_1"].columns}


@pytest.mark.parametrize("noise", [0.2, 0.7, 3.0])
def test_associations_match_their_textbook_forms(noise):
    rng = np.random.default_rng(1)
    classes = rng.integers(4, size=3000)
    values, others = classes + noise * rng.normal(size=(2, 3000))
    blurred = values.round().clip(0, 3).astype(np.int64)
    gappy = np.where(rng.random(3000) < 0.3, np.nan, np.exp(-others))
    spearman = stats.spearmanr(values, gappy, nan_policy="omit").statistic
    assert association(values, gappy) == pytest.approx(abs(spearman))
    cramer = stats.contingency.association(pd.crosstab(classes, blurred).to_numpy())
    assert association(classes, blurred) == pytest.approx(cramer, abs=0.01)
    ratio = pd.Series(values).groupby(classes).transform("mean").std() / values.std()
    assert association(classes, values) == pytest.approx(ratio, abs=0.02)
    assert association(values, classes) == association(classes, values)


def test_a_class_for_nearly_every_gene_is_associated_with_nothing():
    rng = np.random.default_rng(2)
    many = np.minimum(np.arange(1000), 1000 - np.arange(1000) // 2)
    assert association(many, rng.normal(size=1000)) < 0.5
    assert association(many, rng.integers(5, size=1000)) < 0.5
    assert association(np.arange(1000), rng.normal(size=1000)) == 0


def restating(seed):
    """The planted organism, with a compartment label that is said again in four ways."""
    rng, data = np.random.default_rng(seed), planted()
    codes = rng.integers(5, size=len(data.genes))
    text = pd.Series([f"place {code}" for code in codes])
    data = replace(data, labels=data.labels.assign(compartment=text, site=text.str.upper()))
    data = with_experiment(data, "marker", {"is_first": (codes == 0) * 1.0})
    data = with_experiment(data, "scores", {"score": codes + rng.normal(0, 0.3, len(codes))})
    drawn = rng.integers(len(codes), size=(3000, 2))
    return with_layers(
        data,
        make_layer("together", drawn[codes[drawn[:, 0]] == codes[drawn[:, 1]]], kind="annotation"),
        make_layer("compartment", drawn[:300]),
        make_layer("from_scores", drawn[300:600], built_from=("scores",)),
    )


def test_an_excluded_label_takes_all_that_restates_it_and_says_why():
    removed = build(restating(0), exclude="compartment").report.removed().query("fold == ''")
    reasons = dict(zip(removed["name"], removed["reason"], strict=True))
    assert set(reasons) == {"compartment", "site", "is_first", "score", "together", "from_scores"}
    assert set(removed.query("name == 'compartment'")["what"]) == {"layer", "column"}
    assert "associated with compartment" in reasons["score"]
    assert "built from scores" in reasons["from_scores"]


@pytest.mark.parametrize("model", ["detailed", "logistic"])
def test_the_values_of_an_excluded_label_change_no_probability(model):
    first, second = (build(restating(seed), model, exclude="compartment") for seed in (0, 1))
    pd.testing.assert_frame_equal(first.to_frame(2000), second.to_frame(2000))


@pytest.mark.parametrize("kind", ["literature", "derived"])
def test_literature_and_derived_sources_are_never_read(kind):
    def adding(layer):
        data = with_layers(planted(), replace(planted().layers[layer], name="told", kind=kind))
        counts = np.bincount(data.layers["told"].a, minlength=len(data.genes)) * 1.0
        built = build(with_experiment(data, "counts", {"count": counts}, kind=kind))
        # The column `published` is the one thing that may differ.
        return gs.Space(replace(built.contents, literature={}), built.report)

    space = adding("xlms")
    assert_same_answers(space, adding("cofitness"))
    assert set(space.report.removed().query("fold == ''")["name"]) == {"told", "count"}


def test_an_annotation_is_evidence_but_never_a_target():
    space = build(with_layers(planted(), replace(planted().layers["xlms"], kind="annotation")))
    assert space.layers == ["coexpression", "cofitness"]
    assert space.report.weights().set_index("source").loc["xlms", "weight"] > 0


@pytest.mark.parametrize("as_text", [True, False])
def test_the_column_that_a_label_was_cut_from_is_excluded_with_it(as_text):
    data = gs.null_organism()
    score = np.random.default_rng(0).normal(size=len(data.genes))
    hit = pd.Series(score > 1.3).astype(str if as_text else float)
    data = replace(
        data,
        experiments=data.experiments | {"screen": Experiment("screen", ("score",))},
        measurements=data.measurements.assign(score=score, **({} if as_text else {"hit": hit})),
        labels=data.labels.assign(**({"hit": hit} if as_text else {})),
    )
    assert guard.removed_names(guard.exclusion(data, "hit"), "column") == {"hit", "score"}


def test_a_label_with_a_value_for_each_gene_excludes_no_other_column():
    data = gs.null_organism()
    data = replace(data, labels=data.labels.assign(name=data.genes.table["id"]))
    assert guard.removed_names(guard.exclusion(data, "name"), "column") == {"name"}
