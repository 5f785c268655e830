from pathlib import Path

import pytest

import gpu_starplast as gs
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.queries.methods import FEATURES
from tests.support.organisms import as_frames, build, keeping, planted, planted_space

RELEASED = sorted((Path(__file__).parents[1] / "storage" / "released").glob("*.space"))


def test_every_term_that_can_rank_has_its_words():
    assert set(TERMS) - {kind.name for kind in FEATURES} == {"degree", "own_paths"}


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_each_release_and_model_is_described_as_it_was_built(path):
    space = gs.load_space(path)
    text, facts = space.methods(), space.report.facts
    is_fixed = path.stem == "format-3-detailed"
    assert f"gpu-starplast {facts['version']} ({facts['model']} model, seed 42" in text
    assert f"the AUROC was {facts['auroc_configuration']:.3f}" in text
    assert ("the same for every dataset" in text) == is_fixed
    assert ("Platt scaling on held-out" in text) != is_fixed
    assert ("three-step paths" in text) == is_fixed
    assert ("average precision" in text) == bool(space.standards)
    assert ("cosine" in text) == (facts["model"] == "logistic")
    assert ("spectral embedding" in text) == (facts["ranked_by"] == "embedding")
    assert ("nearest genes" in text) == (facts["search"] == "candidates")


def test_only_what_was_read_is_cited():
    edges, tables = as_frames(planted())
    edges = {name: {"data": frame, "source": f"{name} paper"} for name, frame in edges.items()}
    edges["cofitness"] |= {"kind": "literature"}
    del edges["orthogroup"]["source"]
    text = build(gs.Dataset.from_frames(edges, tables), exclude="coexpression").methods()
    paragraph, cited, uncited = text.split("\n\n")
    assert "We withheld coexpression" in paragraph
    assert "drawn from the literature were not used" in paragraph
    assert "- xlms: xlms paper" in cited
    assert "cofitness" not in text
    assert "coexpression" not in cited + uncited
    assert "- orthogroup" in uncited


def test_a_weak_test_is_called_weak():
    assert "not clearly better" not in planted_space().methods()
    assert "not clearly better" in build(gs.null_organism(genes=400)).methods()
    lone = build(keeping(planted(), "coexpression", table=False)).methods()
    assert "consistency and not correctness" in lone
    assert "column" not in lone
