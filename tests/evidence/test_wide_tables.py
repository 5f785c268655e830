"""A table too wide to learn from column by column is summarised first."""

import numpy as np
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset import limits
from gpu_starplast.evidence import coordinates, layer_summary
from tests.backend.test_parity import assert_same_space


@pytest.fixture
def data():
    return gs.planted_organism(genes=300, columns=60)


def narrow_to(monkeypatch, width):
    monkeypatch.setattr(coordinates, "WIDEST", 0)
    monkeypatch.setattr(coordinates, "SUMMARY", width)


def test_a_summary_as_wide_as_the_table_changes_nothing(data, monkeypatch):
    """Only the estimate of each coordinate's own noise depends on the coordinates."""
    monkeypatch.setattr(
        coordinates.Coordinates, "shared_covariance", property(lambda c: c.covariance)
    )
    monkeypatch.setattr(layer_summary, "MOST_MOMENTS", 0)
    expected = gs.build(data, backend="numpy")
    narrow_to(monkeypatch, 60)
    assert_same_space(gs.build(data, backend="numpy"), expected)


def test_a_narrow_summary_keeps_the_signal_on_every_backend(data, monkeypatch, device_backend):
    whole = gs.build(data, backend="numpy").report.facts["auroc_configuration"]
    narrow_to(monkeypatch, 30)
    space = gs.build(data, backend="numpy")
    assert space.report.facts["auroc_configuration"] == pytest.approx(whole, abs=0.02)
    evidence = space.evidence("G000001", "G000002")["contribution"].sum()
    assert 1 / (1 + np.exp(-evidence)) == pytest.approx(space.edge_strength("G000001", "G000002"))
    assert_same_space(gs.build(data, backend=device_backend), space)


def test_too_many_layers_are_refused(data, monkeypatch):
    monkeypatch.setattr(limits, "LAYERS", limits.Limit(3, "layers", "Merge some."))
    with pytest.raises(gs.InputError, match="more than 3 layers"):
        gs.build(data, backend="numpy")
