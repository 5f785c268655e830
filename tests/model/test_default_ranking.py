"""What the default ranking must get right: each test is a way to give a wrong answer."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gpu_starplast as gs
from gpu_starplast.evaluation.metrics import NORMAL_95
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.settings import MODELS
from tests.support.organisms import (
    all_pairs,
    as_frames,
    build,
    folds_of,
    keeping,
    make_layer,
    named,
    numbered,
    organism_space,
    pair_set,
    planted,
    planted_space,
    with_experiment,
    with_layers,
)


@cache
def bare(genes=1200):
    return keeping(gs.null_organism(genes=genes), table=False)


def in_modules(name, edges, seed, genes=1200, size=12):
    rng = np.random.default_rng(seed)
    order, a = rng.permutation(genes), rng.integers(genes, size=edges)
    return make_layer(name, order[np.c_[a, a // size * size + rng.integers(size, size=edges)]])


def part_of(space, source, pairs):
    scorer = space.scorer()
    return scorer.contributions(Pairs(pairs.a, pairs.b))[scorer.sources.index(source)]


def rank_of(space, gene, partner):
    nearest = space.neighbours(gene, 1000)["gene_b"].tolist()
    return nearest.index(space.genes.table["id"][space.genes.find(partner)]) + 1


def test_an_edges_worth_follows_its_layer_and_its_strength():
    space, network = (
        organism_space("toxoplasma"),
        organism_space("toxoplasma").contents.evidence.network,
    )
    edges = {layer: network.edges[network.members(layer)] for layer in network.layers}
    crosslinks = part_of(space, "xlms", edges["xlms"])
    strengths = network.strengths[network.layers.index("xlms")][network.members("xlms")]
    assert np.median(crosslinks[strengths > 0.95]) > 2 * np.median(crosslinks[strengths < 0.5])
    assert np.median(crosslinks) > 5 * np.median(
        part_of(space, "compartment", edges["compartment"][::50])
    )
    assert rank_of(space, "MORC", "HDAC3") <= 5


def test_a_correlation_layer_does_not_count_its_table_twice():
    values = planted().measurements.filter(like="expression")
    pairs = all_pairs(400)
    correlations = values.T.corr().to_numpy()[pairs.a, pairs.b]
    top = np.argsort(-np.nan_to_num(correlations))[:2500]
    layer = make_layer("cut", np.c_[pairs.a, pairs.b][top], correlations[top])
    declared = replace(layer, built_from=("expression_1", "expression_2"))
    for each in (layer, declared):
        space = build(with_layers(planted(), each))
        logits = [found.scorer().logits(pairs[::5]) for found in (space, planted_space())]
        assert np.corrcoef(*logits)[0, 1] > 1 - 1e-9
        assert any("cut was computed from the table" in note for note in space.report.notes)


def test_a_pulldowns_best_preys_gain_most_and_reach_the_top():
    ids, rng = planted().genes.table["id"], np.random.default_rng(0)
    preys = ids[rng.choice(np.arange(1, 400), 40, replace=False)].tolist()
    effects, adjusted = np.linspace(7.9, 0.2, 40), np.geomspace(1e-10, 0.9, 40)
    pulldown = pd.DataFrame({"bait": ids[0], "prey": preys, "log2FC": effects, "padj": adjusted})
    edges, tables = as_frames(planted())
    space = build(gs.Dataset.from_frames(edges | {"pulldown": pulldown}, tables, backend="numpy"))
    gains = part_of(space, "pulldown", Pairs(np.zeros(40, "i4"), space.genes.find_all(preys)))
    assert not gains[adjusted > 0.05].any()
    assert gains[0] > 2 * gains[20] > 4 * gains[adjusted <= 0.05][-1] > 0
    assert np.median([rank_of(space, ids[0], prey) for prey in preys[:3]]) <= 10


def test_a_larger_network_does_not_erase_a_good_one():
    good, larger = in_modules("good", 2500, 0), in_modules("larger", 12_000, 1, size=30)
    for layers in (
        [good],
        [good, larger],
        [good, make_layer("random", np.random.default_rng(0).integers(1200, size=(12_000, 2)))],
    ):
        space = build(with_layers(bare(), *layers))
        assert space.report.facts["sound"]
        assert space.score(named(bare(), good))["probability"].median() > 0.9


def test_the_hit_rate_of_unrelated_networks_comes_from_the_folds_of_the_verdict():
    layers = in_modules("first", 2500, 0), in_modules("second", 2500, 1)
    rates = build(with_layers(bare(), *layers)).report.hit_rates()
    assert (rates["default_hit_rate"] > 10 * rates["base_rate"]).all()


@pytest.mark.parametrize("model", MODELS)
def test_an_all_by_all_list_keeps_only_its_strong_pairs(model):
    pairs, family = all_pairs(400), planted().genes.table["description"].to_numpy()
    alike = (family[pairs.a] == family[pairs.b]) + np.random.default_rng(0).normal(
        0, 0.3, len(pairs)
    )
    space = build(
        with_layers(planted(), make_layer("alike", np.c_[pairs.a, pairs.b], alike)), model
    )
    recorded = space.score(named(planted(), pairs))["measured_in"].str.contains("alike")
    assert recorded.mean() < 0.1 and recorded[alike > 1].mean() > 0.99
    assert len(space.gaps(20)) == 20
    assert any("alike" in note and "strongest" in note for note in space.report.notes)


def test_one_shared_partner_is_thin_support():
    """Thirty hubs each have two partners that have no other edge."""
    modules = in_modules("modules", 4000, 0, genes=1080)
    cherries = [(1080 + 3 * k, 1081 + 3 * k + leaf) for k in range(30) for leaf in (0, 1)]
    space = build(with_layers(bare(), make_layer("network", [*pair_set(modules), *cherries])))
    assert numbered(bare(), space.gaps(100)).b.max() < 1080


def test_a_sticky_prey_ranks_below_a_specific_one():
    modules = in_modules("modules", 3000, 0)
    sticky, bait = 0, int(modules.a[-1])
    edges = [*pair_set(modules), (bait, sticky), *((sticky, gene) for gene in range(5, 1200, 6))]
    layer = make_layer("pulldowns", edges)
    nearest = numbered(
        bare(), build(with_layers(bare(), layer)).neighbours(f"G{bait:06}", 50)
    ).b.tolist()
    partners = {sum(pair) - bait for pair in pair_set(layer) if bait in pair} - {sticky}
    assert set(nearest[: nearest.index(sticky) if sticky in nearest else None]) >= partners


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("used", "width"), [(8, 60), (20, 60), (20, 4)])
def test_top_correlations_of_noise_get_no_good_verdict(model, used, width):
    noise, data = np.random.default_rng(used).normal(size=(1200, max(used, width))), bare()
    for first in range(0, noise.shape[1], width):
        data = with_experiment(
            data, f"t{first}", {f"c{k}": noise[:, k] for k in range(first, first + width)}
        )
    correlations = np.corrcoef(noise[:, :used]) - 2 * np.eye(1200)
    a, b = np.repeat(np.arange(1200), 8), np.argsort(-correlations)[:, :8].ravel()
    report = build(
        with_layers(data, make_layer("top", np.c_[a, b], correlations[a, b])), model
    ).report
    assert not report.facts["sound"]
    assert not sum(report.hit_rates().get("default_top", ()))
    assert {f"c{k}" for k in range(used)} <= set(report.removed()["name"])


def test_a_table_of_noise_hardly_moves_the_ranking():
    data, pairs = with_layers(bare(), in_modules("modules", 4000, 0)), all_pairs(1200)[::97]
    noise = {
        f"c{k}": column for k, column in enumerate(np.random.default_rng(0).normal(size=(60, 1200)))
    }
    spaces = build(data), build(with_experiment(data, "noise", noise))
    assert np.corrcoef([space.scorer().logits(pairs) for space in spaces])[0, 1] > 0.8


def test_the_interval_covers_the_spread_over_seeds_and_the_gaps_stay():
    data = gs.planted_organism(genes=900)
    spaces = [build(data, seed=seed, knn=3) for seed in range(8)]
    rows = pd.concat(
        [
            s.report.frame().query("model == 'integrated' and null == 'configuration'")
            for s in spaces
        ]
    )
    assert ((rows["auroc_high"] - rows["auroc_low"]) / (2 * NORMAL_95)).mean() > 0.7 * rows[
        "auroc"
    ].std()
    listed = [pair_set(numbered(data, space.gaps(100))) for space in spaces]
    assert all(each == listed[0] for each in listed)
    listed = [
        pair_set(numbered(data, space.gaps(100, layer="xlms", per_module=0))) for space in spaces
    ]
    assert min(len(each & listed[0]) for each in listed) >= 90


def test_the_calibration_never_sees_the_pairs_that_it_is_reported_on():
    """Other edges among the held-out genes change the figures, and leave the scale as it was."""
    data = keeping(planted(), "coexpression")
    fold, layer = folds_of(data)["coexpression"], data.layers["coexpression"]
    kept = pair_set(layer) - pair_set(fold.test.edges)
    shuffled = np.random.default_rng(0).permutation(np.r_[fold.test.edges.a, fold.test.edges.b])
    spaces = [
        build(with_layers(data, make_layer("coexpression", [*kept, *edges])))
        for edges in (pair_set(fold.test.edges), shuffled.reshape(-1, 2))
    ]
    assert_allclose(*(space.scorer().model.intercept for space in spaces), atol=0.1)
    assert spaces[0].report.facts["sound"] and not spaces[1].report.facts["sound"]


def test_a_layers_model_finds_two_hybrid_edges_by_three_steps():
    """Genes of one type bind those of a matching type, so partners share no partner."""
    rng = np.random.default_rng(0)
    a = rng.integers(600, size=3000)
    binding = make_layer("y2h", np.c_[a, 600 + a // 10 * 10 + rng.integers(10, size=3000)])
    space = build(with_layers(bare(), binding, in_modules("other", 2000, 1)))
    gaps = numbered(bare(), space.gaps(100, layer="y2h"))
    assert (gaps.b // 10 - gaps.a // 10 == 60).mean() > 0.9
    assert space.report.hit_rates().set_index("layer").loc["y2h", "hit_rate"] > 0.2
