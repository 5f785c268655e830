"""Invented inputs in the shape of real tools' files, each easy to take for something else.

The right readings are model-labelled.
"""

from pathlib import Path

import pytest

import gpu_starplast as gs

FOLDER = Path(__file__).with_name("misread")
TABLES = ("screen", "genes", "info", "uniprot", "proteinGroups", "series_matrix", "x")
LFQ, GSM = ["LFQ intensity A", "LFQ intensity B"], ["GSM1", "GSM2", "GSM3"]


def load(case):
    files = sorted((FOLDER / case).iterdir())
    if (FOLDER / case / "dataset.toml").exists():
        return gs.load_dataset(FOLDER / case, backend="numpy")
    tables = [each for each in files if each.stem in TABLES]
    return gs.load_dataset(edges=[each for each in files if each not in tables], tables=tables)


@pytest.mark.parametrize(
    ("case", "genes", "edges", "columns", "note"),
    [
        ("adjacency_make_names", 12, {"measured": 24}, [], ""),
        ("alphapulldown", 12, {"measured": 24}, [], "read as AlphaPulldown"),
        ("biogrid_taxon", 12, {"measured": 12}, ["fitness"], "kept taxon 1111"),
        ("bioplex", 12, {"measured": 24}, ["fitness"], "read as BioPlex"),
        ("blast_m8", 12, {"measured": 24}, [], "read as BLAST"),
        ("corum_table", 6, {"annotation": 7}, [], ""),
        ("dissimilarity", 73, {"measured": 40}, [], "smaller is taken as stronger"),
        ("fasta_header_ids", 12, {"measured": 24}, ["fitness"], ""),
        (
            "featurecounts_correlate",
            12,
            {"measured": 21},
            [f"{s}.bam" for s in "abcd"],
            "featureCounts",
        ),
        ("fly_names", 10, {"measured": 5}, [], ""),
        ("foldseek_m8", 12, {"measured": 24}, ["fitness"], "Foldseek"),
        ("gaf", 12, {"annotation": 48}, [], "read as GAF"),
        ("geo_series_matrix", 12, {}, GSM, "read as GEO"),
        ("geo_series_symbols", 12, {}, GSM, "read as GEO"),
        ("header_xy", 400, {"measured": 1184}, [], "X and Y are taken as headings"),
        ("log_evalue", 21, {"measured": 20}, [], "smaller is taken as stronger"),
        ("maxquant_id_symbols", 12, {"measured": 24}, LFQ, "contaminants, left out: 2"),
        ("maxquant_reverse", 12, {"measured": 24}, LFQ, "contaminants, left out: 2"),
        ("mitab_brackets", 12, {"measured": 20}, [], ""),
        ("mitab_dosage", 12, {"measured": 15}, [], ""),
        ("mitab_functional", 12, {"annotation": 20}, [], ""),
        ("mitab_not_genes", 13, {"measured": 21}, [], "non-gene, left out: 5"),
        ("saint_prey_accession", 12, {"measured": 24}, ["fitness"], "read as SAINT"),
        ("selfloop_note", 12, {"measured": 24}, [], "self-loops, left out: 1"),
        ("sif_bars", 12, {"measured": 20}, [], ""),
        ("string_api", 12, {"measured": 132, "literature": 66}, [], "not layers: score"),
        ("string_info", 12, {"measured": 24}, ["fitness"], "STRING's protein names"),
        ("uniprot_gene_names", 12, {"measured": 24}, ["Length"], "UniProt"),
        ("xl_decoys", 12, {"measured": 24}, [], "decoys and contaminants, left out: 8"),
        ("xquest_weight", 12, {"measured": 24}, [], ""),
        ("yes_no", 44, {"measured": 23}, [], "rejects, left out: 17"),
    ],
)
def test_the_right_reading(case, genes, edges, columns, note):
    data = load(case)
    kinds = {layer.kind for layer in data.layers.values()}
    counts = {k: sum(len(e) for e in data.layers.values() if e.kind == k) for k in kinds}
    assert (len(data.genes), counts, list(data.measurements)) == (genes, edges, columns)
    assert data.measurements.notna().all(axis=None)
    assert note in " ".join(data.notes) and "match no gene" not in " ".join(data.notes)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("foldseek_evalue", "looks like p-values or e-values.*stronger"),
        ("gff3", "genes.gff3 is a genome annotation"),
        ("h5ad", "AnnData object as a table in Python"),
        ("maxquant_id_entrez", r"proteinGroups.txt: none of its genes \(QAB1"),
    ],
)
def test_the_right_refusal(case, message):
    with pytest.raises(gs.InputError, match=message):
        load(case)


@pytest.mark.parametrize(
    ("case", "pair"), [("blast_m8", ("QAB1", "WEX1")), ("log_evalue", ("QAB0", "QAB1"))]
)
def test_the_best_hit_is_the_strongest_edge(edges_of, case, pair):
    edges = edges_of(load(case))
    assert max(edges, key=edges.get) == pair
