import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gpu_starplast as gs

PAIRS = pd.DataFrame({"gene_a": ["B", "C"], "gene_b": ["A", "B"], "weight": [2.0, 3.0]})
MATRIX = np.array([[0, 3, 0], [3, 1, 2], [0, 2, 0]])


@pytest.mark.parametrize(
    "edges",
    [
        PAIRS,
        PAIRS.set_index(["gene_a", "gene_b"]),
        PAIRS.astype({"gene_a": pd.CategoricalDtype(["unused", "B", "C"])}),
        PAIRS.to_numpy().tolist(),
        nx.from_pandas_edgelist(PAIRS, "gene_a", "gene_b", "weight"),
        nx.from_pandas_edgelist(PAIRS, "gene_a", "gene_b", "weight", nx.MultiDiGraph),
        (sparse.csr_array(MATRIX), ["C", "B", "A"]),
        (sparse.coo_matrix(np.tril(MATRIX)), pd.Index(["C", "B", "A"])),
        pd.DataFrame(MATRIX, index=[*"CBA"], columns=[*"CBA"]),
    ],
)
def test_networks_in_memory(edges_of, edges):
    data = gs.Dataset.from_frames({"net": edges})
    assert edges_of(data) == {("A", "B"): 2, ("B", "C"): 3} and len(data.genes) == 3


def test_a_gene_table_fixes_the_genes(edges_of):
    genes = pd.DataFrame({"symbol": ["x", None], "family": "f", "size": [1, "2"]}, index=["B", "A"])
    screen = pd.DataFrame({"hit": [True], "module_of": pd.Categorical([3])}, index=["old"])
    data = gs.Dataset.from_frames(
        PAIRS, {"screen": screen}, genes={"data": genes, "group": "family"}, aliases={"OLD": "A"}
    )
    assert data.genes.table.to_numpy().tolist() == [["A", "", "", 0], ["B", "x", "", 0]]
    np.testing.assert_array_equal(data.measurements[["size", "hit"]], [[2, 1], [1, np.nan]])
    assert edges_of(data) == {("A", "B"): 2} and list(data.labels) == ["family", "module_of"]
    assert data.overview()[["name", "genes"]].to_numpy().tolist() == [
        ["edges", 2],
        ["genes", 2],
        ["screen", 1],
    ]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (sparse.csr_array(MATRIX), "with its genes' names"),
        ((MATRIX, ["A"]), "has 1 names"),
        (3, "int cannot be read"),
        ({"data": PAIRS, "knid": "derived"}, "Did you mean 'kind'"),
    ],
)
def test_unusable_objects(edges, message):
    with pytest.raises(gs.InputError, match=message):
        gs.Dataset.from_frames({"net": edges})


def test_anndata():
    anndata = pytest.importorskip("anndata", reason="anndata is not installed")
    cells = anndata.AnnData(sparse.csr_matrix(np.float32([[1, 0], [3, 4], [5, 6]])))
    cells.var_names, cells.obs_names = ["B", "A"], ["s1", "s2", "s3"]
    data = gs.Dataset.from_frames(tables={"rna": cells})
    assert data.measurements.to_dict("list") == {"s1": [0, 1], "s2": [4, 3], "s3": [6, 5]}


def test_a_correlation_layer_equals_pandas_and_knows_its_source(backend, edges_of):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(60, 8)), index=[f"G{n:02}" for n in range(60)]
    ).add_prefix("s")
    table.iloc[0], table.iloc[1, 2:], table.iloc[2, 0] = 0.1, np.nan, np.nan
    layer = {"correlate": "rna", "partners": 3, "min_correlation": 0.6}
    data = gs.Dataset.from_frames({"coexpression": layer}, {"rna": table}, backend=backend)
    profiles = table.iloc[2:].T
    expected = {}
    for gene, column in profiles.fillna(profiles.mean()).corr().items():
        for partner, value in column.drop(gene).nlargest(3).items():
            if value >= 0.6:
                expected[min(gene, partner), max(gene, partner)] = value
    assert edges_of(data) == pytest.approx(expected, abs=1e-5)
    assert data.layers["coexpression"].built_from == ("rna",)
    with pytest.raises(gs.InputError, match="needs 3 numeric columns"):
        gs.Dataset.from_frames({"c": layer}, {"rna": table.iloc[:, :2]})
