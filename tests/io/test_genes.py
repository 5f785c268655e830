import numpy as np
import pandas as pd
import pytest

from gpu_starplast import InputError
from gpu_starplast.dataset.genes import AMBIGUOUS, UNKNOWN, Genes
from gpu_starplast.io.pairs import read_gene_list, read_pairs


def make_genes(ids, symbols, aliases):
    table = pd.DataFrame({"id": ids, "symbol": symbols, "description": "", "group": 0})
    return Genes(table, pd.DataFrame(aliases, columns=["alias", "gene"]))


GENES = make_genes(
    ["G1", "G2", "G3", "G4", "G5"],
    ["Dl", "dl", "g1", "TWIN", "TWIN"],
    [("DL2", 4), ("twin", 0), ("G3", 1), ("207", 2), ("SHARED", 3), ("SHARED", 1)],
)


@pytest.mark.parametrize(
    ("name", "gene"),
    [
        ("G2", 1), (" g2\u00a0", 1), ("g1", 0), ("G3", 2), ("Dl", 0), ("dl", 1), ("dl2", 4),
        ("G2-t26_1", 1), ("G2.1", 1), ("G2-T1", 1), ("4932.G2", 1), ("AKT1 (207)", 2), (207, 2),
        ("DL", AMBIGUOUS), ("twin", AMBIGUOUS), ("shared", AMBIGUOUS),
        ("", UNKNOWN), (None, UNKNOWN), ("G2-A", UNKNOWN), ("G22", UNKNOWN),
    ],
)  # fmt: skip
def test_a_name_finds_its_gene(name, gene):
    assert GENES.match([name]).tolist() == [gene]


def test_errors_suggest_or_list():
    with pytest.raises(InputError, match="Did you mean SHARED"):
        GENES.find("sharde")
    with pytest.raises(InputError, match="names 2 genes: G4, G5"):
        GENES.find("twin")
    with pytest.raises(InputError, match="1 more names"):
        GENES.find_all(["G1", "x", "y", "x"])
    assert GENES.unresolved(["x", "G1", "TWIN", "x"]).to_numpy().tolist() == [
        ["TWIN", "ambiguous"],
        ["x", "unknown"],
    ]


@pytest.mark.parametrize("kind", [list, iter, np.array, pd.Series, pd.Categorical])
def test_any_collection_of_names(kind):
    assert GENES.find_all(kind(["G2", "dl2", "G2"])).tolist() == [1, 4, 1]
    assert GENES.find_all([]).tolist() == []


@pytest.mark.parametrize("seed", range(5))
def test_matching_equals_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("aAbB"), 4)) for _ in range(200)]
    ids, symbols = sorted(set(words[:6])), words[10:16]
    symbols = symbols[: len(ids)]
    aliases = [(word, int(rng.integers(len(ids)))) for word in words[20:30]]

    def search(name):
        for tier in (
            zip(ids, range(9), strict=False),
            zip(symbols, range(9), strict=False),
            aliases,
        ):
            tier = list(tier)
            for fold in (str, str.upper):
                if found := {gene for key, gene in tier if fold(key) == fold(name)}:
                    return found.pop() if len(found) == 1 else AMBIGUOUS
        return UNKNOWN

    assert make_genes(ids, symbols, aliases).match(words).tolist() == list(map(search, words))


@pytest.mark.parametrize(
    "text",
    [
        "gene_a,gene_b\nB,A\nA,A\nB,A\n",
        "note;Gene B;Gene A\nx;A;B\ny; A;A\n\nz;A;B\n",
        "B A\nA  A\nB\tA\n",
        ",gene_a,gene_b\n0,B,A\n1,A,A\n2,B,A",
    ],
)
def test_pairs_keep_every_row_in_order(write, text):
    assert read_pairs(write("p.txt", text)).to_numpy().tolist() == [
        ["B", "A"],
        ["A", "A"],
        ["B", "A"],
    ]


def test_pairs_at_the_edges(write, tmp_path):
    assert len(read_pairs(write("p.csv", "gene_a,gene_b\n"))) == 0
    assert len(read_pairs(write("p.csv", "kras,fos\nJUN,MYC\nSRC,TF\nID1,ID2\n"))) == 4
    assert len(read_pairs(write("p.csv", "gene1,gene2\n" + "gene3,gene4\n" * 3))) == 3
    assert len(read_pairs(write("p.csv", "gene1,gene2\n" + "gene3,gene1\n" * 3))) == 4
    with pytest.raises(InputError, match="line 3: column gene_b has no gene"):
        read_pairs(write("p.csv", "gene_a,gene_b\nA,B\nC,\n"))
    pd.DataFrame({"gene_a": [7, 8], "gene_b": [9, 7]}).to_parquet(tmp_path / "p.parquet")
    assert read_pairs(tmp_path / "p.parquet").to_numpy().tolist() == [["7", "9"], ["8", "7"]]


@pytest.mark.parametrize(
    "text",
    [
        "B1\nA1\n",
        "# mine\n\nB1 \nA1",
        "gene\nB1\nA1\n",
        "B1, A1",
        "B1 A1\n",
        "x,Gene ID\n1.5,B1\n2,A1\n",
    ],
)
def test_gene_lists(write, text):
    assert read_gene_list(write("list.txt", text)) == ["B1", "A1"]
