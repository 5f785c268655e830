"""A prey's weight is its effect size, and only significant, enriched preys are edges."""

import math

import pytest

import gpu_starplast as gs

# The log2 fold change and the adjusted p-value of each prey.
PREYS = {"P1": (7.9, 1e-10), "P2": (2, 1e-12), "P3": (0.2, 0.9), "P4": (-3, 1e-5), "P5": (1, 0.05)}


def pulldown(write, effect, test, scale=float, spell=float):
    rows = [["B1", p, 100 - lfc, scale(lfc), q / 100, spell(q)] for p, (lfc, q) in PREYS.items()]
    return write("ip.csv", [["bait", "prey", "Score", effect, "pvalue", test], *rows])


def preys(edges):
    return [pair[1] for pair in sorted(edges, key=edges.get, reverse=True)]


@pytest.mark.parametrize(
    ("effect", "test", "changes"),
    [
        ("log2FC", "padj", {}),
        ("log2FoldChange", "FDR", {}),
        ("logFC", "adj.P.Val", {}),
        ("Student's T-test Difference", "Student's T-test q-value", {}),
        ("log2 ratio", "-log10(adj. p)", {"spell": lambda q: -math.log10(q)}),
        ("Fold change", "FDR (%)", {"scale": lambda x: 2**x, "spell": lambda q: 100 * q}),
    ],
)
def test_stronger_preys_weigh_more(write, edges_of, effect, test, changes):
    data = gs.load_dataset(edges=[pulldown(write, effect, test, **changes)])
    assert preys(edges_of(data)) == ["P1", "P2", "P5"]
    assert any("above 0.05, left out: 1 of 5" in note and "max_p" in note for note in data.notes)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"max_p": 1e-11}, ["P2"]),
        ({"max_p": 1}, ["P1", "P2", "P5", "P3"]),
        ({"p_value": ""}, ["P1", "P2", "P5", "P3"]),
        ({"p_value": "pvalue"}, ["P1", "P2", "P5", "P3"]),
    ],
)
def test_the_manifest_sets_the_cut_off(write, edges_of, keys, expected):
    path = pulldown(write, "log2FC", "padj")
    assert preys(edges_of(gs.load_dataset(edges=[{"data": path, **keys}]))) == expected


def test_a_file_with_no_significant_row_names_the_key(write):
    with pytest.raises(gs.InputError, match="max_p = 1"):
        gs.load_dataset(edges=[write("e.csv", "bait,prey,padj\nA1,B1,0.2\n")])
