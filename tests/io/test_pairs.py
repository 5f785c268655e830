"""Files of pairs to score, and lists of genes."""

import pandas as pd
import pytest

from gpu_starplast import InputError
from gpu_starplast.io.pairs import read_gene_list, read_pairs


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
