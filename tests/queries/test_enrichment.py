import subprocess
import sys
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, hypergeom
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.queries.enrichment import benjamini_hochberg, log_hypergeometric_tail
from tests.support.organisms import organism_space, planted_space


@pytest.fixture(scope="module")
def space():
    return planted_space()


@pytest.fixture(scope="module")
def ids(space):
    return space.genes.table["id"].tolist()


def test_the_tail_and_the_fdr_are_scipys():
    rng = np.random.default_rng(0)
    population = rng.choice([5, 40, 3000], 300)
    marked, draws = rng.integers(population + 1, size=(2, 300))
    hits = rng.integers(np.maximum(marked + draws - population, 0), np.minimum(marked, draws) + 1)
    log_p = log_hypergeometric_tail(hits, marked, draws, population)
    np.testing.assert_allclose(
        np.exp(log_p), hypergeom.sf(hits - 1, population, marked, draws), rtol=1e-8, atol=1e-300
    )
    p_values = np.exp(log_p)
    np.testing.assert_allclose(benjamini_hochberg(p_values), false_discovery_control(p_values))


def test_each_class_is_tested_among_the_labelled_genes(space, ids):
    labels = space.contents.labels.set_axis(ids)
    listed = [*labels.index[labels["phase"] == "phase 2"][:20], *ids[:30]]
    expected = {}
    for name, column in labels.items():
        column = column.dropna()
        inside = column[column.index.isin(listed)]
        for value, size in column.value_counts().items():
            if size >= 2:
                hits = (inside == value).sum()
                expected[f"{name}={value}"] = hypergeom.sf(hits - 1, len(column), size, len(inside))
    fdr = dict(zip(expected, false_discovery_control(list(expected.values())), strict=True))
    found = space.enrich(listed, max_fdr=1)
    assert found.tested == len(expected) and found.sets["p_value"].is_monotonic_increasing
    np.testing.assert_allclose(found.sets["p_value"], found.sets["set"].map(expected))
    np.testing.assert_allclose(found.sets["fdr"], found.sets["set"].map(fdr))
    best = found.sets.iloc[0]
    assert best[["set", "name", "source"]].tolist() == ["phase=phase 2", "phase 2", "phase"]
    assert set(best["genes"].split(", ")) == {g for g in listed if labels["phase"][g] == "phase 2"}
    assert len(space.enrich(listed).sets) == (found.sets["fdr"] <= 0.05).sum() < len(found.sets)


def test_a_few_sets_are_tested_against_all_genes_or_the_background(space, ids):
    sets = {"early (GO:0000001)": ids[:20], "late": ids[90:120]}
    row = space.enrich(ids[5:25], sets=sets).sets.iloc[0]
    assert row[["name", "overlap", "size", "background"]].tolist() == ["early", 15, 20, 400]
    assert row["p_value"] == pytest.approx(hypergeom.sf(14, 400, 20, 20), rel=1e-9, abs=0)
    assert row["fold"] == pytest.approx(15)
    found = space.enrich([*ids[:25], "nobody"], sets=sets, background=[*ids[5:100], "nothing"])
    assert found.sets.iloc[0][["size", "listed", "background"]].tolist() == [15, 20, 95]
    assert found.unused["reason"].tolist() == [*["not in the background"] * 5, "unknown"]
    assert "left out: 1" in repr(found)


def test_near_duplicates_are_folded_into_the_best(space, ids):
    sets = {"exact": ids[:10], "shifted": ids[2:12], "same hits": ids[:60], "other": ids[100:110]}
    sets["both"] = ids[:7] + ids[100:103] + ids[200:230]
    found = space.enrich([*ids[:10], *ids[100:106]], sets=sets).sets
    similar = dict(zip(found["set"], found["similar_sets"], strict=True))
    assert similar == {"exact": "shifted; same hits", "other": "", "both": ""}


def test_random_lists_and_shuffled_sets_are_not_enriched(space, ids):
    rng = np.random.default_rng(0)
    random = [len(space.enrich(rng.choice(ids, 30, replace=False)).sets) for _ in range(40)]
    # Both the sets and the list are drawn from a well-studied fifth of the genes.
    studied = ids[::5]
    sets = {f"set {k}": rng.choice(studied, 25, replace=False).tolist() for k in range(30)}
    shuffled = [
        len(space.enrich(rng.choice(studied, 30, replace=False), sets=sets).sets) for _ in range(20)
    ]
    assert np.count_nonzero(random) <= 3 and np.count_nonzero(shuffled) <= 2


def test_toxoplasmas_mcm_genes_are_the_mcm_complex():
    space = organism_space("toxoplasma")
    found = space.enrich(space.modules().of("MCM2").members["gene"])
    assert found.sets.query("source == 'complexes'")["name"].iloc[0] == "MCM complex"
    assert "conserved genes only" in repr(found)


def test_what_cannot_be_tested_is_refused(space, ids):
    bare = gs.Space(replace(space.contents, labels=space.contents.labels[[]]), space.report)
    for ask, cause in (
        (lambda: space.enrich([]), "two genes or more"),
        (lambda: space.enrich([ids[0], "nobody"]), "unknown: nobody"),
        (lambda: space.enrich(ids[:5], background=["nobody"]), "names no gene"),
        (lambda: space.enrich(ids[:5], background=ids[5:]), "not in the background"),
        (lambda: space.enrich(ids[:5], max_fdr=2), "max_fdr"),
        (lambda: bare.enrich(ids[:5]), "--sets"),
    ):
        with pytest.raises(gs.InputError, match=cause):
            ask()


def test_the_command_reads_lists_and_sets_from_files(space, ids, tmp_path):
    space.save(saved := tmp_path / "s.space")
    (sets := tmp_path / "sets.gmt").write_text("\t".join(["first", "na", *ids[:12]]) + "\n")
    (listed := tmp_path / "hits.csv").write_text("\n".join(ids[1:9]))
    (detected := tmp_path / "all.csv").write_text("\n".join(ids[:200]))
    words = ["enrich", saved, ids[0], "--genes", listed, "--sets", sets, "--background", detected]
    table = pd.read_csv(StringIO(CliRunner().invoke(app, list(map(str, words))).stdout), sep="\t")
    assert list(table)[:7] == ["set", "name", "overlap", "size", "p_value", "fdr", "genes"]
    assert table[["set", "overlap", "background"]].to_numpy().tolist() == [["first", 9, 200]]
    run = CliRunner().invoke(app, list(map(str, [*words, "-o", detected])))
    assert "another name" in str(run.exception)


def test_it_loads_neither_numba_nor_scipy(space, ids, tmp_path):
    space.save(saved := tmp_path / "s.space")
    code = (
        "import sys, gpu_starplast as gs; gs.load_space(sys.argv[1]).enrich(sys.argv[2:]); "
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, saved, *ids[:9]], capture_output=True)
    assert done.stdout.strip() == b"set()"
