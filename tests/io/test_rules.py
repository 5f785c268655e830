"""What is merged or left out has a rule and a count; what is ambiguous is refused."""

import gzip
import random
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset import limits

HEADER = "gene_a,gene_b,weight\n"


def noted(data, pattern):
    return any(re.search(pattern, note) for note in data.notes)


@pytest.mark.parametrize("seed", range(8))
def test_layers_equal_a_plain_merge(organism, write, edges_of, seed):
    rng = random.Random(seed)
    names = {f"G{n:03}": f"G{n:03}" for n in range(1, 9)}
    names |= {
        "g007": "G007",
        "abc1": "G001",
        "OLD5": "G005",
        "G008.1": "G008",
        "TWIN": None,
        "X9": None,
    }
    rows = [[*rng.choices(list(names), k=2), rng.randint(-1, 5)] for _ in range(60)]
    expected = {}
    for a, b, weight in rows:
        if names[a] and names[b] and names[a] != names[b] and weight > 0:
            pair = tuple(sorted((names[a], names[b])))
            expected[pair] = max(weight, expected.get(pair, 0))
    assert (
        edges_of(organism(edges=[write("e.csv", [["bait", "prey", "score"], *rows])])) == expected
    )


def test_each_loss_of_an_edge_is_counted(organism, write, edges_of):
    rows = (
        "G001,G002,1\nG002,G001,3\nG003,G003,1\nG004,G005,0\nG004,G006,-2\nG007,G008,\n"
        "G009,G010,high\nTWIN,G001,2\nNOPE,G001,2\n1-Mar,G001,2\n44075,G002,2\n,G002,2\n"
    )
    data = organism(edges=[write("e.csv", HEADER + rows)])
    assert edges_of(data) == {("G001", "G002"): 3, ("G007", "G008"): 1, ("G009", "G010"): 1}
    for pattern in (
        "two weights.*: 1", "self-loops.*: 1", "weight zero.*: 1", "negative weight.*: 1",
        "missing or infinite weights: 2", "'high' in column weight, line 8",
        "no gene, .*: 1 .*NOPE",
        "several genes.*: 1 .*TWIN", "dates.*: 2 .*1-Mar, 44075", "no gene name.*: 1", "lost.*: 5",
    ):  # fmt: skip
        assert noted(data, pattern), pattern


def test_dates_and_self_loops_make_no_genes(write):
    data = gs.load_dataset(edges=[write("e.csv", "A1,B1\n2-Sep,A1\nsep-1,b1\nC1,C1\n")])
    assert data.genes.table["id"].tolist() == ["A1", "B1", "sep-1"]
    assert noted(data, "dates") and noted(data, "letter case: 1")


@pytest.mark.parametrize(
    ("column", "options", "order"),
    [
        ("p-value", {}, "BCD"),
        ("adj.P.Val", {}, "BCD"),
        ("-log10 p-value", {}, "DC"),
        ("x", {"stronger": "smaller"}, "BCD"),
        ("x", {"stronger": "signed"}, "DCB"),
    ],
)
def test_which_weights_are_stronger(write, edges_of, column, options, order):
    path = write("e.csv", f"a,b,{column}\nA,B,0\nA,C,0.02\nA,D,0.5\n")
    edges = edges_of(gs.load_dataset(edges=[{"data": path, "max_p": 1, **options}]))
    assert "".join(pair[1] for pair in sorted(edges, key=edges.get, reverse=True)) == order


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G001 G002 0.003\nG001 G003 1e-9\nG002 G003 1e-4\n", "line 2.*looks like p-values"),
        (HEADER + "G001,G002,-3\nG001,G003,-1\n", "line 2.*above zero"),
        (HEADER + "P1,P2,1\n", r"none of its names \(P1, P2\).*G001"),
        (HEADER + "G001,G002,1\n" * 30 + "G001,G003,1,5\nG1,G2,1\n", "line 32: 4 cells"),
        (HEADER + 'G001,"G002,1\nG001,G003,1\nG004,G005",1\n', "line 2.*never closed"),
        ("gene,x,y\nG001,0.5,1\nG002,0.7,2\n", "two columns of genes"),
        (HEADER, "no rows"),
        ("", "empty"),
        (bytes(range(256)) * 9, "not text"),
        (gzip.compress(b"A,B\n" * 9)[:-12], "cannot be read"),
    ],
)
def test_refusals_name_the_file_and_cause(organism, write, text, message):
    with pytest.raises(gs.InputError, match=f"e.csv.*{message}"):
        organism(edges=[write("e.csv", text)])


def test_files_with_no_gene_in_common_are_refused(write):
    with pytest.raises(gs.InputError, match=r"t.csv: none of its genes \(X1, X2\)"):
        gs.load_dataset(
            edges=[write("e.csv", "A1,A2\nA2,A3\n")], tables=[write("t.csv", "X1,1.5\nX2,2\n")]
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene_id,symbol,x\nP1,ABC1,1\nP2,VAR,2\nP3,RIF,3\n", "none of its names"),
        (HEADER + "G001,G002,1\n", "holds edges"),
    ],
)
def test_the_wrong_kind_of_table_is_refused(organism, write, text, message):
    with pytest.raises(gs.InputError, match=message):
        organism(tables=[write("t.csv", text)])


def test_the_column_that_names_known_genes_is_used(organism, write):
    data = organism(
        tables=[write("t.csv", "Sl,id,name,x\n1,P1,ABC1,1\n2,P2,OLD5,2\n3,P3,OLD6,4\n")]
    )
    assert data.measurements["x"].dropna().to_dict() == {0: 1, 4: 2, 5: 4}
    assert noted(data, "named by column name") and noted(data, "Sl only counts the rows")


def test_a_table_links_symbols_to_ids(write, edges_of):
    table = write("t.csv", "gene_id,symbol,x\nG1,abc,1\nG2,def,2\n")
    data = gs.load_dataset(edges=[write("e.csv", "ABC,DEF\nDEF,NEW\n")], tables=[table])
    assert edges_of(data) == {("G1", "G2"): 1, ("G2", "NEW"): 1}


def test_repeated_genes_and_stray_cells(organism, write):
    rows = "G001,1,a\nabc1,2,A\nG001-T1,9,\nG002,failed,a\nG003,inf,a\nG003,9,b\nG004,3,unknown\n"
    data = organism(tables=[write("t.csv", "gene,fit,place\n" + rows)])
    np.testing.assert_array_equal(data.measurements["fit"][:5], [2, np.nan, 9, 3, np.nan])
    assert data.labels["place"].fillna("")[:4].tolist() == ["a", "a", "", ""]
    for pattern in (
        "several rows.*: 2",
        "'failed' in column fit, line 5",
        "disagree.*: 1",
        "infinite.*: 1",
    ):
        assert noted(data, pattern), pattern


def test_words_for_none_and_huge_groups_are_no_group():
    groups = ["unassigned", "N/A (orthology not determined)", "-", None] * 5
    groups += ["other"] * 30 + ["OG1", "og1", "OG2"] * 10
    data = gs.Dataset.from_frames(genes=pd.DataFrame({"id": range(100, 180), "orthogroup": groups}))
    assert data.genes.table["group"].tolist() == [*range(50), *[50, 50, 51] * 10]
    assert data.labels["orthogroup"].count() == 30
    assert noted(data, "no group: 15") and noted(data, r"other \(30 genes")
    assert noted(data, "no edge and no measurement: 80")


def test_a_layer_given_twice_cannot_give_itself_away():
    rng = np.random.default_rng(0)
    first = pd.DataFrame({"a": rng.integers(90, size=400), "b": rng.integers(90, size=400)})
    first["weight"] = rng.uniform(0.1, 1, 400)
    table = pd.DataFrame({"gene": range(90), "x": rng.random(90)})
    data = gs.Dataset.from_frames(
        {
            "first": first,
            "copy": {"data": first.sample(frac=1, random_state=0), "built_from": ["again"]},
            "unweighted": first[["b", "a"]],
            "other": {"data": first.assign(b=rng.integers(90, size=400)), "built_from": ["copy"]},
        },
        {"table": table, "again": table.copy()},
    )
    assert {name: layer.built_from for name, layer in data.layers.items()} == {
        "first": ("table",), "unweighted": (), "other": ("first",),
    }  # fmt: skip
    assert list(data.measurements) == ["x"] and noted(data, "copy is the same as first")


@pytest.mark.parametrize(
    ("limit", "kind"),
    [(name, "edges") for name in ("GENES", "ROWS", "CELLS", "BYTES")]
    + [(name, "tables") for name in ("COLUMNS", "VALUES")],
)
def test_limits(write, monkeypatch, limit, kind):
    monkeypatch.setattr(limits, limit, limits.Limit(500, "things", "Do less."))
    rows = (
        [[f"A{n}", f"B{n}"] for n in range(600)] if kind == "edges" else [["G1", *range(600)]] * 2
    )
    path = write("big.gz", gzip.compress(write("big", rows).read_bytes()))
    with pytest.raises(gs.InputError, match="more than 500 things, the limit"):
        gs.load_dataset(**{kind: [path]})


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_laid_out(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(gs.InputError, match="cells in a sheet"):
        gs.load_dataset(tables=[tmp_path / "far.xlsx"])


def test_an_archive_of_several_files_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", "A,B\n")
        archive.writestr("b.csv", "A,C\n")
    with pytest.raises(gs.InputError, match="holds 2 files"):
        gs.load_dataset(edges=[tmp_path / "all.zip"])
