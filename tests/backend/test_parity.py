"""Whole runs give identical outputs on every backend, as docs/gpu.md defines them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.settings import MODELS, SEARCHES, Settings
from tests.support.backends import MIXED, STAND_INS, make_backend
from tests.support.organisms import with_families

TOLERANCE = 1e-9
GPUS = ("cupy", "rapids")
# Facts about the run, not about its result.
INCIDENTAL = {"backend", "seconds"}

MODES = [(model, search) for model in MODELS for search in SEARCHES]
DEFAULT = Settings.model, Settings.search
# The first choices and the last, which between them run all the code.
ENDS = MODES[0], MODES[-1]
RUNS = [
    *[("cupy-stand-in", "planted", *mode) for mode in MODES],
    *[("rapids-stand-in", "planted", *mode) for mode in ENDS],
    pytest.param(MIXED, "plasmodium", *DEFAULT, marks=pytest.mark.gpu),
    *[
        pytest.param(name, data, *mode, marks=pytest.mark.gpu)
        for name in GPUS
        for data, modes in [
            ("planted", MODES),
            ("toxoplasma", ENDS),
            ("plasmodium", ENDS),
            ("large", [DEFAULT]),
        ]
        for mode in modes
    ],
]
SELF_TESTS = [
    *[(name, "planted", model) for name in STAND_INS for model in MODELS],
    *[
        pytest.param(name, data, model, marks=pytest.mark.gpu)
        for name in GPUS
        for data in ("planted", "toxoplasma", "plasmodium")
        for model in MODELS
    ],
]


def load(name, backend="numpy"):
    if name == "planted":
        return with_families(gs.planted_organism(genes=300, columns=18))
    if name == "large":
        # More than two of a GPU's tiles a side.
        return gs.planted_organism(genes=20_000, columns=60)
    return gs.load_dataset(name, backend=backend)


@cache
def built_on_numpy(data, model, search):
    return gs.build(load(data), model=model, search=search, backend="numpy")


@cache
def self_test_on_numpy(data, model):
    return gs.hidden_edge_test(load(data), rewirings=20, model=model, backend="numpy")


def assert_same_table(found, expected):
    """Text and counts exactly, numbers closely, and rows in order except among close numbers."""
    keys = [name for name, column in expected.items() if column.dtype.kind != "f"]
    ranked_by = [name for name in ("probability", "weight") if name in expected]
    if ranked_by and not found[keys].equals(expected[keys]):
        np.testing.assert_allclose(found[ranked_by], expected[ranked_by], 0, 2 * TOLERANCE)
        found, expected = (each.sort_values(keys, ignore_index=True) for each in (found, expected))
    pd.testing.assert_frame_equal(found[keys], expected[keys], check_exact=True)
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=TOLERANCE)


def assert_same_space(found, expected):
    assert list(found.contents.rankings) == list(expected.contents.rankings)
    for layer, ours in found.contents.rankings.items():
        theirs = expected.contents.rankings[layer]
        np.testing.assert_array_equal(ours.pairs.keys(), theirs.pairs.keys(), err_msg=layer)
        # A probability moves by at most a quarter of its logit's change.
        np.testing.assert_allclose(ours.logits, theirs.logits, 0, 4 * TOLERANCE, err_msg=layer)

    facts = [
        {key: value for key, value in space.report.facts.items() if key not in INCIDENTAL}
        for space in (found, expected)
    ]
    assert facts[0] == pytest.approx(facts[1], abs=TOLERANCE, nan_ok=True)
    assert found.report.notes == expected.report.notes
    for name, table in expected.report.tables.items():
        assert_same_table(found.report.tables[name], table)

    gaps = expected.gaps(50)
    assert_same_table(found.gaps(50), gaps)
    for layer in (None, *expected.questions):
        assert_same_table(found.score(gaps, layer=layer), expected.score(gaps, layer=layer))


@pytest.mark.parametrize(("name", "data", "model", "search"), RUNS)
def test_builds_are_identical(name, data, model, search):
    backend = make_backend(name)
    space = gs.build(load(data, backend), model=model, search=search, backend=backend)
    assert space.report.facts["backend"] == backend.name
    assert_same_space(space, built_on_numpy(data, model, search))


def test_the_size_of_tiles_and_batches_changes_nothing(backend):
    backend.tile, backend.batch = 128, 2**14
    model, search = DEFAULT
    space = gs.build(load("planted"), model=model, search=search, backend=backend)
    assert_same_space(space, built_on_numpy("planted", model, search))


@pytest.mark.gpu
def test_an_8_gb_card_is_enough_for_a_large_organism():
    backend, (model, search) = make_backend("cupy"), DEFAULT
    pool = backend.xp.get_default_memory_pool()
    pool.free_all_blocks()
    # The rest of such a card goes to the CUDA context and a desktop.
    pool.set_limit(size=6 * 2**30)
    try:
        space = gs.build(load("large"), model=model, search=search, backend=backend)
    finally:
        pool.set_limit(size=0)
    assert_same_space(space, built_on_numpy("large", model, search))


@pytest.mark.parametrize(("name", "data", "model"), SELF_TESTS)
def test_self_tests_are_identical(name, data, model):
    backend = make_backend(name)
    found = gs.hidden_edge_test(load(data), rewirings=20, model=model, backend=backend)
    expected = self_test_on_numpy(data, model)
    assert_same_table(found, expected)
    assert expected.attrs["nulls"]
    for layer, aurocs in expected.attrs["nulls"].items():
        assert found.attrs["nulls"][layer] == pytest.approx(aurocs, abs=TOLERANCE)


def test_another_seed_is_told_apart():
    model, search = MODES[-1]
    other = gs.build(load("planted"), model=model, search=search, seed=1, backend="numpy")
    with pytest.raises(AssertionError):
        assert_same_space(other, built_on_numpy("planted", model, search))
