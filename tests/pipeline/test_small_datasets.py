"""Small and partial datasets give a space, or say what they lack."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from tests.support.organisms import (
    MODES,
    all_pairs,
    answers,
    as_frames,
    build,
    keeping,
    make_layer,
    named,
    pair_set,
    planted,
    planted_space,
    with_experiment,
    with_layers,
)

pytestmark = pytest.mark.parametrize(("model", "search"), MODES)


def assert_works(space):
    assert space.report.facts["auroc_configuration"] > 0.58
    assert answers(space)["pairs"]["probability"].between(0, 1).all()


def test_edge_lists_with_no_table(model, search):
    space = build(gs.Dataset.from_frames(as_frames(planted())[0], backend="numpy"), model, search)
    assert_works(space)
    assert space.report.facts["columns"] == 0
    if search == "all":
        assert len(space.gaps(20)) == 20


def test_one_layer_and_a_table(model, search):
    space = build(keeping(planted(), "coexpression"), model, search)
    assert_works(space)
    assert len(space.gaps(20)) == 20


@pytest.mark.parametrize("table", ["none", "the layer's own source"])
def test_a_single_network_is_predicted_from_its_other_edges(model, search, table):
    data = keeping(planted(), table=table != "none")
    layer = replace(planted().layers["coexpression"], built_from=tuple(data.experiments))
    space = build(with_layers(data, layer), model, search)
    assert_works(space)
    assert any("weaker test" in note for note in space.report.notes)


@pytest.mark.parametrize("addition", ["a small layer", "a useless table"])
def test_a_weak_addition_does_not_spoil_a_single_network(model, search, addition):
    alone = keeping(planted(), "coexpression", table=False)
    if addition == "a small layer":
        edges = sorted(pair_set(planted().layers["xlms"]))[::4][:250]
        data = with_layers(alone, make_layer("xlms", edges))
    else:
        data = with_experiment(alone, "junk", {"x": np.random.default_rng(0).random(400)})
    pairs = named(alone, all_pairs(400)[::20])
    before, after = (build(d, model, search).score(pairs)["probability"] for d in (alone, data))
    assert before.corr(after) > 0.6
    assert after.max() > 0.8


def test_a_single_random_network_is_not_predicted(model, search):
    space = build(keeping(gs.null_organism(), "coexpression", table=False), model, search)
    assert "does NOT" in space.report.facts["verdict"]


def test_a_pulldown_of_five_preys_raises_those_pairs(model, search):
    pulldown = make_layer("pulldown", [(17, prey) for prey in range(100, 105)])
    space, pairs = (
        build(with_layers(planted(), pulldown), model, search),
        named(planted(), pulldown),
    )
    before, after = planted_space(model, search).score(pairs), space.score(pairs)
    assert (after["probability"] > before["probability"]).all()
    assert after["measured_in"].str.contains("pulldown").all()
    assert space.to_frame(kind="measured")["measured_in"].str.contains("pulldown").sum() == 5


def test_a_focused_screen_counts(model, search):
    screened = planted().measurements["localisation_1_1"].where(np.arange(400) < 100)
    space = build(with_experiment(planted(), "focused", {"hits": screened}), model, search)
    pair = "G000001", "G000002"
    assert space.report.facts["columns"] == planted_space().report.facts["columns"] + 1
    assert space.edge_strength(*pair) != planted_space(model, search).edge_strength(*pair)


def test_a_gene_with_no_data_has_no_neighbours_and_is_nobodys(model, search):
    genes = [*planted().genes.table["id"], "A_SILENT", "Z_SILENT"]
    data = gs.Dataset.from_frames(*as_frames(planted()), genes=genes, backend="numpy")
    space = build(data, model, search)
    assert space.neighbours("A_SILENT").empty
    assert len(space.neighbours("G000001", 1000)) == 399
    listed = pd.concat([space.to_frame(), space.gaps(500), space.gaps(500, layer="xlms")])
    assert not (listed["gene_a"] + listed["gene_b"]).str.contains("SILENT").any()
    assert space.edge_strength("A_SILENT", "Z_SILENT") < space.gaps(20)["probability"].min()


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([], "no measured layer.*--edges"),
        ([make_layer("few", combinations(range(10), 2))], "few has 45 edges and needs 200"),
        ([make_layer("star", [(0, prey) for prey in range(1, 400)])], "star has .* and needs"),
        ([make_layer("all", combinations(range(400), 2))], "all records nearly every pair"),
    ],
)
def test_too_little_to_learn_from_says_what_is_needed(model, search, layers, message):
    with pytest.raises(gs.InputError, match=message):
        build(with_layers(keeping(planted()), *layers), model, search)


def test_a_complete_graph_beside_real_layers_leaves_no_gap_and_has_no_weight(model, search):
    data = keeping(gs.planted_organism(genes=150, edges_per_gene=24), "coexpression")
    space = build(with_layers(data, make_layer("all", combinations(range(150), 2))), model, search)
    assert_works(space)
    assert space.gaps().empty
    assert space.report.weights().set_index("source").loc["all", "weight"] == 0


def test_a_whole_matrix_with_a_few_cells_missing_gives_a_space(model, search):
    pairs, rng = all_pairs(300), np.random.default_rng(1)
    nearly = make_layer("matrix", np.c_[pairs.a, pairs.b][rng.random(len(pairs)) < 0.999])
    space = build(with_layers(gs.planted_organism(genes=300), nearly), model, search)
    assert_works(space)
    assert any("matrix records nearly every pair" in note for note in space.report.notes)
