"""One test for each way in which the method departs from starplast 0.45.0."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import gpu_starplast as gs
from gpu_starplast.evaluation.heldout import EDGES, draw_held_out
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.evidence import guard
from gpu_starplast.model.calibration import Gate
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.settings import MODELS
from tests.support.organisms import (
    all_pairs,
    as_frames,
    assert_same_answers,
    aurocs,
    build,
    evidence_of,
    folds_of,
    keeping,
    logit,
    make_layer,
    named,
    numbered,
    organism,
    pair_set,
    planted,
    planted_space,
    with_layers,
)

both_models = pytest.mark.parametrize("model", MODELS)


def test_negatives_avoid_only_the_held_out_layers_edges():
    layers, fold = planted().layers, folds_of(planted())["xlms"]
    for null in NULLS:
        drawn = pair_set(fold.training.negatives(null))
        assert drawn.isdisjoint(pair_set(layers["xlms"]))
        assert drawn & pair_set(layers["coexpression"])


@both_models
@pytest.mark.parametrize("edges", [250, 3000])
def test_a_random_layer_is_worth_nothing(model, edges):
    rng, pairs = np.random.default_rng(0), all_pairs(400)
    inside, outside = (pairs[each] for each in rng.choice(len(pairs), (2, 3000), replace=False))
    noise = make_layer("noise", pair_set(inside[:edges]), rng.random(edges))
    space = build(with_layers(planted(), noise), model)
    medians = [space.score(named(planted(), p))["probability"].median() for p in (noise, outside)]
    assert abs(medians[0] - medians[1]) <= 0.05
    assert space.report.weights().set_index("source").loc["noise", "weight"] == 0


@both_models
def test_a_recorded_edge_never_lowers_its_pair(model):
    """Not even in a layer that joins the least alike genes, the more strongly the less alike."""
    pairs = all_pairs(400)
    logits = planted_space(model).scorer().logits(pairs)
    worst = np.argsort(logits)[:4000]
    contrary = make_layer("contrary", np.c_[pairs.a, pairs.b][worst], -logits[worst])
    space = build(with_layers(planted(), contrary), model)
    for scorer in map(space.scorer, [None, *space.layers]):
        shares = scorer.contributions(scorer.evidence.network.edges)
        assert shares[np.isin(scorer.sources, scorer.evidence.layers)].min() >= 0


@both_models
def test_a_small_layer_borrows_the_typical_weight_and_the_report_says_so(model):
    small = make_layer("ip_ms", np.random.default_rng(0).integers(400, size=(64, 2)))
    space, pairs = build(with_layers(planted(), small), model), named(planted(), small)
    gains = space.score(pairs)["probability"] - planted_space(model).score(pairs)["probability"]
    # Two builds draw different non-pairs, so single pairs are compared within the one space.
    scorer, edges = space.scorer(), Pairs(small.a, small.b)
    assert scorer.contributions(edges)[scorer.sources.index("ip_ms")].min() > 0.2
    assert gains.median() > 0.02
    assert any("ip_ms" in note and "borrows" in note for note in space.report.notes)


def test_test_negatives_come_from_held_out_genes_and_training_negatives_from_the_rest():
    tested, trained = set(), set()
    for fold in folds_of(planted()).values():
        tested.update(*pair_set(draw_held_out(fold).pairs))
        trained.update(
            *(pair for null in NULLS for pair in pair_set(fold.training.negatives(null)))
        )
    assert tested.isdisjoint(trained)
    assert len(tested) == pytest.approx(100, abs=2)


@both_models
def test_the_report_scores_the_integrated_calibrated_model(model):
    space = planted_space(model)
    assert space.report.facts["auroc_configuration"] == aurocs(space)["configuration"]["integrated"]
    bins = space.report.reliability().query("model == 'integrated'")
    assert np.average(bins["probability"] - bins["observed"], weights=bins["pairs"]) == (
        pytest.approx(0, abs=0.01)
    )
    assert (bins["probability"] - bins["observed"]).abs().max() < 0.12


def test_the_model_that_ranks_gives_the_reported_figures_without_a_layers_source_columns(
    monkeypatch,
):
    monkeypatch.setattr(Gate, "is_open", False)
    layer = replace(planted().layers["coexpression"], built_from=("expression_1",))
    data = with_layers(planted(), layer)
    space, held_out = build(data, "logistic"), draw_held_out(folds_of(data)["coexpression"])
    blind = evidence_of(data).without(guard.closure(data, "coexpression"))
    logits = Scorer(space.scorer().model, blind).logits(held_out.pairs)
    edges, others = (logits[held_out.parts[part]] for part in (EDGES, "degree_matched"))
    reported = space.report.per_layer().set_index(["layer", "model", "null"])
    reported = reported.loc["coexpression", "integrated", "degree_matched"]
    leads = (edges[:, None] - others).round(9)
    assert reported["auroc"] == pytest.approx(np.mean(1 + np.sign(leads)) / 2)
    assert reported["brier"] == pytest.approx(np.mean(np.r_[expit(-edges), expit(others)] ** 2))


@both_models
def test_the_self_test_passes_above_the_95th_percentile_of_200_rewirings(model):
    for data in (planted(), gs.null_organism()):
        found = gs.hidden_edge_test(data, model=model, backend="numpy")
        for row in found.itertuples():
            null = np.array(found.attrs["nulls"][row.layer])
            assert len(null) == 200
            assert row.null_95 == np.quantile(null, 0.95)
            assert row.verdict == ("PASS" if row.observed > row.null_95 + 0.05 else "FAIL")
            assert row.p_value == (1 + (null >= row.observed - 1e-12).sum()) / 201
    fewer = gs.hidden_edge_test(planted(), "xlms", model=model, rewirings=30, backend="numpy")
    assert fewer["p_value"][0] == 1 / 31


def test_the_embedding_ranks_when_it_clears_the_gate(tmp_path):
    """Sparse layers seldom share a partner, but their communities show in the spectrum."""
    rng = np.random.default_rng(0)

    def in_communities(name):
        a, steps = rng.integers(1200, size=(2, 2400))
        return make_layer(name, np.c_[a, (a + 6 * steps) % 1200])

    data = keeping(gs.null_organism(genes=1200), table=False)
    space = build(with_layers(data, *map(in_communities, "abc")), "logistic")
    facts, gaps = space.report.facts, space.gaps(50)
    assert (facts["embedding_gate"], facts["ranked_by"]) == ("open", "embedding")
    assert facts["auroc_degree_matched"] > aurocs(space)["degree_matched"]["logistic"] + 0.1
    pairs = numbered(data, gaps)
    assert (pairs.a % 6 == pairs.b % 6).mean() > 0.9
    assert gaps["top_evidence"].str.contains("embedding").all()
    space.save(tmp_path / "embedding.space")
    assert_same_answers(space, gs.load_space(tmp_path / "embedding.space"))


@both_models
def test_neighbours_scores_every_gene(model):
    space = build(planted(), model, "candidates", knn=1, per_layer=1)
    scored = space.score(named(planted(), all_pairs(400)[:399]))
    expected = scored.sort_values("probability", ascending=False)["gene_b"][:10]
    assert space.neighbours("G000000")["gene_b"].tolist() == expected.tolist()


@both_models
def test_a_quiet_genes_edge_to_a_hub_is_kept_and_ties_go_by_gene_id(model):
    """Genes 0 and 399 are hubs. Genes 200 to 210 have both for partners, with equal weights."""
    edges = [(hub, gene) for hub in (399, 0) for gene in range(210, 199, -1)] + [(300, 399)]
    hubs = make_layer("hubs", edges, [1.0] * 22 + [0.1])
    space = build(with_layers(planted(), hubs), model, "candidates", knn=0, per_layer=1)
    stored = space.to_frame()
    kept = pair_set(numbered(planted(), stored[stored["measured_in"] == "hubs"]))
    expected = {(0, gene) for gene in range(200, 211)} | {(200, 399), (300, 399)}
    assert kept == expected.difference(*map(pair_set, planted().layers.values()))


@pytest.mark.parametrize("name", ["toxoplasma", "plasmodium"])
def test_layer_degrees_and_publication_counts_are_no_measurements(name):
    ours, published = organism(name), organism(f"{name}/as-published")
    columns, theirs = (set(evidence_of(data).table.columns) for data in (ours, published))
    assert columns < theirs
    assert "n_publications" in theirs - columns
    for layer in (each for each in ours.layers.values() if each.kind == "measured"):
        degrees = pd.Series(np.bincount(np.r_[layer.a, layer.b], minlength=len(ours.genes)))
        values = ours.measurements[sorted(columns)].fillna(0)
        assert values.corrwith(degrees).abs().max() < 0.9


def test_columns_that_restate_a_layers_sources_leave_with_it():
    ours, published = (
        guard.removed_names(guard.closure(organism(name), "coexpression"), "column")
        for name in ("toxoplasma", "toxoplasma/as-published")
    )
    assert ours > published


def test_a_misspelt_exclude_is_an_error():
    with pytest.raises(gs.InputError, match=r"compartmnet.*Did you mean compartment"):
        build(planted(), exclude="compartmnet")


@both_models
def test_a_group_named_unassigned_is_no_group(model):
    def grouped(none):
        groups = [none if gene % 7 == 0 else f"OG{gene // 2}" for gene in range(400)]
        genes = pd.DataFrame({"gene": planted().genes.table["id"], "orthogroup": groups})
        return gs.Dataset.from_frames(
            *as_frames(planted()), genes={"data": genes, "group": "orthogroup"}, backend="numpy"
        )

    worded, empty = (build(grouped(none), model) for none in ("Unassigned", None))
    assert worded.genes.table["group"].value_counts().max() == 2
    pd.testing.assert_frame_equal(worded.to_frame(2000), empty.to_frame(2000))


@both_models
def test_contributions_sum_to_the_logit(model):
    space = planted_space(model)
    for a, b in named(planted(), Pairs(*np.arange(10).reshape(2, 5))).to_numpy():
        table = space.evidence(a, b)
        assert table["source"].iloc[-1] == "intercept"
        assert table["contribution"].sum() == pytest.approx(logit(space.edge_strength(a, b)))
