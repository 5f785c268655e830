"""However a table was saved, it reads as the clean file does."""

import bz2
import gzip
import io
import random
import unicodedata
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import gpu_starplast as gs
from gpu_starplast.io.drafting import draft_manifest


def clean_rows(kind, rng):
    """A header and rows, with systematic ids or with symbols."""
    symbols = [
        "ACTB",
        "TP53",
        "MYC",
        "EGFR",
        "KRAS",
        "JUN",
        "FOS",
        "AKT1",
        "SRC",
        "TF",
        "BRAF",
        "NKX2-1",
        "C8orf37",
        "ID2",
    ]
    genes = rng.choice([symbols, [f"TGME49_2{n:05}" for n in range(14)]])
    number = lambda: str(round(rng.uniform(0.1, 9), rng.choice([1, 2, 4])))  # noqa: E731
    if kind == "edges":
        pairs = rng.sample([(a, b) for a in genes for b in genes if a < b], 25)
        return ["gene_a", "gene_b", "weight"], [[a, b, number()] for a, b in pairs]
    rows = [[gene, number(), rng.choice(["", "-" + number(), number()])] for gene in genes]
    return ["gene_id", "early", "late"], rows


def text(header, rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in [*filter(None, [header]), *rows])


def edited(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def workbook(*rows):
    content = io.BytesIO()
    cells = edited(rows, lambda c: float(c) if c.lstrip("-").replace(".", "").isdigit() else c)
    pd.DataFrame([[*row, "", "", ""][:3] for row in cells]).to_excel(
        content, header=False, index=False
    )
    return content.getvalue()


def parquet(header, rows):
    return pd.read_csv(io.StringIO(text(header, rows))).to_parquet()


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("inner.txt", content)
    return archive.getvalue()


def numbered(rows):
    return [[str(number), *row] for number, row in enumerate(rows, start=1)]


FORMS = {
    "tabs": lambda h, r: text(h, r, "\t"),
    "spaces": lambda h, r: text(h, edited(r, lambda c: c or "NA"), " "),
    "aligned": lambda h, r: text(h, edited(r, lambda c: c.rjust(16)), " "),
    "decimal comma": lambda h, r: text(h, r, ";").replace(".", ","),
    "decimal comma and spaces": lambda h, r: text(h, r, " ").replace(".", ","),
    "byte-order mark": lambda h, r: text(h, r).encode("utf-8-sig"),
    "utf-16": lambda h, r: text(h, r, "\t").encode("utf-16"),
    "windows": lambda h, r: ("Dose in µM\n" + text(h, r)).replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda h, r: text(h, r).replace("\n", "\r"),
    "title": lambda h, r: "Table S1. Hits, by gene\nExported:,2024\n,,\n\n" + text(h, r),
    "title and spaces": lambda h, r: "Hits from the screen\n" + text(h, r, " ") + "Made by us\n",
    "comments": lambda h, r: "# made, today\n#" + text(h, r[:5]) + "# more\n" + text([], r[5:]),
    "row above the header": lambda h, r: ",Screen 1,\n" + text(h, r),
    "row of units": lambda h, r: text(h, [["", "", "(log2)"], *r]),
    "footnotes": lambda h, r: text(h, r) + "\n* not significant\nMeans of 3, 4, 5, or 6 runs\n",
    "total": lambda h, r: text(h, [*r, ["Total", "", "99"]]),
    "empty rows": lambda h, r: text(h, [*r[:3], [], ["", "", ""], *r[3:], [" "]]),
    "no header": lambda h, r: text([], r),
    "header twice": lambda h, r: text(h, r[:9]) + text(h, r[9:]),
    "row numbers": lambda h, r: text(["", *h], numbered(r)),
    "row numbers alone": lambda h, r: text([], numbered(r)),
    "from R": lambda h, r: text(h, edited(numbered(r), lambda c: f'"{c}"' if c else "NA"), " "),
    "stray spaces": lambda h, r: text([f"{c} " for c in h], edited(r, lambda c: f" {c} ")),
    "empty words": lambda h, r: text(h, edited(r, lambda c: c or "#DIV/0!")),
    "dashes": lambda h, r: text(h, edited(r, lambda c: c or "-"), "\t"),
    "short rows": lambda h, r: text(h, r).replace(",\n", "\n"),
    "trailing separator": lambda h, r: text(h, r).replace("\n", ",\n"),
    "minus sign": lambda h, r: text(h, r).replace(",-", ",\u2212"),
    "transcripts": lambda h, r: text(h, [[f"{row[0]}-t26_1", *row[1:]] for row in r]),
    "rows twice": lambda h, r: text(h, r + r[:4] + r[:2]),
    "gzip": lambda h, r: gzip.compress(text(h, r).encode()),
    "bzip2 and bars": lambda h, r: bz2.compress(text(h, r, "|").encode()),
    "zstd": lambda h, r: pa.compress(text(h, r).encode(), "zstd", asbytes=True),
    "zip": lambda h, r: zipped(text(h, r)),
    "parquet": parquet,
    "gzipped parquet": lambda h, r: gzip.compress(parquet(h, r)),
    "workbook": lambda h, r: workbook(["Table S2"], [], h, *r, [], ["See the methods"]),
}


@pytest.mark.parametrize("kind", ["edges", "tables"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(write, assert_same, kind, form):
    for seed in range(2):
        rng = random.Random(f"{form}{seed}")
        header, rows = clean_rows(kind, rng)
        clean = gs.load_dataset(**{kind: [write("clean.csv", text(header, rows))]})
        rng.shuffle(rows)
        saved = write("saved.dat", FORMS[form](header, rows))
        assert_same(gs.load_dataset(**{kind: [saved]}), clean)


def test_a_header_over_two_rows_names_columns_by_both(write):
    path = write("t.csv", "Gene,Mouse,,Dish,\n,r1,r2,r1,r2\nG1,1,2,3,4\nG2,5,6,7,8\n")
    data = gs.load_dataset(tables=[path])
    assert list(data.measurements) == ["Mouse r1", "Mouse r2", "Dish r1", "Dish r2"]
    assert data.measurements.to_numpy().tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize("first", ["gene", ""])
def test_time_points_may_head_columns(write, first):
    data = gs.load_dataset(tables=[write("t.csv", f"{first},0,4\nG1,1,2\nG2,5,6\nG3,0,4\n")])
    assert data.measurements.to_dict("list") == {"0": [1, 5, 0], "4": [2, 6, 4]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "999", "12,345.5"], [1234, 999, 12345.5]),
        (["1,234", "999", "0,5"], [1.234, 999, 0.5]),
        (["1.234,5", "14.000", "1 234,5"], [1234.5, 14000, 1234.5]),
        (["<0.001", "5%", "(2)"], [0.001, 5, -2]),
        (["TRUE", "false", "1E3"], [1, 0, 1000]),
    ],
)
def test_numbers_as_locales_write_them(write, cells, values):
    rows = [["gene", "x"], *([f"G{n}", cell] for n, cell in enumerate(cells))]
    assert gs.load_dataset(tables=[write("t.tsv", rows, "\t")]).measurements["x"].tolist() == values


def test_every_sheet_with_genes_is_an_experiment(organism, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "screens.xlsx") as book:
        pd.DataFrame({"Legend": ["What the columns mean"]}).to_excel(book, sheet_name="Read me")
        for name, value in (("In vivo", 1.5), ("In vitro", 2.5)):
            frame = pd.DataFrame({"Gene": ["abc1", "G002"], "fit": [value, 0]})
            frame.to_excel(book, sheet_name=name, index=False)
    data = organism(tables=[path])
    assert list(data.experiments) == ["genes", "screens_In_vivo", "screens_In_vitro"]
    assert data.measurements.iloc[0].tolist() == [0.1, 1.5, 2.5]
    assert any("Left out: screens.xlsx, sheet Read me" in note for note in data.notes)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_are_read_or_refused_and_never_crash(write, seed):
    rng = random.Random(seed)
    for _ in range(25):
        kind = rng.choice(["edges", "tables"])
        content = FORMS[rng.choice([*FORMS][:-1])](*clean_rows(kind, rng))
        content = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(rng.choice([1, 3, 30])):
            place = rng.randrange(len(content))
            content[place : place + rng.choice([0, 1, 9])] = rng.choice(
                [b'"', b",", b"\n", b"\xff", b" "]
            )
        try:
            data = gs.load_dataset(
                **{kind: [write("x.txt", bytes(content[: rng.choice([9, 99, None])]))]}
            )
        except gs.InputError as error:
            assert "x.txt" in str(error)
        else:
            assert data.genes.table["id"].is_unique and len(data.measurements) == len(data.genes)


@pytest.mark.parametrize("shown", ["0,{}", "1.234.56{}"])
@pytest.mark.parametrize(("row", "column"), [(290, 1), (150, 59)])
@pytest.mark.parametrize(
    ("separator", "count", "read"),
    [(";", 0, 2.418), (";", 1, None), (";", 6, 2418), ("\t", 1, 2.418), ("\t", 6, None)],
)
def test_late_numbers_settle_the_decimal_mark_or_leave_it_in_doubt(
    write, shown, row, column, separator, count, read
):
    cells = [["2.418", *["7"] * 59] for _ in range(300)]
    for number in range(count):
        cells[row + number][column] = shown.format(number)
    header = ["gene", *(f"s{n}" for n in range(60))]
    path = write("t.csv", [header, *([f"G{n}", *each] for n, each in enumerate(cells))], separator)
    if read:
        assert set(gs.load_dataset(tables=[path]).measurements.s0) == {read}
    else:
        with pytest.raises(gs.InputError, match="decimal mark in doubt"):
            gs.load_dataset(tables=[path])


def test_labels_do_not_show_the_decimal_mark(write):
    path = write("t.tsv", "gene\tx\tsite\nG1\t2.418\tER\nG2\t3\tER\nG3\t4\tER\nG4\t5\t1,2\n")
    assert gs.load_dataset(tables=[path]).measurements["x"][0] == 2.418


def test_two_marks_that_nothing_tells_apart_are_refused_between_semicolons(write):
    rows = [["gene", "n", "x"], ["G1", "2.418", "1,512"], ["G2", "17", "3"]]
    with pytest.raises(gs.InputError, match=r"both 2\.418 and 1,512"):
        gs.load_dataset(tables=[write("t.csv", rows, ";")])
    data = gs.load_dataset(tables=[write("t.tsv", rows, "\t")])
    assert data.measurements.iloc[0].tolist() == [2.418, 1512]


@pytest.mark.parametrize("header", ["left,right", "Kinase,Substrate", "col1,col2", "UP,DOWN"])
def test_a_first_row_that_may_be_headings_or_genes_is_refused(write, edges_of, header):
    path = write("e.csv", f"{header}\ntp53,mdm2\nmdm2,myc\nmyc,max\n")
    with pytest.raises(gs.InputError, match=r"e\.csv: .* headings or genes"):
        gs.load_dataset(edges=[path])
    listed = gs.Dataset.from_frames([path], genes=["tp53", "mdm2", "myc", "max"])
    assert len(edges_of(listed)) == 3
    table = write("t.csv", f"gene,x\n{header.split(',')[0]},1\ntp53,2\nmyc,3\nmax,4\nmdm2,5\n")
    assert len(edges_of(gs.load_dataset(edges=[path], tables=[table]))) == 4


@pytest.mark.parametrize(
    "rows",
    ["myc,max\nmax,mad\n", "tp53,mdm2\nmyc,max\nmax,mad\n", "FOS,JUN\nMYC,MAX\nMAX,C1orf43\n"],
)
def test_a_first_row_like_the_others_is_an_edge(write, edges_of, rows):
    assert len(edges_of(gs.load_dataset(edges=[write("e.csv", rows)]))) == rows.count("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["\x1b[0m", "µM", "5\u20137 °C", "Müller\u2019s", "±†"])
def test_text_is_read_in_its_own_encoding(write, encoding, word):
    path = write("t.csv", f"gene,product,x\nG1,a {word},1\nG2,b,2\n".encode(encoding))
    read = gs.load_dataset(tables=[path]).genes.table["description"][0]
    assert read == unicodedata.normalize("NFKC", f"a {word}")


@pytest.mark.parametrize("form", FORMS)
def test_the_choices_that_init_writes_down_read_the_same(write, tmp_path, assert_same, form):
    rng = random.Random(form)
    for kind in ("edges", "tables"):
        path = write("saved.dat", FORMS[form](*clean_rows(kind, rng)))
        files = {"edges": [], "tables": [], kind: [path]}
        drafted, _ = draft_manifest(tmp_path, dataset=None, known=[], **files)
        assert "parquet" in form or "decimal = " in drafted
        assert_same(gs.load_dataset(write("dataset.toml", drafted)), gs.load_dataset(**files))
