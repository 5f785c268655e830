from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.queries import expansion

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


def slow_scores(space, members):
    """Each other gene's score, from one pair's probability at a time."""
    others = [gene for gene in space.genes.table["id"] if gene not in {*members, SILENT}]
    pairs = space.score([(gene, member) for gene in others for member in members])
    pairs["root"] = np.sqrt(pairs["probability"] / (1 - pairs["probability"]))
    odds = pairs.groupby("gene_a")["root"].mean() ** 2
    return (odds / (1 + odds)).sort_values(ascending=False), pairs


@pytest.mark.parametrize("cells", [expansion.CELLS, 700])
def test_candidates_and_ranks_match_the_slow_way(space, monkeypatch, cells):
    monkeypatch.setattr(expansion, "CELLS", cells)
    monkeypatch.setattr(expansion, "KEPT_CELLS", cells)
    members = [*family(space, 1)[:4], *family(space, 2)[:2], family(space, 3)[0]]
    found, (scores, pairs) = space.expand(members, 1000), slow_scores(space, members)
    candidates = found.candidates.set_index("gene")
    assert candidates.index.tolist() == scores.index.tolist()
    np.testing.assert_allclose(candidates["score"], scores, atol=1e-9)
    by_gene = pairs.sort_values("probability", ascending=False).groupby("gene_a")
    links = by_gene["kind"].agg(lambda kinds: (kinds == "measured").sum())
    assert candidates["measured_links"].to_dict() == links.to_dict()
    closest = by_gene["gene_b"].agg(lambda genes: ", ".join(genes[:3]))
    assert candidates["closest_members"].to_dict() == closest.to_dict()
    for member, score, rank in found.members[["gene", "score", "rank"]].itertuples(index=False):
        without = slow_scores(space, [gene for gene in members if gene != member])[0]
        assert rank == without.index.get_loc(member) + 1
        assert score == pytest.approx(without[member])
    outscored = [(found.members["score"] < score).mean() for score in scores]
    np.testing.assert_allclose(candidates["members_outscored"], outscored)


def test_half_a_family_finds_the_other_half(space):
    recalls = []
    for number in range(1, 11):
        genes = family(space, number)
        found = space.expand(genes[::2], 20)
        recalls.append(np.isin(genes[1::2], found.candidates["gene"]).mean())
    assert np.mean(recalls) > 0.7


def test_random_lists_are_told_to_be_at_chance(space):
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
