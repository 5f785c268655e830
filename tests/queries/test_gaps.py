"""Gap lists against a ranking of every pair, their caps and filters, and their hit rates."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gpu_starplast as gs
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.shortlist import Caps, best_first, shortlist
from gpu_starplast.settings import MODELS, PER_GENE, PER_MODULE
from tests.support.organisms import (
    all_pairs,
    build,
    folds_of,
    named,
    organism_space,
    planted,
    planted_space,
)

IDS = planted().genes.table["id"]
LISTED = IDS[[5, 50, 200, 201, 333]].tolist()
IN_CLASS = IDS[planted().labels["compartment"] == "compartment 2"].tolist()


@cache
def every_gap(model, layer):
    scored = planted_space(model).score(named(planted(), all_pairs(400)), layer=layer)
    # The one annotation is the orthogroup, which is the gene group too, and so gives no gaps.
    lacking = ~scored["measured_in"].str.contains(layer or ".")
    return scored[lacking].sort_values("probability", ascending=False, kind="stable")


def assert_same_gaps(found, expected):
    columns = ["gene_a", "gene_b"]
    assert found[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    assert_allclose(found["probability"], expected["probability"], atol=1e-12)


def listings(gaps):
    return Counter([*gaps["gene_a"], *gaps["gene_b"]])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("layer", [None, "xlms"])
@pytest.mark.parametrize("top", [40, 5000])
def test_without_caps_the_gaps_are_the_best_of_all_pairs(model, layer, top):
    found = planted_space(model).gaps(top, layer=layer, per_gene=0, quiet_genes=True)
    assert_same_gaps(found, every_gap(model, layer)[:top])


@pytest.mark.parametrize("per_gene", [1, 3, 20])
def test_a_cap_per_gene_passes_over_the_gaps_of_genes_already_listed(per_gene):
    ranked, counts, kept = every_gap("detailed", None)[:5000], Counter(), []
    for place, pair in enumerate(ranked[["gene_a", "gene_b"]].to_numpy().tolist()):
        if len(kept) < 80 and max(counts[gene] for gene in pair) < per_gene:
            counts.update(pair)
            kept.append(place)
    found = planted_space().gaps(80, per_gene=per_gene, per_module=0, quiet_genes=True)
    assert_same_gaps(found, ranked.iloc[kept])


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize(
    ("choice", "members"),
    [
        ({"genes": LISTED}, LISTED),
        ({"genes": LISTED[0].lower()}, LISTED[:1]),
        ({"label": "Compartment = COMPARTMENT 2"}, IN_CLASS),
        ({"genes": []}, []),
    ],
    ids=["list", "gene", "label", "empty"],
)
def test_a_filter_keeps_the_best_gaps_of_its_genes(choice, members, within):
    ranked = every_gap("detailed", None)
    ends = ranked[["gene_a", "gene_b"]].isin(members).sum(axis=1)
    found = planted_space().gaps(60, per_gene=0, within=within, quiet_genes=True, **choice)
    assert_same_gaps(found, ranked[ends > within][:60])


def test_a_gene_that_is_asked_about_has_no_cap():
    assert listings(planted_space().gaps(30, genes=LISTED[0]))[LISTED[0]] == 30


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize("top", [3, 10, 200])
def test_a_cap_that_is_given_holds_for_the_genes_of_a_filter_too(within, top):
    ranked, counts, kept = every_gap("detailed", "xlms"), Counter(), []
    ranked = ranked[ranked[["gene_a", "gene_b"]].isin(IN_CLASS).sum(axis=1) > within]
    for place, pair in enumerate(ranked[["gene_a", "gene_b"]].to_numpy().tolist()):
        if not any(counts[gene] for gene in pair):
            counts.update(pair)
            kept.append(place)
    options = {"layer": "xlms", "per_gene": 1, "within": within, "quiet_genes": True}
    found = planted_space().gaps(top, genes=IN_CLASS, **options)
    assert_same_gaps(found, ranked.iloc[kept[:top]])


@pytest.mark.parametrize("label", ["compartment", "compartment=nucleus", "colour=red"])
def test_an_unknown_label_or_class_lists_the_known_ones(label):
    with pytest.raises(gs.InputError, match=r"compartment 1|compartment, phase"):
        planted_space().gaps(label=label)


@pytest.mark.parametrize(("per_module", "listed"), [(None, PER_MODULE + 1), (20, 20), (0, 50)])
def test_a_module_is_capped_however_many_genes_it_has(per_module, listed):
    """All pairs of 60 genes come first, then 1,000 unrelated pairs."""
    unrelated = Pairs(*np.arange(100, 2100, dtype=np.int32).reshape(2, -1))
    ranked = Pairs.join(np, [all_pairs(60), unrelated])
    chosen = ranked[
        shortlist(
            ranked, -np.arange(len(ranked), dtype=float), 50, Caps(2100, PER_GENE, per_module)
        )
    ]
    assert len(chosen) == 50
    assert (chosen.b < 60).sum() == listed
    assert np.bincount(np.r_[chosen.a, chosen.b]).max() <= PER_GENE


@pytest.mark.parametrize("per_module", [None, 3])
def test_sorting_only_as_deep_as_is_read_gives_the_same_list(per_module, monkeypatch):
    pairs, rng = all_pairs(200), np.random.default_rng(0)
    logits = rng.normal(size=len(pairs)).round(1) - pairs.a / 20
    whole = shortlist(pairs, logits, 150, caps := Caps(200, 2, per_module))
    monkeypatch.setattr("gpu_starplast.queries.shortlist.CHUNK", 7)
    assert shortlist(pairs, logits, 150, caps).tolist() == whole.tolist()
    assert (np.diff(logits[whole]) <= 1e-9).all()


@pytest.mark.parametrize("top", [None, 0, 1, 40, 10**6])
@pytest.mark.parametrize("genes", [1, 2, 30])
def test_best_first_is_a_plain_sort_with_ties_by_gene(genes, top):
    pairs, rng = all_pairs(genes), np.random.default_rng(genes)
    pairs = pairs[rng.permutation(len(pairs))]
    levels = rng.integers(200, size=len(pairs))
    expected = sorted(range(len(pairs)), key=lambda k: (-levels[k], pairs.a[k], pairs.b[k]))
    logits = levels / 8 + rng.normal(size=len(pairs)) * 1e-14
    assert best_first(pairs, logits, top).tolist() == expected[:top]


@pytest.mark.parametrize("top", [50, 200])
@pytest.mark.parametrize("layer", [None, "cotranslation", "complexes"])
def test_neither_ribosomes_nor_paralogs_fill_a_list_of_toxoplasma(layer, top):
    space = organism_space("toxoplasma")
    gaps = space.gaps(top, layer=layer)
    ribosomal = [gaps[f"product_{side}"].str.contains("ribosomal protein") for side in "ab"]
    groups = [space.contents.gap_rule.groups[space.genes.find_all(gaps[f"gene_{x}"])] for x in "ab"]
    assert len(gaps) == top
    assert (ribosomal[0] & ribosomal[1]).mean() <= 0.25
    assert (groups[0] == groups[1]).mean() <= 0.4
    assert gaps["measured_in"].str.contains("domain").mean() <= 0.5
    assert max(listings(gaps).values()) <= PER_GENE


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["silent", "thinly measured"])
def test_genes_alike_only_in_being_unseen_are_left_out(model, kind):
    values = planted().measurements.copy()
    if kind == "silent":
        values[:40] = values.min().min()
    else:
        values.iloc[:40, 3:], values.iloc[:40, :3] = np.nan, 5.0
    space = build(replace(planted(), measurements=values), model)
    unseen = set(IDS[:40])
    assert unseen.isdisjoint(listings(space.gaps(200, per_gene=0)))
    assert unseen & set(listings(space.gaps(5000, per_gene=0, quiet_genes=True)))
    assert len(space.gaps(5, genes=IDS[0])) == 5


@pytest.mark.parametrize("model", MODELS)
def test_hit_rates_are_measured_among_held_out_genes_at_their_base_rate(model):
    rates = planted_space(model).report.hit_rates().set_index("layer")
    for name, fold in folds_of(planted()).items():
        row, held = rates.loc[name], len(fold.test.nulls.pool.genes)
        assert row["hit_rate"] == row["hits"] / row["top"]
        assert row["base_rate"] == pytest.approx(
            len(fold.test.edges) / (held * (held - 1) / 2), 0.1
        )
    assert rates["hit_rate"].mean() > 3 * rates["base_rate"].mean()


def test_the_hit_rate_of_a_null_organism_is_its_base_rate():
    rates = pd.concat(build(gs.null_organism(seed=seed)).report.hit_rates() for seed in range(4))
    expected = rates["top"] @ rates["base_rate"]
    assert rates["hits"].sum() < expected + 4 * expected**0.5
