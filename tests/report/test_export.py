import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.dataset.genes import Genes

nx = pytest.importorskip("networkx")
cx2 = pytest.importorskip("ndex2.cx2")

MARKUP = "</data><b a=\"1\">&amp; ]]> 'β'\r\n\tend"
FORMULA = '=HYPERLINK("x")'
ODD_ID = 'G000001 <a&"b">'


@pytest.fixture(scope="module")
def space():
    data = gs.planted_organism(genes=300)
    table = data.genes.table.copy()
    table.loc[:3, "description"] = [MARKUP, FORMULA, "bell\x07", ""]
    table.loc[0, "symbol"], table.loc[1, "id"] = "SEPT2", ODD_ID
    labels = data.labels.rename(columns={"phase": "Name"})
    return gs.build(replace(data, genes=Genes(table, data.genes.aliases), labels=labels))


def edges_of(graph, name=lambda node: node):
    rows = [(*sorted(map(name, (a, b))), d) for a, b, d in graph.edges(data=True)]
    frame = pd.DataFrame([{"gene_a": a, "gene_b": b} | data for a, b, data in rows])
    return frame.fillna("")


def assert_same_pairs(found, expected):
    columns = ["probability", "kind", "measured_in", "top_evidence"]
    found, expected = (
        frame.set_index(["gene_a", "gene_b"]).sort_index()[columns] for frame in (found, expected)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-12, check_dtype=False)


def test_graphml_is_read_back_by_networkx(space, tmp_path):
    (path,) = gs.export_graph(space.graph(), tmp_path / "all.GraphML")
    graph = nx.read_graphml(path)
    assert not graph.is_directed() and list(graph) == space.genes.table["id"].tolist()
    assert_same_pairs(edges_of(graph), space.to_frame())
    assert graph.nodes["G000000"]["product"] == MARKUP
    assert graph.nodes["G000000"]["label"] == "SEPT2"
    assert graph.nodes["G000002"]["product"] == "bell\N{REPLACEMENT CHARACTER}"
    phases = nx.get_node_attributes(graph, "Name_label")
    assert list(phases.values()) == space.contents.labels["Name"].dropna().tolist()


def test_cx2_is_read_back_by_ndex2(space, tmp_path):
    (path,) = gs.export_graph(space.graph(), tmp_path / "all.cx2")
    network = cx2.RawCX2NetworkFactory().get_cx2network(str(path))
    graph = cx2.CX2NetworkXFactory().get_graph(network)
    assert_same_pairs(edges_of(graph, lambda node: graph.nodes[node]["name"]), space.to_frame())
    assert graph.nodes[0]["product"] == MARKUP
    style = network.get_visual_properties()["edgeMapping"]["EDGE_LINE_STYLE"]
    assert style["definition"]["map"] == [
        {"v": "annotated", "vp": "dotted"},
        {"v": "inferred", "vp": "dashed"},
    ]
    aspects = {name: items for part in json.loads(path.read_text()) for name, items in part.items()}
    assert all(len(aspects[m["name"]]) == m["elementCount"] for m in aspects["metaData"])


def test_sif_and_its_tables_give_back_the_pairs(space, tmp_path):
    sif, edges, nodes = gs.export_graph(space.graph(), tmp_path / "all.sif")
    lines = pd.read_csv(sif, sep="\t", names=["gene_a", "type", "gene_b"], quoting=3)
    lines["name"] = lines["gene_a"] + " (" + lines["type"] + ") " + lines["gene_b"]
    table = pd.read_csv(edges, sep="\t", keep_default_na=False)
    assert_same_pairs(lines.merge(table), space.to_frame())
    assert pd.read_csv(nodes, sep="\t")["product"][1] == f"'{FORMULA}"
    sizes = sorted(map(len, gs.load_dataset(edges=[sif]).layers.values()))
    assert sizes == sorted(space.to_frame()["kind"].value_counts())


def test_networkx_and_sparse_hold_the_stored_pairs(space):
    graph, (matrix, genes) = space.to_networkx(), space.to_sparse()
    assert_same_pairs(edges_of(graph), space.to_frame())
    assert genes == space.genes.table["id"].tolist()
    assert np.array_equal(matrix.toarray(), nx.to_numpy_array(graph, genes))


def test_a_graph_around_genes_has_their_neighbours_and_every_recorded_pair(space):
    asked = ["G000010", "G000200"]
    graph, nearest = space.to_networkx(asked, k=20), space.neighbours(asked, 20)
    assert set(graph) == {*asked, *nearest["gene_b"]}
    assert [gene for gene, was in graph.nodes(data="asked") if was] == asked
    assert all(map(graph.has_edge, nearest["gene_a"], nearest["gene_b"]))
    every = space.score(nx.complete_graph(graph.nodes).edges)
    for a, b, probability, kind, _ in every.itertuples(index=False):
        if kind == "measured" or graph.has_edge(a, b):
            assert graph.edges[a, b]["probability"] == pytest.approx(probability)


def test_filters_keep_only_the_genes_of_their_pairs(space):
    graph = space.to_networkx(top=30, kind="inferred")
    assert_same_pairs(edges_of(graph), space.to_frame(30, kind="inferred"))
    assert not nx.number_of_isolates(graph)
    likely = space.to_frame().query("probability >= 0.7")
    assert_same_pairs(space.graph(min_probability=0.7).edges, likely)


@pytest.mark.parametrize("suffix", ["graphml", "cx2", "sif"])
def test_a_gene_without_pairs_is_still_written(space, tmp_path, suffix):
    path = gs.export_graph(space.graph("sept2", k=0), tmp_path / f"lone.{suffix}")[0]
    read = {
        "graphml": lambda: list(nx.read_graphml(path)),
        "cx2": lambda: [
            node["v"]["name"]
            for node in cx2.RawCX2NetworkFactory().get_cx2network(str(path)).get_nodes().values()
        ],
        "sif": lambda: path.read_text().split(),
    }
    assert read[suffix]() == ["G000000"]


@pytest.mark.parametrize(
    "choice", [{"top": -1}, {"kind": "both"}, {"min_probability": 70}, {"genes": "nobody"}]
)
def test_bad_choices_are_refused(space, choice):
    with pytest.raises(gs.InputError):
        space.graph(**choice)


def test_the_command_takes_typed_and_listed_genes(space, tmp_path):
    space.save(saved := tmp_path / "s.space")
    (listed := tmp_path / "genes.txt").write_text("G000010\nG000020\n")
    command = ["export", str(saved), "SEPT2", "--genes", str(listed), "-k", "3", "-o"]
    assert CliRunner().invoke(app, [*command, str(tmp_path / "n.graphml")]).exit_code == 0
    asked = nx.get_node_attributes(nx.read_graphml(tmp_path / "n.graphml"), "asked")
    assert [gene for gene in asked if asked[gene]] == ["G000000", "G000010", "G000020"]
    refused = CliRunner().invoke(app, [*command, str(tmp_path / "n.gml")])
    assert ".graphml, .cx2, .sif" in str(refused.exception)
