"""What the page holds, against the space's own answers."""

import re
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.report.page import content, pairs
from tests.support.awkward_names import awkward_space


def best_of_each_kind(space, count):
    """Slowly: every gene against every other."""
    ids = space.genes.table["id"]
    everything = space.score(permutations(ids, 2)).sort_values("probability", ascending=False)
    best = everything.groupby(["gene_a", everything["kind"] == "inferred"]).head(count)
    return {frozenset(pair) for pair in zip(best["gene_a"], best["gene_b"], strict=True)}


def named(space, near):
    ids = space.genes.table["id"].to_numpy()
    return {frozenset(pair) for pair in zip(ids[near.pairs.a], ids[near.pairs.b], strict=True)}


@pytest.fixture(scope="module")
def sparsely_stored():
    """It stores one measured partner a layer, so the page has to score the others."""
    return gs.build(gs.planted_organism(genes=200, edges_per_gene=20), per_layer=1, backend="numpy")


def test_neighbourhoods_are_the_best_of_all_genes(sparsely_stored):
    near = pairs.choose_neighbourhoods(sparsely_stored)
    assert near.is_exact
    assert named(sparsely_stored, near) == best_of_each_kind(sparsely_stored, pairs.PARTNERS)
    assert (np.diff(near.logits) < 1e-9).all()


def test_a_large_space_keeps_fewer_partners_and_bars(sparsely_stored, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_PAIRS", 1200)
    monkeypatch.setattr(pairs, "MAX_BARS", 4800)
    near = pairs.choose_neighbourhoods(sparsely_stored)
    assert len(near.pairs) <= 1200 < len(best_of_each_kind(sparsely_stored, near.partners + 1))
    assert named(sparsely_stored, near) == best_of_each_kind(sparsely_stored, near.partners)
    assert 0 < pairs.explain(sparsely_stored, near.pairs, near.logits)["named"].size <= 4800


def test_stored_pairs_alone_are_not_called_exact(sparsely_stored, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_RESCORED", 0)
    assert not pairs.choose_neighbourhoods(sparsely_stored).is_exact


@pytest.mark.parametrize("layer", [None, "xlms"])
def test_bars_are_the_largest_contributions_and_add_up(layer):
    space = awkward_space()
    some = Pairs(np.arange(20, dtype=np.int32), np.arange(100, 120, dtype=np.int32))
    held = pairs.explain(space, some, space.scorer(layer).logits(some), layer)
    ids = space.genes.table["id"]
    for row in range(len(some)):
        expected = space.evidence(ids[some.a[row]], ids[some.b[row]], layer=layer)[: held["bars"]]
        assert [held["sources"][k] for k in held["named"][:, row]] == expected["source"].tolist()
        shown = held["hundredths"][:, row] / 100
        assert shown[:-1] == pytest.approx(expected["contribution"].to_numpy(), abs=0.0051)
        total = shown.sum() + held["intercept"]
        assert total == pytest.approx(held["logits"][row], abs=0.0051 * len(shown))


def test_long_descriptions_and_floods_of_aliases_are_cut(monkeypatch):
    monkeypatch.setattr(content, "MAX_ALIASES", 0)
    genes = content.page_content(awkward_space())["genes"]
    assert max(map(len, genes["descriptions"])) == content.MAX_DESCRIPTION
    assert (genes["aliases"], genes["aliasesLeftOut"]) == ([], 1)


def test_the_command_writes_the_same_self_contained_file(tmp_path):
    awkward_space().save(saved := tmp_path / "a.space")
    gs.write_page(gs.load_space(saved), tmp_path / "python.html")
    result = CliRunner().invoke(app, ["report", str(saved), "-o", str(tmp_path / "command.HTML")])
    assert result.exit_code == 0, result.output
    page = (tmp_path / "command.HTML").read_text(encoding="utf-8")
    assert page == (tmp_path / "python.html").read_text(encoding="utf-8")
    assert "default-src 'none'" in page
    assert "<img" not in page
    assert not re.search(r"""<[^<>]* (src|href)=["'](?!#|data:)|@import|url\(""", page)


def test_bad_requests_are_refused(tmp_path):
    with pytest.raises(gs.InputError, match=r"End it in \.html"):
        gs.write_page(awkward_space(), tmp_path / "page.space")
    with pytest.raises(gs.InputError, match="does not exist"):
        gs.write_page(awkward_space(), tmp_path / "missing" / "page.html")
    arguments = ["report", "a.space", "--table", "nulls", "-o", str(tmp_path / "page.html")]
    assert "Leave out --table" in str(CliRunner().invoke(app, arguments).exception)
    assert not list(tmp_path.iterdir())


def test_the_page_and_the_commands_load_no_matplotlib():
    code = (
        "import sys, gpu_starplast.cli.app, gpu_starplast.report.page.writing;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
