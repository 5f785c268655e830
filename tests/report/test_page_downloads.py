"""The files that the page saves, and the workbooks as a spreadsheet program reads them."""

import csv
import shutil
import subprocess

import pandas as pd
import pytest

from gpu_starplast.report.page import limits
from gpu_starplast.report.tables import write_table
from tests.support.awkward_names import MARKUP
from tests.support.browsers import missing
from tests.support.page_space import HUB, IDS, page_space

openpyxl = pytest.importorskip("openpyxl")


def read_csv(path):
    """Without the apostrophes that keep text from being run."""
    table = pd.read_csv(path, keep_default_na=False)
    return table.replace("^'", "", regex=True)


@pytest.mark.parametrize("layer", [None, "Families"])
def test_a_download_is_the_table_of_the_command(reader, layer):
    gaps = page_space().gaps(limits.GAPS, layer=layer)
    name = f"gaps_{layer}.csv" if layer else "gaps.csv"
    path = reader.open("gaps", layer or "").download("#gaps-downloads", "CSV", name)
    clipped = ["product_a", "product_b"]
    assert read_csv(path).columns.tolist() == gaps.columns.tolist()
    pd.testing.assert_frame_equal(
        read_csv(path).drop(columns=clipped),
        gaps.drop(columns=clipped),
        check_dtype=False,
        atol=1e-5,
    )
    with path.open(encoding="utf-8-sig") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'@x", "'-ve", '\'=SUM(A1), "quoted"\nline two', MARKUP} <= cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_the_other_views_download_what_they_show(reader):
    space = page_space()
    modules = read_csv(reader.open("modules").download("#modules-downloads", "CSV", "modules.csv"))
    columns = ["module", "gene", "status", "known_set", "size", "top_evidence"]
    assert modules[columns].to_dict() == space.modules().members[columns].to_dict()

    listed = [IDS[gene] for gene in space.contents.standards["Families"].genes_of(0)]
    reader.open("list", ",".join(listed))
    sets = read_csv(reader.download("#enriched-downloads", "CSV", "enrichment.csv"))
    expected = space.enrich(listed).sets[sets.columns]
    pd.testing.assert_frame_equal(sets, expected, check_dtype=False, atol=0)
    candidates = read_csv(reader.download("#list-downloads", "CSV", "candidates.csv"))
    assert candidates["gene"].tolist()[:50] == reader.genes("#list-table a")
    methods = reader.open("evaluation").download("#methods-downloads", "Text", "methods.txt")
    assert methods.read_text(encoding="utf-8") == space.methods()


def check_workbook(path, table):
    """Names that look like dates and formulas are still text, and figures are numbers."""
    header, *rows = openpyxl.load_workbook(path).active.rows
    columns = dict(zip((cell.value for cell in header), zip(*rows, strict=True), strict=True))
    assert list(columns) == table.columns.tolist()
    assert [cell.value or "" for cell in columns["symbol_b"]] == table["symbol_b"].tolist()
    assert {"SEPT2", "=1+1"} <= set(table["symbol_b"])
    assert not any(cell.data_type in "fd" for row in rows for cell in row)
    probabilities = [cell.value for cell in columns["probability"]]
    assert probabilities == pytest.approx(table["probability"].tolist(), abs=1e-5)


def test_a_workbook_keeps_text_as_text(reader):
    path = reader.open("gaps").download("#gaps-downloads", "Excel", "gaps.xlsx")
    check_workbook(path, page_space().gaps(limits.GAPS))


def test_libreoffice_opens_the_workbooks_of_the_page_and_of_the_commands(reader, tmp_path):
    if not (office := shutil.which("soffice")):
        missing("LibreOffice (soffice) on PATH")
    preys = page_space().neighbours(HUB, recorded_in="pulldown")
    reader.open("gene", HUB, among="pulldown")
    of_page = reader.download("#gene-downloads", "Excel", "HUB1_neighbours_pulldown.xlsx")
    write_table(preys, of_command := tmp_path / "command.xlsx")
    # Saved again, they hold what LibreOffice made of each cell.
    profile, saved = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", tmp_path / "saved"
    conversion = ["--headless", "--convert-to", "xlsx", "--outdir", saved, of_page, of_command]
    subprocess.run([office, profile, *conversion], check=True, capture_output=True, timeout=180)
    check_workbook(saved / of_page.name, preys.drop(columns="weight"))
    check_workbook(saved / of_command.name, preys)
