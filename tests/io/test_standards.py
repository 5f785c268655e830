"""Curated sets reach `Dataset.standards` in every form, and nowhere else."""

import random

import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.io.standards import read_gene_sets

IDS = [f"G{n:03}" for n in range(1, 41)]
CORUM = ["ComplexID", "ComplexName", "Organism", "subunits(UniProt IDs)", "subunits(Gene name)"]
PORTAL = [
    "#Complex ac",
    "Recommended name",
    "Identifiers (and stoichiometry) of molecules in complex",
]


def sets_of(data, name=None):
    (sets,) = [data.standards[name]] if name else data.standards.values()
    ids = data.genes.table["id"].to_numpy()
    assert sets.names == sorted(set(sets.names))
    return {each: ids[sets.genes_of(n)].tolist() for n, each in enumerate(sets.names)}


def gaf_row(gene, term, relation="part_of", evidence="IDA"):
    about = ["PMID:1", evidence, "", "C", "a protein, of sorts", f"x|{gene}", "protein", "taxon:1"]
    return ["DB", f"DB{gene}", f"sym{gene}", relation, term, *about, "20200101", "DB", "", ""]


def members(sets):
    return [(n, gene) for n, genes in enumerate(sets) for gene in genes]


# Each form's file name, its rows, and the name that it gives to set `n`.
FORMS = {
    "gmt": (
        "k.gmt",
        lambda s: [[f"GO:{n}", f"Big {n}", *g] for n, g in enumerate(s)],
        "Big {0} (GO:{0})",
    ),
    "gmt with odd names": (
        "k.gmt",
        lambda s: [[f'#"{n}, x', "http://a", *g] for n, g in enumerate(s)],
        '#"{0}, x',
    ),
    "two columns": ("k.tsv", lambda s: [[f"Big set {n}", g] for n, g in members(s)], "Big set {0}"),
    "gene first": ("k.tsv", lambda s: [[g, f"set{n}"] for n, g in members(s)], "set{0}"),
    "ids and titles": (
        "k.tsv",
        lambda s: [
            ["gene", "symbol", "go_id", "term_name"],
            *([g, g.lower(), f"GO:{n}", f"Big {n}"] for n, g in members(s)),
        ],
        "Big {0} (GO:{0})",
    ),
    "lists": (
        "k.tsv",
        lambda s: [["Name", "Genes"], *([f"Big {n}", ", ".join(g)] for n, g in enumerate(s))],
        "Big {0}",
    ),
    "gaf": (
        "k.gaf",
        lambda s: [
            ["!gaf-version: 2.2"],
            *(gaf_row(g, f"GO:{n}") for n, g in members(s)),
            *(gaf_row(g, "GO:0", "NOT|part_of") for g in IDS),
            *(gaf_row(g, "GO:99", evidence="ND") for g in IDS),
        ],
        "GO:{0}",
    ),
    "corum": (
        "k.txt",
        lambda s: [
            CORUM,
            *([n + 7, f"Big {n}", "Human", "P1;P2", ";".join(g)] for n, g in enumerate(s)),
            *([n + 70, f"Big {n}", "Mouse", "P3;P4", "g001;g002;g003;g004"] for n in range(20)),
        ],
        "Big {0} ({1})",
    ),
    "complex portal": (
        "k.tsv",
        lambda s: [
            PORTAL,
            *(
                [f"CPX-{n}", f"Big {n}", f"CHEBI:1(0)|{g[0]}-PRO_01(2)|[{','.join(g[1:])}](1)"]
                for n, g in enumerate(s)
            ),
        ],
        "Big {0} (CPX-{0})",
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(2))
def test_sets_come_back_from_every_form(organism, write, form, seed):
    rng = random.Random(seed)
    sets = [rng.sample(IDS, rng.randint(2, 7)) for _ in range(8)]
    file, rows, name = FORMS[form]
    data = organism(known=[write(file, rows([[*each, "ALIEN"] for each in sets]), "\t")])
    assert sets_of(data, "k") == {name.format(n, n + 7): sorted(g) for n, g in enumerate(sets)}
    assert not data.layers and len(data.genes) == 40


@pytest.mark.parametrize("header", ["", "gene_a,gene_b\n"])
def test_known_pairs_are_sets_of_two(organism, write, header):
    data = organism(known=[write("p.csv", header + "G002,ABC1\nG001,G002\nG007,G003\nG003,X9\n")])
    assert list(sets_of(data).values()) == [["G001", "G002"], ["G003", "G007"]]


def test_sets_in_python(organism):
    sets = {"one": ["abc1", "G002", "G001"], "lone": {"G003"}}
    frame = pd.DataFrame({"pathway": "one", "gene": ["G001", "G002"]})
    for known, name in (
        (sets, "known"),
        ([sets], "known"),
        (frame, "known"),
        ({"mine": sets}, "mine"),
        ({"mine": {"data": sets, "title": "My sets"}}, "mine"),
    ):
        assert sets_of(organism(known=known), name) == {"one": ["G001", "G002"]}
    assert read_gene_sets(sets, organism().genes).members.tolist() == [0, 1]


def test_a_standard_adds_no_genes_and_is_no_layer():
    standard = {"data": {"s": ["A1", "C1", "D1"]}, "kind": "standard"}
    data = gs.Dataset.from_frames({"net": [("A1", "B1"), ("B1", "C1")], "k": standard})
    assert sets_of(data) == {"s": ["A1", "C1"]} and list(data.layers) == ["net"]


def test_different_sets_with_one_name_stay_apart(organism, write):
    path = write("k.gmt", "s\t\tG003\tG004\ns\t\tG001\tG002\ns\t\tG002\tG001\n")
    assert sets_of(organism(known=[path])) == {"s": ["G001", "G002"], "s [2]": ["G003", "G004"]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("k.gmt", "s\tna\tX1\tX2\n", r"standard k cannot .* none of its names \(X1, X2\)"),
        ("k.csv", "one,X1\none,X2\n", r"none of its names \(X1, X2\)"),
        ("k.gmt", "s\tna\tG001\tX2\n", "None of its sets has two genes"),
        ("k.txt", "G001\nG002\n", "needs a column of sets"),
        ("k.csv", "gene,x,y\nG001,a,b\nG002,a,b\n", "any of x, y may name the sets"),
        ("net.gmt", "s\tna\tG001\tG002\n", "'net' names two"),
    ],
)
def test_an_unusable_standard_is_refused(organism, write, name, text, message):
    with pytest.raises(gs.InputError, match=message):
        organism(edges={"net": [("G001", "G002")]}, known=[write(name, text)])


def test_shipped_standards_and_replacing_them(write):
    data = gs.load_dataset("toxoplasma")
    assert {name: len(each) for name, each in data.standards.items()} == {
        "complexes": 277,
        "processes": 1178,
    }
    assert "conserved genes only" in data.standards["complexes"].source
    assert (
        "TGME49_249330"
        in sets_of(data, "complexes")["nucleotide-excision repair complex (GO:0000109)"]
    )
    assert not gs.load_dataset("toxoplasma/as-published").standards
    known, edges = (
        write("complexes.gmt", "s\t\tGRA17\tGRA23\n"),
        write("processes.csv", "GRA17,GRA23\n"),
    )
    data = gs.load_dataset("toxoplasma", known=[known], edges=[edges])
    assert list(sets_of(data)) == ["s"] and "processes" in data.layers
    assert sum("replaces the shipped standard" in note for note in data.notes) == 2


def test_init_and_check_take_a_standard(write, tmp_path):
    edges, known = write("e.csv", "A1,B1\nB1,C1\n"), write("my sets.gmt", "s\t\tA1\tC1\n")
    manifest = tmp_path / "dataset.toml"
    for words in (
        ["init", edges, "--known", known, "-o", manifest],
        ["check", "--edges", edges, "--known", known],
    ):
        shown = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert "my_sets\tstandard\tstandard\t2" in shown.stdout
    assert sets_of(gs.load_dataset(manifest), "my_sets") == {"s": ["A1", "C1"]}


def test_a_set_named_in_words_is_no_title(organism, write):
    names = ["The first set"] * 2 + ["ribosome"] * 6 + ["The last set"] * 2
    data = organism(known=[write("k.tsv", [*zip(names, IDS, strict=False)], "\t")])
    assert data.standards["k"].sizes.tolist() == [2, 2, 6]
