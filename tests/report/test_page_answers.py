"""What a reader sees in the page, against the answers of the commands."""

import re
from pathlib import Path

import pytest

import gpu_starplast as gs
from gpu_starplast.report.page import limits
from tests.support.awkward_names import CITATION
from tests.support.browsers import number, pairs_of
from tests.support.organisms import build
from tests.support.page_space import HUB, IDS, LONELY, page_space

RELEASED = Path(__file__).parents[1] / "storage" / "released"
VIEWS = ("gene", "describe", "gaps", "modules", "list", "evaluation")


@pytest.fixture(scope="module")
def space():
    return page_space()


def names_of(space, ids):
    table = space.genes.table.set_index("id")
    return [table.loc[gene, "symbol"] or gene for gene in ids]


def best_of_each_side(space, gene, layer, count):
    everyone = space.neighbours(gene, len(space.genes), layer=layer)
    is_known = everyone["in_layer"] if layer else everyone["kind"] == "measured"
    return everyone.groupby(is_known).head(count)


def check_evidence(reader, space, layer=None):
    """The panel on show, bar by bar. Gives the sources whose details were compared."""
    expected = space.evidence(*reader.pair(), layer=layer).set_index("title")
    panel, compared = "section:not([hidden]) .panel", set()
    bars = reader.each(
        f"{panel} .bars > li",
        "['.label span', '.number', '.detail'].map((part) => it.querySelector(part)?.textContent)"
        ".concat([[...it.querySelectorAll('.detail .name')].map((link) => link.textContent)])",
    )
    total = sum(number(bar[1]) for bar in bars)
    assert total == pytest.approx(expected["contribution"].sum(), abs=0.06)
    named = [bar for bar in bars if bar[0] in expected.index]
    assert [bar[0] for bar in named] == expected.index[: len(named)].tolist() != []
    for title, value, detail, between in named:
        source, contribution, full = expected.loc[title, ["source", "contribution", "detail"]]
        assert number(value) == pytest.approx(contribution, abs=0.0051)
        if between and (first := re.search(r"(?:through|linked to) (\S+)", full)):
            assert between[0] == first[1] or between[0] in full
            own = [re.findall(r"themselves (\d+)%", text) or [0] for text in (detail, full)]
            assert int(own[0][0]) == pytest.approx(int(own[1][0]), abs=2)
        elif source in space.contents.evidence.layers or ": " in detail.split("; ")[0][:30]:
            wanted, figures = full.split("; ")[0], r"(?<![\w.])-?\d[\d.e-]*"
            assert detail.startswith(re.split("[: ]", wanted)[0])
            values = [float(each) for each in re.findall(figures, wanted)]
            shown = [float(each) for each in re.findall(figures, detail.split("All ")[0])]
            assert shown[: len(values)] == pytest.approx(values, rel=0.006)
        else:
            continue
        compared.add(source)
    return compared


@pytest.mark.parametrize("layer", [None, "Families", "xlms"])
def test_a_genes_partners_are_those_of_neighbours(reader, space, layer):
    count = limits.LAYER_PARTNERS if layer == "xlms" else limits.PARTNERS
    expected = best_of_each_side(space, HUB, layer, count)
    reader.open("gene", HUB).click(f"#gene-layer [value='{layer or ''}']")
    assert reader.genes("#gene-table a") == expected["gene_b"].tolist()
    assert set(reader.genes(".node")) == set(expected["gene_b"])
    assert reader.texts("#gene-table .badge:first-child") == expected["kind"].tolist()
    published = reader.each("#gene-table tbody tr", "Boolean(it.querySelector('.published'))")
    assert published == (expected["published"] != "").tolist()
    scores = reader.each("#gene-table td.number", "it.firstChild.textContent")
    if layer == "Families":
        assert list(map(number, scores)) == pytest.approx(expected["chance"].tolist(), abs=0.011)
        assert "genes that nobody has studied" in reader.text("#gene-question")
    else:
        assert list(map(number, scores)) == pytest.approx(expected["probability"], abs=0.001)
    check_evidence(reader, space, layer)


def test_links_are_drawn_by_the_layers_that_record_them(reader, space):
    gene = space.gaps(1, kind="annotated")["gene_a"][0]
    expected = best_of_each_side(space, gene, None, limits.PARTNERS).set_index("gene_b")
    assert set(expected["kind"]) == {"measured", "annotated", "inferred"}
    look = "`${getComputedStyle(line).stroke} ${getComputedStyle(line).strokeDasharray}`"
    lines = f"[...it.querySelectorAll('.stroke')].map((line) => {look})"
    reader.open("gene", gene)
    keys = reader.each("#legend > span", f"[it.textContent, {lines}[0]]")
    assert len({look for _, look in keys}) == len(keys)
    for partner, drawn in zip(reader.genes(".node"), reader.each(".spoke", lines), strict=True):
        kinds = dict.fromkeys(("domain", "orthogroup"), "annotated")
        captions = [
            f"{kinds.get(layer, 'measured')}: {space.contents.title(layer)}"
            for layer in filter(None, expected.loc[partner, "measured_in"].split(", "))
        ] or ["inferred: only the model suggests it"]
        assert sorted(drawn) == sorted(dict(keys)[caption] for caption in captions)
    assert all(look.endswith("none") == text.startswith("measured") for text, look in keys)


def test_a_pulldowns_preys_are_ranked(reader, space):
    expected = space.neighbours(HUB, recorded_in="pulldown")
    reader.open("gene", HUB).click("#gene-among [value=pulldown]")
    assert reader.genes("#gene-table a") == expected["gene_b"].tolist()
    assert f"recorded with weight {expected['weight'][0]:g} " in reader.text(
        "#gene-evidence .records"
    )


def test_evidence_has_the_details_of_the_command(reader, space):
    compared = set()
    for a, b in pairs_of(space.neighbours([HUB, IDS[20]], 3)) + pairs_of(space.gaps(3)):
        assert reader.open("gene", a, a=a, b=b).pair() == (a, b)
        compared |= check_evidence(reader, space)
    assert {"short_paths", "shared_partners", "coexpression", "fitness_1"} <= compared
    assert CITATION in reader.texts("#gene-evidence .label small")
    assert set(reader.texts("#gene-evidence .label a")) == {"PMID 123"}


def test_the_two_profiles_have_every_value(reader, space):
    reader.open("gene", HUB).click("#gene-evidence .profiles [value=fitness_1]")
    table, genes = space.contents.evidence.table, space.genes.find_all(reader.pair())
    columns = [table.columns.index(name) for name in space.contents.sources["fitness_1"].columns]
    heights = reader.each("#gene-evidence .profiles circle", "it.cy.baseVal.value")
    ranks = table.ranks[genes][:, columns][table.measured[genes][:, columns]]
    assert heights == pytest.approx(27 - 46 * ranks, abs=0.25)
    reader.click("#gene-evidence .profiles summary")
    reader.until(lambda: len(reader.texts("#gene-evidence .profiles details p")) == len(columns))
    for line, column in zip(reader.texts("#gene-evidence .profiles p"), columns, strict=True):
        assert line.endswith(table.text(genes, column).partition(" (")[2])

    reader.click("#gene-evidence .profiles [value=domains]")
    assert reader.texts("#gene-evidence .profiles p") == [
        f"{name}: {table.text(genes, table.columns.index(name))}" for name in ("has_domain", "tm")
    ]


def test_gaps_can_be_unpublished_or_strictly_inferred(reader, space):
    usual = space.gaps(50)
    assert reader.open("gaps").gap_rows() == pairs_of(usual)
    row = int((usual["published"] != "").argmax())
    reader.click(f"#gaps-table tr:nth-child({row + 1}) td.number")
    note = space.publication_note(*reader.pair()).rstrip(".")
    assert note and note in reader.text("#gaps-evidence .records")
    unpublished = space.gaps(50, unpublished=True)
    assert reader.click("#gaps-unpublished").gap_rows() == pairs_of(unpublished) != pairs_of(usual)
    strict = space.gaps(50, unpublished=True, kind="inferred")
    assert reader.click("#gaps-inferred").gap_rows() == pairs_of(strict) != pairs_of(unpublished)
    assert "hit rate may differ" in reader.text("#hit-rates")

    assert reader.open("gaps", "Families").gap_rows() == pairs_of(space.gaps(50, layer="Families"))
    assert "genes that nobody has studied" in reader.text("#hit-rates")
    kinds = reader.open("gaps", "xlms").texts("#gaps-table td.kind:has(.measured)")
    assert kinds and all(f"not in {space.contents.title('xlms')}" in text for text in kinds)


def test_a_description_is_that_of_describe(reader, space):
    suggestions = space.suggestions()
    gene = suggestions["gene"][~suggestions["known"] & (suggestions["source"] == "Families")].iloc[
        0
    ]
    for each in (gene, HUB):
        expected = space.describe(each)
        reader.open("gene", each).click("#show-describe")
        rows = expected.suggestions
        assert reader.texts("#about-suggested .lead + span > b") == rows["set"].tolist()
        chances = [number(text.split()[0]) for text in reader.texts("#about-suggested .lead")]
        assert chances == pytest.approx(rows["chance"].tolist(), abs=0.011)
        known = reader.text("#about-known")
        assert all(name in known for name in [*expected.labels["class"], *expected.sets["set"]])
        assert reader.genes("#about-module .name") == expected.module["gene"].tolist()[:12]
        extremes = reader.texts("#about-extremes li small")
        assert [text.split(":")[0] for text in extremes] == list(
            expected.measurements["column"][:6]
        )
        links = dict(reader.each("#about-links li", "[...it.children].map((x) => x.textContent)"))
        for layer, count in expected.links[["layer", "partners"]].to_numpy():
            assert links[space.contents.title(layer)].startswith(f"{count} gene")
        further = expected.partners.query("question != ''")["gene"]
        assert reader.texts("#about-further li + li p a") == names_of(space, further)
    first = space.describe(gene).suggestions.query("not known")["set"].iloc[0]
    assert first in reader.open("gene", gene).text("#gene-brief")


def test_a_gene_without_data_says_so(reader):
    assert "no neighbours" in reader.open("gene", LONELY).text("#gene-cut")
    assert not reader.shows("#gene-evidence")
    assert "Nothing to suggest: the gene has no edge" in reader.click("#show-describe").text("main")


def test_modules_are_those_of_the_command(reader, space):
    found = space.modules()
    names = "#modules-table td.module b"
    assert reader.open("modules").texts(names) == found.modules["module"].tolist()[:50]
    extended = found.modules.query("new_members != ''")["module"].tolist()
    assert reader.click("#modules-show [value=extended]").texts(names) == extended[:50] != []
    members = found.members[found.members["module"] == extended[-1]]
    reader.open("modules", members["gene"].iloc[-1].lower())
    assert reader.genes("#modules-members .name") == members["gene"].tolist()
    firmness = list(map(number, reader.texts("#modules-members td.number")))
    assert firmness == pytest.approx(members["firmness"].tolist(), abs=0.0051)
    assert len(reader.texts("#modules-members .new")) == (members["status"] == "new member").sum()
    assert members["known_set"].iloc[0] in reader.text("#modules-members .records")


@pytest.mark.parametrize("sets", [[0], [3, 4, 9, 20]])
def test_a_list_is_enriched_as_in_the_command(reader, space, sets):
    standard = space.contents.standards["Families"]
    listed = [IDS[gene] for each in sets for gene in standard.genes_of(each)[:-2]]
    expected = space.enrich(listed)
    reader.open("list", " ".join(listed))
    if reader.shows("#enriched-table .more"):
        reader.click("#enriched-table .more")
    assert reader.texts("#enriched-table td.set b") == expected.sets["name"].tolist() != []
    rates = list(map(float, reader.texts("#enriched-table td.number")))
    assert rates == pytest.approx(expected.sets["fdr"].tolist(), rel=0.05, abs=0)
    assert f"of {expected.tested} sets" in reader.text("#enriched-about")


def test_a_pasted_table_gives_further_members_much_like_expand(reader, space):
    genes = space.contents.standards["Families"].genes_of(0)[:5]
    rows = ["rank\tgene", *(f"{rank}\tFORMER{gene}" for rank, gene in enumerate(genes)), "9\tSEPT2"]
    reader.open("list").run(
        "document.getElementById('list-text').value = arguments[0]", "\n".join(rows)
    )
    listed = reader.click("#list-go").genes("#list-read a")
    assert listed == [IDS[gene] for gene in genes]
    assert "unknown: gene. Not used, ambiguous: SEPT2" in reader.text("#list-read")
    shown = reader.genes("#list-table a")
    assert not set(shown) & set(listed)
    assert len(set(shown[:10]) & set(space.expand(listed, 10).candidates["gene"])) >= 6
    assert reader.pair()[1] == shown[0] and "expand" in reader.text("#list-candidates code")
    assert "does not find its own" not in reader.text("#list-test")
    assert "does not find its own" in reader.open("list", f"{IDS[1]},{LONELY}").text("#list-test")


def test_the_evaluation_draws_the_report(reader, space):
    def figures(column):
        return [f"{value:.3f}" for value in column]

    report = space.report
    assert reader.open("evaluation").text("#verdict") == report.facts["verdict"]
    assert not reader.shows("#warning")
    nulls = report.frame().query("model == 'integrated'")
    assert reader.texts("#chart-nulls .main .number") == figures(nulls["auroc"])
    layers = report.per_layer().query("model == 'detailed' and null == 'random'")
    reader.click("#layers-null [value=random]")
    assert reader.texts("#chart-layers .main .number") == figures(layers["auroc"])
    bins = report.reliability().query("model == 'integrated'")
    assert len(reader.texts("#chart-reliability circle")) == len(bins)
    reader.click("#chart-weights button").click("#grades button")
    assert reader.texts("#chart-weights .label span") == report.weights()["title"].tolist()
    assert reader.texts("#grades .group .number") == figures(
        report.standards()["average_precision"]
    )
    assert f"{reader.text('#methods')}\n\n{reader.text('#cited')}" == space.methods()


@pytest.mark.parametrize("name", ["format-1-detailed", "format-2-logistic"])
def test_a_space_of_an_earlier_release_has_every_view(reader, tmp_path, name):
    space = gs.load_space(RELEASED / f"{name}.space")
    gs.write_page(space, page := tmp_path / "old.html")
    assert reader.open("gaps", page=page).gap_rows() == pairs_of(space.gaps(50))
    # These spaces store five neighbours a gene, which is fewer than the page would show.
    ranked = space.neighbours("G000001", len(space.genes))["gene_b"].tolist()
    shown = reader.open("gene", "G000001", page=page).genes("#gene-table a")
    assert shown[:5] == ranked[:5] and shown == sorted(shown, key=ranked.index)
    assert "among the pairs that the space stores" in reader.text("#gene-cut")
    assert check_evidence(reader, space)
    for view in VIEWS:
        assert reader.open(view, "G000001", page=page).shows(f"#view-{view} .card")


def test_a_poor_or_shortened_space_says_so(reader, tmp_path, monkeypatch):
    small = {"PAIRS": 2000, "OTHER_PAIRS": 0, "EDGES": 500, "VALUES": 4000, "SEARCHED_VALUES": 0}
    for name, value in (small | {"STEPS": 0, "MEMBERSHIPS": 0}).items():
        monkeypatch.setattr(limits, name, value)
    noise = build(gs.null_organism(), "logistic", "candidates")
    gs.write_page(noise, page := tmp_path / "noise.html")
    for view in VIEWS:
        assert reader.open(view, "G000001", page=page).shows("#warning")
    assert noise.report.facts["verdict"] in reader.text("#warning")
    assert "fewer than usual" in reader.text("#gene-cut")
    assert "among the pairs that the space stores" in reader.text("#gene-cut")
    assert "too large for the page to hold all its values" in reader.text("#gene-evidence")
    shown = noise.score(("G000001", gene) for gene in reader.genes("#gene-table a"))
    assert reader.texts("#gene-table .badge") == shown["kind"].tolist()
    assert "too large" in reader.text("#about-extremes")
    assert "no curated sets" in reader.text("#enriched-about")
    assert reader.text("#hit-rates") == noise.gap_note() and not reader.gap_rows()
    assert "--layer xlms" in reader.open("gene", layer="xlms", page=page).text("#gene-cut")
