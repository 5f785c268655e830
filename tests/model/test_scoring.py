"""Every way to a pair's logit gives the same one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from gpu_starplast.model import calibration
from gpu_starplast.numerics.pairs import Pairs
from tests.support.organisms import (
    all_pairs,
    aurocs,
    build,
    keeping,
    make_layer,
    pair_set,
    planted,
    planted_space,
    with_layers,
)

PAIRS = all_pairs(400)


def gated(is_open):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration.Gate, "is_open", is_open)
        return build(planted(), "logistic")


@pytest.fixture(scope="module", params=["detailed", "logistic", "embedding", "lone"])
def space(request):
    if request.param == "lone":
        pulldown = make_layer("pulldown", [(0, prey) for prey in range(1, 6)])
        return build(with_layers(keeping(planted(), "coexpression", table=False), pulldown))
    return planted_space() if request.param == "detailed" else gated(request.param == "embedding")


def scorers(space):
    return [space.scorer(layer) for layer in [None, *space.layers]]


def dense(scorer):
    matrix = np.zeros((400, 400))
    matrix[PAIRS.a, PAIRS.b] = scorer.logits(PAIRS)
    return matrix + matrix.T


def test_a_pair_has_one_logit_in_either_order(space):
    for scorer in scorers(space):
        swapped = scorer.logits(Pairs(PAIRS.b, PAIRS.a)[::9])
        assert_allclose(swapped, scorer.logits(PAIRS[::9]), atol=1e-10)


def test_contributions_sum_to_the_logit_of_every_pair(space):
    for scorer in scorers(space):
        values, shares = scorer.values(PAIRS[::9]), scorer.contributions(PAIRS[::9])
        assert len(values) == len(shares) == len(set(scorer.sources))
        summed = shares.sum(axis=0) + scorer.model.intercept
        assert_allclose(summed, scorer.logits(PAIRS[::9]), atol=1e-10)


def test_the_evidence_table_sums_to_the_logit(space):
    for layer in [None, *space.layers]:
        a, b, probability = space.gaps(1, layer=layer).iloc[0][["gene_a", "gene_b", "probability"]]
        table = space.evidence(a, b, layer=layer)
        assert expit(table["contribution"].sum()) == pytest.approx(probability, abs=1e-12)
        assert not table.loc[table["source"] == layer, "contribution"].any()


def test_tiles_agree_with_pairs_within_their_stated_error(space):
    members = np.flatnonzero(np.arange(400) % 5 > 0).astype(np.int32)
    for scorer in scorers(space):
        network, expected = scorer.evidence.network, dense(scorer)
        apart = ~np.eye(400, dtype=bool)
        assert_allclose(scorer.rows(np.arange(400))[apart], expected[apart], atol=1e-10)
        for gene in (0, 77, 399):
            row = scorer.rows(np.array([gene]))[0]
            assert_allclose(row[apart[gene]], expected[gene, apart[gene]], atol=1e-10)

        hidden = network.recorded(["coexpression"])
        edges = network.edges[hidden[:-1]]
        expected[edges.a, edges.b] = expected[edges.b, edges.a] = -np.inf
        tiles, rows, columns = scorer.tiles(members, hidden), slice(30, 130), slice(130, 320)
        expected = expected[np.ix_(members[rows], members[columns])]
        assert_allclose(tiles.rough(rows, columns), expected, rtol=0, atol=tiles.error)
        assert tiles.error < 0.01


def test_the_search_keeps_each_genes_best_gaps(space):
    for layer, scorer in zip([None, *space.layers], scorers(space), strict=True):
        network, scores = scorer.evidence.network, dense(scorer)
        edges = network.edges[network.recorded([layer] if layer else network.layers)[:-1]]
        scores[edges.a, edges.b] = scores[edges.b, edges.a] = -np.inf
        scores[~scorer.evidence.known] = scores[:, ~scorer.evidence.known] = -np.inf
        np.fill_diagonal(scores, -np.inf)
        ranking = space.contents.rankings[layer or ""]
        assert_allclose(ranking.logits, scorer.logits(ranking.pairs), atol=1e-10)

        cuts = np.sort(scores, axis=1)[:, -15, None]
        surely, perhaps = (
            pair_set(Pairs(*np.nonzero(scores > cuts + slack))) for slack in (1e-9, -1e-9)
        )
        stored = pair_set(ranking.pairs) - pair_set(edges)
        assert surely <= stored <= perhaps
        assert len(stored) >= 15 * scorer.evidence.known.sum() / 2


@pytest.mark.parametrize(
    ("gains", "edges", "is_open"),
    [
        ([0.02, 0.021, 0.022], [1, 1, 1], True),
        ([0.009, 0.009, 0.009], [1, 1, 1], False),
        ([0.1, 0.0, -0.01], [1, 1, 1], False),
        ([0.008, 0.008, 0.012], [1, 1, 10], True),
        ([0.3], [1], False),
    ],
)
def test_the_gate_wants_a_gain_above_a_hundredth_and_two_standard_errors(gains, edges, is_open):
    assert calibration.Gate.of(np.array(gains), np.array(edges)).is_open == is_open


def test_behind_a_closed_gate_the_embedding_is_only_reported():
    space = gated(False)
    assert space.report.facts["ranked_by"] == "logistic"
    assert "embedding" in aurocs(space).index
    assert "embedding" not in set(space.report.weights()["source"])


def test_platt_scaling_recovers_a_planted_calibration():
    rng, backend = np.random.default_rng(0), planted_space().contents.evidence.backend
    true = rng.normal(0, 2, 20_000)
    is_edge, stated = rng.random(len(true)) < expit(true), 3 * true + 1.5
    found = calibration.platt(backend, stated[is_edge], stated[~is_edge])
    assert found == pytest.approx((-0.5, 1 / 3), abs=0.04)
    assert calibration.platt(backend, stated[~is_edge], stated[is_edge])[1] > 0
