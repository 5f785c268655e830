from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.describe import voters, voting
from gpu_starplast.queries.describe.measurements import outliers
from gpu_starplast.queries.describe.voting import Collection, Votes
from tests.support.organisms import build, make_layer, planted_space, with_layers

RELEASED = sorted((Path(__file__).parents[1] / "storage" / "released").glob("*.space"))
GENES, SIZE = 1200, 8
IDS = np.array([f"G{k:04}" for k in range(GENES)], dtype=object)
# The last 80 genes are in no complex, and the very last has no data.
OWNERS = np.where(np.arange(GENES) < GENES - 80, np.arange(GENES) // SIZE, -1)
COMPLEXES = {f"C{k}": np.flatnonzero(k == OWNERS) for k in range(OWNERS.max() + 1)}
PLACES = np.where(OWNERS >= 0, OWNERS % 4, -1)


def as_sets(sets):
    names = sorted(name for name, genes in sets.items() if len(genes) >= 2)
    members = [np.sort(sets[name]).astype(np.int32) for name in names]
    offsets = np.cumsum([0, *map(len, members)])
    return GeneSets("complexes", names, offsets, np.concatenate(members), source="A curator")


@cache
def dataset():
    """Complexes that show in a noisy pulldown and in profiles, and that share a place."""
    rng = np.random.default_rng(0)
    a, b = np.triu_indices(GENES - 1, 1)
    linked = rng.random(len(a)) < np.where((OWNERS[a] == OWNERS[b]) & (OWNERS[a] >= 0), 0.25, 0.002)
    edges = pd.DataFrame({"gene_a": IDS[a[linked]], "gene_b": IDS[b[linked]]})
    centres = (
        rng.normal(0, 0.7, (OWNERS.max() + 1, 12))[OWNERS] + 0.5 * rng.normal(size=(4, 12))[PLACES]
    )
    values = pd.DataFrame(centres * (OWNERS >= 0)[:, None] + rng.normal(size=(GENES, 12)))
    table = values.add_prefix("fraction_").assign(gene=IDS)[:-1]
    return gs.Dataset.from_frames({"pulldown": edges}, {"elution": table}, genes=list(IDS))


@cache
def taught_space():
    return build(replace(dataset(), standards={"complexes": as_sets(COMPLEXES)}))


def with_sets(sets):
    """The default ranking reads no standard, so it need not be built again."""
    space = taught_space()
    return gs.Space(replace(space.contents, standards={"complexes": as_sets(sets)}), space.report)


def numbers(frame):
    return frame["gene"].str[1:].astype(int).to_numpy()


def test_chances_hold_for_genes_whose_sets_were_hidden():
    parts = []
    for fold in range(4):
        hidden = with_sets({name: genes[genes % 4 != fold] for name, genes in COMPLEXES.items()})
        parts.append(hidden.suggestions(IDS[fold : GENES - 80 : 4]))
    found = pd.concat(parts, ignore_index=True)
    right = found["set"].str[1:].astype(int) == OWNERS[numbers(found)]
    assert len(found) > 500
    assert not found["known"].any()
    for band in (found["chance"] < 0.6, found["chance"] >= 0.6):
        assert right[band].mean() == pytest.approx(found["chance"][band].mean(), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_sets_get_no_suggestion(seed):
    shuffled = np.random.default_rng(seed).permutation(GENES)
    space = with_sets({name: shuffled[genes] for name, genes in COMPLEXES.items()})
    assert space.suggestions().empty
    text = repr(space.describe("G0001"))
    assert "Nothing to suggest: no chance could be measured" in text
    assert "No suggestions from complexes" in text


def test_near_duplicate_sets_are_one_suggestion():
    variants = {f"{name} variant": np.r_[genes, GENES - 2] for name, genes in COMPLEXES.items()}
    found = with_sets(COMPLEXES | variants).suggestions()
    stems = found["set"].str.removesuffix(" variant")
    assert pd.DataFrame({"gene": found["gene"], "stem": stems}).duplicated().mean() < 0.01
    first = ~found["gene"].duplicated()
    assert (
        np.mean(
            [stem in also for stem, also in zip(stems[first], found["also"][first], strict=True)]
        )
        > 0.9
    )


def test_a_label_that_the_ranking_has_read_is_not_overrated():
    """Only labelled genes have edges in the layer that was made from the label."""
    known = np.where(np.arange(GENES) % 3 > 0, PLACES, -1)
    labels = pd.DataFrame({"place": pd.Series([*"ABCD", None], dtype=str).array.take(known % 5)})
    pairs = [(a, b) for a in range(GENES) for b in range(a + 1, min(a + 99, GENES))]
    same = [(a, b) for a, b in pairs if known[a] == known[b] >= 0]
    data = with_layers(
        replace(dataset(), labels=labels), make_layer("near", same, kind="annotation")
    )
    space = build(data)
    found = space.suggestions()
    assert (known[numbers(found)] < 0).all()
    found = found[PLACES[numbers(found)] >= 0]
    right = found["set"] == np.array([*"ABCD"])[PLACES[numbers(found)]]
    assert len(found) > 150
    assert right.mean() == pytest.approx(found["chance"].mean(), abs=0.08)
    assert space.describe("G0001").labels.to_numpy().tolist() == [
        ["place", "A", (known == 0).sum()]
    ]


def test_the_voters_are_the_best_stored_partners_outside_the_group():
    space, groups = planted_space(), np.arange(400) // 3
    ranking, asked = space.contents.rankings[""], np.array([250, 3, 17])
    found = voters.RankedVoters(ranking, groups)(asked)
    stored = list(zip(ranking.pairs.a, ranking.pairs.b, ranking.logits, strict=True))
    for gene, row, weights in zip(asked, *found, strict=True):
        own = [
            (-x, a + b - gene) for a, b, x in stored if gene in (a, b) and groups[a] != groups[b]
        ]
        assert row[weights > 0].tolist() == [other for _, other in sorted(own)[: voters.VOTERS]]


@pytest.mark.parametrize("seed", range(3))
def test_votes_equal_a_plain_count(seed):
    rng = np.random.default_rng(seed)
    member = rng.random((30, 9)) < 0.15
    collection = Collection.of(np.arange(9), Pairs(*np.nonzero(member)), 30)
    asked, weights = rng.permutation(30)[:12], rng.random((12, 6)) * (rng.random((12, 6)) < 0.8)
    near = np.array([rng.choice(np.delete(np.arange(30), g), 6, replace=False) for g in asked])
    expected = []
    for row, gene in enumerate(asked):
        for s in range(9):
            voted = member[near[row], s] & (weights[row] > 0)
            share = weights[row][voted].sum() / weights[row].sum()
            if share >= voting.LEAST_SHARE and np.delete(member[:, s], gene).sum() >= 2:
                expected.append((row, s, voted @ 2 ** np.arange(6), member[gene, s], share))
    votes = Votes.of(collection, asked, voters.Voters(near, weights))
    found = np.c_[votes.rows, votes.sets, votes.voters, votes.is_member, votes.features[:, 0]]
    assert found == pytest.approx(np.array(expected))


def test_a_description_agrees_with_the_other_queries():
    space, gene = taught_space(), "G0042"
    found = space.describe(gene.lower())
    assert found.sets.to_numpy().tolist() == [["complexes", "C5", SIZE, ""]]
    best = found.partners.groupby("question")["gene"].agg(list)
    assert best[""] == space.neighbours(gene, 8)["gene_b"].tolist()
    for question in space.questions:
        every = space.neighbours(gene, 40, layer=question)
        assert best[question] == every["gene_b"][~every["in_layer"]][:3].tolist()
    assert found.module.equals(space.modules().of(gene).members)
    assert found.links["partners"][0] == len(space.neighbours(gene, recorded_in="pulldown"))
    every = space.suggestions()
    own = every[every["gene"] == gene].reset_index(drop=True)[found.suggestions.columns]
    pd.testing.assert_frame_equal(found.suggestions, own)
    assert set(found.to_frame()["section"]) >= {
        "gene",
        "set",
        "partner",
        "gap",
        "module",
        "suggestion",
    }
    assert "complexes: A curator" in repr(found)


def test_a_gene_without_data_has_nothing_to_suggest():
    found = taught_space().describe(IDS[-1])
    assert found.partners.empty
    assert "Nothing to suggest: the gene has no edge and no measurement." in repr(found)


def test_a_gene_stands_out_where_it_is_in_a_tail():
    values = dataset().measurements
    percentiles = (values.rank() - 0.5) / values.count()
    tails = np.minimum(percentiles, 1 - percentiles)
    found = outliers(taught_space().contents, np.arange(GENES))
    genes = numbers(found)
    assert genes.tolist() == np.flatnonzero(tails.min(axis=1) <= 0.03).tolist()
    assert found["columns_in_tail"].tolist() == (tails <= 0.03).sum(axis=1)[genes].tolist()
    cells = genes, values.columns.get_indexer(found["column"])
    assert tails.to_numpy()[cells] == pytest.approx(tails.min(axis=1)[genes].to_numpy())
    assert found["value"].to_numpy() == pytest.approx(values.to_numpy()[cells])
    assert ((found["side"] == "high") == (found["percentile"] > 50)).all()


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_every_released_space_is_described(path):
    space = gs.load_space(path, mapped=True)
    found = space.describe("G000001")
    assert found.partners["gene"][0] == space.neighbours("G000001", 1)["gene_b"][0]
    assert "Suggested by its neighbours" in repr(found)
    assert space.suggestions()["chance"].between(voting.LEAST_CHANCE, 1).all()


def test_a_space_that_stores_no_gaps_still_has_partners_for_a_layer():
    space = planted_space("detailed", "candidates")
    partners = space.describe("G000007").partners
    every = space.neighbours("G000007", 40, layer="xlms")
    expected = every["gene_b"][~every["in_layer"]][:3].tolist()
    assert partners["gene"][partners["question"] == "xlms"].tolist() == expected
