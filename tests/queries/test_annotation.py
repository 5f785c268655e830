from dataclasses import replace
from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.cli.app import app
from gpu_starplast.dataset.dataset import Experiment, Layer
from gpu_starplast.evidence.association import best_split
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.queries.annotate import features as feature_module
from gpu_starplast.queries.annotate import knn, lda, nearest
from gpu_starplast.queries.annotate.abstention import class_thresholds
from gpu_starplast.queries.annotate.calling import annotate, cross_predict, split_folds
from gpu_starplast.queries.annotate.features import Features

BACKEND = get_backend("numpy")
STREAM = Stream(np, "test")


def quick_space(data, **options):
    return gs.build(data, model="logistic", search="candidates", **options)


@pytest.fixture(scope="module")
def space():
    """Few columns and edges, so that calls are neither hopeless nor certain."""
    return quick_space(gs.planted_organism(genes=1200, columns=8, edges_per_gene=3))


@pytest.fixture(scope="module")
def found(space):
    return space.annotate("Compartment")


@pytest.fixture(scope="module")
def parts(space):
    groups = space.genes.table["group"].to_numpy()
    classes = pd.factorize(space.contents.labels["compartment"], sort=True)[0]
    return Features.from_evidence(space.contents.evidence, groups, STREAM), classes, groups


def training_of(features, voters, classes):
    return [
        lda.TrainingFold.of(features, some, classes[some], classes.max() + 1)
        for some in np.array_split(voters, 3)
    ]


def relabelled(space, values):
    return replace(space.contents, labels=pd.DataFrame({"mine": pd.Series(values, dtype="string")}))


def test_hidden_labels_are_called_as_well_as_was_reported(space):
    truth = space.contents.labels["compartment"]
    hidden = truth.notna() & (space.genes.table["group"] % 2 == 0)
    found = annotate(relabelled(space, truth.mask(hidden)), "mine")
    calls = found.calls(space.genes.table["id"][hidden])
    right = calls["best_guess"].to_numpy() == truth[hidden].to_numpy()
    called = calls["call"] != ""
    assert 0.3 < called.mean() < 0.95 and right[called].mean() > right[~called].mean() + 0.2
    assert found.facts["precision"] == pytest.approx(right[called].mean(), abs=0.08)
    assert found.facts["beats_majority"] and 0.5 < right.mean() < 0.95
    assert found.facts["accuracy"] == pytest.approx(right.mean(), abs=0.08)
    for half in (calls["confidence"] > 0.7, calls["confidence"] <= 0.7):
        assert calls["confidence"][half].mean() == pytest.approx(right[half].mean(), abs=0.1)


def test_a_null_organism_gets_low_confidence_and_says_so():
    found = quick_space(gs.null_organism()).annotate("compartment")
    assert not found.facts["beats_majority"] and "no better" in repr(found)
    assert found.calls()["confidence"].mean() < 0.25
    assert set(found.calls()["call"]) == {""} and found.per_class()["min_confidence"].isna().all()


@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize("seed", range(2))
def test_a_confident_guess_that_only_follows_the_majority_is_no_call(space, share, seed):
    values = np.random.default_rng(seed).choice(["a", "b"], 1200, p=[share, 1 - share])
    calls = annotate(relabelled(space, [*values[:800], *[None] * 400]), "mine").calls()
    assert calls["confidence"].mean() > share - 0.1 and set(calls["call"]) == {""}
    assert "unreliable class" in set(calls["reason"])


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_are_those_of_trying_every_cut(seed):
    random = np.random.default_rng(seed)
    guesses, confidence = random.integers(4, size=600), random.random(600).round(2)
    right = random.random(600) < confidence * np.array([1.3, 0.95, 0.85, 0.3])[guesses]
    truth = np.where(right, guesses, (guesses + 1) % 4)
    expected = np.full(5, np.inf)
    for each, cut in product(range(4), np.arange(100, 49, -1) / 100):
        calls = right[(guesses == each) & (confidence >= cut)]
        if len(calls) and calls.mean() >= 0.75:
            test = binomtest(calls.sum(), len(calls), np.mean(truth == each), "greater")
            expected[each] = cut if test.pvalue <= 0.001 else expected[each]
    found = class_thresholds(guesses, confidence, truth, 5)
    assert np.array_equal(confidence >= found[guesses], confidence >= expected[guesses])
    assert found[0] == 0.5 and np.isinf(found[3:]).all()


def test_what_restates_the_label_is_never_read():
    data = gs.null_organism()
    codes = pd.factorize(data.labels["compartment"])[0]
    a, b = np.nonzero(np.triu((codes[:, None] == codes) & (codes >= 0), 1))
    copy = np.where(codes < 0, np.nan, codes)
    faint = copy + 2 * np.random.default_rng(0).normal(size=len(codes))
    leaky = replace(
        data,
        layers=data.layers
        | {
            "same": Layer(
                "same", a.astype("i4"), b.astype("i4"), np.ones(len(a)), kind="annotation"
            )
        },
        experiments=data.experiments
        | {
            "other": Experiment("other", ("copy",)),
            "lopit": Experiment("lopit", ("compartment", "faint")),
        },
        measurements=data.measurements.assign(copy=copy, faint=faint),
    )
    found = quick_space(leaky).annotate("compartment")
    assert {"same", "copy", "faint"} <= set(found.removed()["name"])
    for clean in (quick_space(leaky, exclude="compartment"), quick_space(data)):
        pd.testing.assert_frame_equal(found.held_out(), clean.annotate("compartment").held_out())


@pytest.mark.parametrize("kind", ["a score of the class", "the value that was cut", "a follow-up"])
def test_a_column_that_gives_a_rare_class_away_is_never_read(kind):
    data, random = gs.null_organism(), np.random.default_rng(0)
    values = random.normal(size=len(data.genes))
    is_hit = values > np.quantile(values, 0.9)
    if kind == "a score of the class":
        values = is_hit + 0.1 * random.normal(size=len(values))
    hits = pd.Series(np.where(is_hit, "yes", "no"), dtype="string")
    if kind == "a follow-up":
        hits[::3] = None
        values = np.where(hits.isin(["yes"]), random.normal(size=len(values)), np.nan)
    leaky = replace(
        data,
        experiments=data.experiments | {"screen": Experiment("screen", ("score",))},
        measurements=data.measurements.assign(score=values),
        labels=data.labels.assign(hit=hits),
    )
    found = quick_space(leaky).annotate("hit")
    assert set(found.removed()["name"]) == {"hit", "score"}
    assert not found.facts["beats_majority"]


@pytest.mark.parametrize("seed", range(3))
def test_the_best_split_is_that_of_comparing_every_pair(seed):
    random = np.random.default_rng(seed)
    classes = random.choice([0, 1, 3, 4], 120)
    values = (random.normal(size=120) + classes % 3).round()
    order = pd.Series(values).rank().groupby(classes).mean().sort_values().index
    signs = np.sign(values[:, None] - values)
    cuts = [np.isin(classes, order[cut:]) for cut in range(1, 4)]
    expected = max((signs[high][:, ~high].mean() + 1) / 2 for high in cuts)
    assert best_split(values, classes) == pytest.approx(expected)
    assert best_split(values[:0], classes[:0]) == 0


def test_a_folds_own_classes_change_nothing_in_its_calls(parts):
    features, classes, groups = parts
    folds = split_folds(np.flatnonzero(classes >= 0), groups, STREAM)
    assert sum(len(set(groups[fold])) for fold in folds) == len(set(groups[classes >= 0]))
    changed = classes.copy()
    changed[folds[2]] = np.roll(classes[folds[2]], 1)
    typicality = features.typicality(np.concatenate(folds))
    first, second = (
        cross_predict(features, typicality, each, folds, folds[0][:0])
        for each in (classes, changed)
    )
    own = np.isin(first.genes, folds[2])
    for name in ("classes", "confidence", "voters", "weights"):
        assert np.array_equal(getattr(first, name)[own], getattr(second, name)[own])
    assert not np.allclose(first.confidence[~own], second.confidence[~own])


def test_the_metric_is_the_textbook_discriminant(parts):
    features, classes, _ = parts
    voters = np.flatnonzero(classes >= 0)
    own = classes[voters]
    counts = [layer[voters][:, voters] @ np.eye(own.max() + 1)[own] for layer in features.layers]
    shares = [lda.SHARE_SCALE * c / (c.sum(axis=1)[:, None] + 1) for c in counts]
    rows = np.hstack([features.profiles[voters], *shares])
    means = pd.DataFrame(rows).groupby(own).transform("mean").to_numpy()
    within = np.cov((rows - means).T, bias=True) + lda.RIDGE * np.eye(rows.shape[1])
    separations, axes = eigh(np.cov(means.T, bias=True), within)
    slow = rows @ axes * (separations / (separations + lda.WEAK_AXIS))
    fast = lda.lda_coordinates(features, training_of(features, voters, classes))[voters]
    np.testing.assert_allclose(cdist(fast, fast), cdist(slow, slow), atol=1e-6)


def test_voters_are_the_closest_by_distance_and_edges(parts):
    features, classes, _ = parts
    genes, voters = np.flatnonzero(classes < 0), np.flatnonzero(classes >= 0)
    training = training_of(features, voters, classes)
    found, positions = (
        knn.NeighbourSearch(features, 10).find(genes, training),
        lda.lda_coordinates(features, training),
    )
    ties = [-np.sqrt(cdist(positions, positions) ** 2 + 0.01)]
    for layer in (each.toarray() for each in features.layers):
        ties.append(np.sqrt(layer / np.sqrt(np.outer(layer.sum(0) + 1, layer.sum(0) + 1))))
    closeness = ties[0] + knn.EDGE_DISCOUNT * sum(ties[1:])
    tenth = np.sort(closeness[np.ix_(genes, voters)])[:, -10:-9]
    assert (closeness[genes[:, None], found.voters] > tenth - 1e-4).all()
    np.testing.assert_allclose(
        found.similarities, np.dstack(ties)[genes[:, None], found.voters], 1e-9
    )


@pytest.mark.parametrize("voters", [7, 8, 61, 500])
@pytest.mark.parametrize("grain", [0, 6], ids=["many equal", "none equal"])
def test_the_nearest_voters_are_those_of_a_full_sort(voters, grain):
    random = np.random.default_rng(voters)
    own, theirs = (random.normal(size=(rows, 2)).round(grain) for rows in (40, voters))
    discounts = 3.0 * (random.random((40, voters)) < 0.03)
    discounted = np.sqrt(cdist(own, theirs) ** 2 + nearest.SMOOTHING) - discounts
    ranked = discounted + np.linspace(0, nearest.TIE_BREAK, voters)
    chosen, found = nearest.nearest(BACKEND, own, theirs, csr_array(discounts), 7)
    assert np.array_equal(chosen, np.sort(ranked.argsort()[:, :7]))
    np.testing.assert_allclose(found, np.take_along_axis(discounted, chosen, 1), atol=1e-12)


@pytest.fixture
def clustered_search(monkeypatch):
    monkeypatch.setattr(nearest, "CANDIDATES", 256)
    monkeypatch.setattr(nearest, "CLUSTER_ROWS", 32)


@pytest.mark.parametrize("seed", range(3))
def test_the_clustered_search_keeps_close_linked_and_outlying_voters(seed, clustered_search):
    random = np.random.default_rng(seed)
    own, theirs = (random.normal(size=(rows, 4)) for rows in (300, 3000))
    own[:5], theirs[-10:] = own[:5] / 10 + 30, theirs[-10:] / 10 + 30
    discounts = 100.0 * (random.random((300, 3000)) < 0.001)
    discounts[:5] = 0
    exact = np.sqrt(cdist(own, theirs) ** 2 + nearest.SMOOTHING) - discounts
    chosen, found = nearest.nearest(BACKEND, own, theirs, csr_array(discounts), 10)
    np.testing.assert_allclose(found, np.take_along_axis(exact, chosen, 1), atol=1e-9)
    assert (found <= np.sort(exact)[:, 9:10] + 1e-4).mean() > 0.97
    assert np.array_equal((found < 0).sum(axis=1), np.count_nonzero(discounts, 1).clip(max=10))
    assert (chosen[:5] >= 2990).all()


def test_the_thread_count_changes_no_digit(space, found, clustered_search):
    runs = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            runs.append(space.annotate("compartment"))
    for table in ("calls", "held_out", "votes"):
        pd.testing.assert_frame_equal(*(getattr(run, table)() for run in runs), check_exact=True)
    assert runs[0].facts["accuracy"] == pytest.approx(found.facts["accuracy"], abs=0.02)


def test_each_call_is_the_sum_of_its_votes(space, found):
    calls, votes = found.calls().set_index("gene"), found.votes()
    labels = space.contents.labels["compartment"].set_axis(space.genes.table["id"])
    assert set(calls.index) == set(labels.index[labels.isna()])
    order = calls["confidence"].round(9) + (calls["call"] != "")
    assert order.is_monotonic_decreasing
    assert votes["vote"].tolist() == labels[votes["voter"]].tolist()
    tally = votes.pivot_table("weight", "gene", "vote", "sum", fill_value=0).loc[calls.index]
    np.testing.assert_allclose(tally.sum(axis=1), 1)
    np.testing.assert_allclose(tally.max(axis=1), calls["vote_share"])
    assert tally.idxmax(axis=1).tolist() == calls["best_guess"].tolist()
    first = votes[votes["vote"] == calls["best_guess"][votes["gene"]].array].groupby("gene").first()
    assert calls["neighbours"].str.split().str[0].to_dict() == first["voter"].to_dict()


def test_the_figures_follow_from_the_held_out_calls(found):
    held = found.held_out().assign(right=lambda frame: frame["best_guess"] == frame["known"])
    classes, made = found.per_class().set_index("class").sort_index(), held[held["call"] != ""]
    np.testing.assert_allclose(classes["accuracy"], held.groupby("known")["right"].mean())
    np.testing.assert_allclose(classes["precision"], made.groupby("call")["right"].mean())
    assert found.facts["precision"] == pytest.approx(made["right"].mean())
    bands = found.reliability()
    assert found.facts["accuracy"] == pytest.approx(held["right"].mean())
    assert bands["genes"] @ bands["accuracy"] == pytest.approx(held["right"].sum())


def test_a_guess_is_a_call_exactly_when_it_passes_the_stated_thresholds(found):
    calls, classes = found.calls(), found.per_class().set_index("class")
    needed = calls["best_guess"].map(classes["min_confidence"])
    passes = calls["typical"] & (calls["confidence"] >= needed)
    assert 0 < passes.sum() == found.facts["called_genes"] == classes["new_calls"].sum()
    assert calls["call"].tolist() == calls["best_guess"].where(passes, "").tolist()
    assert (calls["reason"] == "").equals(passes) and "low confidence" in set(calls["reason"])


def test_genes_unlike_the_labelled_get_no_call(space, found):
    assert found.calls()["typical"].mean() > 0.9
    seen = space.contents.evidence.table.ranks[:, 0] > 0.1
    biased = annotate(relabelled(space, space.contents.labels["compartment"].where(seen)), "mine")
    unlike = biased.calls().query("not typical")
    assert len(unlike) > 0.4 * len(biased.calls()) and f"genes ({len(unlike)})" in repr(biased)
    assert set(unlike["call"]) == {""} and set(unlike["reason"]) == {"unlike labelled genes"}


def test_unknown_names_are_listed_and_skipped(found):
    names = ["G000009", "nobody", "g000007", "G000009"]
    with pytest.warns(UserWarning, match="Not used, unknown: nobody"):
        assert found.calls(names)["gene"].tolist() == ["G000009", "G000007"]
    assert found.unused(names).to_numpy().tolist() == [["nobody", "unknown"]]
    assert found.calls([]).empty and found.votes([]).empty
    with pytest.raises(gs.InputError, match="No gene is called 'nobody'"):
        found.votes("nobody")


def test_networks_alone_and_wide_tables_are_enough(monkeypatch):
    data = gs.planted_organism()
    bare = replace(data, measurements=data.measurements.iloc[:, :0], experiments={})
    assert quick_space(bare).annotate("compartment").facts["accuracy"] > 0.8
    for module in (feature_module, lda):
        monkeypatch.setattr(module, "MAX_COLUMNS", 20)
    assert quick_space(data).annotate("compartment").facts["accuracy"] > 0.9


def test_labels_that_cannot_be_called_are_refused(space):
    with pytest.raises(gs.InputError, match="Did you mean 'compartment'"):
        space.annotate("compartmnet")
    for values, cause in (
        (["one"] * 1200, "1 different"),
        (space.genes.table["id"], "1,200 different"),
        (["a", "b"] * 10 + [None] * 1180, "30 are needed"),
    ):
        with pytest.raises(gs.InputError, match=cause):
            annotate(relabelled(space, values), "mine")


def test_the_command_gives_calls_and_the_accuracy(space, found, tmp_path):
    space.save(saved := tmp_path / "s.space")
    command = ["annotate", str(saved), "--label", "compartment"]
    run = CliRunner().invoke(app, command)
    table = pd.read_csv(StringIO(run.stdout), sep="\t", keep_default_na=False)
    columns = ["gene", "call", "confidence", "best_guess", "reason"]
    pd.testing.assert_frame_equal(table.iloc[:, :5], found.calls()[columns], check_dtype=False)
    assert repr(found) in run.stderr
    run = CliRunner().invoke(app, [*command, "nobody", "G000007", "--table", "votes"])
    assert pd.read_csv(StringIO(run.stdout), sep="\t")["weight"].sum() == pytest.approx(1)
    assert run.stderr.count("Not used, unknown: nobody.") == 1
