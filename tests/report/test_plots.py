"""The plots show the space's own figures, and users' text literally."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.evaluation.selftest import MARGIN
from gpu_starplast.report.captions import COLOURS, LAYER_COLOURS
from tests.support.awkward_names import MATHS, awkward_space
from tests.support.organisms import organism_space, planted, planted_space

HUB = "G000007"
SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.fixture(scope="module")
def space():
    return awkward_space()


@pytest.fixture(scope="module")
def saved(space, tmp_path_factory):
    space.save(path := tmp_path_factory.mktemp("plots") / "a.space")
    return str(path)


def points(axes):
    return [x for line in axes.lines if line.get_marker() == "o" for x in line.get_xdata()]


def svg_text(path):
    return "\n".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize(("k", "layer"), [(1, None), (15, None), (8, "xlms")])
def test_a_neighbourhood_has_a_line_for_each_layer_of_each_link(space, k, layer):
    axes = gs.plot_neighbourhood(space, "hub1", k, layer=layer).axes[0]
    spokes = [line for line in axes.lines if len(line.get_xdata()) == 2]
    near = space.neighbours(HUB, k, layer=layer)
    near = pd.concat(near[near["kind"] == kind] for kind in ("measured", "annotated", "inferred"))
    colours = dict(zip(space.contents.evidence.layers, LAYER_COLOURS, strict=False))
    looks = {name: (colour, name == "orthogroup") for name, colour in colours.items()}
    looks[""] = COLOURS["inferred"], True
    recorders = [sorted(each.split(", "), key="orthogroup".__eq__) for each in near["measured_in"]]
    assert [(line.get_color(), line.is_dashed()) for line in spokes] == [
        looks[name] for each in recorders for name in each
    ]
    names = [text.get_text().split()[0] for text in axes.texts[:-1:2]]
    assert names == near["symbol_b"].tolist()


@pytest.mark.parametrize("top", [3, 100])
def test_evidence_bars_add_up_to_the_logit(space, top):
    bars = gs.plot_evidence(space, HUB, "G000001", top=top).axes[0].patches
    widths, expected = [bar.get_width() for bar in bars], space.evidence(HUB, "G000001")
    assert widths[:3] == pytest.approx(expected["contribution"][:3].tolist())
    assert 1 / (1 + np.exp(-sum(widths))) == pytest.approx(space.edge_strength(HUB, "G000001"))


def test_a_shared_compartment_is_not_drawn_as_a_measurement():
    axes = gs.plot_neighbourhood(organism_space("toxoplasma"), "MYR1").axes[0]
    spokes = {(x.get_label(), x.is_dashed()) for x in axes.lines if len(x.get_xdata()) == 2}
    assert ("annotated: shared compartment", True) in spokes
    assert all(is_dashed != label.startswith("measured") for label, is_dashed in spokes)


@pytest.mark.parametrize("model", ["detailed", "logistic"])
def test_profiles_are_the_two_genes_values(model):
    space, pair = planted_space(model), ["G000003", "G000009"]
    values = planted().measurements.set_axis(planted().genes.table["id"]).loc[pair]
    titles = {each.title: each for each in planted().experiments.values()}
    panels = gs.plot_profiles(space, *pair, top=3).axes
    shown = [titles[axes.get_title("left").split(" (")[0]] for axes in panels]
    for axes, experiment in zip(panels, shown, strict=True):
        drawn = [line.get_ydata() for line in axes.lines]
        np.testing.assert_array_equal(drawn, values[list(experiment.columns)])
    weightiest = [x for x in space.evidence(*pair)["source"] if x in planted().experiments]
    assert weightiest[:3] in ([], [each.name for each in shown])
    (axes,) = gs.plot_profiles(space, *pair, experiments="FITNESS_1").axes
    assert axes.get_title("left").startswith("fitness screen 1")


def test_the_standards_plot_draws_the_grades():
    space = organism_space("toxoplasma")
    rows = space.report.standards().query("standard == 'processes'").head(5)
    precisions, aurocs = gs.plot_standards(space, layer="Processes", top=3).axes
    assert [bar.get_width() for bar in precisions.patches] == rows["average_precision"].tolist()
    assert aurocs.collections[1].get_offsets()[:, 0].tolist() == rows["auroc"].tolist()


@pytest.mark.parametrize("layer", ["XLMS", "Complexes"])
@pytest.mark.parametrize(
    ("name", "genes"),
    [
        ("neighbourhood", ["MCM2"]),
        *((name, ["MCM2", "MCM3"]) for name in ("evidence", "profiles")),
        *((name, []) for name in ("nulls", "layers", "reliability", "weights")),
    ],
)
def test_every_plot_takes_a_layer_or_a_standard(name, genes, layer):
    figure = getattr(gs, f"plot_{name}")(organism_space("toxoplasma"), *genes, layer=layer)
    words = " ".join(text.get_text() for text in figure.findobj(Text))
    assert {"XLMS": "crosslinks", "Complexes": "complexes"}[layer] in words


def test_the_evaluation_plots_draw_the_report(space):
    report = space.report
    for layer, table in (
        (None, report.frame()),
        ("XLMS", report.per_layer().query("layer == 'xlms'")),
    ):
        hardest, rows = (
            gs.plot_nulls(space, layer=layer).axes[2],
            table.query("null == 'configuration'"),
        )
        assert sorted(points(hardest)) == sorted(rows["auroc"])
        assert points(hardest)[0] == rows.query("model == 'integrated'")["auroc"].item()
    for integrated, model in ((False, "detailed"), (True, "integrated")):
        axes = gs.plot_layers(space, integrated=integrated).axes[0]
        rows = report.per_layer().query(f"null == 'random' and model == '{model}'")
        np.testing.assert_array_equal(points(axes), [*rows["auroc"], *rows["gap_auroc"]])
        spans = [segment[:, 0] for segment in axes.collections[0].get_segments()]
        np.testing.assert_array_equal(spans, rows[["auroc_low", "auroc_high"]])
    bins = report.reliability().query("model == 'integrated'")
    curve = gs.plot_reliability(space).axes[0].lines[1]
    np.testing.assert_array_equal(curve.get_xydata(), bins[["probability", "observed"]])
    bars = gs.plot_weights(space, layer="xlms", top=4).axes[0].patches
    assert [bar.get_width() for bar in bars] == report.weights("xlms")["weight"][:4].tolist()


def test_the_self_test_shows_each_null_and_survives_an_inconclusive_layer():
    result = gs.hidden_edge_test(gs.planted_organism(), "xlms", rewirings=30, backend="numpy")
    row = result.iloc[0]
    result.loc[1, ["layer", "verdict", "note"]] = "tiny", "INCONCLUSIVE", "tiny has 3 edges"
    tested, untested = gs.plot_selftest(result).axes
    assert sum(bar.get_height() for bar in tested.patches) == 30
    assert [line.get_xdata()[0] for line in tested.lines] == [row.null_95 + MARGIN, row.observed]
    assert untested.get_title("left") == "tiny: INCONCLUSIVE (tiny has 3 edges)"


@pytest.mark.parametrize(
    ("arguments", "literal"),
    [
        (["neighbourhood", "G000002", "-k", "30"], MATHS),
        (["evidence", HUB, "G000002", "--layer", "xlms"], "HUB1 and $a_$"),
        (["profiles", HUB, "G000002", "--top", "20"], MATHS),
        (["weights"], MATHS),
        (["layers"], "$_$ <i>xlms"),
        (["nulls", "--layer", "xlms"], "$_$ <i>xlms"),
    ],
)
def test_commands_keep_text_as_text(saved, tmp_path, arguments, literal):
    kind, *rest = arguments
    result = CliRunner().invoke(app, ["plot", kind, saved, *rest, "-o", str(tmp_path / "a.svg")])
    assert result.exit_code == 0, result.exception
    assert literal in svg_text(tmp_path / "a.svg")


@pytest.mark.parametrize("suffix", SIGNATURES)
def test_each_format_is_written_the_same_each_time(space, saved, tmp_path, suffix):
    first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix.upper()}"
    gs.save_plot(gs.plot_reliability(space), first)
    assert CliRunner().invoke(app, ["plot", "reliability", saved, "-o", str(second)]).exit_code == 0
    assert first.read_bytes().startswith(SIGNATURES[suffix])
    assert first.read_bytes() == second.read_bytes()


def test_the_selftest_command_reads_edge_lists(tmp_path):
    layer = gs.planted_organism().layers["coexpression"]
    edges = pd.DataFrame({"gene_a": layer.a, "gene_b": layer.b}).map("g{}".format)
    edges.to_csv(tmp_path / "net.csv", index=False)
    options = ["--edges", str(tmp_path / "net.csv"), "--rewirings", "20", "--backend", "numpy"]
    result = CliRunner().invoke(app, ["selftest", *options, "-o", str(tmp_path / "a.svg")])
    assert result.exit_code == 0, result.exception
    assert "net: PASS" in svg_text(tmp_path / "a.svg")


def test_a_plot_shows_itself_in_a_notebook(space):
    assert gs.plot_reliability(space)._repr_png_().startswith(SIGNATURES["png"])


def test_what_cannot_be_drawn_is_refused(space, tmp_path):
    for draw, message in (
        (lambda: gs.plot_neighbourhood(space, HUB, 0), "from 1 to 60"),
        (lambda: gs.plot_neighbourhood(space, "Z #&=%"), "no neighbours"),
        (lambda: gs.plot_neighbourhood(space, "HUB2"), "Did you mean"),
        (lambda: gs.plot_evidence(space, HUB, "hub1"), "twice"),
        (lambda: gs.plot_nulls(space, layer="absent"), "Choose from"),
        (lambda: gs.plot_standards(space), "--known"),
        (lambda: gs.plot_profiles(space, HUB, "G000001", experiments="absent"), "Those here are"),
        (lambda: gs.plot_selftest(space.report.frame()), "hidden_edge_test"),
        (lambda: gs.save_plot(gs.plot_reliability(space), tmp_path / "a.bmp"), r"\.png, \.svg"),
    ):
        with pytest.raises(gs.InputError, match=message):
            draw()
    early = CliRunner().invoke(app, ["selftest", "absent", "-o", str(tmp_path / "a.bmp")])
    assert "Cannot tell a format" in str(early.exception)
    assert not list(tmp_path.iterdir())
