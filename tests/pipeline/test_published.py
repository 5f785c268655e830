"""The shipped organisms, declared as starplast 0.45.0 declares them, against its figures."""

import pytest

from tests.support.organisms import aurocs, build, organism

# Genes, layers and columns; measured and inferred candidates; starplast's pooled AUROCs.
PUBLISHED = {
    "toxoplasma": ((8140, 9, 367), (201_955, 95_335), (0.666, 0.658, 0.641)),
    "plasmodium": ((5720, 7, 124), (93_826, 61_536), (0.731, 0.719, 0.690)),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_logistic_model_gives_the_published_figures(name):
    sizes, candidates, pooled = PUBLISHED[name]
    space = build(organism(f"{name}/as-published"), "logistic", "candidates")
    facts = space.report.facts
    assert (facts["genes"], facts["layers"], facts["columns"]) == sizes
    counts = facts["candidates_measured"], facts["candidates_inferred"]
    assert counts == pytest.approx(candidates, rel=0.002)
    found = aurocs(space).loc["logistic", ["random", "degree_matched", "configuration"]]
    assert found.tolist() == pytest.approx(pooled, abs=0.03)


@pytest.mark.parametrize(
    ("name", "leaks"),
    [
        ("toxoplasma", {"xlms": "n_xlink_partners", "struct": "n_struct_similar"}),
        ("plasmodium", {"struct": "n_struct_similar", "coexpression": "expr_max"}),
    ],
)
def test_undeclared_leaks_are_found_so_no_layer_looks_solved(name, leaks):
    # The folds are all that is wanted here, so the search is the cheapest.
    report = build(organism(f"{name}/as-published"), search="candidates", knn=0).report
    assert set(leaks.items()) <= set(report.removed()[["fold", "name"]].itertuples(index=False))
    assert report.per_layer()["auroc"].max() < 0.99
