"""Spaces saved by each release open whole, and give the answers that they gave then.

Never write these files again: add new ones when the format changes.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.storage.space_file import VERSION
from tests.support.organisms import assert_same_answers

SAVED = sorted((Path(__file__).parent / "released").glob("*.space"))


def test_every_format_has_a_sample():
    assert {int(path.name.split("-")[1]) for path in SAVED} == set(range(1, VERSION + 1))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_released_space_gives_its_old_answers(path, tmp_path):
    space = gs.load_space(path)
    answers = pd.read_csv(path.with_suffix(".tsv"), sep="\t", keep_default_na=False)
    for layer, expected in answers.groupby("layer"):
        found = space.score(expected, layer=layer or None)
        assert found["probability"].tolist() == pytest.approx(expected["probability"].tolist())
        assert found["measured_in"].tolist() == expected["measured_in"].tolist()
        if layer in space.standards:
            assert found["chance"].tolist() == pytest.approx([*map(float, expected["chance"])])
    assert len(space.neighbours("G000001")) == 10
    assert len(space.gaps(5)) == 5
    assert "integrated" in set(space.report.frame()["model"])
    assert len(space.modules().modules) and len(space.modules(space.layers[0]).members)
    assert space.enrich(space.genes.table["id"][:40]).tested
    gs.write_page(space, tmp_path / "page.html")
    assert "G000001" in set(space.expand(["G000001", "G000002"]).members["gene"])


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_what_a_migration_works_out_is_what_a_build_would_store(path, tmp_path):
    opened = gs.load_space(path)
    opened.save(tmp_path / "again.space")
    space = gs.load_space(tmp_path / "again.space")
    assert_same_answers(opened, space, tolerance=0)
    edges = space.contents.evidence.network.edges
    for ranking in space.contents.rankings.values():
        assert (ranking.measured == np.isin(ranking.pairs.keys(), edges.keys())).all()
        if "walks" in ranking.model.terms:
            walk = ranking.model.terms["walks"].state
            ends, weights = np.r_[edges.a, edges.b], np.tile(walk.weights[:-1], 2)
            assert (walk.totals == np.bincount(ends, weights, len(space.genes))).all()
