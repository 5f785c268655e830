import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.queries.find import find_genes

TABLE = pd.DataFrame(
    [
        ("TG_100", "", "myosin light chain MLC1"),
        ("TG_101", "MLCK", "light-activated kinase of the myosin heavy chain"),
        ("TG_102", "HK", "hexokinase"),
        ("TG_103", "CDPK1", "calcium-dependent protein kinase 1 (Ca2+)"),
        ("TG_104", "AP2X1", "\u03b2-propeller"),
        ("TG_105", "TWIN", "ER protein"),
        ("TG_106", "TWIN", "transporter"),
    ],
    columns=["id", "symbol", "description"],
)
GENES = Genes(TABLE, pd.DataFrame({"alias": ["OLD_777"], "gene": [2]}))


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("TgMLC1", {100: "name"}),
        ("mlc", {100: "start of a word", 101: "start of a word"}),
        ("Light CHAIN", {100: "phrase", 101: "words"}),
        ("kinases", {103: "words", 101: "words", 102: "part of a word"}),
        ("kinase 1", {103: "phrase"}),
        ("er", {105: "words"}),
        ("twin", {105: "name", 106: "name"}),
        ("777", {102: "words"}),
        ("AP2X-1", {104: "name"}),
        ("\u03b2-propeller", {104: "words"}),
        ("(Ca2+)", {103: "words"}),
        ("HK, cdpk1", {102: "name", 103: "name"}),
        ("HK myosin", {}),
        (".*", {}),
        ("[\\", {}),
    ],
)
def test_the_best_matches_come_first(asked, expected):
    found = find_genes(GENES, [asked])
    assert list(zip(found["gene"], found["match"], strict=True)) == [
        (f"TG_{gene}", match) for gene, match in expected.items()
    ]
    assert found.equals(find_genes(GENES, [asked.split()]))


@pytest.mark.parametrize("asked", ["", " * ", "a" * 501])
def test_no_words_or_too_many_are_refused(asked):
    with pytest.raises(gs.InputError, match="Give a name"):
        find_genes(GENES, [asked])
