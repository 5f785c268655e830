from dataclasses import replace
from io import StringIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.queries import expansion, source_weights
from tests.support.organisms import numbered, organism_space

SILENT = "G999999"


@pytest.fixture(scope="module")
def space():
    """A planted organism with a symbol on two genes, and a last gene of which nothing is known."""
    data = gs.planted_organism(genes=300)
    table = pd.concat([data.genes.table, data.genes.table[:1]], ignore_index=True)
    table.loc[300, ["id", "description", "group"]] = SILENT, "", table["group"].max() + 1
    table.loc[[0, 1], "symbol"] = "TWIN"
    return gs.build(
        replace(
            data,
            genes=Genes(table, data.genes.aliases),
            measurements=data.measurements.reindex(table.index),
            labels=data.labels.reindex(table.index),
        )
    )


def family(space, number):
    table = space.genes.table
    return table["id"][table["description"] == f"member of family {number}"].tolist()


def slow_expansion(space, members, candidates, left_out=None):
    """The candidates' scores, best first, and the weights, from one pair at a time."""
    genes = [*members, *candidates, *([left_out] if left_out else [])]
    asked = pd.DataFrame([(g, m) for g in genes for m in members if g != m], columns=["g", "m"])
    pairs, scorer = space.score(asked), space.scorer()
    roots = np.sqrt(pairs["probability"] / (1 - pairs["probability"]))
    logits = 2 * np.log(roots.groupby(asked["g"]).mean())
    contributions = scorer.contributions(numbered(space, pairs)).T
    means = pd.DataFrame(contributions, columns=scorer.sources).groupby(asked["g"]).mean()
    scale = source_weights.SPREAD / logits[candidates].std(ddof=0)
    gradient, hessian = 0, source_weights.RIDGE * np.eye(len(scorer.sources))
    for member in members:
        if logits[member] >= logits[candidates].min():
            rivals = [member, *candidates]
            chances, features = softmax(scale * logits[rivals]), scale * means.loc[rivals].values
            gradient += features[0] - chances @ features
            hessian += np.cov(features.T, aweights=chances, ddof=0)
    changes = np.maximum(np.linalg.solve(hessian, gradient), -0.5)
    scores = expit((logits + means @ changes).drop(members)).sort_values(ascending=False)
    return scores, pd.Series(1 + changes, scorer.sources), pairs[~asked["g"].isin(members)]


@pytest.mark.parametrize("cells", [expansion.CELLS, 700])
def test_candidates_and_ranks_match_the_slow_way(space, monkeypatch, cells):
    monkeypatch.setattr(expansion, "CELLS", cells)
    monkeypatch.setattr(expansion, "KEPT_CELLS", cells)
    members = [*family(space, 1)[:4], *family(space, 2)[:2], family(space, 3)[0]]
    others = [gene for gene in space.genes.table["id"] if gene not in {*members, SILENT}]
    found, (scores, weights, pairs) = (
        space.expand(members, 1000),
        slow_expansion(space, members, others),
    )
    candidates = found.candidates.set_index("gene")
    assert candidates.index.tolist() == scores.index.tolist()
    np.testing.assert_allclose(candidates["score"], scores, atol=1e-9)
    np.testing.assert_allclose(found.sources["weight"], weights[found.sources["source"]], atol=1e-9)
    by_gene = pairs.sort_values("probability", ascending=False).groupby("gene_a")
    links = by_gene["kind"].agg(lambda kinds: (kinds == "measured").sum())
    assert candidates["measured_links"].to_dict() == links.to_dict()
    closest = by_gene["gene_b"].agg(lambda genes: ", ".join(genes[:3]))
    assert candidates["closest_members"].to_dict() == closest.to_dict()
    for member, score, rank in found.members[["gene", "score", "rank"]].itertuples(index=False):
        without = slow_expansion(space, [g for g in members if g != member], others, member)[0]
        assert rank == without.index.get_loc(member) + 1
        assert score == pytest.approx(without[member])
    outscored = [(found.members["score"] < score).mean() for score in scores]
    np.testing.assert_allclose(candidates["members_outscored"], outscored)


def test_a_list_joined_by_one_layer_raises_that_layer(space):
    network = space.contents.evidence.network
    edges = network.edges[network.members("xlms")]
    graph = nx.Graph(zip(edges.a.tolist(), edges.b.tolist(), strict=True))
    hub = max(graph, key=graph.degree)
    found = space.expand(space.genes.table["id"][[hub, *graph[hub]]])
    weights = found.sources.set_index("source")["weight"]
    assert weights[space.layers].idxmax() == "xlms" and weights["xlms"] > 1.2
    assert f"xlms ({weights['xlms']:.1f} times)" in repr(found)


def test_long_lists_and_deep_tables_keep_one_order(space, monkeypatch):
    monkeypatch.setattr(expansion, "REWEIGHED", 60)
    monkeypatch.setattr(expansion, "TEACHERS", 6)
    genes = [*family(space, 1), *family(space, 2)]
    found = space.expand(genes, 1000)
    assert len(found.candidates) == found.searched and found.facts["auroc"] > 0.9
    assert found.candidates["score"].is_monotonic_decreasing
    pd.testing.assert_frame_equal(space.expand(genes[::-1], 9).candidates, found.candidates[:9])
    assert space.expand(genes, 0).candidates.empty


def test_four_subunits_find_the_atp_synthase_and_a_standard_gives_a_chance():
    space, genes = organism_space("toxoplasma"), ["ATPB", "OSCP", "TGME49_204400", "TGME49_231910"]
    found = space.expand(genes, 20)
    assert found.candidates["product"].str.contains("(?i)^ATP synthase").sum() >= 7
    assert "crosslinks" in repr(found) and "chance" not in found.candidates
    taught = space.expand(genes, 20, layer="complexes").candidates
    pairs = zip(taught["gene"], taught["closest_members"].str.split(", ").str[0], strict=True)
    np.testing.assert_allclose(taught["chance"], space.score(pairs, layer="complexes")["chance"])


def test_half_a_family_finds_the_other_half(space):
    recalls = []
    for number in range(1, 11):
        genes = family(space, number)
        found = space.expand(genes[::2], 20)
        recalls.append(np.isin(genes[1::2], found.candidates["gene"]).mean())
    assert np.mean(recalls) > 0.7


@pytest.mark.parametrize("teachers", [expansion.TEACHERS, 8])
def test_random_lists_are_told_to_be_at_chance(space, monkeypatch, teachers):
    monkeypatch.setattr(expansion, "TEACHERS", teachers)
    rng, ids = np.random.default_rng(0), space.genes.table["id"][:300]
    aurocs = [space.expand(rng.choice(ids, 20, replace=False)).facts["auroc"] for _ in range(20)]
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.06)


def test_unusable_names_are_listed_and_change_nothing(space):
    genes = family(space, 4)
    found = space.expand([genes[0].lower(), "nobody", "TWIN", SILENT, *genes[::-1]])
    pd.testing.assert_frame_equal(found.candidates, space.expand(genes).candidates)
    reasons = {"nobody": "unknown", "TWIN": "ambiguous", SILENT: "no evidence"}
    assert dict(found.unused.itertuples(index=False)) == reasons
    assert all(name in repr(found) for name in reasons)


def test_one_gene_gives_its_neighbours_and_no_figure(space):
    found, nearest = (
        space.expand("G000010", 5, layer="xlms"),
        space.neighbours("G000010", 5, layer="xlms"),
    )
    assert found.candidates["gene"].tolist() == nearest["gene_b"].tolist()
    np.testing.assert_allclose(found.candidates["score"], nearest["probability"])
    assert np.isnan(found.facts["auroc"]) and "cannot be tested" in repr(found)


def test_lists_that_cannot_be_expanded_are_refused(space):
    for genes, cause in (
        ([], "empty"),
        (["nobody"], "No gene is called"),
        ([SILENT], "no evidence"),
        (space.genes.table["id"], "none is left"),
    ):
        with pytest.raises(gs.InputError, match=cause):
            space.expand(genes)


def test_the_command_joins_typed_and_listed_genes(space, tmp_path):
    genes = family(space, 5)
    space.save(saved := tmp_path / "s.space")
    (listed := tmp_path / "genes.txt").write_text("\n".join(genes[1:]))
    run = CliRunner().invoke(
        app, ["expand", str(saved), genes[0], "nobody", "--genes", str(listed)]
    )
    table = pd.read_csv(StringIO(run.stdout), sep="\t")
    assert table["gene"].tolist() == space.expand(genes).candidates["gene"].tolist()
    assert "unknown: nobody" in run.stderr and f"of {len(genes)} members" in run.stderr


def test_the_gene_list_is_never_written_over(space, tmp_path):
    space.save(saved := tmp_path / "s.space")
    (listed := tmp_path / "genes.csv").write_text("G000010\n")
    run = CliRunner().invoke(app, ["expand", str(saved), "--genes", str(listed), "-o", str(listed)])
    assert "another name" in str(run.exception) and listed.read_text() == "G000010\n"
