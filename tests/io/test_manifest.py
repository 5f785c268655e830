import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.io.manifest import ORGANISMS, read_manifest, shipped_manifests

GENES = '[genes]\npath = "genes.csv"\nid = "id"\n'
LAYER = '[layers.net]\npath = "net.csv"\n'


@pytest.fixture
def load(write):
    write("genes.csv", "id,x,Y 1,z,place\nA1,1,2,3,in\nA2,4,5,6,out\nA3,7,8,0,in\n")
    write("more.csv", "gene,x,w\nA1,9,1\n")
    write("net.csv", "A1,A2\n")
    return lambda text: gs.load_dataset(write("dataset.toml", text).parent)


@pytest.mark.parametrize(
    ("name", "genes", "layers", "columns"),
    [("toxoplasma", 8140, 13, 367), ("Plasmodium", 5720, 8, 124)],
)
def test_shipped_organisms(name, genes, layers, columns):
    data = gs.load_dataset(name)
    assert (len(data.genes), len(data.layers), data.measurements.shape[1]) == (
        genes,
        layers,
        columns,
    )
    assert data.measurements.to_numpy().dtype == np.float32 and data.notes == ()
    assert data.genes.table["id"].is_monotonic_increasing and "orthogroup" in data.labels
    listed = [column for each in data.experiments.values() for column in each.columns]
    assert sorted(c for c in listed if c not in data.labels) == sorted(data.measurements)
    assert f"genes={genes}" in repr(data) and len(data.checksums) == layers + 4
    if name == "toxoplasma":
        assert data.genes.find("gra17") == data.genes.find("TGGT1_222170")


def test_the_published_provenance_has_a_name():
    kinds = [
        gs.load_dataset(n).experiments["pf_literature"].kind
        for n in ("plasmodium", "plasmodium/as-published")
    ]
    assert kinds == ["literature", "measured"]


def test_row_order_changes_nothing(tmp_path, assert_same):
    folder = shutil.copytree(ORGANISMS / "plasmodium", tmp_path / "shuffled")
    for path in folder.rglob("*.parquet"):
        pd.read_parquet(path).sample(frac=1, random_state=0).to_parquet(path)
    assert_same(gs.load_dataset(folder), gs.load_dataset("plasmodium"))


def test_every_measurement_has_one_experiment(load):
    data = load(
        f'{GENES}{LAYER}built_from = ["one"]\n[experiments.one]\ncolumns = ["y_1", "place"]\n'
        '[experiments.two]\npath = "more.csv"\ncolumns = ["x"]\nkind = "derived"\n'
    )
    assert {name: each.columns for name, each in data.experiments.items()} == {
        "one": ("y_1", "place"), "genes": ("x", "z"), "two": ("more_x",), "more": ("w",),
    }  # fmt: skip
    assert data.layers["net"].built_from == ("one",) and data.experiments["two"].kind == "derived"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAYER + 'build_from = ["x"]', "unknown key 'build_from'. Did you mean 'built_from'"),
        (LAYER + 'built_from = "x"', "must be a list"),
        (LAYER + 'built_from = ["nett"]', "built from 'nett'.*Did you mean 'net'"),
        (LAYER + 'kind = "text"', "kind must be one of"),
        (LAYER + "built_from = [1]", "built_from must be a list of text"),
        (LAYER + "taxon = 0", "taxon must be a whole number above zero, not 0"),
        (LAYER + "taxon = true", "taxon must be a whole number"),
        (LAYER + "title = 2024-01-01", "title must be text"),
        (LAYER + 'format = "gtm"', "no format 'gtm'. Did you mean 'gmt'"),
        (LAYER + 'data = "x"', "unknown key 'data'"),
        ('[layers.c]\ncorrelate = "e"\nmin_correlation = 2', "a number from 0 to 1"),
        ("layers = 3", "layers must be a table"),
        (LAYER + 'part = "x"', "no part 'x'"),
        (LAYER + 'weight = "x"', "no column 'x'"),
        (LAYER + 'sheet = "x"', "not a workbook"),
        (LAYER + "partners = 3", "no effect"),
        (LAYER + '[experiments.net]\npath = "more.csv"', "names two"),
        (LAYER + '[experiments.e]\ncolumns = ["x"]', "needs a path"),
        ('[layer.net]\npath = "net.csv"', "Did you mean 'layers'"),
        ("[layers.net]\n", "needs path"),
        ('[layers.net]\npath = "gone.csv"', "gone.csv does not exist"),
        ('[layers.net]\npath = "."', "is a folder"),
        (GENES + 'group = "plaec"', "no column 'plaec'. Did you mean 'place'"),
        (GENES + '[experiments.e]\ncolumns = ["q"]', "no column 'q'"),
        (GENES + '[experiments.e]\ncolumns = ["id"]', "not a column of data"),
        (GENES + '[experiments.e]\ncolumns = ["x"]\nkind = "annotation"', "kind must be"),
        (GENES + '[experiments.e]\ncolumns = ["x"]\n[experiments.f]\ncolumns = ["x"]', "in both"),
        (GENES + '[layers.c]\ncorrelate = "e"', "correlates 'e', which is no"),
        ('extends = "."', "extends itself"),
        ('extends = "toxoplasmo"', "Did you mean 'toxoplasma'"),
        ("name = ", "not a TOML manifest"),
        ("", "nothing to read"),
    ],
)
def test_a_manifest_fails_closed(load, text, message):
    with pytest.raises(gs.InputError, match=message):
        load(text)


def test_a_manifest_extends_another_and_adds_aliases(organism, write, edges_of):
    write("uniprot.tsv", "gene_id\talias\nG007\tQ7\nGONE\tQ8\n")
    write("net.csv", "Q7,OLD5\n")
    data = gs.load_dataset(
        write("m.toml", f'extends = "organism"\n[genes]\naliases = "uniprot.tsv"\n{LAYER}')
    )
    assert edges_of(data) == {("G005", "G007"): 1} and len(data.genes) == 40


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_init_writes_what_build_would_read(write, tmp_path, assert_same):
    edges = [
        write("my ppi é.txt", "A1 A2\nA2 A3\n"),
        write("hits.csv", "bait,prey,padj\nA1,A3,0.01\n"),
        write("net.sif", "A1 pp A4\nA2 pd A4\n"),
    ]
    table = write("screen.csv", "ORF,Product,a,b\nA1,kinase,5,2\nA2,pump,1,3\n")
    (tmp_path / "out").mkdir()
    run("init", table, *edges, "-o", manifest := tmp_path / "out" / "dataset.toml")
    text = manifest.read_text(encoding="utf-8")
    assert 'stronger = "smaller"' in text and 'part = "pd"' in text and '"../screen.csv"' in text
    assert_same(gs.load_dataset(manifest), gs.load_dataset(edges=edges, tables=[table]))
    shown = run("check", manifest)
    assert "net_pp\tlayer\tmeasured\t2\t1" in shown.stdout and "4 genes" in shown.output
    with pytest.raises(gs.InputError, match="exists"):
        run("init", table, "-o", manifest)


def test_init_helps_with_a_file_that_needs_a_key(organism, write, tmp_path):
    path = write("gi.csv", "gene_a,gene_b,score\nG001,G002,-3\n")
    result = run(
        "init", path, "--extends", tmp_path / "organism", "-o", manifest := tmp_path / "m.toml"
    )
    assert "cannot be built yet" in result.output
    manifest.write_text(manifest.read_text() + 'stronger = "smaller"\n')
    assert gs.load_dataset(manifest).layers["gi"].weights.tolist() == [3]


@pytest.mark.parametrize("name", shipped_manifests())
def test_shipped_manifests_pass_the_checks_that_loading_spares_them(tmp_path, name):
    shipped = read_manifest(path := shipped_manifests()[name])
    copy = read_manifest(shutil.copy(path, tmp_path / "copy.toml"))
    assert copy.experiments == shipped.experiments
    for layer, entry in copy.layers.items():
        assert replace(entry, data=None) == replace(shipped.layers[layer], data=None)


def test_shipped_organisms_and_loose_files_load_no_pydantic(write):
    path = write("e.csv", "GRA17,GRA23\n")
    script = (
        "import sys, gpu_starplast as gs; gs.load_dataset('toxoplasma', edges=sys.argv[1:]);"
        "sys.exit('pydantic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_every_dataset_is_of_the_public_class(organism):
    made = (organism(), gs.planted_organism(genes=50), gs.Dataset.from_frames([[("A1", "B1")]]))
    assert all(type(each) is gs.Dataset for each in made)
