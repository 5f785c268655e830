"""The three kinds of pair and the literature, in every query; and lists without skill."""

import tracemalloc
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.numerics.pairs import Pairs, places_among
from gpu_starplast.queries.gaps import Request, choose_gaps
from gpu_starplast.settings import MODELS
from tests.queries.test_gaps import assert_same_gaps
from tests.support.organisms import (
    all_pairs,
    build,
    keeping,
    make_layer,
    named,
    numbered,
    pair_set,
    planted,
    planted_space,
    with_families,
    with_layers,
)

RELEASED = Path(__file__).parents[1] / "storage" / "released"


@cache
def data():
    """With an annotation that crosses gene groups, and papers on some of the best gaps."""
    family, every = planted().genes.table["description"].to_numpy(), all_pairs(400)
    alike = every[family[every.a] == family[every.b]][::2]
    written = numbered(planted(), planted_space().gaps(300, per_gene=0))[::3]
    return with_layers(
        with_families(planted()),
        make_layer("domain", pair_set(alike), kind="annotation"),
        make_layer("papers", np.c_[written.a, written.b], np.arange(100) + 2, kind="literature"),
    )


@cache
def space(search="all"):
    return build(data(), search=search, knn=4)


@cache
def every_pair(layer=None):
    every, groups = all_pairs(400), data().genes.table["group"].to_numpy()
    scored = space().score(named(data(), every), layer=layer)
    scored["is_paralog"] = groups[every.a] == groups[every.b]
    return scored.sort_values("probability", ascending=False, kind="stable")


def keys(frame):
    return pair_set(numbered(data(), frame))


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.exception
    return result


def test_kinds_and_published_follow_the_layers():
    scored, edges = every_pair(), {name: pair_set(each) for name, each in data().layers.items()}
    measured = edges["xlms"] | edges["coexpression"] | edges["cofitness"]
    assert keys(scored[scored["kind"] == "measured"]) == measured
    annotated = (edges["domain"] | edges["orthogroup"]) - measured
    assert keys(scored[scored["kind"] == "annotated"]) == annotated
    assert keys(scored[scored["published"] == "papers"]) == edges["papers"]
    assert "published" not in planted_space().gaps(1)


def test_the_literature_is_never_evidence():
    unread = replace(data(), layers={k: v for k, v in data().layers.items() if k != "papers"})
    pd.testing.assert_frame_equal(
        build(unread, knn=4).to_frame(500), space().to_frame(500).drop(columns="published")
    )


@pytest.mark.parametrize("top", [30, 1500])
@pytest.mark.parametrize("unpublished", [False, True])
@pytest.mark.parametrize(
    ("layer", "kind"),
    [
        (None, None),
        (None, "inferred"),
        (None, "annotated"),
        ("xlms", "inferred"),
        ("xlms", "measured"),
    ],
)
def test_gaps_of_each_kind_are_the_best_of_all_pairs(layer, kind, unpublished, top):
    rows = every_pair(layer)
    if layer:
        rows = rows[~rows["measured_in"].str.contains(layer)]
    else:
        rows = rows.query("kind == 'inferred' or (kind == 'annotated' and not is_paralog)")
    rows = rows[
        (rows["kind"] == (kind or rows["kind"])) & ~(unpublished & (rows["published"] != ""))
    ]
    options = {"layer": layer, "kind": kind, "unpublished": unpublished, "quiet_genes": True}
    assert_same_gaps(space().gaps(top, per_gene=0, **options), rows[:top])


@pytest.mark.parametrize("search", ["all", "candidates"])
@pytest.mark.parametrize(
    "options",
    [{}, {"layer": "cofitness"}, {"kind": "inferred"}, {"unpublished": True}, {"per_module": 2}],
    ids=str,
)
def test_a_longer_list_begins_with_the_shorter_one(options, search):
    longest = space(search).gaps(1000, **options)
    assert longest["probability"].round(9).is_monotonic_decreasing
    for top in (1, 7, 50, 200):
        pd.testing.assert_frame_equal(space(search).gaps(top, **options), longest[:top])


def test_one_annotation_cannot_fill_the_default_list():
    shares = [(space().gaps(60, per_module=cap)["kind"] == "annotated").mean() for cap in (None, 0)]
    assert 0.2 < shares[0] < 0.4 < shares[1]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format-2*.space")), ids=lambda p: p.stem)
def test_an_old_space_finds_the_annotated_gaps_that_its_search_hid(path):
    old = gs.load_space(path)
    # Without groups, its orthogroup layer is an annotation like any other.
    old.genes.table["group"] = np.arange(len(old.genes))
    ids, every = old.genes.table["id"].to_numpy(), all_pairs(len(old.genes))
    scored = old.score(zip(ids[every.a], ids[every.b], strict=True)).query("kind != 'measured'")
    expected = scored.sort_values("probability", ascending=False, kind="stable")[:300]
    assert "annotated" in set(expected["kind"])
    if old.report.facts["search"] == "all":
        assert_same_gaps(old.gaps(300, per_gene=0, quiet_genes=True), expected)
    with pytest.raises(gs.InputError, match="no literature layer"):
        old.gaps(unpublished=True)


@pytest.mark.parametrize("layer", ["xlms", "Domain", "papers"])
def test_recorded_in_ranks_the_partners_that_a_layer_records(layer):
    edges = data().layers[layer.lower()]
    weights = dict(zip(zip(edges.a, edges.b, strict=True), edges.weights, strict=True))
    genes = np.argsort(-np.bincount(np.r_[edges.a, edges.b]))[:3]
    ids = data().genes.table["id"][genes].tolist()
    found = space().neighbours(ids, recorded_in=layer)
    assert keys(found) == {pair for pair in weights if set(pair) & set(genes)}
    assert found["gene_a"].unique().tolist() == ids
    assert all(rows.is_monotonic_decreasing for _, rows in found.groupby("gene_a")["probability"])
    ends = numbered(data(), found).ordered(np)
    expected = [weights[pair] for pair in zip(ends.a, ends.b, strict=True)]
    assert found["weight"].fillna(1).tolist() == pytest.approx(expected)
    first = found.groupby("gene_a").head(2).reset_index(drop=True)
    pd.testing.assert_frame_equal(space().neighbours(ids, 2, recorded_in=layer), first)


@pytest.mark.parametrize("search", ["all", "candidates"])
def test_a_graph_for_a_layer_or_standard_has_its_pairs_and_its_model(search):
    for layer in ("xlms", *space(search).standards):
        edges = space(search).graph(layer=layer).edges
        again = space(search).score(edges, layer=layer)
        assert edges["probability"].tolist() == pytest.approx(again["probability"].tolist())
        assert keys(space(search).gaps(20, layer=layer)) <= keys(edges[~edges["in_layer"]])
        if layer == "xlms":
            assert keys(edges[edges["in_layer"]]) == pair_set(data().layers[layer])
        else:
            assert edges["in_layer"].any() and "chance" in edges


@pytest.mark.parametrize("seed", range(5))
def test_places_among_is_a_dictionary_of_unordered_pairs(seed):
    rng = np.random.default_rng(seed)
    listed = all_pairs(12)[rng.random(66) < seed / 4]
    asked = Pairs(*rng.integers(15, size=(2, 80), dtype=np.int32))
    places = {pair: k for k, pair in enumerate(zip(listed.a, listed.b, strict=True))}
    expected = [places.get((min(x), max(x)), -1) for x in zip(asked.a, asked.b, strict=True)]
    assert places_among(listed, asked).tolist() == expected


def test_the_commands_say_what_the_tables_cannot(tmp_path):
    space().save(path := tmp_path / "a.space")
    plain, rates = run("gaps", path), space().report.hit_rates().set_index("layer")
    assert f"{rates.loc['xlms', 'default_hit_rate']:.0%} for xlms" in plain.stderr
    assert "Warning" not in plain.stderr and "options" not in plain.stderr
    assert "options change the list" in run("gaps", path, "--unpublished").stderr
    assert "None of these pairs is in xlms" in run("gaps", path, "--layer", "XLMS").stderr
    a, b = data().genes.table["id"][[data().layers["papers"].a[0], data().layers["papers"].b[0]]]
    weight = data().layers["papers"].weights[0]
    assert f"papers (weight {weight:.0f})" in run("evidence", path, a, b).stderr
    assert b in run("neighbours", path, a, "--recorded-in", "papers").stdout
    run("export", path, a, "--layer", "xlms", "-o", tmp_path / "a.graphml")
    assert "in_layer" in (tmp_path / "a.graphml").read_text()


@pytest.mark.parametrize("model", MODELS)
def test_a_model_without_skill_lists_no_gaps_and_every_query_warns(model, tmp_path):
    null = build(gs.null_organism(), model)
    null.save(path := tmp_path / "a.space")
    for layer in (None, *null.layers):
        with pytest.warns(UserWarning, match="no better than chance"):
            assert null.gaps(layer=layer).empty
    result = run("gaps", path)
    assert len(result.stdout.splitlines()) == 1 and "no better than chance" in result.stderr
    for command, *genes in (
        ["pairs"],
        ["neighbours", "G000001"],
        ["evidence", "G000001", "G000002"],
    ):
        assert "does NOT" in run(command, path, *genes).stderr
    assert all(map(planted_space(model).has_skill, (None, *planted_space(model).layers)))


def test_tied_scores_go_by_gene_and_take_no_memory_by_genes_squared(monkeypatch):
    monkeypatch.setattr("gpu_starplast.queries.gaps.DEEP_BATCH", 2**15)
    tied = build(keeping(gs.null_organism(genes=2000), "xlms", "cofitness", table=False), knn=2)
    flat = tied.scorer().with_model(tied.scorer().model.rescaled(0, 0))
    ranking = tied.contents.rankings[""]
    contents = replace(tied.contents, rankings={"": replace(ranking, logits=0 * ranking.logits)})
    tracemalloc.start()
    pairs, _ = choose_gaps(contents, flat, "", Request(10, 0, None, None, False, False))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    first = all_pairs(2000)[:100]
    known = flat.evidence.known
    first = first[known[first.a] & known[first.b] & ~flat.evidence.graph.contains(first)]
    assert pairs.keys().tolist() == first.keys()[:10].tolist()
    assert peak < 2000**2 * 2
