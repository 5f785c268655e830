"""The page as a reader meets it: a file opened in Chromium, with real clicks and keys."""

import csv
import shutil
from xml.etree import ElementTree

import pytest

import gpu_starplast as gs
from gpu_starplast.report.page import content, pairs
from tests.support.awkward_names import ALIAS, CITATION, MARKUP, awkward_space
from tests.support.organisms import planted_space

webdriver = pytest.importorskip("selenium.webdriver")
waiting = pytest.importorskip("selenium.webdriver.support.wait")
openpyxl = pytest.importorskip("openpyxl")

LAPTOP, PHONE = (1366, 900), (360, 740)
HUB = "G000007"


class Reader:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, path, place="", size=LAPTOP):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{place}")
        self.until(lambda: not self.texts("#waiting"))
        return self

    def until(self, holds):
        return waiting.WebDriverWait(self.driver, 20, 0.01).until(lambda _: holds())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, value):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {value})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def genes(self, selector):
        return self.each(
            selector, "new URLSearchParams(it.getAttribute('href').slice(1)).get('gene')"
        )

    def gap_rows(self):
        ends = self.genes("#gaps-table a")
        return list(zip(ends[::2], ends[1::2], strict=True))

    def download(self, holder, format, name):
        (self.downloads / name).unlink(missing_ok=True)
        self.find(f"{holder} [title$={format}]").click()
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size)
        return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not (program and (driver_program := shutil.which("chromedriver"))):
        pytest.skip("needs chromium and chromedriver on PATH (apt install chromium-driver)")
    options, downloads = webdriver.ChromeOptions(), tmp_path_factory.mktemp("downloads")
    options.binary_location = program
    # Containers run as root, with little shared memory. No host name resolves: this is offline.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "disable-smooth-scrolling"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Given the driver's path, Selenium does not go looking for one to download.
    with webdriver.Chrome(options, webdriver.ChromeService(driver_program)) as driver:
        saving = {"behavior": "allow", "downloadPath": str(downloads)}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        yield Reader(driver, downloads)


@pytest.fixture
def reader(browser):
    """A script error, or any attempt to load something, leaves a line in the console."""
    yield browser
    assert browser.driver.get_log("browser") == []


@pytest.fixture(scope="module")
def space():
    return awkward_space()


@pytest.fixture(scope="module")
def page(space, tmp_path_factory):
    gs.write_page(space, path := tmp_path_factory.mktemp("page") / "page.html")
    return path


def test_search_by_id_symbol_alias_and_description(reader, page):
    box = reader.open(page).find("#search")
    for query, found in {
        "g000007": ["HUB1"],
        "hub1": ["HUB1", "HUB10"],
        ALIAS: ["HUB1"],
        "phosphatase lonely": ["HUB1"],
        "nothing(": [],
    }.items():
        box.clear()
        box.send_keys(query)
        assert reader.texts("#matches b") == found
    assert "No gene matches" in reader.text("#match-count")
    box.clear()
    box.send_keys("G0")
    assert "The first 50 of 400 genes" in reader.text("#match-count")
    box.clear()
    box.send_keys("hub1", webdriver.Keys.DOWN, webdriver.Keys.ENTER)
    reader.until(lambda: reader.text("#gene-name") == "HUB10")
    box.send_keys(ALIAS)
    reader.find("#matches li").click()
    reader.until(lambda: reader.text("#gene-name") == "HUB1")


def test_the_network_tells_measured_from_inferred_and_leads_on(reader, page, space):
    reader.open(page, f"gene={HUB}")
    everyone = space.neighbours(HUB, len(space.genes))
    looks = {}
    for kind, rows in everyone.groupby("kind"):
        assert reader.genes(f".node.{kind}") == rows["gene_b"].head(pairs.PARTNERS).tolist()
        style = "[getComputedStyle(it).stroke, getComputedStyle(it).strokeDasharray != 'none']"
        (looks[kind],) = set(map(tuple, reader.each(f".edge.{kind} .stroke", style)))
    assert looks["measured"][0] != looks["inferred"][0]
    assert (looks["measured"][1], looks["inferred"][1]) == (False, True)
    assert f"{(everyone['kind'] == 'measured').sum()} measured partners" in reader.text("#gene-cut")

    neighbour = reader.genes(".node")[0]
    reader.find(".node circle").click()
    reader.until(lambda: reader.text("#gene-about").startswith(neighbour))
    reader.driver.back()
    reader.until(lambda: reader.text("#gene-name") == "HUB1")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_a_click_on_an_edge_shows_its_evidence(reader, page, space, size):
    reader.open(page, f"gene={HUB}", size)
    assert reader.find("#gene-evidence").is_displayed() == (size == LAPTOP)
    reader.find(".spoke.measured").click()
    assert reader.find("#gene-evidence").is_displayed()
    a, b = reader.genes("#gene-evidence .ends a")
    assert (a, b) == (HUB, reader.genes(".node.measured")[0])
    assert reader.text("#gene-evidence strong") == f"{space.edge_strength(a, b):.3f}"
    assert reader.text("#gene-evidence .badge") == "measured"

    expected = space.evidence(a, b)
    numbers = [
        float(text.replace("\N{MINUS SIGN}", "-"))
        for text in reader.texts("#gene-evidence .number")
    ]
    assert reader.texts("#gene-evidence .label span")[:5] == expected["title"][:5].tolist()
    assert numbers[:5] == pytest.approx(expected["contribution"][:5].tolist(), abs=0.0051)
    assert sum(numbers) == pytest.approx(expected["contribution"].sum(), abs=0.06)
    widths = reader.each("#gene-evidence .track :last-child", "it.getBoundingClientRect().width")
    assert widths[1] / widths[0] == pytest.approx(abs(numbers[1] / numbers[0]), abs=0.02)
    assert CITATION in reader.texts("#gene-evidence .label small")
    assert set(reader.texts("#gene-evidence .label a")) == {"PMID 123"}
    if size == PHONE:
        reader.find("#gene-evidence .close").click()
        assert not reader.find("#gene-evidence").is_displayed()


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_every_view_fits_the_screen_and_text_stays_text(reader, page, size):
    reader.open(page, "gene=G000000", size)
    assert reader.text("#gene-about") == f"G000000 · {MARKUP}"
    outside = "it.getBoundingClientRect().left < 0 || it.getBoundingClientRect().right > innerWidth"
    assert not any(reader.each("#network text", outside))
    for view in ("gene", "gaps", "evaluation"):
        reader.find(f"#tab-{view}").click()
        reader.until(reader.find(f"#view-{view}").is_displayed)
        assert reader.each("html", "it.scrollWidth <= it.clientWidth") == [True]
        assert reader.find("#meaning").is_displayed()
    assert not reader.texts("img")
    assert reader.driver.title.startswith(MARKUP)
    assert reader.text("h1") == MARKUP


def test_gaps_sort_filter_and_follow_the_layer(reader, page, space):
    def rows(frame):
        return list(zip(frame["gene_a"], frame["gene_b"], strict=True))

    gaps = space.gaps(content.GAPS)
    assert reader.open(page, "gaps").gap_rows() == rows(gaps)[:50]
    reader.find("#gaps-more").click()
    assert reader.gap_rows() == rows(gaps)[:100]
    reader.find("#gaps-table tr:nth-child(70) a").click()
    reader.until(reader.find("#view-gene").is_displayed)
    reader.driver.back()
    reader.until(reader.find("#view-gaps").is_displayed)
    top = reader.each("#gaps-table tr:nth-child(70)", "it.getBoundingClientRect().top")
    assert 0 <= top[0] < LAPTOP[1]
    reader.find("#gaps-table th.number button").click()
    assert reader.gap_rows() == rows(gaps)[::-1][:100]
    reader.find("#gaps-table th.number button").click()

    reader.find("#gaps-filter").send_keys("SEPT2 -bell")
    texts = gaps["symbol_a"] + gaps["symbol_b"] + gaps["product_a"] + gaps["product_b"]
    kept = gaps[texts.str.contains("SEPT2") & ~texts.str.contains("bell")]
    assert reader.gap_rows() == rows(kept)[:50] != []
    least = round(kept["probability"].iloc[10], 4)
    reader.find("#gaps-least").send_keys(str(least))
    assert reader.gap_rows() == rows(kept[kept["probability"] >= least])

    reader.open(page, "gaps").find("#gaps-layer [value=xlms]").click()
    gaps = space.gaps(content.GAPS, layer="xlms")
    reader.until(lambda: reader.gap_rows() == rows(gaps)[:50])
    reader.find("#gaps-table tr:nth-child(3) td.number").click()
    assert reader.text("#gaps-evidence strong") == f"{gaps['probability'].iloc[2]:.3f}"
    (rate,) = space.report.hit_rates().query("layer == 'xlms'").itertuples()
    assert f"{rate.hits} of the {rate.top} best pairs" in reader.text("#hit-rates")


def test_downloads_hold_the_whole_list_as_text(reader, page, space):
    gaps = space.gaps(content.GAPS)
    reader.open(page, "gaps")
    with reader.download("#gaps-downloads", "CSV", "gaps.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert header == gaps.columns[:10].tolist()
    assert [row[3] for row in rows] == gaps["gene_b"].tolist()
    assert [float(row[6]) for row in rows] == pytest.approx(gaps["probability"].tolist(), abs=1e-6)
    cells = {cell for row in rows for cell in row}
    assert {"'=1+1", "'@x", "'-ve", '\'=SUM(A1), "quoted"\nline two', MARKUP} <= cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)

    sheet = openpyxl.load_workbook(reader.download("#gaps-downloads", "Excel", "gaps.xlsx")).active
    assert [cell.value for cell in sheet["B"]] == ["symbol_a", *gaps["symbol_a"]]
    assert {cell.data_type for cell in (*sheet["B"], *sheet["C"])} == {"s"}
    assert sheet["G2"].value == pytest.approx(gaps["probability"].iloc[0], abs=1e-6)

    picture = reader.open(page, f"gene={HUB}").download(
        "#gene-downloads", "SVG", "HUB1_neighbours.svg"
    )
    assert {"HUB1", "measured", "inferred"} <= set(ElementTree.parse(picture).getroot().itertext())


def test_the_evaluation_draws_the_report(reader, page, space):
    report = space.report
    reader.open(page, "evaluation")
    assert reader.text("#verdict") == report.facts["verdict"]
    assert not reader.find("#warning").is_displayed()
    nulls = report.frame().query("model == 'integrated'")
    assert reader.texts("#chart-nulls .main .number") == [f"{x:.3f}" for x in nulls["auroc"]]
    reader.find("#layers-null [value=random]").click()
    layers = report.per_layer().query("model == 'detailed' and null == 'random'")
    assert reader.texts("#chart-layers .main .number") == [f"{x:.3f}" for x in layers["auroc"]]
    bins = report.reliability().query("model == 'integrated'")
    assert len(reader.texts("#chart-reliability circle")) == len(bins)
    reader.find("#chart-weights button").click()
    assert reader.texts("#chart-weights .label span") == report.weights()["title"].tolist()


def test_a_gene_without_data_and_an_unknown_one(reader, page):
    reader.open(page, "gene=absent").find("#search").send_keys("Z #", webdriver.Keys.ENTER)
    reader.until(lambda: reader.text("#gene-name") == "Z #&=%")
    assert "no neighbours" in reader.text("#gene-cut")
    assert not reader.find("#gene-evidence").is_displayed()
    assert "No gene has the id absent" in reader.open(page, "gene=absent").text("#gene-about")


def test_a_poor_or_shortened_space_says_so(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_PAIRS", 2000)
    monkeypatch.setattr(content, "GAPS", 20)
    noise = gs.build(gs.null_organism(), model="logistic", search="candidates", backend="numpy")
    gs.write_page(noise, tmp_path / "noise.html")
    reader.open(tmp_path / "noise.html")
    assert noise.report.facts["verdict"] in reader.find("#warning").text
    assert "fewer than usual" in reader.text("#gene-cut")
    assert "among the pairs that the space stores" in reader.text("#gene-cut")
    assert reader.open(tmp_path / "noise.html", "gaps").text("#gaps-count").startswith("0 gaps")
    gs.write_page(planted_space(), tmp_path / "short.html")
    assert "cut short at 20" in reader.open(tmp_path / "short.html", "gaps").text("#gaps-count")
