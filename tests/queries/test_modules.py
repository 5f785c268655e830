import json
from dataclasses import replace
from io import StringIO
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.modules.linkage import average_linkage
from tests.support.organisms import (
    MODES,
    all_pairs,
    build,
    logit,
    organism_space,
    planted,
    planted_space,
)


def groups_of(labels, names=None):
    names = range(len(labels)) if names is None else names
    return set(pd.Series(list(names)).groupby(np.asarray(labels)).agg(frozenset))


def modules_of(found):
    return groups_of(found.members["module"], found.members["gene"])


@pytest.fixture(scope="module")
def space():
    return planted_space()


@pytest.fixture(scope="module")
def found(space):
    return space.modules()


@pytest.mark.parametrize("seed", range(6))
def test_linkage_gives_scipys_tree(seed):
    rng, pairs = np.random.default_rng(seed), all_pairs(60)
    values = rng.random(len(pairs)) * (rng.random(len(pairs)) < 0.1 * (seed + 1))
    lowest, kept = rng.uniform(0.1, 0.5), values > 0
    rounds = list(average_linkage(pairs[kept], values[kept], 60, lowest, 60))
    tree = linkage(1 - values, "average")
    assert groups_of(rounds[-1].cluster_of) == groups_of(fcluster(tree, 1 - lowest, "distance"))
    heights = np.sort(np.concatenate([1 - merges.between for merges in rounds]))
    np.testing.assert_allclose(heights, tree[: len(heights), 2], atol=1e-5)
    last = rounds[-1]
    inside = last.cluster_of == last.clusters[0]
    assert last.sizes[0] == inside.sum()
    mean = values[inside[pairs.a] & inside[pairs.b]].mean()
    assert last.within[0] == pytest.approx(mean, abs=1e-5)


def test_ties_take_few_rounds_and_ignore_round_off():
    genes = np.arange(5000, dtype=np.int32)
    chain, noise = Pairs(genes[:-1], genes[1:]), np.random.default_rng(0).normal(0, 1e-12, 4999)
    exact, rough = (list(average_linkage(chain, 1 + x, 5000, 0.01, 8)) for x in (0 * noise, noise))
    assert len(exact) < 20 and np.bincount(exact[-1].cluster_of).max() == 8
    np.testing.assert_array_equal(exact[-1].cluster_of, rough[-1].cluster_of)


def test_complexes_in_two_noisy_screens_come_back_whole():
    rng = np.random.default_rng(0)
    complexes = np.repeat(np.arange(30), rng.integers(4, 20, 30))
    ids = np.array([f"g{gene}" for gene in range(len(complexes))])
    inside = np.array(np.nonzero(np.triu(complexes[:, None] == complexes, 1)))

    def screen():
        false = rng.integers(len(ids), size=(2, len(ids) // 2))
        a, b = ids[np.c_[inside[:, rng.random(inside.shape[1]) < 0.5], false]]
        return pd.DataFrame({"gene_a": a, "gene_b": b})

    space = build(gs.Dataset.from_frames(edges={"first": screen(), "second": screen()}))
    assert len(modules_of(space.modules()) & groups_of(complexes, ids)) >= 26


@pytest.mark.parametrize(("model", "search"), MODES)
def test_modules_hold_planted_families_together(model, search):
    members = planted_space(model, search).modules().members
    pairs = members.merge(members, on="module").query("gene_x < gene_y")
    assert members["gene"].is_unique and len(members) > 100
    # By chance, one pair in 33 is of one family.
    assert (pairs["product_x"] == pairs["product_y"]).mean() > 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_null_organism_has_no_modules(seed, tmp_path):
    found = build(gs.null_organism(seed=seed)).modules()
    assert found.members.empty and found.modules.empty and "No modules" in repr(found)
    assert all(gs.export_modules(found, tmp_path / f"m.{end}") for end in ("gmt", "cx2", "sif"))


@pytest.mark.parametrize(("intercept", "slope"), [(2, 0.3), (-5, 4)])
def test_the_calibration_does_not_move_the_modules(space, found, intercept, slope):
    old = space.contents.rankings[""]
    model, logits = old.model.rescaled(intercept, slope), intercept + slope * old.logits
    contents = replace(space.contents, rankings={"": replace(old, model=model, logits=logits)})
    columns = ["module", "gene", "firmness", "assembly"]
    moved = gs.Space(contents, space.report).modules()
    pd.testing.assert_frame_equal(moved.members[columns], found.members[columns])


def test_every_backend_gives_the_same_modules(found, device_backend):
    members = build(planted(), backend=device_backend).modules().members
    pd.testing.assert_frame_equal(members, found.members, rtol=0, atol=1e-9)


def test_a_higher_resolution_gives_smaller_modules(space):
    sizes = [space.modules(resolution=r).modules["size"].mean() for r in (0.1, 0.5, 1, 3, 10)]
    assert sizes == sorted(set(sizes), reverse=True)
    for bad in (0, 11, float("nan")):
        with pytest.raises(gs.InputError, match="resolution must be"):
            space.modules(resolution=bad)


@pytest.mark.parametrize("layer", [None, "xlms"])
def test_a_modules_figures_are_those_of_its_pairs(space, layer):
    found = space.modules(layer)
    module = found.modules.query("3 <= size <= 8").iloc[0]
    members = found.members[found.members["module"] == module["module"]]
    pairs = space.score(combinations(members["gene"], 2), layer=layer)
    logits = logit(pairs["probability"])
    assert logit(module["probability"]) == pytest.approx(logits.mean())
    own = [logits[(pairs["gene_a"] == g) | (pairs["gene_b"] == g)].mean() for g in members["gene"]]
    np.testing.assert_allclose(logit(members["probability"]), own)
    assert own == sorted(own, reverse=True) and module["module"] == f"M-{members['gene'].iloc[0]}"
    counts = pairs["measured_in"].str.split(", ").explode().value_counts().drop("", errors="ignore")
    assert set(module["recorded_pairs"].split(", ")) == {f"{k} {n}" for k, n in counts.items()}
    evidence = pd.concat(space.evidence(*p, layer=layer) for p in combinations(members["gene"], 2))
    means = evidence.groupby("title")["contribution"].mean().drop("intercept")
    assert module["top_evidence"].startswith(f"{means.idxmax()} {means.max():+.2f}")
    assert found.modules["probability"].is_monotonic_decreasing


def test_one_genes_module_is_the_same_as_in_the_whole(space, found):
    for gene in space.genes.table["id"][::25]:
        name = found.members.loc[found.members["gene"] == gene, "module"]
        expected = found.members[found.members["module"].isin(name)].reset_index(drop=True)
        some = space.modules().of(gene)
        pd.testing.assert_frame_equal(some.members, expected, check_dtype=False)
        assert ("In no module" in repr(some)) == name.empty


def test_known_sets_show_new_members_and_new_modules(space, found):
    name = found.modules.query("size >= 4")["module"].iloc[0]
    genes = found.members.loc[found.members["module"] == name, "gene"].tolist()
    others = sorted(set(space.genes.table["id"]) - set(found.members["gene"]))
    named = space.modules(sets={"close": [*genes[1:], others[0]], "far": genes[:2] + others[:2]})
    row = named.modules.set_index("module").loc[name]
    assert row[["known_set", "new_members"]].tolist() == ["close", genes[0]]
    assert row[["known_members", "known_size"]].tolist() == [len(genes) - 1, len(genes)]
    counts = named.members["status"].value_counts()
    assert counts[["known", "new member"]].tolist() == [len(genes) - 1, 1]
    assert counts["new module"] == len(found.members) - len(genes)
    assert set(found.members["status"]) == {""}


def test_toxoplasma_has_its_proteasome_and_its_mcm_helicase():
    found = organism_space("toxoplasma").modules()
    core = found.of("TGME49_287210").members
    assert core["product"].str.contains("proteasome", case=False).sum() == len(core) == 14
    helicase = found.of("MCM2").members
    assert helicase["product"].str.contains("MCM", case=False).sum() == len(helicase) == 6
    assert helicase["known_set"].iloc[0].startswith("MCM complex")
    space = organism_space("toxoplasma")
    taught = space.modules("complexes").of("MCM2")
    chances = space.score(combinations(taught.members["gene"], 2), layer="complexes")["chance"]
    assert taught.modules["chance"].item() == pytest.approx(chances.mean())


def test_the_command_writes_tables_gene_sets_and_graphs(space, found, tmp_path):
    space.save(saved := tmp_path / "s.space")

    def run(*words):
        return CliRunner().invoke(app, ["modules", str(saved), *map(str, words)])

    table = pd.read_csv(StringIO(run().stdout), sep="\t")
    assert list(table)[:4] == ["module", "gene", "symbol", "product"]
    assert table["gene"].tolist() == found.members["gene"].tolist()
    one = pd.read_csv(StringIO(run(table["gene"][0], "--table", "modules").stdout), sep="\t")
    assert one["module"].tolist() == [table["module"][0]]

    for suffix in ("gmt", "graphml", "cx2"):
        assert run("-o", tmp_path / f"m.{suffix}").exit_code == 0
    lines = (tmp_path / "m.gmt").read_text().splitlines()
    assert {frozenset(line.split("\t")[2:]) for line in lines} == modules_of(found)
    again = space.modules(sets=tmp_path / "m.gmt").members
    assert (again["status"] == "known").all()
    graph = nx.read_graphml(tmp_path / "m.graphml")
    assert set(map(frozenset, nx.connected_components(graph))) == modules_of(found)
    assert dict(graph.nodes(data="module")) == dict(table[["gene", "module"]].to_numpy())
    nodes = next(a["nodes"] for a in json.loads((tmp_path / "m.cx2").read_text()) if "nodes" in a)
    assert {node["v"]["module"] for node in nodes} == set(table["module"])

    gmt = tmp_path / "m.gmt"
    assert "another name" in str(run("--sets", gmt, "-o", gmt).exception)
    assert "no table" in str(run("--table", "modules", "-o", gmt).exception)


def test_a_label_called_module_survives_the_export(space):
    labels = space.contents.labels.rename(columns={"phase": "Module"})
    nodes = gs.Space(replace(space.contents, labels=labels), space.report).modules().graph().nodes
    assert nodes["module"].str.startswith("M-").all() and nodes["Module_label"].notna().any()
