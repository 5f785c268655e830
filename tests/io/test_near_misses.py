"""Files that resemble an edge list, a table or a known format, and need a closer look."""

import pytest

import gpu_starplast as gs
from tests.support.lab_files import known_dataset

GENES, EDGES = known_dataset(0)
NETWORK = [(a.symbol, b.symbol) for a, b, _ in EDGES]
GAF = "DB¦{a.accession}¦{a.symbol}¦¦GO:000{k}¦PMID:1¦IEA¦¦C¦{quote}A kinase¦¦protein¦taxon:1¦¦DB"


def text(header, row, *, pairs=False):
    """A row for each gene or each edge. `k` sorts the rows into two classes."""
    items = [e[:2] for e in EDGES] if pairs else zip(GENES, GENES[1:] + GENES[:1], strict=True)
    rows = (
        row.format(a=a, b=b, c=GENES[(n + 5) % 14], n=n, m=n + 1, k=n % 2, quote='"' * (n == 3))
        for n, (a, b) in enumerate(items)
    )
    return "".join(f"{line}\n".replace("¦", "\t") for line in (header, *rows) if line)


@pytest.mark.parametrize(
    ("use", "content", "message"),
    [
        ("edges", text("", "{a.symbol}¦GO:000{k}"), "holds the ids of terms"),
        ("edges", text("", "chr{m}¦{m}00¦{m}99¦{a.symbol}¦0¦+"), "holds chromosomes"),
        ("edges", text("", "ENSG{a.number:011}¦{a.symbol}"), "needs two columns of genes"),
        ("edges", text("", "{a.symbol}¦{b.symbol}¦{c.symbol}"), "Give each pair a row"),
        ("edges", text("Peptide,Proteins", "AKR{n},{a.fasta} (4)-{b.fasta} (9)/"), "needs two"),
        ("edges", text("jobs,iptm", "{a.symbol},0.5"), "no job of two proteins"),
        ("edges", "A1 B1 {}\nA1 B2\n", "'A1 B2' is not two genes and their attributes"),
        ("edges", text("a,b,note", "{a.symbol},{b.symbol},{quote}x"), "line 5: a quotation mark"),
        ("tables", text("", "{a.symbol}¦{b.symbol}¦0.5", pairs=True), "holds edges"),
        ("tables", text("Overlap,p", "{m}/30,0.5"), "Overlap holds fractions"),
        ("tables", text("id,x", "{n},0.5").replace("\n3,", "\n17,"), "id holds row numbers"),
        ("tables", text("!Series_title¦A\nID_REF¦GSM1", "{m}¦0.5"), "numbers the array's spots"),
        ("known", text("Ribosome,Cycle,Cilium", "{a.symbol},{b.symbol},{c.symbol}"), "as GMT"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_refusals(write, use, content, message):
    files = {"edges": [NETWORK]} if use == "known" else {}
    with pytest.raises(gs.InputError, match=f"x.txt.*{message}"):
        gs.load_dataset(**files, **{use: [write("x.txt", content)]})


@pytest.mark.parametrize(
    ("content", "sets", "members"),
    [
        (text("!a remark\n" * 300, GAF), 2, 14),
        (
            text("symbol¦qualifier¦go_id", "{a.symbol}¦enables¦GO:{k}") + "ACT9\tNOT|x\tGO:1\n",
            2,
            14,
        ),
        (text("", "A set {n}¦¦{a.symbol}¦{b.symbol}").replace("\n", "\tIDLE1\n", 2), 14, 28),
        (text("", "Set{n}¦na¦{a.symbol}¦{b.symbol}").replace("\n", "\tIDLE1\n", 2), 14, 28),
        (text("complex,members", "K{n},{a.fasta};{b.fasta}"), 14, 28),
        (text("Complex id;subunits (Entrez IDs)", "9{n};{a.number},({b.number},77)"), 14, 28),
    ],
    ids=[
        "long GAF head and stray quote",
        "NOT",
        "GMT as text",
        "with na",
        "FASTA ids",
        "early CORUM",
    ],
)
def test_standards(write, content, sets, members):
    aliases = {str(name): g.symbol for g in GENES for name in (g.accession, g.number)}
    content = content.replace("ACT9", GENES[0].symbol)
    data = gs.Dataset.from_frames(
        genes=[g.symbol for g in GENES],
        aliases=aliases,
        edges={"net": NETWORK},
        known={"x": write("x.txt", content)},
    )
    assert (len(data.standards["x"].names), len(data.standards["x"].members)) == (sets, members)


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("N_unmapped¦5\nN_noFeature¦4", "{a.symbol}¦{m}0", ["column_2"]),
        ("hgnc_id,symbol,prev_symbol,omim_id,x", "HGNC:{n},{a.symbol},,6{n},{n}.5", ["x"]),
        ("ID_REF¦IDENTIFIER¦GSM1", "{n}_at¦{a.symbol}¦0.{m}", ["GSM1"]),
        ("All genes\ngene¦symbol¦place", "{a.symbol}¦¦nucleus", []),
        ("SUID,name,BioReplicate,x", "7{n},{a.symbol},1,0.{m}", ["x"]),
        (
            "Protein ID¦Gene¦Razor Intensity¦Indistinguishable Proteins¦a¦b¦c¦d",
            "{a.accession}¦{a.symbol}¦9¦¦1¦2¦3¦{n}",
            ["a", "b", "c", "d"],
        ),
    ],
)
def test_measurements(write, header, row, columns):
    data = gs.load_dataset(edges=[NETWORK], tables=[write("x.txt", text(header, row))])
    assert len(data.genes) == len(GENES) and list(data.measurements) == columns


@pytest.mark.parametrize(
    ("header", "row", "strongest"),
    [
        ("", "{a.symbol}¦{b.symbol}¦{m}000000", -1),
        ("", "{a.symbol}¦{b.symbol}¦pulldown¦{m}0", -1),
        ("", "{a.symbol}¦{b.symbol}¦Activation¦2298315{m}", None),
        ("sequence1¦sequence2¦score", "{a.symbol}¦{b.symbol}¦{m}.5", -1),
        ("Peptide 1¦Peptide 2¦Left¦Right¦score", "AK{n}¦AK{m}¦{a.symbol}¦{b.symbol}¦{m}.5", -1),
        ("a¦b¦euclidean", "{a.symbol}¦{b.symbol}¦{m}.5", 0),
        ("Bait¦Prey¦AvePSM¦Z¦WD", "{a.symbol}¦{b.symbol}¦3¦1.5¦{m}.5", -1),
    ],
)
def test_weights(write, edges_of, header, row, strongest):
    edges = edges_of(gs.load_dataset(edges=[write("x.txt", text(header, row, pairs=True))]))
    assert len(edges) == len(EDGES)
    if strongest is None:
        assert set(edges.values()) == {1}
    else:
        assert set(max(edges, key=edges.get)) == set(NETWORK[strongest])
