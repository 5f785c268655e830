"""What the page holds, against the space's own answers."""

import re
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.report.page import content, limits
from gpu_starplast.report.page.levels import levels_of
from gpu_starplast.report.page.measurements import column_states, held_experiments
from gpu_starplast.report.page.neighbourhoods import choose_neighbourhoods, partner_counts
from gpu_starplast.report.page.packing import packed
from gpu_starplast.report.page.questions import Question
from tests.support.page_space import page_space


def best_of_each_side(space, question, count):
    """Slowly: every gene against every other."""
    ids = space.genes.table["id"]
    everything = space.neighbours(ids, len(ids), layer=question or None)
    is_known = everything["in_layer"] if question else everything["kind"] == "measured"
    best = everything.groupby(["gene_a", is_known]).head(count)
    return {frozenset(pair) for pair in zip(best["gene_a"], best["gene_b"], strict=True)}


def named(space, near):
    ids = space.genes.table["id"].to_numpy()
    return {frozenset(pair) for pair in zip(ids[near.pairs.a], ids[near.pairs.b], strict=True)}


@pytest.fixture(scope="module")
def sparsely_stored():
    """It stores one measured partner a layer, so the page has to score the others."""
    return gs.build(gs.planted_organism(genes=200, edges_per_gene=20), per_layer=1, backend="numpy")


@pytest.mark.parametrize("question", ["", "xlms"])
def test_neighbourhoods_are_the_best_of_all_genes(sparsely_stored, question):
    near = choose_neighbourhoods(sparsely_stored, question, 10)
    assert near.is_exact
    assert named(sparsely_stored, near) == best_of_each_side(sparsely_stored, question, 10)
    assert (np.diff(near.logits) < 1e-9).all()


def test_a_large_space_keeps_fewer_partners(sparsely_stored, monkeypatch):
    monkeypatch.setattr(limits, "PAIRS", 1200)
    near = choose_neighbourhoods(sparsely_stored, "", 10)
    assert len(near.pairs) <= 1200 < len(best_of_each_side(sparsely_stored, "", near.partners + 1))
    assert named(sparsely_stored, near) == best_of_each_side(sparsely_stored, "", near.partners)


def test_stored_pairs_alone_are_not_called_exact(sparsely_stored, monkeypatch):
    monkeypatch.setattr(limits, "RESCORED", 0)
    assert not choose_neighbourhoods(sparsely_stored, "", 10).is_exact
    assert list(partner_counts(sparsely_stored)) == [""]


@pytest.mark.parametrize("layer", [None, "xlms"])
def test_bars_are_the_largest_contributions_and_name_the_leading_column(layer):
    space, leading = page_space(), 0
    scorer, experiments = space.scorer(layer), held_experiments(space)
    some, ids = space.contents.rankings[""].pairs[::1000], space.genes.table["id"]
    question = Question(space, layer or "", experiments, column_states(space, experiments))
    held = question.explained(some, scorer.logits(some), 10**6)
    for row in range(len(some)):
        expected = space.evidence(ids[some.a[row]], ids[some.b[row]], layer=layer)
        for bar in np.flatnonzero(held["hundredths"][:, row]):
            source, part, detail = expected.loc[bar, ["source", "contribution", "detail"]]
            assert scorer.sources[held["sources"][bar, row]] == source
            assert held["hundredths"][bar, row] == round(100 * part)
            if source in experiments:
                column = space.contents.sources[source].columns[held["columns"][bar, row] - 1]
                leading += 1
                assert detail.startswith(f"{column}:")
    assert leading > 20


def test_levels_keep_three_digits_whole_counts_and_every_percentile():
    random = np.random.default_rng(0)
    values = np.r_[random.normal(size=3000), 1000 + random.random(500), 0, 1479, 1e-200, -np.inf]
    shares = (1 + values.argsort().argsort()) / len(values)
    codes, levels = levels_of(values, shares)
    assert levels["values"][codes] == pytest.approx(values, rel=0.005, abs=0)
    assert levels["values"][codes[-3]] == 1479
    assert (levels["percentiles"][codes] == np.rint(100 * shares)).all()
    assert len(levels["values"]) < len(values) / 2


def test_the_limits_bound_every_part_that_grows(monkeypatch):
    whole = content.page_content(page_space())
    budgets = {"PAIRS": 1500, "BARS": 4500, "GAPS": 10, "VALUES": 3000, "EDGES": 100}
    nothing = ["OTHER_PAIRS", "RECORDED", "STEPS", "SEARCHED_VALUES"]
    nothing += ["MEMBERSHIPS", "LABEL_TEXT", "ALIASES"]
    for name, value in (budgets | dict.fromkeys(nothing, 0)).items():
        monkeypatch.setattr(limits, name, value)
    cut = content.page_content(page_space())
    default, *others = cut["questions"]
    assert len(default["near"]["a"]) <= 1500 and default["near"]["hundredths"].size <= 4500
    assert not any(each["near"] for each in others) and not default["recorded"]
    assert 0 < cut["measurements"]["codes"].size <= 3000
    assert sum(len(each["partners"]) for each in cut["layers"] if each["isWhole"]) <= 100
    assert not any(cut[part] for part in ("steps", "extremes", "sets", "labels"))
    assert (cut["genes"]["aliases"], cut["genes"]["aliasesLeftOut"]) == ([], 401)
    assert max(map(len, cut["genes"]["descriptions"])) == limits.DESCRIPTION
    assert len(packed(cut)) < len(packed(whole)) / 3


def test_the_command_writes_the_same_self_contained_file(tmp_path):
    page_space().save(saved := tmp_path / "a.space")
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
        gs.write_page(page_space(), tmp_path / "page.space")
    with pytest.raises(gs.InputError, match="does not exist"):
        gs.write_page(page_space(), tmp_path / "missing" / "page.html")
    arguments = ["report", "a.space", "--table", "nulls", "-o", str(tmp_path / "page.html")]
    assert "Leave out --table" in str(CliRunner().invoke(app, arguments).exception)
    assert not list(tmp_path.iterdir())


def test_the_page_and_the_commands_load_no_matplotlib():
    code = (
        "import sys, gpu_starplast.cli.app, gpu_starplast.report.page.writing;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
