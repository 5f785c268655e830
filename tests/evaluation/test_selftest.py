"""The self-test, and the synthetic organisms that show it works."""

import numpy as np
import pytest

import gpu_starplast as gs
from gpu_starplast.settings import MODELS
from tests.support.organisms import aurocs, build, planted, planted_space


def self_test(data, layer=None, **options):
    return gs.hidden_edge_test(data, layer, backend="numpy", **options)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_the_planted_organism_passes(model, seed):
    found = self_test(gs.planted_organism(seed=seed), "coexpression", model=model)
    assert found["verdict"].tolist() == ["PASS"]


@pytest.mark.parametrize("model", MODELS)
def test_at_most_one_null_organism_in_fifty_passes(model):
    verdicts = [
        self_test(gs.null_organism(seed=seed), "coexpression", model=model)["verdict"][0]
        for seed in range(50)
    ]
    assert verdicts.count("FAIL") >= 49


@pytest.mark.parametrize("model", MODELS)
def test_the_self_test_observes_what_the_build_reports(model):
    found = self_test(planted(), model=model, rewirings=20)
    folds = planted_space(model).report.per_layer()
    folds = folds[(folds["model"] == model) & (folds["null"] == "degree_matched")]
    assert found["hidden_edges"].tolist() == folds["held_out_edges"].tolist()
    np.testing.assert_allclose(found["observed"], folds["auroc"], atol=1e-9)


def test_too_few_edges_are_inconclusive():
    row = self_test(planted(), "XLMS", fraction=0.05).iloc[0]
    assert (row["layer"], row["verdict"]) == ("xlms", "INCONCLUSIVE")
    assert "needs 20" in row["note"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": "orthogroup"}, "Choose from coexpression"),
        ({"layer": "xlms", "exclude": "xlms"}, "Choose from coexpression"),
        ({"rewirings": 5}, "rewirings must be"),
        ({"model": "fame"}, "model must be"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(gs.InputError, match=message):
        self_test(planted(), **options)


@pytest.mark.parametrize("seed", range(2))
def test_only_models_that_read_degree_gain_from_preferential_attachment(seed):
    space = build(gs.preferential_organism(seed=seed))
    found = aurocs(space)
    fame_gaps = found["random"] - found["degree_matched"]
    assert fame_gaps[["fame", "degree"]].min() > 0.25
    assert fame_gaps[["logistic", "detailed"]].abs().max() < 0.05
    assert (found["configuration"] - 0.5).abs().max() < 0.06
    assert "does NOT" in space.report.facts["verdict"]
