"""What is not recognised is refused with the key that settles it, and that key is obeyed."""

import re

import pandas as pd
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

import gpu_starplast as gs
from gpu_starplast.io.pairs import read_pairs


def lines(header, row, count=8):
    rows = (row.format(n=n, m=n + 1, half=n // 2) for n in range(count))
    return "".join(f"{each}\n" for each in (header, *rows) if each)


@pytest.mark.parametrize(
    ("use", "text", "message"),
    [
        ("edges", lines("", "PomBase,ABC{n}"), "holds the name of a database.*set genes"),
        ("edges", lines("source,target", "BioGRID,ABC{n}"), "source holds the name of a database"),
        ("edges", lines("", "ABC{n},pp"), "holds types of edge"),
        ("edges", lines("", "ABC{n},nucleus"), "needs two columns of genes"),
        ("edges", lines("from,to", "ABC{n},Putative protein kinase {n}"), "to holds sentences"),
        ("edges", lines("bait,prey", "ABC{n},X{n};Y{n};Z{n}"), "prey holds lists"),
        ("edges", lines("", "Lab,FK{n},ABC{n},GO:{half},IDA,x{n}"), "needs two columns of genes"),
        ("edges", lines("", "ABC{n}:DEF{m}"), "set separator"),
        ("edges", ">sp|P1|A_B a kinase\nMKVLAAGIVGLLLAQ\n", "is sequences"),
        ("edges", '{"nodes": [1, 2], "links": [[1, 2]]}', "is JSON"),
        ("edges", '<?xml version="1.0"?>\n<graphml>\n<node id="a"/>', "is XML"),
        ("tables", lines(",x,y", "{n},1.{n},2.{n}"), "holds row numbers.*set id"),
        ("tables", lines("x,y,id", "1.{n},2.{n},{m}"), "id holds row numbers"),
        ("tables", lines("about,x", "A kinase of type {n},2.{n}"), "about holds sentences"),
    ],
)
def test_what_is_no_gene_is_refused(write, use, text, message):
    with pytest.raises(gs.InputError, match=f"x.csv.*{message}"):
        gs.load_dataset(**{use: [write("x.csv", text)]})


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "GRA17,TGME49_20{n}"),
        ("bait,prey", "myc,ABC{n}"),
        ("", "PomBase,GRA17,pp,TGME49_20{n}"),
    ],
)
def test_one_bait_with_its_preys_is_a_network(write, edges_of, header, row):
    data = gs.load_dataset(edges=[write("e.csv", lines(header, row))])
    assert (len(data.genes), len(edges_of(data))) == (9, 8)


@pytest.mark.parametrize(("header", "row"), [("P1,P2", "ABC{n},ABC{m}"), ("0,1", "50{n},50{m}")])
def test_headings_that_count_are_no_genes(write, header, row):
    path = write("e.csv", lines(header, row))
    assert len(gs.load_dataset(edges=[path]).genes) == 9
    assert len(gs.load_dataset(edges=[{"data": path, "header": False}]).genes) == 11


def test_both_ends_are_read_in_one_kind_of_name(write, edges_of):
    path = write("e.csv", lines("Bait,Prey,Prey symbol,score", "ABC{n},NP_00{m}.1,ABC{m},1"))
    assert len(gs.load_dataset(edges=[path]).genes) == 9


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("7,8\nA1,2\nB1,3\n", {"header": True}, {"8": [2, 3]}),
        ("gene,1\nA1,2\n", {"header": False}, {"column_2": [2, 1]}),
        ("gene,9\nB9,9\ngene,x\nA1,2\n", {"skip_rows": 2}, {"x": [2]}),
        ("junk\n\nB9,9\nA1,2\n", {"skip_rows": 2, "header": True}, {"9": [2]}),
        ("gene:x\nA1:2,5\nB1:3\n", {"separator": ":"}, {"x": [2.5, 3]}),
        ("gene\tx\nA1\t1,234\nB1\t3\n", {"decimal": ",", "separator": "tab"}, {"x": [1.234, 3]}),
        ("gene;x\nA1;1.234\nB1;1,234\n", {"decimal": "."}, {"x": [1.234, 1234]}),
        ("id,x\n1,2.5\n2,3.5\n3,4.5\n", {"id": "id"}, {"x": [2.5, 3.5, 4.5]}),
        ("id,name,x\n1,B,2.5\n2,A,3.5\n", {"id": "id"}, {"x": [2.5, 3.5]}),
        ("Entry,Entry Name,Mass\nP1,B,2\n", {"format": "table"}, {"Mass": [2]}),
    ],
)
def test_keys_overrule_every_guess(write, text, keys, expected):
    data = gs.load_dataset(tables=[{"data": write("t.txt", text), **keys}])
    assert data.measurements.to_dict("list") == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"header": "yes"}, "header must be true or false"),
        ({"skip_rows": -1}, "skip_rows must be a whole number"),
        ({"separator": "ab"}, "separator must be one mark"),
        ({"decimal": ";"}, "decimal must be one of"),
        ({"skip_rows": 99}, "is empty"),
    ],
)
def test_unusable_keys(write, keys, message):
    with pytest.raises(gs.InputError, match=message):
        gs.load_dataset(tables=[{"data": write("t.csv", "gene,x\nA1,2\n"), **keys}])


def test_a_table_that_repeats_another_keeps_its_labels():
    first = pd.DataFrame({"gene": ["A1", "B1"], "year": [1999, 2004], "site": "ER"})
    data = gs.Dataset.from_frames(tables={"one": first, "two": first.assign(phase="G1")})
    assert list(data.measurements) == ["year"] and list(data.labels) == ["site", "phase"]


def test_a_column_of_ids_is_left_out_with_a_note(write):
    data = gs.load_dataset(tables=[write("t.csv", "gene,pmid,x\nA1,123,2\n")])
    assert list(data.measurements) == ["x"] and re.search("ids.*left out: pmid", data.notes[0])


@pytest.mark.parametrize(
    "text",
    [
        lines("gene_a,gene_b", ",B{n}"),
        lines("gene_a,gene_b", ",B{n}", 1),
        lines("gene_a\tgene_b", "\tB{n}"),
        lines("gene_a,gene_b,note", ",B{n},C{n}"),
        lines("gene_a,gene_b", "A{n},"),
        lines("gene_a,gene_b\n,B9", "A{n},B{n}"),
        lines("gene_a,gene_b", ",abc"),
    ],
)
def test_pairs_with_an_empty_column_are_refused(write, text):
    with pytest.raises(gs.InputError, match="has no gene"):
        read_pairs(write("p.csv", text))


def test_far_cells_are_refused_at_once_but_far_formats_are_not(tmp_path):
    book, path = Workbook(), tmp_path / "book.xlsx"
    for row in (["gene", "x"], ["A1", 1.5], ["B1", 2.5]):
        book.active.append(row)
    book.active["XFD1048576"].font = Font(bold=True)
    book.save(path)
    assert gs.load_dataset(tables=[path]).measurements["x"].tolist() == [1.5, 2.5]
    for _ in range(8):
        sheet = book.create_sheet()
        sheet["A1"] = sheet["Z100000"] = "x"
    book.save(path)
    with pytest.raises(gs.InputError, match="as far as Z100000"):
        gs.load_dataset(tables=[path])


@pytest.mark.parametrize(
    ("name", "text", "keys", "message"),
    [
        ("x.sif", "lone\n", {}, "holds no edges"),
        ("x.txt", "ComplexID\tsubunits(Gene name)\n1\tA1;B1\n", {}, "holds sets"),
        ("x.txt", "Protein.Group\tProtein.Ids\tA\nCON__P1\tCON__P1\t2.5\n", {}, "contaminants"),
        ("x.txt", "A1\nB1\n", {"format": "orthofinder"}, "no column of a species"),
    ],
)
def test_tables_with_nothing_to_read(write, name, text, keys, message):
    with pytest.raises(gs.InputError, match=message):
        gs.load_dataset(tables=[{"data": write(name, text), **keys}])


def test_a_matrix_whose_names_differ_is_refused(write):
    with pytest.raises(gs.InputError, match="row 'D1' has no column"):
        gs.load_dataset(edges=[write("m.csv", ",A1,B1,C1\nA1,0,1,0\nB1,1,0,1\nD1,0,1,0\n")])
