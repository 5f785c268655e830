import itertools
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats"


def test_string_has_a_layer_for_each_channel(organism, write, edges_of):
    text = (
        "protein1 protein2 fusion homology experiments experiments_transferred database "
        "textmining combined_score\n"
        "99.G001 99.G002 0 900 0 300 0 500 640\n99.G002 99.G001 0 900 0 300 0 500 640\n"
        "99.G001 99.G003 0 0 500 500 800 0 950\n"
    )  # fmt: skip
    data = organism(edges=[{"data": write("99.protein.links.full.txt", text), "kind": "measured"}])
    assert list(data.layers) == ["string_database", "string_experiments", "string_textmining"]
    assert data.layers["string_textmining"].kind == "literature"
    both = 1 - (1 - 0.041) * (1 - (0.5 - 0.041) / (1 - 0.041)) ** 2
    expected = {("G001", "G002"): 300, ("G001", "G003"): 1000 * both}
    assert edges_of(data, "string_experiments") == pytest.approx(expected)


def test_strings_combined_score_is_used_only_when_asked_for(write, edges_of):
    path = write("links.txt", "protein1 protein2 combined_score\n99.A 99.B 500\n")
    with pytest.raises(gs.InputError, match="text mining"):
        gs.load_dataset(edges=[path])
    assert len(edges_of(gs.load_dataset(edges=[{"data": path, "format": "edges"}]))) == 1


def test_biogrid_keeps_one_organism_and_parts_its_types(organism, write, edges_of):
    fields = ["BioGRID ID", "Entrez Gene", "Systematic Name", "Official Symbol", "Organism ID"]
    header = ["#BioGRID Interaction ID", "Experimental System Type"]
    header += [f"{field} Interactor {end}" for end in "AB" for field in fields]
    one, two, three = ([n, 10 + n, f"G00{n}", f"S{n}", 7] for n in (1, 2, 3))
    foreign = [[n, 10 + n, "-", symbol, 9606] for n, symbol in ((4, "ABC1"), (5, "H5"), (6, "H6"))]
    rows = [
        [1, "physical", *one, *two],
        [2, "genetic", *three, *two],
        [3, "physical", *two, *foreign[0]],
    ]
    rows += [[4, "physical", *a, *b] for a, b in itertools.combinations(foreign, 2)]
    path = write("BIOGRID-ALL.tab3.txt", [header, *rows], "\t")
    data = organism(edges=[path])
    assert edges_of(data, "biogrid_physical") == {("G001", "G002"): 1}
    assert edges_of(data, "biogrid_genetic") == {("G002", "G003"): 1}
    alone = gs.load_dataset(edges=[path])
    assert alone.genes.table["id"].tolist() == ["ABC1", "H5", "H6"] and alone.genes.find("15") == 1


@pytest.fixture
def mitab_rows():
    def record(a, b, score, negative="false"):
        cells = ["-"] * 42
        cells[0:2] = f"uniprotkb:P0000{a}-2", f"uniprotkb:P0000{b}"
        cells[4:6] = (f'x:"a: b"(synonym)|uniprotkb:G00{n}(orf name)' for n in (a, b))
        cells[9:12] = (
            'taxid:-1(in vitro)|taxid:7("A b")',
            "taxid:7(ab)",
            'psi-mi:"MI:0915"(physical)',
        )
        cells[14], cells[35] = f"author-score:C|intact-miscore:{score}", negative
        return cells

    return [record(1, 2, 0.4), record(2, 3, 0.7), record(1, 3, 0.9, "true")]


@pytest.mark.parametrize("swap", [None, (0, 11), (9, 20), (11, 6), (14, 13), (35, 41)])
def test_reordered_mitab_needs_its_headings(organism, write, assert_same, mitab_rows, swap):
    header = [f"Field {n}" for n in range(42)]
    for first, field in ((0, "ID(s)"), (2, "Alt. ID(s)"), (4, "Alias(es)"), (9, "Taxid")):
        header[first : first + 2] = (f"{field} interactor {end}" for end in "AB")
    header[11], header[14], header[35] = "Interaction type(s)", "Confidence value(s)", "Negative"
    places = dict([swap, swap[::-1]]) if swap else {n: 41 - n for n in range(42)}
    moved = [[row[places.get(n, n)] for n in range(42)] for row in [header, *mitab_rows]]
    clean = organism(edges=[write("clean.txt", mitab_rows, "\t")])
    assert_same(organism(edges=[write("headed.txt", moved, "\t")]), clean)
    with pytest.raises(gs.InputError, match="out of the standard order"):
        organism(edges=[write("bare.txt", moved[1:], "\t")])


def test_mitab_leaves_out_negative_results(organism, write, edges_of, mitab_rows):
    path = write("intact.txt", mitab_rows, "\t")
    assert edges_of(organism(edges=[path])) == {("G001", "G002"): 0.4, ("G002", "G003"): 0.7}
    assert gs.load_dataset(edges=[path]).genes.table["id"].tolist() == [
        "P00001",
        "P00002",
        "P00003",
    ]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_sif_has_a_layer_for_each_type(write, edges_of, separator):
    rows = [["A", "pp", "B", "C"], ["LONE"], ["C", "pd", "A"], ["B", "PP", "A"]]
    data = gs.load_dataset(edges=[write("net.sif", rows, separator)])
    assert edges_of(data, "net_pp") == {("A", "B"): 1, ("A", "C"): 1}
    assert edges_of(data, "net_pd") == {("A", "C"): 1}


@pytest.mark.parametrize("seed", range(3))
def test_gmt_joins_members_by_their_smallest_set(write, edges_of, seed):
    rng = random.Random(seed)
    sets = [rng.choices([f"G{n}" for n in range(15)], k=rng.randint(1, 12)) for _ in range(10)]
    expected = {}
    for members in (sorted(set(each)) for each in sets if len(set(each)) <= 6):
        for pair in itertools.combinations(members, 2):
            expected[pair] = max(1 / len(members), expected.get(pair, 0))
    path = write("s.gmt", [[f"'set {n}, x", "", *each, ""] for n, each in enumerate(sets)], "\t")
    data = gs.load_dataset(edges=[{"data": path, "largest_set": 6}])
    assert edges_of(data) == expected and data.layers["s"].kind == "annotation"


def test_orthofinder_gives_groups_of_the_right_species(organism, write, edges_of):
    text = "Orthogroup\tB.proteins\tA.proteins\r\nOG1\tX1, X2\tG001-T1, G001-T2, G003-T1\r\nOG2\tX3\t\r\nOG3\t\tG002-T1\r\n"  # noqa: E501
    path = write("Orthogroups.tsv", text)
    data = organism(edges=[path])
    assert list(edges_of(data)) == [("G001", "G003")]
    assert data.genes.table["group"][:4].tolist() == [0, 1, 0, 2]
    loose = gs.load_dataset(edges=[write("e.csv", "G001,G002\n")], tables=[path])
    assert loose.genes.table["group"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("kind", ["edges", "tables"])
def test_orthogroups_in_any_column_order(write, assert_same, kind):
    rows = [["Orthogroup", "A", "B"], ["OG1", "A1, A2", "B1"], ["OG2", "A3", ""]]
    rows += [["OG3", "", "B2, B3"]]
    clean = gs.load_dataset(**{kind: [write("clean.tsv", rows, "\t")]})
    for order in itertools.permutations(range(3)):
        moved = write("moved.tsv", [[row[n] for n in order] for row in rows], "\t")
        assert_same(gs.load_dataset(**{kind: [moved]}), clean)


def test_rows_with_no_orthogroup_are_not_one_group(write, edges_of):
    path = write("o.tsv", "Orthogroup\tA\nOG1\tA1, A2\n\tA3\n\tA4\nOG2\tA5\n")
    assert list(edges_of(gs.load_dataset(edges=[path]))) == [("A1", "A2")]


def test_a_table_with_an_orthogroup_column_keeps_its_labels(write):
    data = gs.load_dataset(tables=[write("t.csv", "orf_x,orthogroup,site\nA1,OG1,ER\nA2,OG2,ER\n")])
    assert data.labels["site"].tolist() == ["ER", "ER"]


@pytest.mark.parametrize(
    "header", [",ABC1 (13),G002 (99)", "ModelID,G001,G002", "whatever,abc1,g002"]
)
def test_genes_as_columns(organism, write, header):
    data = organism(tables=[write("t.csv", f"{header}\nACH-2,1.5,2\nACH-1,3,NA\n")])
    np.testing.assert_array_equal(
        data.measurements[["ACH-1", "ACH-2"]][:2], [[3, 1.5], [np.nan, 2]]
    )


def test_veupathdb_export(write):
    text = (
        "[Gene ID]\t[source_id]\t[Product Description]\t[# TM Domains]\t[Chromosome]\t\n"
        "G_1\tG_1-t26_1\tkinase, putative\t2\t1\t\nG_1\tG_1-t26_2\tkinase, putative\t4\t1\t\n"
        "G_2\tG_2-t26_1\tN/A\tN/A\t2\t\n"
    )
    data = gs.load_dataset(tables=[write("genes.txt", text)])
    assert data.genes.table["description"].tolist() == ["kinase, putative", ""]
    assert list(data.measurements) == ["# TM Domains"] and data.measurements.iloc[0, 0] == 3


def test_a_square_matrix_is_a_network(write, edges_of):
    path = write("m.csv", ",A,B,C\nB,0.5,1,0\nA,1,0.5,0.2\nC,0.2,0,1\n")
    assert edges_of(gs.load_dataset(edges=[path])) == {("A", "B"): 0.5, ("A", "C"): 0.2}


class Trap:
    def __reduce__(self):
        return pytest.fail, ("something was unpickled",)


def test_a_starplast_installation_keeps_its_provenance(tmp_path, edges_of):
    columns = {"gene_id": ["C", "A", "B"], "expr_tachy": [1, 2, 3], "n_papers_new": 1, "mine": 0.5}
    pd.DataFrame(columns).to_parquet(tmp_path / "nodes.parquet")
    arrays = {"coexpression__a": [0], "coexpression__b": [1], "coexpression__w": [0.5]}
    arrays |= {"comention__a": [1], "comention__b": [2], "gene_ids": np.array([Trap()] * 3)}
    np.savez(graph := tmp_path / "graph.npz", **arrays)
    for data in (
        gs.load_dataset(tmp_path),
        gs.load_dataset(edges=[graph], tables=[tmp_path / "nodes.parquet"]),
    ):
        assert edges_of(data, "coexpression") == {("A", "C"): 0.5}
        (source,) = data.layers["coexpression"].built_from
        assert data.experiments[source].columns == ("expr_tachy",)
        assert data.layers["comention"].kind == "literature"
        assert data.experiments["other_literature"].columns == ("n_papers_new",)
    np.savez(graph, **arrays | {"comention__b": [7]})
    with pytest.raises(gs.InputError, match="layer comention is damaged"):
        gs.load_dataset(graph)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the databases' own sample files are absent")
@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("string.protein.links.detailed.txt", [8, 2, 15, 13]),
        ("biogrid.tab3.txt", [19, 4]),
        ("mitab27_y2h.txt", [94]),
        ("mitab27_with_header.txt", [2]),
        ("galFiltered.sif", [108, 251]),
    ],
)
def test_real_exports(name, edges):
    assert list(map(len, gs.load_dataset(edges=[SAMPLES / name]).layers.values())) == edges


def test_a_label_with_blanks_is_no_species(write):
    text = "site,Tgondii,orthogroup\nER,A1,OG1\n,A2,OG2\nER,A3,OG3\nGolgi,A4,OG4\n"
    assert "site" in gs.load_dataset(tables=[write("t.csv", text)]).labels


def test_extra_columns_do_not_make_mitab_or_unmake_it(organism, write, edges_of, mitab_rows):
    extra = write("extra.txt", [[*row[:15], "true"] for row in mitab_rows], "\t")
    assert len(edges_of(organism(edges=[extra]))) == 3
    header = ["gene_a", "gene_b", "score", *(f"note{n}" for n in range(13))]
    rows = [["G001", f"G00{n}", n, "taxid:9606", "MI:0018", *"x" * 11] for n in (2, 3)]
    assert len(edges_of(organism(edges=[write("plain.tsv", [header, *rows], "\t")]))) == 2
