"""The terms of the default ranking, against dense matrices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gpu_starplast.evidence import layer_summary
from gpu_starplast.evidence.terms import (
    common_partners,
    links,
    own_paths,
    profile_similarity,
    random_walk,
)
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.streams import Stream
from tests.numerics.test_sparse import largest
from tests.support.organisms import (
    all_pairs,
    evidence_of,
    planted,
    shared_inputs_of,
    with_experiment,
)

GENES = 400
PAIRS = all_pairs(GENES)[::7]


@pytest.fixture(scope="module")
def training():
    """Paths may take every edge, which spares the references the choice."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layer_summary, "PATH_PARTNERS", GENES)
        return Training(evidence_of(planted()), shared_inputs_of(planted()).summaries)


def percentiles(name):
    layer, dense = planted().layers[name], np.zeros((GENES, GENES))
    dense[layer.a, layer.b] = pd.Series(layer.weights).rank(pct=True).astype("f4")
    return dense + dense.T


def specificities(name, by_strength):
    strengths, damping = percentiles(name), layer_summary.DEGREE_DAMPING
    degrees, competing = (strengths > 0).sum(axis=1), 2 * (1 - strengths) if by_strength else 1
    both = (competing * degrees[:, None] + damping) * (competing * degrees + damping)
    return (strengths > 0) * (layer_summary.TYPICAL_DEGREE + damping) / np.sqrt(both)


def normalised(weights, damping):
    totals = weights.sum(axis=1)
    roots = np.sqrt(np.maximum(totals + damping * totals[totals > 0].mean(), 1))
    return weights / np.outer(roots, roots)


def at_pairs(*matrices):
    return np.array([matrix[PAIRS.a, PAIRS.b] for matrix in matrices])


def test_links_are_the_log_of_the_summed_edge_values(training):
    values = {
        name: (0.5 + percentiles(name))
        * specificities(name, True)
        * (1 if layer.kind == "measured" else links.ANNOTATION)
        for name, layer in sorted(planted().layers.items())
    }
    total, term = sum(values.values()), training.term(links.Links)
    assert_allclose(term.features(PAIRS), at_pairs(np.log1p(total)), atol=1e-12)
    shares = [2 * np.log1p(total) * each / np.where(total, total, 1) for each in values.values()]
    assert_allclose(term.contributions(np.array([2.0]), PAIRS), at_pairs(*shares), atol=1e-12)


def test_common_partners_are_those_of_the_measured_layers(training):
    union = (sum(percentiles(name) for name in ("coexpression", "cofitness", "xlms")) > 0) * 1.0
    degrees = union.sum(axis=1)
    damped = degrees + common_partners.DEGREE_DAMPING
    shared = union / np.sqrt(np.maximum(degrees, 2)) @ union / np.sqrt(np.outer(damped, damped))
    found = training.term(common_partners.CommonPartners).features(PAIRS)
    assert_allclose(found, at_pairs(np.log1p(common_partners.SCALE * shared)), atol=1e-7)


def test_profile_similarity_is_a_damped_cosine_that_splits_by_column(training):
    term, table = training.term(profile_similarity.ProfileSimilarity), training.evidence.table
    rows = table.values(slice(None))
    metric = term.state.axes @ term.state.axes.T
    products = rows @ metric @ rows.T
    lengths = np.sqrt(products.diagonal() + profile_similarity.LENGTH_DAMPING)
    assert_allclose(
        term.features(PAIRS), at_pairs(products / np.outer(lengths, lengths)), atol=1e-12
    )
    a, b = rows[PAIRS.a] / lengths[PAIRS.a, None], rows[PAIRS.b] / lengths[PAIRS.b, None]
    by_column = pd.DataFrame((a * (b @ metric) + b * (a @ metric)).T / 2)
    expected = by_column.groupby(table.experiments).sum()
    assert_allclose(term.contributions(np.ones(1), PAIRS), expected.loc[term.sources], atol=1e-12)


def test_the_walks_are_powers_of_one_graph_of_layers_and_nearest_genes(training):
    projection, weights = training.term(profile_similarity.ProfileSimilarity).state, 0
    for name, layer in planted().layers.items():
        typical = random_walk.MEASURED if layer.kind == "measured" else random_walk.ANNOTATION
        is_focused = training.summaries[name].sample is None
        weights += np.rint(
            typical * (0.5 + percentiles(name)) * np.sqrt(specificities(name, is_focused))
        )
    alike = projection.positions @ projection.positions.T
    nearness = (2 + alike + np.outer(projection.scales, projection.scales)) * (1 - np.eye(GENES))
    chosen = np.rint(random_walk.NEIGHBOUR * alike.clip(0)) * (
        largest(nearness, random_walk.NEAREST) > 0
    )
    weights += chosen + chosen.T

    step = np.ceil(normalised(weights**2, 0) * 2**16) / 2**16
    onward = largest(step, random_walk.ONWARD) + random_walk.ONE_STEP * np.eye(GENES)
    halves = largest(step @ onward, random_walk.ENDS)
    halves /= ((halves**2).sum(axis=1, keepdims=True) + random_walk.LENGTH_DAMPING) ** 0.25

    totals, step = weights.sum(axis=1), normalised(weights, random_walk.STEP_DAMPING)
    step = (np.eye(GENES) - np.sqrt(np.outer(totals, totals)) / totals.sum()) @ step
    counters = training.evidence.network.gene_hashes[:, None] + np.arange(random_walk.SIGNS)
    signs = 2.0 * Stream.fixed(np, "signs").hashes(counters, 1) - 1
    spread = np.linalg.matrix_power(step, random_walk.STEPS - 1) @ signs
    metric = np.linalg.inv(spread.T @ spread + 1e-3 * np.eye(random_walk.SIGNS))
    products = step @ spread @ metric @ spread.T @ step.T
    scales = np.sqrt(
        totals / (totals + random_walk.THIN_DAMPING * totals.mean()) / products.diagonal()
    )

    expected = np.log1p(random_walk.SCALE * halves @ halves.T), products * np.outer(scales, scales)
    found = training.term(random_walk.RandomWalk).features(PAIRS)
    assert_allclose(found, at_pairs(*expected), atol=1e-4)


def test_own_paths_are_three_steps_in_the_layer(training, monkeypatch):
    monkeypatch.setattr(own_paths, "ENDS", GENES)
    monkeypatch.setattr(own_paths, "ONWARD", GENES)
    own = Training(training.evidence, training.summaries, training.summaries["xlms"])
    strengths = percentiles("xlms")
    degrees = (strengths > 0).sum(axis=1)
    roots = np.sqrt(1 + degrees / (own_paths.HUB * degrees[degrees > 0].mean()))
    step = (0.5 + strengths) * (strengths > 0) / np.outer(roots, roots)
    expected = np.log1p(own_paths.SCALE * 2 * step @ step @ step)
    assert_allclose(own.term(own_paths.OwnPaths).features(PAIRS), at_pairs(expected), atol=1e-3)


def test_agreement_in_absence_is_no_shared_feature():
    compartment = planted().labels["compartment"]
    domains = np.where(compartment == "compartment 1", np.arange(GENES) % 3 + 1, 0.0)
    data = with_experiment(planted(), "domains", {"count": domains})
    term = Training(evidence_of(data), shared_inputs_of(data).summaries).term(
        profile_similarity.ProfileSimilarity
    )
    parts = dict(zip(term.sources, term.contributions(np.ones(1), PAIRS), strict=True))
    neither = (domains[PAIRS.a] == 0) & (domains[PAIRS.b] == 0)
    assert not parts["domains"][neither].any() and parts["domains"][~neither].all()
    assert parts["shared_absence"][neither].all() and not parts["shared_absence"][~neither].any()
    assert_allclose(sum(parts.values()), term.features(PAIRS)[0], atol=1e-12)
