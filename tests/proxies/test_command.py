import io
import json
from importlib.resources import files
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.report.proxies import heat_map, to_json, to_markdown
from tests.proxies.references import tu_files, write_zip

PROXIES = ["size", "degree", "wl", "cycle", "spectral", "wl_exact"]


def run(*arguments):
    words = ["proxies", "--backend", "numpy", *map(str, arguments)]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def rings(shift):
    """Two classes of six rings, the second `shift` nodes larger."""
    return [nx.cycle_graph(n + shift * k) for k in (0, 1) for n in range(3, 9)], [0] * 6 + [1] * 6


@pytest.fixture
def zips(tmp_path):
    names = {"NEAR": 1, "APART": 3, "FAR": 6}
    return [write_zip(tmp_path / f"{k}.zip", tu_files(*rings(n), k)) for k, n in names.items()]


def validated(text):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(files("gpu_starplast.report").joinpath("proxies.schema.json").read_text())
    for part in (schema, *schema["$defs"].values()):
        part["additionalProperties"] = False  # so that no key goes undescribed
    jsonschema.validate(json.loads(text), schema)
    return json.loads(text)


def test_from_zips_to_every_output(tmp_path, zips):
    (tmp_path / "o.csv").write_text("dataset,gain,loss\nNEAR,1,3\nAPART,2,2\nFAR,3,\n")
    result = run(
        *zips,
        *("--outcomes", tmp_path / "o.csv", "--output", tmp_path / "r.json"),
        *("--markdown", tmp_path / "r.md", "--heatmap", tmp_path / "r.png"),
    )
    table = pd.read_csv(io.StringIO(result.stdout), sep="\t")
    assert list(table)[:4] == ["dataset", "proxy", "separability", "best_component"]
    assert table["proxy"].tolist() == PROXIES * 3
    assert table["separability"][::6].tolist() == pytest.approx([11 / 36, 27 / 36, 1])
    assert "size, degree, cycle and spectral track gain (rho +1.00)" in result.stderr
    assert "loss has no value for FAR" in result.stderr
    assert "| APART | 0.7500 |" in (tmp_path / "r.md").read_text()
    assert "not mechanisms" in (tmp_path / "r.md").read_text()
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")

    document = validated((tmp_path / "r.json").read_text())
    near, _, far = document["collections"]
    assert (near["classes"], len(near["components"])) == ({"0": 6, "1": 6}, 47)
    assert far["proxies"][0]["size_fixed"] is None
    assert [each["proxies"][0]["rho"] for each in document["outcomes"]] == [1, None]


def test_the_table_alone_without_resampling(tmp_path, zips):
    run(zips[0], "--resamples", 0, "-o", tmp_path / "r.csv")
    table = pd.read_csv(tmp_path / "r.csv")
    assert table["proxy"].tolist() == PROXIES
    assert table[["low", "high", "p_value"]].isna().all(axis=None)


def test_gene_neighbourhoods_need_no_download():
    result = run("toxoplasma", "--layer", "xlms", "--label", "cellcycle_phase")
    table = pd.read_csv(io.StringIO(result.stdout), sep="\t")
    assert table["dataset"].tolist() == ["toxoplasma/xlms"] * 6
    assert (table["p_value"] > 0.05).all()
    assert "no edge in xlms, left out: 691" in result.stderr


def test_a_layer_built_from_the_label_is_called_circular():
    data = gs.load_dataset("toxoplasma")
    object.__setattr__(data.layers["ip_ms"], "built_from", ("compartment",))
    for layer, circular in (("ip_ms", True), ("xlms", False)):
        notes = gs.gene_neighbourhoods(data, layer=layer, label="compartment").notes
        assert any("circular" in note for note in notes) == circular


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["toxoplasma"], r"choose a --layer \(.*xlms"),
        (["x.zip", "--label", "phase"], "column number"),
        (["x.zip", "--heatmap", "r.gif"], "must end in .png"),
        (["x.zip", "--markdown", "absent/r.md"], "does not exist"),
        (["x.zip", "-o", "r.json", "--markdown", "r.json"], "same file"),
        (["x.zip", "-o", "o.csv", "--outcomes", "o.csv"], "is an input"),
    ],
)
def test_bad_options_stop_the_command_early(arguments, cause):
    with pytest.raises(gs.InputError, match=cause):
        run(*arguments)


def test_names_stay_text(tmp_path):
    name = "a|b <img> $\\x$ *c*\n# _d_e"
    analysis = gs.compare_proxies({name: gs.load_collection(*rings(1))}, backend="numpy")
    assert r"| a\|b &lt;img> \$\\x\$ \*c\* \# \_d_e | 0.3056 |" in to_markdown(analysis)
    gs.save_proxies(analysis, heatmap=tmp_path / "r.svg")
    assert ElementTree.parse(tmp_path / "r.svg").getroot().tag.endswith("svg")
    drawn = heat_map(analysis).axes[0]
    assert drawn.get_yticklabels()[0].get_text() == name
    assert drawn.images[0].get_array().tolist() == analysis.grid().to_numpy().tolist()
    assert validated(to_json(analysis))["collections"][0]["dataset"] == name
