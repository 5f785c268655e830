"""Finding one's way in the page: addresses, names, filters, sorting, a phone and the keyboard."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import gpu_starplast as gs
from gpu_starplast.report.page import limits
from tests.support.awkward_names import ALIAS, MARKUP
from tests.support.browsers import LAPTOP, PHONE, pairs_of
from tests.support.page_space import HUB, IDS, LONELY, page_space

BOX = "it.getBoundingClientRect()"


@pytest.fixture(scope="module")
def space():
    return page_space()


def test_back_and_reloading_keep_the_pair_and_the_place(reader):
    def state():
        return reader.pair(), reader.run("return Math.round(scrollY)"), reader.driver.title

    reader.open("gene", "HUB1").click("#gene-table tr:nth-child(12) td.number")
    pair, depth, title = left = state()
    assert pair == (HUB, reader.genes("#gene-table a")[11]) and depth > 0
    assert title == f"HUB1 · {MARKUP}"
    reader.click("#gene-evidence .ends p + p a")
    assert reader.place() == {"gene": pair[1]} and state()[1] == 0
    reader.back()
    assert state() == left
    reader.reload()
    assert state() == left


def test_the_address_holds_the_filter_the_sort_and_the_length(reader):
    reader.open("gaps", "xlms").type("#gaps-filter", "-histone").click("#gaps-table th.gene button")
    reader.click("#gaps-table .more").click("#gaps-table tr:nth-child(70) td.number")
    rows, (a, b) = reader.gap_rows(), reader.pair()
    assert reader.place() == {
        **{"gaps": "xlms", "filter": "-histone", "sort": "gene", "rows": "100", "a": a, "b": b}
    }
    assert reader.reload().gap_rows() == rows and reader.pair() == rows[69]
    assert reader.driver.title.startswith("Gaps · $_$ <i>xlms")
    assert 0 <= reader.each("#gaps-table .chosen", f"{BOX}.top")[0] < LAPTOP[1]
    assert reader.click("#tab-evaluation").click("#tab-gaps").gap_rows() == rows


def test_advice_follows_the_hit_rate_and_not_the_auroc(reader, space, tmp_path):
    rates = space.report.hit_rates().set_index("layer")
    rates.loc["coexpression", ["hits", "top", "hit_rate"]] = 0, 100, 0.0
    rates.loc["xlms", ["hits", "top", "hit_rate"]] = 80, 100, 0.8
    tables = space.report.tables | {"hit_rates": rates.reset_index()}
    gs.write_page(
        gs.Space(space.contents, replace(space.report, tables=tables)), page := tmp_path / "a.html"
    )
    reader.open("evaluation", page=page)
    cells = reader.each("#trust tbody tr", "[...it.children].map((cell) => cell.textContent)")
    rows = dict(zip(space.layers, cells, strict=True))
    aurocs = space.report.per_layer().query("null == 'configuration'").set_index(["layer", "model"])
    own, default = (aurocs.loc[("coexpression", m), "auroc"] for m in ("detailed", "integrated"))
    assert own > 0.7 and rows["coexpression"][1] == f"0 of 100AUROC {own:.3f}"
    assert rows["coexpression"][2].startswith("Do not rely")
    hits, top = rates.loc["coexpression", ["default_hits", "default_top"]]
    assert rows["coexpression"][3] == f"{hits:.0f} of {top:.0f}AUROC {default:.3f}"
    assert rows["xlms"][2].startswith("Most of its first gaps")
    assert len(reader.texts("#models-used li")) == 3
    assert "Do not rely" in reader.click("#trust a").text("#hit-rates")


@pytest.mark.parametrize("layer", [None, "cofitness"])
def test_a_longer_list_of_gaps_begins_with_the_shorter_one(reader, space, layer):
    reader.open("gaps", layer or "")
    assert reader.gap_rows() == pairs_of(space.gaps(50, layer=layer))
    assert reader.click("#gaps-table .more").gap_rows() == pairs_of(space.gaps(100, layer=layer))
    rate = space.report.hit_rates().set_index("layer").loc["cofitness"]
    stated = f"{rate['hits']:.0f} of the first {rate['top']:.0f}"
    assert (stated if layer else f"{rate['default_hit_rate']:.0%} for") in reader.text("#hit-rates")


def test_the_filter_does_what_was_meant_and_says_so(reader, space):
    gaps = space.gaps(limits.GAPS)
    texts, gene = gaps["product_a"] + gaps["product_b"], gaps["gene_b"][5]
    has_gene, name = (
        gaps[["gene_a", "gene_b"]].isin([gene]).any(axis=1),
        gaps["symbol_b"][5] or gene,
    )
    ribosomal, histone = texts.str.contains("ribosomal"), texts.str.contains("histone")
    alias = f"Former{IDS.index(gene)}"
    assert "minus sign" in reader.open("gaps").text("#gaps-rule")
    for query, kept, rule in [
        ("-ribosomal, -histone", ~ribosomal & ~histone, "No rows with ribosomal or histone. "),
        ("- ribosomal", ~ribosomal, "No rows with ribosomal. "),
        ("Ribosom,histone", ribosomal & histone, "Only rows with Ribosom and histone. "),
        (alias, has_gene, f"Only rows with {alias} ({name}). "),
    ]:
        assert reader.type("#gaps-filter", query).gap_rows() == pairs_of(gaps[kept])[:50] != []
        assert reader.text("#gaps-rule") == rule
    least = gaps["probability"][10:12].mean()
    reader.open("gaps").type("#gaps-least", f"{least:.5f}")
    assert reader.gap_rows() == pairs_of(gaps)[:11]


def test_sorting_and_changing_the_question_keep_the_panel_fresh_and_the_best_first(reader, space):
    best = reader.open("gaps").click("#gaps-table tr:nth-child(5) td.number").gap_rows()
    assert reader.pair() == best[4]
    for _ in range(2):
        rows = reader.click("#gaps-table th.gene button").gap_rows()
        assert rows != best and reader.pair() == rows[0]
    for _ in range(2):
        assert reader.click("#gaps-table th.number button").gap_rows() == best
    reader.click("#gaps-table th.gene button").click("#gaps-table tr:nth-child(3) td.number")
    rows = reader.click("#gaps-layer [value=xlms]").gap_rows()
    assert rows == pairs_of(space.gaps(50, layer="xlms")) and reader.pair() == rows[0]
    probability = space.edge_strength(*rows[0], layer="xlms")
    assert reader.text("#gaps-evidence strong") == f"{probability:.3f}"


def test_names_work_as_on_the_command_line(reader, space):
    names = ["hub1", HUB.lower(), f"{HUB}-t26_1", f"{HUB}.1", ALIAS.upper(), "TgHUB1", "tghub10"]
    names += [' "HUB1" ', "AP2XII-1", "ap2xii\N{EN DASH}1", "MLC1", "Hub1p", "x (HUB10)", LONELY]
    unknown = ["PfHUB1", "HUB", "SEPT2"]
    for name, gene in zip(names, space.genes.identify(names, quietly=True), strict=True):
        assert gene >= 0 and reader.open("gene", name).place() == {"gene": [*IDS, LONELY][gene]}
    assert (space.genes.identify(unknown) < 0).all()
    for name in unknown:
        assert reader.open("gene", name).shows("#no-gene") and not reader.shows("#view-gene")
    assert f"names {len(space.genes.candidates('SEPT2'))} genes" in reader.text("#no-gene h2")
    assert reader.open("gene", "HUB").genes("#no-gene a") == [HUB, IDS[8]]
    assert reader.open("gaps", "XLMS").gap_rows() == pairs_of(space.gaps(50, layer="XLMS"))
    assert reader.open("gene", HUB, layer="families").place()["layer"] == "Families"
    assert "No layer or standard here is called “x”" in reader.open("gaps", "x").text("#gaps-about")


def test_search_by_name_spelling_and_description(reader):
    reader.open("gaps")
    for query, found in {
        HUB.lower(): ["HUB1"],
        "hub1": ["HUB1", "HUB10"],
        "TgAP2XII-1": ["AP2XII1"],
        "phosphatase lonely": ["HUB1"],
        "nothing(": [],
    }.items():
        assert reader.type("#search", query).texts("#matches b") == found
    assert "No gene matches" in reader.text("#match-count")
    assert "The first 50 of 400 genes" in reader.type("#search", "TGME").text("#match-count")
    assert (
        reader.type("#search", "hub1").press("DOWN", "ENTER").settle().text("#gene-name") == "HUB10"
    )
    assert reader.type("#search", ALIAS).click("#matches li").text("#gene-name") == "HUB1"


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_every_view_fits_the_screen_and_text_stays_text(reader, size):
    for view in ("gene", "describe", "gaps", "modules", "list", "evaluation"):
        reader.open(view, {"gaps": "", "list": " ".join(IDS[:40])}.get(view, IDS[0]), size=size)
        assert reader.each("html", "it.scrollWidth <= it.clientWidth") == [True], view
    assert reader.text("#gene-about") == f"{IDS[0]} · {MARKUP}"
    assert not reader.texts("img, main i:not([class])")
    assert reader.text("h1") == MARKUP and reader.driver.title == f"Evaluation · {MARKUP}"


def test_on_a_phone_kinds_differ_and_ids_stay_whole(reader):
    reader.open("gaps", "xlms", size=PHONE, rows=300)
    style = "(({color, borderStyle}) => color + borderStyle)(getComputedStyle(it))"
    looks = reader.each("#gaps-table .badge:first-child", f"[it.innerText, {BOX}.width && {style}]")
    assert set(dict(looks)) == {"measured", "annotated", "inferred"}
    assert len(set(dict(looks).values())) == 3 and all(look for _, look in looks)
    is_whole = f"{BOX}.height < 26 && it.scrollWidth <= it.clientWidth"
    assert all(reader.each("#gaps-table :is(.name, .id)", is_whole))

    reader.open("gene", IDS[6], size=PHONE)
    assert all(reader.each("#network text", f"{BOX}.left >= 0 && {BOX}.right <= innerWidth"))
    ids = [name for name in reader.texts("#gene-table .name") if name.startswith("TGME49")]
    assert ids and set(ids) <= set(reader.texts("#network text"))
    picture = reader.download("#gene-downloads", "SVG", f"{IDS[6]}_neighbours.svg")
    texts = [each.text for each in ElementTree.parse(picture).iterfind(".//{*}text")]
    assert {IDS[6], *ids} <= set(texts) and any(re.match("measured: .*xlms", x) for x in texts)


def test_on_a_phone_a_tap_on_a_link_opens_its_evidence(reader):
    reader.open("gene", HUB, size=PHONE)
    assert not reader.shows("#gene-evidence")
    reader.run("document.getElementById('network').scrollIntoView()")
    middle = f"[{BOX}.x + {BOX}.width / 2, {BOX}.y + {BOX}.height / 2]"
    [(x0, y0)], dots = reader.each("#network rect", middle), reader.each(".reach", middle)
    partners = reader.genes(".node")
    for place, along in ((0, 1), (4, 0.8), (7, 0.9), (14, 1.05)):
        x, y = dots[place]
        reader.point_at(x0 + along * (x - x0), y0 + along * (y - y0))
        assert reader.place() == {"gene": HUB, "a": HUB, "b": partners[place]}
        assert reader.shows("#gene-evidence")
        assert not reader.click("#gene-evidence .close").shows("#gene-evidence")
    assert reader.click(".node text").place() == {"gene": partners[0]}


@pytest.mark.parametrize("view", ["gene", "gaps"])
def test_the_evidence_is_a_few_keys_away(reader, view):
    panel = f"#{view}-evidence"
    assert reader.open(view).press("TAB", "TAB", "ENTER").has_focus(panel)
    assert reader.press("TAB").has_focus(f"{panel} a")
    first = reader.pair()
    assert reader.press("ESCAPE").has_focus(f"#{view}-table tbody tr:first-child")
    assert reader.press("DOWN", "DOWN", "ENTER").has_focus(panel) and reader.pair() != first
    assert reader.press("ESCAPE").has_focus(f"#{view}-table tr:nth-child(3).chosen")
    assert not reader.press("TAB").has_focus("tbody *")


def test_focus_is_kept_and_visible_after_show_more(reader):
    reader.open("gaps").press("TAB", "ENTER", "TAB")
    assert reader.has_focus("#gaps-table .more")
    assert reader.press("ENTER").settle().has_focus("#gaps-table tr:nth-child(51)")
    ((outline, top),) = reader.each("tr:focus", f"[getComputedStyle(it).outlineStyle, {BOX}.top]")
    assert outline == "solid" and 0 <= top < LAPTOP[1]
