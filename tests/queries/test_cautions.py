"""What a question says when its model is not to be trusted, or cannot be asked at all."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import gpu_starplast as gs
from tests.queries.test_records import data, run
from tests.support.organisms import build, make_layer, planted, with_families, with_layers


@cache
def flat():
    """Its only layer was cut from a table of noise, so nothing is left to count."""
    values = np.random.default_rng(3).normal(size=(600, 60))
    ids, (a, b) = np.array([f"g{k}" for k in range(600)]), np.triu_indices(600, 1)
    best = np.argsort(-np.corrcoef(values[:, :8])[a, b])[:2500]
    table = pd.DataFrame(values).add_prefix("c").assign(gene=ids)
    edges = pd.DataFrame({"gene_a": ids[a[best]], "gene_b": ids[b[best]]})
    return build(gs.Dataset.from_frames({"top": edges}, {"noise": table}))


@cache
def sound():
    small = make_layer("pulldown", [(1, k) for k in range(2, 12)], title="IP-MS")
    return build(with_layers(with_families(data(), "shuffled", shuffled=True), small))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    sound().save(path := tmp_path_factory.mktemp("lab") / "a.space")
    return path


def test_a_model_in_which_all_pairs_tie_claims_nothing():
    assert np.ptp(flat().to_frame()["probability"]) < 1e-12
    with pytest.warns(UserWarning, match="no source counts"):
        assert flat().gaps().empty
    assert (flat().describe("g1").partners["question"] != "").all()
    assert flat().expand(["g1", "g2", "g3"]).facts["auroc"] == pytest.approx(0.5)


def test_a_null_organism_describes_no_partners():
    found = build(gs.null_organism()).describe("G000001")
    assert found.partners.empty and "no better than chance" in repr(found)


def test_python_questions_tell_of_a_bad_verdict_once(caplog):
    space = gs.Space(flat().contents, flat().report)
    space.neighbours("g1"), space.edge_strength("g1", "g2"), space.neighbours("g1", layer="top")
    verdict, order = caplog.messages
    assert verdict == space.report.facts["verdict"] and "order of id" in order


@pytest.mark.parametrize("line", ["neighbours G000001", "pairs --top 1", "expand G000001 G000002"])
def test_a_model_without_skill_is_named_in_a_sound_space(path, line):
    command, *rest = line.split()
    assert "shuffled did no better" in run(command, path, *rest, "--layer", "shuffled").stderr
    assert "Warning" not in run(command, path, *rest, "--layer", "families").stderr


@pytest.mark.parametrize(
    ("layer", "why"),
    [("ip-ms", "too few edges"), ("domain", "annotation"), ("papers", "literature")],
)
def test_a_layer_without_a_model_says_why(layer, why):
    with pytest.raises(gs.InputError, match=f"{why}.*--recorded-in"):
        sound().gaps(layer=layer)


def test_layers_and_tables_go_by_the_names_that_users_see():
    assert len(sound().neighbours("G000001", recorded_in="IP-MS")) == 10
    assert sound().report.table("Standards").equals(sound().report.standards())


def test_typed_genes_may_have_commas(path):
    plain = run("expand", path, "G000001", "G000002", "G000003").stdout
    assert run("expand", path, "G000001,", "G000002,G000003").stdout == plain != ""


def test_a_standards_chance_is_shown_beside_its_probability(path):
    first = sound().neighbours("G000001", 1, layer="families").iloc[0]
    pair, chance = (first.gene_a, first.gene_b), f"{first.chance:.0%}"
    assert chance in run("evidence", path, *pair, "--layer", "families").stderr
    for figure in (
        gs.plot_neighbourhood(sound(), pair[0], 1, layer="families"),
        gs.plot_evidence(sound(), *pair, layer="families"),
    ):
        assert any(chance in text.get_text() for text in figure.findobj(Text))


def test_a_build_recommends_no_model_without_skill(monkeypatch):
    shuffled = with_families(planted(), shuffled=True)
    monkeypatch.setattr(gs, "load_dataset", lambda *_, **__: shuffled, raising=False)
    assert "None beats chance" in run("build", "toxoplasma").stdout
