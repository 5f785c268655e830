"""A known dataset comes back from every tool's format, and joins files with other names."""

import random

import numpy as np
import pytest
from scipy import sparse

import gpu_starplast as gs
from gpu_starplast.io.drafting import draft_manifest
from gpu_starplast.io.formats.registry import FORMATS
from tests.support import lab_files
from tests.support.lab_files import NAMES, NETWORKS, TABLES, known_dataset

KINDS = ("symbol", "accession", "protein", "number")


def edge_text(edges, kind):
    return [
        ["gene_a", "gene_b", "weight"],
        *([getattr(a, kind), getattr(b, kind), w] for a, b, w in edges),
    ]


def numbers_of(data, genes):
    """Each gene's number, by whichever of its names the dataset knows."""
    numbers = data.genes.match([str(getattr(g, kind)) for g in genes for kind in KINDS])
    found = dict(zip(genes, numbers.reshape(len(genes), -1).max(axis=1), strict=True))
    assert sorted(found.values()) == list(range(len(data.genes)))
    return found


def assert_edges(layer, edges, number):
    expected = {tuple(sorted((number[a], number[b]))): weight for a, b, weight in edges}
    found = dict(zip(zip(layer.a, layer.b, strict=True), layer.weights, strict=True))
    assert found == pytest.approx(expected)


def assert_named(data, form):
    name = form.partition(",")[0]
    assert name == "edges" or f"read as {FORMATS[name].title}" in " ".join(data.notes)


@pytest.mark.parametrize("form", NETWORKS)
@pytest.mark.parametrize("seed", range(2))
def test_networks(write, form, seed):
    genes, edges = known_dataset(seed)
    data = gs.load_dataset(edges=[write("net.txt", lab_files.network_text(form, edges))])
    (layer,) = data.layers.values()
    assert_edges(layer, edges, numbers_of(data, genes))
    assert_named(data, form)


@pytest.mark.parametrize(
    ("form", "kind"),
    [
        ("saint", "accession"),
        ("bioplex", "number"),
        ("string", "protein"),
        ("edges", "symbol"),
        ("edges, WGCNA", "symbol"),
        ("crosslinks, MS Annika", "symbol"),
    ],
)
def test_a_network_joins_by_its_other_names(write, form, kind):
    genes, edges = known_dataset(0)
    preys = {b for _, b, _ in edges}
    table = write("t.csv", [["gene", "x"], *([getattr(g, kind), g.values[0]] for g in preys)])
    data = gs.load_dataset(
        edges=[write("net.txt", lab_files.network_text(form, edges))], tables=[table]
    )
    assert len(data.genes) == len(genes) and data.measurements["x"].count() == len(preys)


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("seed", range(2))
def test_tables(write, form, seed):
    genes, edges = known_dataset(seed)
    kind = "accession" if seed and "accession" in TABLES[form][1] else "symbol"
    data = gs.load_dataset(
        edges=[write("net.csv", edge_text(edges, kind))],
        tables=[write("table.txt", lab_files.table_text(form, genes))],
    )
    number = numbers_of(data, genes)
    values = data.measurements.to_numpy()[[number[gene] for gene in genes]]
    assert values.tolist() == [list(gene.values) for gene in genes] and data.labels.empty
    assert_edges(data.layers["net"], edges, number)
    assert_named(data, form)


@pytest.mark.parametrize("form", NAMES)
@pytest.mark.parametrize("given", ["table", "aliases", "genes", "beside a gene table"])
def test_a_names_file_joins_layers(write, form, given):
    genes, edges = known_dataset(len(given))
    unused = [genes[0]._replace(symbol="IDLE1", accession="P99999", number=9, old="IDLE0")]
    write("names.txt", lab_files.names_text(form, genes + unused * (given != "genes")))
    write("genes.csv", [["gene_id"], *([gene.symbol] for gene in genes)])
    text = {
        "table": '[experiments.names]\npath = "names.txt"\n',
        "aliases": '[genes]\naliases = "names.txt"\n',
        "genes": '[genes]\npath = "names.txt"\n',
        "beside a gene table": '[genes]\npath = "genes.csv"\n[experiments.n]\npath = "names.txt"\n',
    }[given]
    kinds = ["symbol", *NAMES[form][0]]
    for n, kind in enumerate(kinds):
        write(f"{kind}.csv", edge_text(edges[n:], kind))
        text += f'[layers.{kind}]\npath = "{kind}.csv"\n'
    data = gs.load_dataset(write("dataset.toml", text))
    number = numbers_of(data, genes)
    for n, kind in enumerate(kinds):
        assert_edges(data.layers[kind], edges[n:], number)
    assert not data.experiments and data.genes.table["symbol"].all()


def test_layers_that_disagree_on_names_get_a_note(write):
    genes, edges = known_dataset(0)
    renamed = {g: g._replace(symbol=g.old) if n % 2 else g for n, g in enumerate(genes)}
    older = [(renamed[a], renamed[b], w) for a, b, w in edges[1:]]
    paths = [write(f"{n}.csv", edge_text(each, "symbol")) for n, each in enumerate((edges, older))]
    assert "docs/gene-names.md" in " ".join(gs.load_dataset(edges=paths).notes)
    names = write("hgnc.txt", lab_files.names_text("hgnc", genes))
    for data in (
        gs.load_dataset(edges=paths, tables=[names]),
        gs.load_dataset(edges=[paths[0], write("2.csv", edge_text(edges[1:], "symbol"))]),
    ):
        assert len(data.genes) == len(genes) and "gene-names.md" not in " ".join(data.notes)


@pytest.mark.parametrize(
    ("use", "form"), [*(("edges", f) for f in NETWORKS), *(("tables", f) for f in TABLES)]
)
def test_a_drafted_manifest_reads_the_same(write, tmp_path, assert_same, use, form):
    genes, edges = known_dataset(3)
    text = (
        lab_files.network_text(form, edges) if use == "edges" else lab_files.table_text(form, genes)
    )
    files = {"edges": [], "tables": [], use: [write("file.txt", text)]}
    drafted, _ = draft_manifest(tmp_path, dataset=None, known=[], **files)
    assert_same(gs.load_dataset(write("dataset.toml", drafted)), gs.load_dataset(**files))


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_give_a_dataset_or_an_input_error(write, seed):
    rng = random.Random(seed)
    genes, edges = known_dataset(seed)
    texts = [("edges", lab_files.network_text(form, edges)) for form in NETWORKS]
    texts += [("tables", lab_files.table_text(form, genes)) for form in TABLES]
    texts += [("tables", lab_files.names_text(form, genes)) for form in NAMES]
    for use, text in texts:
        for _ in range(rng.choice([1, 20])):
            at = rng.randrange(len(text))
            text = (
                text[:at]
                + rng.choice(["", "\t", ",", "\n", '"', ";"])
                + text[at + rng.choice([1, 9]) :]
            )
        try:
            data = gs.load_dataset(**{use: [write("x.txt", text)]})
        except gs.InputError as error:
            assert "x.txt" in str(error)
        else:
            assert data.genes.table["id"].is_unique


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_h5ad(tmp_path, layout):
    h5py = pytest.importorskip("h5py")
    values = np.float32([[1, 0], [3, 4], [5, 6]])
    with h5py.File(path := tmp_path / "rna.h5ad", "w") as file:
        if layout == "dense":
            file["X"] = values
        else:
            matrix = sparse.coo_array(values).asformat(layout)
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"encoding-type": f"{layout}_matrix", "shape": values.shape})
        file["obs/sample"], file["var/_index"] = ["s1", "s2", "s3"], ["E2", "E1"]
        file["obs"].attrs["_index"], file["var"].attrs["_index"] = "sample", "_index"
        file["var/feature_name/categories"], file["var/feature_name/codes"] = ["A1", "B1"], [1, 0]
    data = gs.load_dataset(edges=[[("A1", "B1")]], tables=[path])
    assert data.measurements.to_dict("list") == {"s1": [0, 1], "s2": [4, 3], "s3": [6, 5]}


@pytest.mark.parametrize("above", ["", "All names\t\tin 2024\n"])
def test_a_format_is_recognised_where_no_number_shows_its_header(write, assert_same, above):
    genes, _ = known_dataset(0)
    header, rest = lab_files.names_text("string_aliases", genes).split("\n", 1)
    clean = gs.load_dataset(tables=[write("clean.txt", f"{header}\n{rest}")])
    saved = write("saved.txt", f"{above}{header.upper()}\n{rest}")
    assert_same(gs.load_dataset(tables=[saved]), clean)
