"""Which columns are the genes and the weight, in files with more columns than those."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.errors import InputError

IDS = [f"G{n:03}" for n in range(1, 41)]
CHAIN = [(IDS[n], IDS[n + 1]) for n in range(8)]


def chain(header, row):
    return f"{header}\n" + "".join(
        row.format(a=a, b=b, n=n, m=n + 1) + "\n" for n, (a, b) in enumerate(CHAIN)
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Left locus,Left name,Right locus,Right name", "{a},ABC{n},{b},ABC{m}"),
        ("Experiment,Tagged,Found", "IP1,{a},{b}"),
        ("source,TF,target", "ChIP,{a},{b}"),
        ("Bait,Description,Gene ID", "{a},Protein kinase {n},{b}"),
        ("", "{a},binds,{b}"),
        ("", "{a},{b},OG6_{n},OG6_{m}"),
    ],
)
def test_the_genes_are_found_among_other_columns(write, edges_of, header, row):
    assert list(edges_of(gs.load_dataset(edges=[write("e.csv", chain(header, row))]))) == CHAIN


@pytest.mark.parametrize("header", ["EntrezA,EntrezB", "one,other"])
def test_numeric_ids_beside_text_columns(write, edges_of, header):
    path = write("e.csv", chain(f"{header},Method,Origin", "70{n},70{m},Y2H,HuRI"))
    assert list(edges_of(gs.load_dataset(edges=[path]))) == [
        (f"70{n}", f"70{n + 1}") for n in range(8)
    ]


def test_preys_are_read_from_the_column_that_names_known_genes(organism, write, edges_of):
    data = organism(edges=[write("e.csv", chain("Bait,Prey,PreyGene", "{a},Q9XY{n},{b}"))])
    assert list(edges_of(data)) == CHAIN
    assert "column PreyGene is read instead" in data.notes[0]


def test_an_unknown_bait_is_named_and_not_replaced_by_its_prey(organism, write):
    with pytest.raises(InputError, match="no single gene: ABC1-3xHA"):
        organism(edges=[write("e.csv", chain("Bait,Prey,PreyGene", "ABC1-3xHA,{b},{b}"))])


@pytest.mark.parametrize("second", ["ABC{n}", "nucleus"])
def test_a_table_is_not_taken_for_edges(write, second):
    with pytest.raises(InputError, match="give it as a table"):
        gs.load_dataset(
            edges=[write("t.csv", chain("gene_id,about,x", "{a}," + second + ",1.{n}"))]
        )


def test_edges_are_not_taken_for_a_table(organism, write):
    with pytest.raises(InputError, match="--edges"):
        organism(tables=[write("t.csv", chain("gene,partner,score", "G030,{b},1.{n}"))])


@pytest.mark.parametrize(
    ("heading", "value", "rises"),
    [
        *(
            (heading, "0.{m}", False)
            for heading in (
                "pvalue_BH", "Pr(>F)", "p (t-test)", "P>|t|", "biological_pvalue", "bonferroni",
                "Homolog e-value", "adjPval", "pearson_p", "PEP", "dissimilarity",
                "RMSD", "PAE", "Kd_nM", "MR", "log_distance",
            )
        ),
        *((heading, "0.{m}", True) for heading in ("pInt", "p(Interaction)", "AvgP", "SHAP value")),
        ("log10p", "-{m}", True),
        ("log10_evalue", "-{m}0", True),
        ("-log10(Kd)", "{m}", True),
        ("negLog10P", "{m}", True),
    ],
)  # fmt: skip
def test_the_heading_tells_which_way_weights_run(write, edges_of, heading, value, rises):
    path = write("e.csv", chain(f"bait,prey,{heading}", "{a},{b}," + value))
    weights = list(edges_of(gs.load_dataset(edges=[{"data": path, "max_p": 1}])).values())
    assert (np.diff(weights) > 0).tolist() == [rises] * 7


@pytest.mark.parametrize(
    ("heading", "value", "message"),
    [("significance", "0.00{m}", "looks like p-values"), ("p-value", "{m}.5", "line 2: 1.5")],
)
def test_doubtful_p_values_are_refused(write, heading, value, message):
    with pytest.raises(InputError, match=message):
        gs.load_dataset(edges=[write("e.csv", chain(f"bait,prey,{heading}", "{a},{b}," + value))])


@pytest.mark.parametrize(
    ("header", "first"),
    [("AbsPos1,AbsPos2,CSMs", 5), ("Replicate,MW [kDa],hits", 5), ("foo,bar,baz", 1)],
)
def test_no_arbitrary_column_becomes_the_weight(write, edges_of, header, first):
    data = gs.load_dataset(edges=[write("e.csv", chain(f"a,b,{header}", "{a},{b},3{n},4{n},5"))])
    assert set(edges_of(data).values()) == {first}


def test_a_graph_is_weighted_by_any_attribute(edges_of):
    graph = nx.Graph([("A", "B", {"score": 3.0, "by": "Y2H"}), ("B", "C", {"score": 2.0})])
    assert edges_of(gs.Dataset.from_frames({"g": graph})) == {("A", "B"): 3, ("B", "C"): 2}


def test_a_list_of_names_is_no_gene(write):
    rows = "ARG5,6\tHIS3\nHIS3\tLEU2;LEU4\nHIS3\tURA3, URA4\nHIS3\tTRP1\n"
    data = gs.load_dataset(edges=[write("e.tsv", "bait\tprey\n" + rows)])
    assert data.genes.table["id"].tolist() == ["ARG5,6", "HIS3", "TRP1"]
    assert "several names, left out: 2" in data.notes[0]


def test_tables_side_by_side_or_stacked_are_refused(organism, write):
    with pytest.raises(InputError, match="line 2: two columns headed Gene ID"):
        organism(tables=[write("t.csv", chain("Gene ID,lfc,,Gene ID,lfc", "{a},1.{n},,{b},2.{n}"))])
    upper, lower = (chain(f"Gene ID,chr,{name}", "{a},X,1.{n}") for name in ("in vitro", "in vivo"))
    with pytest.raises(InputError, match="line 10: a second table"):
        organism(tables=[write("t.csv", upper + lower)])
    joined = organism(tables=[write("t.csv", chain("Gene ID,x,Gene ID,y", "{a},1.{n},{a},2.{n}"))])
    assert list(joined.experiments["t"].columns) == ["x", "y"]


@pytest.mark.parametrize("times", [["d0", "d3", "d7"], [0, 3, 7]])
def test_a_long_table_equals_the_wide_one(organism, assert_same, times):
    values = np.random.default_rng(0).random((10, 3))
    values[0, 1] = np.nan
    wide = pd.DataFrame(values, columns=times).assign(gene_id=IDS[:10], site="ER")
    long = wide.melt(["gene_id", "site"], var_name="time").dropna().sample(frac=1, random_state=0)
    assert_same(organism(tables={"t": long}), organism(tables={"t": wide}))


def test_a_column_that_describes_each_gene_is_no_condition(organism, write):
    data = organism(
        tables=[write("t.csv", chain("gene_id,stage,x", "{a},s{n},1.{n}") + "G001,s9,3\n")]
    )
    assert data.experiments["t"].columns == ("x",)


def test_genes_in_lower_case_are_not_taken_for_types_of_edge(write, edges_of):
    data = gs.load_dataset(edges=[write("e.csv", "kras,src,Y2H\nfos,jun,Y2H\n")])
    assert list(edges_of(data)) == [("fos", "jun"), ("kras", "src")]


def test_the_totals_of_htseq_are_no_genes(write):
    data = gs.load_dataset(tables=[write("t.csv", chain("", "{a},1{n}") + "__no_feature,99\n")])
    assert data.genes.table["id"].tolist() == IDS[:8]


def test_counts_are_not_taken_for_ids():
    with pytest.raises(InputError, match="no column of gene names"):
        gs.Dataset.from_frames(
            tables={"t": pd.DataFrame({"reads": [1, 5, 9], "y": [0.1, 0.2, 0.3]})}
        )


def test_a_table_of_text_is_said_to_add_no_measurement(organism, write):
    data = organism(tables=[write("t.csv", chain("gene_id,site", "{a},ER"))])
    assert data.notes == ("t.csv adds labels only, as no column is numeric.",)


def test_a_column_called_group_is_announced(organism, write):
    data = organism(tables=[write("t.csv", chain("gene_id,Group,x", "{a},up,1.{n}"))])
    assert "column Group are held out together" in data.notes[0]


@pytest.mark.parametrize("seed", range(3))
def test_columns_are_aligned_alike_in_blocks_of_any_size(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.choice([1, 2, 5, np.nan, np.inf], (30, 7)), columns=list("cdefghk"))
    ids = pd.Series(rng.choice(IDS[:10], 30), name="gene_id")
    finite = frame.replace(np.inf, np.nan)
    expected = frame.clip(upper=finite.max(), axis=1).groupby(ids).median().reindex(IDS[:12])
    monkeypatch.setattr("gpu_starplast.io.columns._BLOCK", 60)
    data = gs.Dataset.from_frames(tables=[frame.assign(gene_id=ids)], genes=IDS[:12])
    np.testing.assert_array_equal(data.measurements, expected)
