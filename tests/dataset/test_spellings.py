import re

import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.dataset.genes import AMBIGUOUS, UNKNOWN, Genes

ROWS = [
    ("AP2XII1", "AP2 domain transcription factor"),
    ("MORC", "ATPase MORC"),
    ("Kelch13", "kelch protein K13"),
    ("KAE", "K13 complex-associated protein KAE"),
    ("", "myosin light chain MLC1, putative"),
    ("SMC1", "structural maintenance of chromosomes"),
    ("RPS25", "40S ribosomal protein S25"),
    ("KRTAP11", ""),
    ("MTTP", ""),
    ("SUP1", "suppressor of MEK1"),
    ("", "membrane protein EMP1"),
    ("", "membrane protein EMP1"),
    ("CDC28", "kinase\x1b[2J"),
    ("GRA-7", ""),
    ("GRA7", ""),
]


def organism(prefix="TGME49_", name="Saccharomyces cerevisiae"):
    table = pd.DataFrame(ROWS, columns=["symbol", "description"])
    table = table.assign(id=[f"{prefix}{100 + k}" for k in table.index], group=0)
    return Genes(table, pd.DataFrame({"alias": ["OLD9"], "gene": [5]}), name)


@pytest.mark.parametrize(
    ("name", "gene"),
    [
        ("AP2XII-1", 0), ("ap2xii 1", 0), ("TgAP2XII\u20111", 0), ("TGME49-101", 1), ("TgMORC", 1),
        ("tgmorc", 1), ("ScMORC", 1), ("K13", 2), ("TgK13", 2), ("MLC1", 4), ("TgOLD-9", 5),
        ("Cdc28p", 12), ("EMP1", AMBIGUOUS), ("GRA 7", AMBIGUOUS),
        ("PfMORC", UNKNOWN), ("SCMORC", UNKNOWN), ("Tgs25", UNKNOWN), ("KRTAP1-1", UNKNOWN),
        ("MT-TP", UNKNOWN), ("MEK1", UNKNOWN), ("factor", UNKNOWN), ("Tg", UNKNOWN), ("", UNKNOWN),
    ],
)  # fmt: skip
def test_a_question_reads_a_published_spelling_and_a_reader_does_not(name, gene):
    assert organism().identify([name, "GRA-7", "GRA7"]).tolist() == [gene, 13, 14]
    assert organism().match([name]).tolist() == [UNKNOWN]


def test_the_prefix_is_that_of_the_organism():
    assert organism("Y", "my screens").identify(["TgMORC"]).tolist() == [UNKNOWN]
    assert organism("Y", "T. gondii").identify(["TgMORC"]).tolist() == [1]


def test_each_loose_reading_is_said_once(caplog):
    genes = organism()
    for _ in range(2):
        genes.find_all(["MORC", "TgK13", "Cdc28p"])
    assert caplog.messages == [
        "Read 'TgK13' as TGME49_102 (kelch protein K13), 'Cdc28p' as TGME49_112 (kinase[2J)."
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("PfMLC1", "Did you mean MLC1 (myosin light chain MLC1, putative)?"),
        ("MT-TP", "Did you mean MTTP?"),
        ("MEK1", "Did you mean SUP1 (suppressor of MEK1)?"),
        ("MROC", "Did you mean MORC (ATPase MORC)"),
        ("EMP1", "names 2 genes: TGME49_110 (membrane protein EMP1), TGME49_111"),
        ("([\\", "Ids here look like TGME49_100."),
        ("", "Ids here look like TGME49_100."),
    ],
)
def test_suggestions_draw_on_descriptions(name, message):
    with pytest.raises(gs.InputError, match=re.escape(message)):
        organism().find(name)


def test_a_file_with_a_published_spelling_merges_no_genes():
    genes = pd.DataFrame({"gene_id": ["TG1", "TG2", "TG3"], "symbol": ["MORC", "AP2X1", "C"]})
    edges = pd.DataFrame({"gene_a": ["MORC", "TgMORC", "AP2X-1"], "gene_b": ["AP2X1", "C", "C"]})
    data = gs.Dataset.from_frames(genes=genes, edges={"net": edges})
    assert len(data.layers["net"]) == 1


@pytest.mark.parametrize(
    ("dataset", "names"),
    [
        ("toxoplasma", {"AP2XII-1": "218960", "TgMORC": "305340", "MLC1": "257680"}),
        ("plasmodium", {"PfK13": "1343700", "pfcrt": "0709000", "EBA-175": "0731500"}),
    ],
)
def test_the_shipped_organisms(dataset, names):
    genes = gs.load_dataset(dataset).genes
    found = genes.table["id"].iloc[genes.find_all(names)]
    assert [gene.split("_")[1] for gene in found] == list(names.values())
    assert genes.identify(["Pfs25"]).tolist() == [UNKNOWN]
