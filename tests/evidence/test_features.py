"""Every feature of a pair, against dense matrices and pandas."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from gpu_starplast.evidence.guard import closure
from gpu_starplast.evidence.terms import experiments as profiles
from gpu_starplast.evidence.terms.adamic_adar import AdamicAdar
from gpu_starplast.evidence.terms.cosine import Cosine
from gpu_starplast.evidence.terms.degree import Degree
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.evidence.terms.shared_labels import SharedLabels
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.spectral import embed
from gpu_starplast.numerics.streams import Stream
from tests.support.organisms import (
    all_pairs,
    evidence_of,
    pair_set,
    planted,
    with_experiment,
    with_layers,
)

GENES = 400
PAIRS = all_pairs(GENES)[::7]
STREAM = Stream(np, "test")


@pytest.fixture(scope="module")
def data():
    """Co-expression is built from an experiment, and cross-links have tied weights."""
    layers = planted().layers
    return with_layers(
        planted(),
        replace(layers["coexpression"], built_from=("expression_1",)),
        replace(layers["xlms"], weights=layers["xlms"].weights.round(1)),
    )


@pytest.fixture(scope="module", params=["everything", "a fold"])
def case(request, data):
    """Evidence, and the layers and columns that it may read."""
    evidence = evidence_of(data)
    layers, columns = sorted(data.layers), sorted(data.measurements)
    if request.param == "a fold":
        evidence = evidence.without(closure(data, "coexpression"))
        layers.remove("coexpression")
        columns = [column for column in columns if not column.startswith("expression_1")]
    return evidence, [data.layers[name] for name in layers], data.measurements[columns]


def centred_ranks(frame):
    return (frame.rank(pct=True) - 0.5).fillna(0).to_numpy()


def percentiles(layer):
    dense = np.zeros((GENES, GENES))
    dense[layer.a, layer.b] = pd.Series(layer.weights).rank(pct=True)
    return dense + dense.T


def at_pairs(*matrices):
    return np.array([matrix[PAIRS.a, PAIRS.b] for matrix in matrices])


def test_measurements_become_centred_percentiles_and_constant_columns_go():
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(GENES) < 0.5, np.nan, 1)
    varying = {
        "tied": rng.integers(3, size=GENES) * gappy,
        "p_values": 10 ** -rng.uniform(0, 300, GENES),
        "signed_zeros": rng.choice([-1, -0.0, 0.0, 1], GENES),
    }
    flat = {"constant": 7 * gappy, "empty": np.nan * gappy}
    data = with_experiment(planted(), "awkward", varying | flat)
    table = evidence_of(data).table
    assert set(table.columns) == set(data.measurements) - set(flat)
    assert_allclose(table.ranks, centred_ranks(data.measurements[table.columns]), atol=1e-6)
    assert_array_equal(table.measured, data.measurements[table.columns].notna())
    for column, experiment in zip(table.columns, table.experiments, strict=True):
        assert column in data.experiments[experiment].columns


def test_a_layer_gives_its_percentile_and_whether_it_records_the_pair(case):
    evidence, layers, _ = case
    term = Layers(evidence)
    assert term.sources == [layer.name for layer in layers]
    expected = [each for layer in layers for each in (percentiles(layer), percentiles(layer) > 0)]
    assert_allclose(term.features(PAIRS), at_pairs(*expected), atol=1e-7)


def test_similarity_is_the_cosine_of_the_permitted_columns(case):
    evidence, _, columns = case
    rows = centred_ranks(columns)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert_allclose(Cosine(evidence).features(PAIRS), at_pairs(rows @ rows.T), atol=1e-5)


def test_shared_partners_and_degrees_are_those_of_the_permitted_union(case):
    evidence, layers, _ = case
    graph = nx.empty_graph(GENES)
    graph.add_edges_from(set().union(*map(pair_set, layers)))
    asked = list(zip(PAIRS.a.tolist(), PAIRS.b.tolist(), strict=True))
    expected = [np.log1p(score) for *_, score in nx.adamic_adar_index(graph, asked)]
    assert_allclose(AdamicAdar(evidence).features(PAIRS)[0], expected, atol=1e-7)
    logs = np.log1p([[graph.degree[a], graph.degree[b]] for a, b in asked])
    assert_allclose(Degree(evidence).features(PAIRS), [logs.sum(axis=1), logs.min(axis=1)])


def test_two_genes_without_a_label_do_not_share_it(data):
    term, pfam = SharedLabels(evidence_of(data)), data.labels["pfam"].tolist()
    asked = zip(PAIRS.a, PAIRS.b, strict=True)
    expected = [pd.notna(pfam[a]) and pfam[a] == pfam[b] for a, b in asked]
    assert term.sources == ["same_pfam"]
    assert_array_equal(term.features(PAIRS)[0], expected)


def test_a_label_that_a_layer_carries_is_no_second_source(data):
    carried = with_layers(data, replace(data.layers["orthogroup"], name="domain"))
    assert SharedLabels(evidence_of(carried)).sources == []


def test_the_embedding_sums_products_of_singular_vectors(case):
    embedding = embed(case[0].graph, 24, STREAM)
    groups = [embedding.vectors[:, embedding.groups == k] for k in np.unique(embedding.groups)]
    found = SpectralEmbedding(case[0], embedding).features(PAIRS)
    assert_allclose(found, at_pairs(*(group @ group.T for group in groups)), atol=1e-12)


@pytest.fixture(scope="module")
def profile(case, data):
    return profiles.learn_profile(
        case[0].coordinates, Pairs(data.layers["xlms"].a, data.layers["xlms"].b)
    )


def test_a_profile_points_along_the_canonical_correlations_of_its_edges(case, data, profile):
    evidence, _, columns = case
    layer, permitted = data.layers["xlms"], np.isin(evidence.table.columns, columns.columns)
    rows = evidence.table.values(slice(None))[:, permitted]
    near, far = rows[np.r_[layer.a, layer.b]], rows[np.r_[layer.b, layer.a]]
    near, far = near - near.mean(axis=0), far - far.mean(axis=0)
    ridge = profiles.RIDGE + profiles.RIDGE_GENES / len({*layer.a, *layer.b})
    within = near.T @ near / len(near) + ridge * np.eye(rows.shape[1])
    strengths, axes = scipy.linalg.eigh(near.T @ far / len(near), within)
    strengths, axes = strengths[-profiles.COMPONENTS :].clip(0), axes[:, -profiles.COMPONENTS :]
    expected = axes * (strengths / (1 - strengths**2)) @ axes.T
    found = profile.axes[permitted] @ profile.axes[permitted].T
    assert_allclose(found / found.trace(), expected / expected.trace(), atol=1e-8)
    assert not profile.axes[~permitted].any()


def test_experiments_give_agreement_closeness_and_reach(case, profile):
    evidence, table = case[0], case[0].table
    found = profiles.Experiments(evidence, (profile,)).features(PAIRS[:200])
    for a, b, features in zip(PAIRS.a, PAIRS.b, found.T, strict=False):
        first, second = table.values([a, b]) @ profile.axes
        expected = 1 + table.values([a, b]) @ profile.reach
        softened = np.log1p(np.exp(profiles.REACH_SHARPNESS * expected)) / profiles.REACH_SHARPNESS
        reference = [
            (first - profile.centre) @ (second - profile.centre) - profile.centre @ profile.centre,
            (table.measured[[a, b]] @ profile.spread).sum() - ((first - second) ** 2).sum(),
            np.log(profiles.REACH_FLOOR + softened).sum(),
        ]
        assert_allclose(features, reference, atol=1e-10)


def test_an_experiment_that_both_genes_lack_contributes_nothing(data):
    values = data.measurements.copy()
    values.loc[:1, list(data.experiments["localisation_1"].columns)] = np.nan
    evidence, layer = evidence_of(replace(data, measurements=values)), data.layers["xlms"]
    profile = profiles.learn_profile(evidence.coordinates, Pairs(layer.a, layer.b))
    term = profiles.Experiments(evidence, (profile,))
    values, shares = term.values(all_pairs(2)), term.contributions(np.ones(3), all_pairs(2))
    lacking = np.array(term.sources) == "localisation_1"
    assert_array_equal(np.isnan(values[:, 0]), lacking)
    assert_array_equal(shares[:, 0] == 0, lacking)
