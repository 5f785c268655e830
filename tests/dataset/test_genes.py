import numpy as np
import pandas as pd
import pytest

from gpu_starplast import InputError
from gpu_starplast.dataset.genes import AMBIGUOUS, UNKNOWN, Genes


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
