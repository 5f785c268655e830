"""The questions that a space answers, and that the answers depend on the data and seed alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import gpu_starplast as gs
from cpu_fallback.backend import NumpyBackend
from gpu_starplast.settings import MODELS
from tests.support.organisms import (
    MODES,
    as_frames,
    assert_same_answers,
    build,
    numbered,
    pair_set,
    planted,
    planted_space,
)

PAIR_COLUMNS = [
    *("gene_a", "symbol_a", "product_a", "gene_b", "symbol_b", "product_b"),
    *("probability", "kind", "measured_in", "top_evidence"),
]


@pytest.mark.parametrize(("model", "search"), MODES)
@pytest.mark.parametrize("layer", [None, "xlms"])
def test_gaps_neighbours_and_score_give_a_pair_one_probability(model, search, layer):
    space = planted_space(model, search)
    gaps = space.gaps(5, layer=layer)
    assert len(gaps) == 5
    assert_allclose(space.score(gaps, layer=layer)["probability"], gaps["probability"], atol=1e-12)
    for a, b, probability in gaps[["gene_a", "gene_b", "probability"]].to_numpy():
        around = space.neighbours(b, 400, layer=layer).set_index("gene_b")["probability"]
        assert around[a] == pytest.approx(probability, abs=1e-12)
        assert space.edge_strength(b, a, layer=layer) == pytest.approx(probability, abs=1e-12)


@pytest.mark.parametrize("model", MODELS)
def test_a_pair_table_tells_measured_from_inferred(model):
    space, layers = planted_space(model), {n: pair_set(e) for n, e in planted().layers.items()}
    stored = space.to_frame()
    pairs = numbered(planted(), stored)
    recorders = [
        ", ".join(name for name in sorted(layers) if pair in layers[name])
        for pair in zip(pairs.a, pairs.b, strict=True)
    ]
    assert list(stored.columns[:10]) == PAIR_COLUMNS
    assert stored["measured_in"].tolist() == recorders
    kinds = {"": "inferred", "orthogroup": "annotated"}
    assert stored["kind"].tolist() == [kinds.get(each, "measured") for each in recorders]
    assert stored["kind"].nunique() == 3
    assert (stored["probability"].diff().dropna() < 1e-9).all()
    for kind, rows in stored.groupby("kind"):
        pd.testing.assert_frame_equal(space.to_frame(7, kind=kind), rows[:7].reset_index(drop=True))


def test_top_evidence_names_the_largest_contributions():
    space = planted_space()
    row = space.to_frame(1).iloc[0]
    largest = space.evidence(row["gene_a"], row["gene_b"])[:3]
    expected = [f"{each.title} {each.contribution:+.2f}" for each in largest.itertuples()]
    assert row["top_evidence"].split("; ") == expected


def test_score_keeps_the_order_asked_with_repeats_and_any_letter_case():
    asked = [("G000009", "g000002"), ("G000001", "G000300"), ("G000002", "G000009")]
    found = planted_space().score(asked)
    assert found[["gene_a", "gene_b"]].to_numpy().tolist() == np.char.upper(asked).tolist()
    assert found["probability"][0] == pytest.approx(found["probability"][2])


@pytest.mark.parametrize("model", MODELS)
def test_asking_for_nothing_gives_an_empty_table(model):
    space = planted_space(model)
    for table in (space.gaps(0), space.neighbours([]), space.neighbours("G000001", 0)):
        assert (len(table), list(table.columns[:10])) == (0, PAIR_COLUMNS)
    assert space.score([]).shape == (0, 5)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda space: space.neighbours("G00001"), "G00001"),
        (lambda space: space.neighbours("G000001", -1), "k must be"),
        (lambda space: space.gaps(layer="orthogroup"), "Choose from coexpression"),
        (lambda space: space.to_frame(kind="both"), "measured, annotated or inferred"),
        (lambda space: space.score([("G000001", "g000001")]), "two genes"),
        (lambda space: space.score([("G000001", "G000002", "G000003")]), "gene_a and gene_b"),
        (lambda space: space.report.table("null"), "Choose summary, nulls"),
        (lambda _: build(planted(), search="some"), "search must be"),
        (lambda _: build(planted(), fraction=25), "between 0 and 1"),
        (lambda _: build(planted(), knn=-1), "knn must be"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(ask, message):
    with pytest.raises(gs.InputError, match=message):
        ask(planted_space())


@pytest.mark.parametrize(("model", "search"), [MODES[0], MODES[-1]])
def test_the_order_of_rows_columns_and_files_changes_nothing(model, search):
    edges, tables = as_frames(planted())
    edges = {name: frame.round(1) for name, frame in edges.items()}
    swapped = {"gene_a": "gene_b", "gene_b": "gene_a"}
    shuffled_edges = {
        name: frame.sample(frac=1, random_state=0).rename(columns=swapped)[frame.columns]
        for name, frame in reversed(edges.items())
    }
    shuffled_tables = {
        name: frame.sample(frac=1, random_state=1)[["gene", *frame.columns[:0:-1]]]
        for name, frame in reversed(tables.items())
    }
    first, second = (
        build(gs.Dataset.from_frames(*given, backend="numpy"), model, search)
        for given in ((edges, tables), (shuffled_edges, shuffled_tables))
    )
    assert_same_answers(first, second, tolerance=0)


@pytest.mark.parametrize(("model", "search"), [MODES[0], MODES[-1]])
def test_one_or_two_threads_change_nothing(model, search):
    def run(threads):
        backend = NumpyBackend()
        backend.tile = 96
        with threadpool_limits(threads):
            assert backend.workers == threads
            tested = gs.hidden_edge_test(planted(), model=model, rewirings=20, backend=backend)
            return build(planted(), model, search, backend=backend), tested

    (first, first_test), (second, second_test) = run(1), run(2)
    assert_same_answers(first, second, tolerance=0)
    pd.testing.assert_frame_equal(first_test, second_test, check_exact=True)


def test_building_changes_no_layer_and_no_measurement():
    data, fresh = gs.planted_organism(genes=300), gs.planted_organism(genes=300)
    build(data)
    pd.testing.assert_frame_equal(data.measurements, fresh.measurements)
    for name, layer in data.layers.items():
        np.testing.assert_equal(vars(layer), vars(fresh.layers[name]))
