from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.queries.compare.alignment import Alignment
from gpu_starplast.settings import MODELS
from tests.support.organisms import (
    as_frames,
    build,
    make_layer,
    pair_set,
    planted,
    planted_space,
    with_experiment,
    with_layers,
)

RELEASED = Path(__file__).parents[1] / "storage" / "released"
COMPLEX = [5, 90, 170, 260, 333]
NEW_EDGES = [(a, b) for a in COMPLEX for b in COMPLEX if a < b]


def listed(frame):
    return {(int(a[1:]), int(b[1:])) for a, b in zip(frame["gene_a"], frame["gene_b"], strict=True)}


def named(space, pairs):
    ids = space.genes.table["id"]
    return listed(pd.DataFrame([(ids[a], ids[b]) for a, b in pairs], columns=["gene_a", "gene_b"]))


@cache
def with_pulldown(model, seed):
    return build(with_layers(planted(), make_layer("pulldown", NEW_EDGES)), model, seed=seed)


@pytest.mark.parametrize("model", MODELS)
def test_another_seed_changes_nothing_for_real(model):
    found = planted_space(model).compare(build(planted(), model, seed=7))
    assert found.inputs().to_numpy().tolist() == [["seed", "setting", "changed", "42, then 7"]]
    assert found.pairs().empty
    assert not found.gaps()["real"].any()
    assert "No pair really changed" in repr(found)
    every = found.pairs(noise=True)
    assert (every["probability_old"] - every["probability_new"]).abs().max() > 1e-3
    assert (every["shift"].abs().max() < 1e-6) == (model == "detailed")


@pytest.mark.parametrize("model", MODELS)
def test_a_new_layer_is_found_through_a_new_seed(model):
    old, new = planted_space(model), with_pulldown(model, 1)
    found = old.compare(new)
    assert ["pulldown", "layer", "added", "10 edges added"] in found.inputs().to_numpy().tolist()
    changed = found.pairs()
    direct = changed[changed["measured_in_new"].str.contains("pulldown")]
    assert len(listed(direct) & named(old, NEW_EDGES)) >= 8
    assert (direct["shift"] > 0).all()
    assert set(changed["cause"]) == {"pulldown"}
    assert len(changed) < 0.02 * found.facts["pairs_compared"]
    assert changed["shift"].abs().round(9).is_monotonic_decreasing
    for when, space in (("old", old), ("new", new)):
        expected = space.score(changed)["probability"]
        assert changed[f"probability_{when}"].tolist() == pytest.approx(expected.tolist())
    back = new.compare(old).pairs()
    assert listed(direct) & listed(back[back["change"].isin(["went", "fell"])])
    assert found.pairs(3).equals(changed.head(3))


def test_the_source_is_the_contribution_that_moved_most():
    old, new = planted_space(), with_pulldown("detailed", 1)
    found = old.compare(new)
    for row in found.pairs(5).itertuples():
        before, after = (
            space.evidence(row.gene_a, row.gene_b).set_index("source")["contribution"][:-1]
            for space in (old, new)
        )
        moves = after.sub(found._shifts.scale[1] * before, fill_value=0)
        assert (moves * np.sign(row.shift)).idxmax() == row.source


def test_a_gap_that_is_now_measured_went_for_real():
    old = planted_space()
    first = old.gaps(1)
    edge = [old.genes.find(first[end][0]) for end in ("gene_a", "gene_b")]
    gaps = old.compare(build(with_layers(planted(), make_layer("test", [edge])))).gaps()
    row = gaps[gaps["rank_old"] == 1].iloc[0]
    assert row[["change", "real", "cause", "measured_in_new"]].tolist() == [
        "went",
        True,
        "test",
        "test",
    ]
    assert pd.isna(row["rank_new"])


def test_inputs_are_told_by_content():
    data, rng = planted(), np.random.default_rng(0)
    xlms, first, second = data.layers["xlms"], *data.measurements.columns[:2]
    values = data.measurements.assign(**{first: data.measurements[first].astype(float) * 2})
    values.loc[np.flatnonzero(values[second].notna())[:3], second] = np.nan
    data = with_layers(
        replace(data, measurements=values),
        make_layer("xlms", sorted(pair_set(xlms))[2:], xlms.weights[2:] * 2),
    )
    data = with_experiment(data, "screen", {"fitness": rng.normal(size=400)})
    inputs = planted_space().compare(build(data)).inputs().set_index("input")["detail"]
    owner = next(name for name, each in data.experiments.items() if second in each.columns)
    assert inputs.pop(owner).startswith("1 column changed, for ")
    assert inputs.to_dict() == {
        "xlms": "2 edges removed",
        "screen": "1 column added, for 400 genes",
    }


def test_across_gene_sets():
    edges, tables = as_frames(planted())
    ids = planted().genes.table["id"].tolist()
    old, new = (build(gs.Dataset.from_frames(edges, tables, genes=g)) for g in (ids[3:], ids))
    found = old.compare(new)
    assert found.inputs()["detail"][0] == "3 genes added"
    changed = found.pairs()
    of_new = changed["gene_a"].isin(ids[:3])
    assert of_new.equals(changed["probability_old"].isna())
    assert set(changed["change"][of_new]) == {"came"}
    assert set(changed["cause"][of_new]) == {"genes"}
    assert (~of_new).sum() < 0.01 * found.facts["pairs_compared"]


def test_renamed_genes_are_joined_one_to_one():
    def genes(ids, aliases):
        table = pd.DataFrame({"id": ids, "symbol": "", "description": ""})
        return Genes(table, pd.DataFrame(aliases, columns=["alias", "gene"]))

    old = genes(["A", "B", "C", "D", "E", "F"], [("Y", 4)])
    new = genes(["A", "W", "X", "Y"], [("B", 2), ("C", 1), ("D", 1), ("F", 0)])
    alignment = Alignment.of(old, new)
    assert alignment.table["id"][alignment.old.joint].tolist() == ["A", "X", "C", "D", "Y", "F"]
    assert alignment.table["id"][alignment.new.joint].tolist() == ["A", "W", "X", "Y"]
    with pytest.raises(gs.InputError, match="share no pair of genes"):
        Alignment.of(old, genes(["P", "Q"], []))


@pytest.mark.parametrize("name", ["format-1-detailed", "format-2-detailed", "format-2-logistic"])
def test_across_releases(name):
    old, new = (gs.load_space(RELEASED / f"{each}.space") for each in (name, "format-3-detailed"))
    assert old.compare(old).pairs().empty
    found = old.compare(new)
    assert found.inputs()["type"][0] == "method"
    assert found.pairs()["cause"].str.contains("model").any()
    assert found.standards()["auroc_old"].isna().all()
    assert found.standards()["auroc_new"].notna().any()
    assert len(found.summary()) == len(found.facts)
    assert len(old.compare(new, layer=old.layers[0]).pairs(5, noise=True)) == 5


def test_the_grades_show_what_an_experiment_added():
    rng = np.random.default_rng(1)
    owners = rng.permutation(400) // 8
    edges, tables = as_frames(planted())
    ids = planted().genes.table["id"]
    known = {"complexes": pd.DataFrame({"set": [f"S{k}" for k in owners], "gene": ids})}
    elution = pd.DataFrame(rng.normal(size=(50, 12))[owners] + rng.normal(0, 0.3, (400, 12)))
    more = tables | {"elution": elution.add_prefix("fraction_").assign(gene=ids)}
    old, new = (build(gs.Dataset.from_frames(edges, each, known=known)) for each in (tables, more))
    found = old.compare(new, layer="complexes")
    grades = found.standards()
    assert grades["source"][:3].tolist() == ["default", "taught", "elution"]
    assert grades["auroc_change"][1] > 0.2
    assert np.isnan(grades["auroc_old"][2])
    assert "Average precision on complexes" in repr(found)


def test_a_larger_network_is_not_taken_for_a_new_scale():
    rng = np.random.default_rng(1)

    def modules(count, share):
        groups = np.array_split(rng.permutation(600), count)
        pairs = [(a, b) for g in groups for a in g for b in g if a < b and rng.random() < share]
        return pd.DataFrame(pairs, columns=["gene_a", "gene_b"]).map("g{}".format)

    edges = {"small": modules(75, 0.55)}
    old = build(gs.Dataset.from_frames(edges))
    new = build(gs.Dataset.from_frames(edges | {"large": modules(15, 0.6)}))
    first = old.compare(new).pairs(50)
    assert (first["change"] == "came").all()
    assert first["shift"].between(0, 20).all()
