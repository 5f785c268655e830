import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import mannwhitneyu, spearmanr

import gpu_starplast as gs
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.dataset.synthetic import planted_organism
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.features import PROXIES
from gpu_starplast.proxies.resampling import bootstrap_margins, permutation_p_values
from gpu_starplast.proxies.separability import Comparison, dense_ranks
from gpu_starplast.proxies.tracking import track
from tests.proxies import references
from tests.proxies.references import random_graphs, renumbered

TU = Path(__file__).parents[3] / "shared" / "data" / "tudataset"
needs_tu = pytest.mark.skipif(not TU.is_dir(), reason="needs the TUDataset zips")


def compare(collections, **options):
    return gs.compare_proxies(collections, **{"backend": "numpy", "resamples": 0, **options})


def labelled(seed, classes, count=90):
    """Classes that follow the number of edges, loosely."""
    graphs = random_graphs(seed, count, largest=9)
    noise = np.random.default_rng(seed).integers(0, 9, count)
    order = np.argsort([graph.number_of_edges() for graph in graphs] + noise)
    return graphs, np.argsort(order) ** 2 * classes // count**2


def comparison_of(classes, strata=None):
    strata = np.zeros_like(classes) if strata is None else strata
    return Comparison(get_backend("numpy"), classes, strata)


def scores_of(comparison, values):
    return comparison.scores(dense_ranks(np, values))


@pytest.mark.parametrize("classes", [2, 4])
def test_separability_matches_a_count_of_pairs(classes):
    graphs, labels = labelled(classes, classes)
    analysis = compare(gs.load_collection(graphs, labels))
    columns = {name: np.array([getattr(references, name)(g) for g in graphs]).T for name in PROXIES}
    columns["wl_exact"] = pd.DataFrame(map(references.wl_exact, graphs)).fillna(0).to_numpy().T
    for column, strata in (("separability", None), ("size_fixed", list(map(len, graphs)))):
        expected = [
            [references.separability(values, labels, strata) for values in rows]
            for rows in columns.values()
        ]
        assert_allclose(analysis.table[column], list(map(max, expected)), atol=1e-12)
        assert_allclose(analysis.components[column], np.concatenate(expected[:-1]), atol=1e-12)


def test_two_classes_give_the_rank_biserial_correlation():
    graphs, labels = labelled(1, 2)
    sizes = np.array(list(map(len, graphs)))
    u = mannwhitneyu(sizes[labels == 1], sizes[labels == 0]).statistic
    row = compare(gs.load_collection(graphs, labels)).table.iloc[0]
    assert row["separability"] == pytest.approx(2 * u / (labels.sum() * (1 - labels).sum()) - 1)
    assert (row["best_component"], row["highest_in"]) == ("nodes", "1")


def test_round_off_never_breaks_a_tie():
    edge = 1.2345678905  # halfway between two values of 9 decimals
    rows = np.array([[edge - 1e-15, edge + 1e-15], [1.0, 1 + 4e-10], [1.0, 1 + 2e-9]])
    assert scores_of(comparison_of(np.arange(2)), rows).tolist() == [[0, 0], [0, 0], [-1, 1]]


def test_renumbering_nodes_changes_no_figure():
    graphs, labels = labelled(3, 3)
    shuffled = [renumbered(graph, seed) for seed, graph in enumerate(graphs)]
    one, other = (compare(gs.load_collection(g, labels), resamples=49) for g in (graphs, shuffled))
    pd.testing.assert_frame_equal(one.table, other.table, check_exact=True)


@pytest.mark.parametrize("classes", [2, 5])
def test_devices_give_the_same_tables(device_backend, classes):
    graphs, labels = labelled(4, classes)
    graphs[:2] = nx.barabasi_albert_graph(400, 2, seed=1), nx.gnm_random_graph(150, 2000, seed=1)
    collection = gs.load_collection(graphs, labels)
    host, device = (compare(collection, resamples=99, backend=b) for b in ("numpy", device_backend))
    pd.testing.assert_frame_equal(host.table, device.table, check_exact=True)
    pd.testing.assert_frame_equal(host.components, device.components, check_exact=True)


def test_holding_size_fixed_tells_shape_from_size():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    sizes = (8 + random.integers(0, 8, 200) + 4 * labels).tolist()
    by_size = [nx.cycle_graph(n) for n in sizes]
    by_shape = [(nx.path_graph, nx.cycle_graph)[k](n) for k, n in zip(labels, sizes, strict=True)]
    both = {"size": by_size, "shape": by_shape}
    analysis = compare({k: gs.load_collection(g, labels) for k, g in both.items()}, resamples=99)
    assert (analysis.grid()["cycle"] > 0.6).all()
    assert analysis.grid("size_fixed")["cycle"].tolist() == [0, 1]
    assert analysis.grid("size_fixed_p_value")["cycle"].tolist() == [1, 0.01]


def test_no_size_in_common_is_missing_and_not_zero():
    graphs = [nx.path_graph(n) for n in range(2, 8)]
    analysis = compare(gs.load_collection(graphs, "aaabbb"), resamples=19)
    assert analysis.table[["size_fixed", "size_fixed_p_value"]].isna().all(axis=None)
    assert "same size" in analysis.notes[0]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_best_of_many_noise_components_is_not_significant(classes):
    random, labels = np.random.default_rng(classes), np.arange(60) % classes
    strata = np.arange(60) // 12
    comparison = comparison_of(labels, strata)
    scores = [scores_of(comparison, random.random((32, 60)) + strata) for _ in range(200)]
    p_values = permutation_p_values(comparison, scores, 199, Stream(np, "0"))
    assert 0.01 <= (p_values <= 0.05).mean() <= 0.1
    assert 0.4 < p_values.mean() < 0.6


def test_permutation_p_value_of_one_component_is_mann_and_whitneys():
    values, labels = np.random.default_rng(2).random(40), np.arange(40) % 2
    values += 0.1 * labels
    comparison = comparison_of(labels)
    (found,) = permutation_p_values(
        comparison, [scores_of(comparison, values[None])], 9999, Stream(np, "")
    )
    exact = mannwhitneyu(values[labels == 0], values[labels == 1], method="exact").pvalue
    assert found == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("classes", [2, 3])
def test_bootstrap_margin_matches_plain_redrawing(classes):
    random, labels = np.random.default_rng(5), np.arange(90) % classes
    values = random.integers(0, 6, 90) + labels
    comparison = comparison_of(labels)
    (found,) = bootstrap_margins(
        comparison, [scores_of(comparison, values[None])], 2999, Stream(np, "")
    )
    redrawn = np.empty((3000, 90))
    for each in range(classes):
        redrawn[:, labels == each] = random.choice(values[labels == each], (3000, 90 // classes))
    sums = comparison.class_sums(scores_of(comparison, np.vstack([values, redrawn])))
    assert found == pytest.approx(
        np.quantile(comparison.separability(sums - sums[0]), 0.95), rel=0.07
    )


@pytest.mark.parametrize("shift", [0, 0.3])
def test_intervals_cover_the_truth(shift):
    random, labels = np.random.default_rng(6), np.arange(120) % 2
    comparison, effect = comparison_of(labels), shift * labels * (np.arange(8) == 0)[:, None]
    scores = [scores_of(comparison, random.random((8, 120)) + effect) for _ in range(100)]
    best = np.array([comparison.separability(comparison.class_sums(each)).max() for each in scores])
    margins = bootstrap_margins(comparison, scores, 199, Stream(np, "0"))
    assert (abs(best - (1 - (1 - shift) ** 2)) <= margins).mean() >= 0.9


def tracked(separabilities, outcome, resamples=999):
    names = [f"c{place:02}" for place in range(len(outcome))]
    table = pd.DataFrame(separabilities, index=pd.Index(names, name="dataset"))
    table = table.melt(var_name="proxy", value_name="separability", ignore_index=False)
    table = table.assign(size_fixed=np.nan).reset_index()
    return track(pd.Series(outcome, names, name="gain"), table, resamples, Stream(np, "0"))


def test_many_collections_are_tested():
    random, outcome = np.random.default_rng(1), np.arange(12.0) // 2
    proxies = {
        "size": random.random(12),
        "wl": outcome + random.random(12),
        "cycle": -outcome,
        "degree": np.ones(12),
    }
    found = tracked(proxies, outcome)
    rho = [spearmanr(each, outcome).statistic for each in list(proxies.values())[:3]]
    assert_allclose(found.proxies["rho"], [*rho, np.nan])
    assert found.proxies["tracks"].tolist() == ["no", "yes", "inversely", ""]
    assert not found.descriptive
    assert found.verdict.startswith("wl tracks gain (rho +0.99). cycle runs opposite")


@pytest.mark.parametrize(
    ("outcome", "words"),
    [([1, 2, 3], "Descriptive only"), ([1, 2, np.nan], "at least 3"), ([1, 1, 1], "the same in")],
)
def test_few_collections_are_only_described(outcome, words):
    found = tracked({"size": [0.1, 0.2, 0.3]}, outcome)
    assert found.descriptive
    assert found.proxies["p_value"].isna().all()
    assert words in found.verdict


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(None, "no labels"), ("aaaa", "no classes to separate"), ([0.1, 0.2, 0.3, 0.4], "Group them")],
)
def test_labels_that_are_not_classes_are_refused(labels, cause):
    with pytest.raises(gs.InputError, match=cause):
        compare(gs.load_collection([nx.path_graph(3)] * 4, labels))


def test_bad_options_are_refused():
    collection = gs.load_collection([nx.path_graph(3)] * 4, "abab")
    for given, resamples, cause in [
        (collection, -1, "resamples"),
        ([], 0, "at least one"),
        ([collection] * 2, 0, "2 collections are called graphs"),
    ]:
        with pytest.raises(gs.InputError, match=cause):
            compare(given, resamples=resamples)


def test_neighbourhoods_are_ego_graphs():
    data = planted_organism(genes=150, seed=1)
    data.labels["phase"] = np.resize(["S", "M", None, None, "S"], 150)
    name, layer = next(iter(data.layers.items()))
    network = nx.Graph(zip(layer.a.tolist(), layer.b.tolist(), strict=True))
    centres = [gene for gene in sorted(network) if gene % 5 not in (2, 3)]
    collection = gs.gene_neighbourhoods(data, layer=name, label="phase")
    assert collection.ids.tolist() == data.genes.table["id"][centres].tolist()
    assert collection.labels.tolist() == data.labels["phase"][centres].tolist()
    egos = gs.load_collection([nx.ego_graph(network, gene) for gene in centres])
    for proxy in (gs.degree_proxy, gs.cycle_proxy, gs.wl_proxy):
        assert_allclose(proxy(collection, backend="numpy"), proxy(egos, backend="numpy"))
    with pytest.raises(gs.InputError, match="Did you mean 'phase'"):
        gs.gene_neighbourhoods(data, layer=name, label="phases")


@needs_tu
def test_the_published_collections():
    expected = json.loads((TU / "expected.json").read_text())
    analysis = compare([TU / f"{name}.zip" for name in expected], outcomes=TU / "h006_outcomes.csv")
    for (name, proxy), rows in analysis.components.groupby(["dataset", "proxy"]):
        assert_allclose(rows["separability"], expected[name][proxy], rtol=0, atol=1e-6)
    exact = [each["wl_exact_max"] for each in expected.values()]
    assert_allclose(analysis.grid()["wl_exact"], exact, rtol=0, atol=1e-6)
    assert analysis.correlations["rho"].tolist() == [1] * 6 + [-1] * 6
    assert analysis.verdicts["constant_feature_gap"].startswith("Every proxy tracks")
    assert analysis.verdicts["full_feature_gain"].startswith("No proxy tracks")


@needs_tu
def test_six_classes_and_doubled_edges():
    enzymes, films = compare([TU / "ENZYMES.zip", TU / "IMDB-BINARY.zip"]).collections
    assert list(enzymes.classes.values()) == [100] * 6
    assert (films.nodes, films.edges) == (19_773, 96_531)
