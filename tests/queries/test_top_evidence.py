"""The quick way to explain many pairs, against each pair's contributions in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gpu_starplast as gs
from cpu_fallback.explain_loops import keep_largest
from cpu_fallback.loops import INTERPRETED_STEPS, Loop
from gpu_starplast.queries.top_evidence import largest_contributions, top_evidence
from tests.support.organisms import (
    all_pairs,
    build,
    organism_space,
    planted,
    planted_space,
    with_experiment,
)


@pytest.fixture(scope="module")
def space():
    """With columns of counts, so that there is shared absence, and some missing values."""
    counts = np.where(planted().labels["compartment"] == "compartment 1", np.arange(400) % 3, 0.0)
    columns = {"count": counts, "other": np.where(np.arange(400) % 7, counts[::-1], np.nan)}
    return build(with_experiment(planted(), "domains", columns), knn=1)


@pytest.mark.parametrize("layer", [None, "xlms"])
def test_many_pairs_get_the_contributions_that_a_few_do(space, layer):
    scorer, pairs = space.scorer(layer), all_pairs(400)[np.random.default_rng(0).permutation(9000)]
    slow = np.hstack([scorer.contributions(pairs[k : k + 1000]) for k in range(0, 9000, 1000)])
    assert slow[scorer.sources.index("shared_absence")].any()
    assert_allclose(scorer.contributions(pairs), slow, atol=1e-12)
    places, largest = largest_contributions(scorer, pairs, 5)
    expected = np.argsort(-np.abs(slow.T).round(10), axis=1, kind="stable")[:, :5]
    assert (places == expected).all()
    assert_allclose(largest, np.take_along_axis(slow.T, expected, axis=1), atol=1e-12)


def test_the_text_leaves_out_what_rounds_to_zero():
    space, pairs = planted_space("logistic"), all_pairs(400)[::200]
    scorer = space.scorer().with_model(space.scorer().model.rescaled(0, 0.1))
    titles = list(map(space.contents.title, scorer.sources))
    expected = [
        [f"{titles[k]} {x:+.2f}" for k, x in zip(*row, strict=True) if round(x, 2)]
        for row in zip(*largest_contributions(scorer, pairs, 3), strict=True)
    ]
    assert len(set(map(len, expected))) > 2
    assert top_evidence(space.contents, scorer, pairs).tolist() == list(map("; ".join, expected))


@pytest.mark.parametrize("run", [keep_largest.function, keep_largest.compiled])
def test_blocks_in_any_order_give_ties_to_the_earlier_place(run):
    values = np.random.default_rng(0).integers(-2, 3, size=(50, 9)).astype(float)
    places, kept = np.full((50, 4), 9, dtype=np.int32), np.zeros((50, 4))
    for first in (6, 0, 3):
        run(0, 50, values[:, first : first + 3].copy(), first, 1e-9, places, kept)
    assert (places == np.argsort(-np.abs(values), axis=1, kind="stable")[:, :4]).all()
    assert (kept == np.take_along_axis(values, places, axis=1)).all()


def test_a_few_pairs_of_a_real_space_need_no_compiled_loop(tmp_path, monkeypatch):
    organism_space("toxoplasma").save(tmp_path / "a.space")
    steps = []
    monkeypatch.setattr(
        Loop,
        "__call__",
        lambda loop, items, count, *arguments, **_: (
            steps.append(count) or loop.function(0, items, *arguments)
        ),
    )
    opened = gs.load_space(tmp_path / "a.space", mapped=True)
    opened.neighbours("GRA17"), opened.gaps(), opened.evidence("RON2", "RON4", layer="xlms")
    assert 0 < max(steps) < INTERPRETED_STEPS
