"""Models taught on curated sets, their chance and their grades."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import average_precision_score

import gpu_starplast as gs
from gpu_starplast.evaluation.memberships import LARGEST_SET, Memberships
from gpu_starplast.evaluation.set_folds import SetFolds
from gpu_starplast.model.chance import Chance
from gpu_starplast.model.grades import average_precision
from gpu_starplast.numerics.streams import Stream
from tests.support.organisms import (
    all_pairs,
    assert_same_answers,
    build,
    keeping,
    named,
    numbered,
    pair_set,
    planted,
    planted_space,
    with_families,
    with_sets,
)

PAIRS = all_pairs(400)


@cache
def taught():
    return build(with_families(planted()))


def overlapping(seed):
    rng = np.random.default_rng(seed)
    sizes = [*rng.integers(2, 20, 40), LARGEST_SET, LARGEST_SET + 1]
    sets = {f"s{k}": rng.choice(400, size, replace=False) for k, size in enumerate(sizes)}
    return sets, Memberships(with_sets(planted(), "s", sets).standards["s"], 400)


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_that_shares_only_a_large_set_counts_neither_way(seed):
    sets, memberships = overlapping(seed)
    sharing, apart = np.zeros((400, 400), bool), np.ones((400, 400), bool)
    for members in sets.values():
        sharing[np.ix_(members, members)] |= len(members) <= LARGEST_SET
        apart[np.ix_(members, members)] = False
    assert_array_equal(memberships.judge(PAIRS), [m[PAIRS.a, PAIRS.b] for m in (sharing, apart)])
    genes = np.arange(0, 400, 3, dtype=np.int32)
    assert_array_equal(
        memberships.judge_all(genes), [m[np.ix_(genes, genes)] for m in (sharing, apart)]
    )


def test_whole_sets_are_held_out_and_a_large_one_does_not_outweigh_the_rest():
    sets = {f"s{k}": np.arange(5 * k, 5 * k + 5) for k in range(40)} | {
        "large": np.arange(200, 300)
    }
    split = SetFolds.of(
        Memberships(with_sets(planted(), "s", sets).standards["s"], 400), Stream(np, "x")
    )
    assert all(len(set(split.folds[members])) == 1 for members in sets.values())
    assert split.counts[split.pairs.a >= 200].sum() == split.counts.sum() / 3
    pairs, is_sharing = split.sample()
    assert pairs.b.max() < 300 and (split.fold_of(pairs) >= 0).all()
    assert_array_equal(split.groups[pairs.a] == split.groups[pairs.b], is_sharing)
    assert split.base_rate() == pytest.approx((40 * 10 + 4950) / (300 * 299 / 2))


def test_chance_is_an_isotonic_regression_at_the_base_rate():
    rng = np.random.default_rng(0)
    logits = rng.normal(-3, 2, 200_000)
    is_sharing = rng.random(len(logits)) < 0.7 * expit(logits)
    chance = Chance.of(logits[is_sharing], logits[~is_sharing][::3], is_sharing.mean())
    at = np.linspace(-5, 2.5, 30)
    assert_allclose(chance(at), IsotonicRegression().fit(logits, is_sharing).predict(at), atol=0.07)
    assert (np.diff(chance(np.linspace(-20, 20, 200))) >= 0).all() and chance(
        np.array([99.0])
    ) < 0.85


def test_average_precision_is_scikit_learns():
    rng = np.random.default_rng(0)
    sharing, apart = (
        np.sort(rng.normal(mean, 1, n).round(1)) for mean, n in ((1.5, 2000), (0, 38_000))
    )
    expected = average_precision_score(np.arange(40_000) < 2000, np.r_[sharing, apart])
    assert average_precision(sharing, apart, 0.05) == pytest.approx(expected, abs=0.002)


def test_the_default_ranking_never_reads_a_standard():
    pairs = named(planted(), PAIRS[::20])
    for layer in (None, "xlms"):
        pd.testing.assert_frame_equal(
            *(s.score(pairs, layer=layer) for s in (taught(), planted_space()))
        )


def test_a_standard_is_asked_like_a_layer_and_its_tables_gain_chance(tmp_path):
    space = taught()
    assert (space.standards, space.questions) == (["families"], [*space.layers, "families"])
    nearest = space.neighbours("G000001", layer="FAMILIES")
    assert nearest["chance"].is_monotonic_decreasing and "chance" not in space.neighbours("G000001")
    a, b, probability = nearest.iloc[0][["gene_a", "gene_b", "probability"]]
    assert expit(space.evidence(a, b, layer="families")["contribution"].sum()) == pytest.approx(
        probability
    )
    family = planted().genes.table["description"].to_numpy()
    for per_gene in (None, 0):
        gaps = numbered(planted(), space.gaps(60, layer="families", per_gene=per_gene))
        assert len(gaps) == 60 and (family[gaps.a] != family[gaps.b]).all()
    space.save(tmp_path / "taught.space")
    assert_same_answers(space, gs.load_space(tmp_path / "taught.space"), tolerance=0)


def test_the_chance_holds_on_sets_that_the_model_never_saw():
    data = gs.planted_organism(genes=1500)
    family = pd.factorize(data.genes.table["description"])[0]
    space = build(
        with_sets(data, "even", {f"f{k}": np.flatnonzero(family == k) for k in range(0, 124, 2)}),
        knn=1,
    )
    pairs = all_pairs(1500)
    pairs = pairs[(family[pairs.a] % 2 == 1) & (family[pairs.b] % 2 == 1)]
    chance = space.score(named(data, pairs), layer="even")["chance"].to_numpy()
    for top in (500, 5000, len(pairs)):
        best = np.argsort(-chance)[:top]
        assert chance[best].mean() == pytest.approx(
            (family[pairs.a] == family[pairs.b])[best].mean(), abs=0.1
        )


def test_the_grades_name_the_sources_that_the_sets_were_planted_in():
    grades = taught().report.standards().set_index("source")
    assert grades.index[:2].tolist() == ["taught", "default"]
    assert grades.index[2] == "cofitness"
    assert grades["auroc"]["fitness_1"] > grades["auroc"]["orthogroup"] + 0.1
    assert grades["average_precision"]["taught"] > grades["average_precision"]["default"] > 0.3


def test_known_pairs_teach_too():
    pairs = sorted(pair_set(planted().layers["cofitness"]))[::2]
    data = with_sets(
        keeping(planted(), "xlms", "coexpression"), "pairs", {str(pair): pair for pair in pairs}
    )
    assert build(data).report.standards()["auroc"][0] > 0.7


@pytest.mark.parametrize(
    "data", [with_families(planted(), shuffled=True), with_families(gs.null_organism())]
)
def test_no_skill_is_claimed_without_any(data):
    space = build(data)
    row = space.report.standards().iloc[0]
    assert row["auroc_low"] < 0.5
    assert_allclose(space.neighbours("G000001", layer="families")["chance"], row["base_rate"])
    assert any("does not predict families" in note for note in space.report.notes)


def test_a_standard_that_is_not_taught_says_why():
    space = build(
        with_sets(planted(), "few", {str(pair): pair for pair in combinations(range(3), 2)})
    )
    with pytest.raises(gs.InputError, match=r"few is too small to teach.*needs 9 sets"):
        space.neighbours("G000001", layer="few")
    with pytest.raises(gs.InputError, match="without --model logistic"):
        build(with_families(planted()), "logistic").gaps(layer="families")
