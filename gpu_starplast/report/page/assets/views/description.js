// What is known of one gene and what its neighbours suggest, as `describe` gives it.

// Of each standard's sets, of each question's further partners, and of a module's members.
const FIRST_SETS = 4, FURTHER_PARTNERS = 3, FIRST_MEMBERS = 12;

const item = (lead, ...text) => html("li", {}, html("span", { class: "lead" }, lead), html("span", {}, text));
const part = (id, title, items, ...notes) => html("div", { class: "card", id: `about-${id}` },
  html("h3", {}, title), html("ul", { class: "facts" }, items), notes.map((text) => text && note(text)));

const isLabel = (source) => data.labels.some(({ name }) => name === source);

/** A line under the gene's name: its likeliest new function, and its module. */
function geneInBrief(gene) {
  const suggestion = data.suggestions.rows.rowsOf(gene).find(({ known }) => !known), module = moduleOf(gene);
  return [
    suggestion && html("span", {}, "Its neighbours suggest ", isLabel(suggestion.source) && `${suggestion.source}: `, bold(suggestion.set), ` (${chanceText(suggestion.chance)} chance)`),
    module && html("span", {}, "Module ", moduleLink(module), module.known_set && `, like ${module.known_set}`),
  ];
}

function whyNothingIsSuggested(gene, tests) {
  const tested = tests.filter(([, reason]) => !reason).map(([source]) => source);
  if (!data.hasEvidence[gene]) return "the gene has no edge and no measurement";
  if (!tests.length) return "the space has no standard, and no label that the gene lacks";
  return tested.length ? `its neighbours agree on no set or class (${tested.join(", ")})` : "no chance could be measured in this space";
}

function suggestedPart(gene) {
  const rows = data.suggestions.rows.rowsOf(gene);
  const hasLabel = (source) => data.labels.find(({ name }) => name === source)?.codes[gene];
  const tests = data.suggestions.tests.filter(([source]) => !hasLabel(source));
  const linked = (name) => (identify(name) === undefined ? name : geneLink(identify(name)));
  const suggestion = ({ source, set, chance, known, neighbours, more }) => item(
    bold(`${chanceText(chance)} chance`), bold(set), known && " (already known)",
    small(`${isLabel(source) ? source : titleOf(source)}; from `,
      joined(neighbours.split(", ").map(linked)), more && ` and ${more} more`));
  return part("suggested", "Suggested by its neighbours", rows.map(suggestion),
    rows.length
      ? "A chance is how often such a suggestion was right for an annotated gene whose annotations were hidden. " +
        "It is too high for a gene that belongs to no set, and for a set that curators have considered and rejected."
      : `Nothing to suggest: ${whyNothingIsSuggested(gene, tests)}.`,
    ...tests.map(([source, reason]) => reason && `No suggestions from ${source}: ${reason}.`),
    data.isQuiet[gene] && "The gene is silent or thinly measured. Its partners may be alike only in that.");
}

/** Of several with the very same genes, only the first. */
function distinctGroups(groups) {
  const keys = groups.map(({ members }) => members.join());
  return groups.filter((_, at) => keys.indexOf(keys[at]) === at);
}

const groupText = ({ name, members }) =>
  [name, members.length > 1 && [" (", linkTo(listPlace(members), counted(members.length, "gene")), ")"]];

function knownPart(gene) {
  const classes = data.labels.filter(({ codes }) => codes[gene]).map(({ name, codes, classes }) => ({
    label: name, name: classes[codes[gene] - 1], members: range(codes.length).filter((other) => codes[other] === codes[gene]),
  }));
  // A dataset may hold one label under two names.
  const isFirst = (group) => group === classes.find(({ name, members }) => name === group.name && members.length === group.members.length);
  const ofStandard = (standard) => {
    const sets = distinctGroups(setsHolding(standard, gene)), more = sets.length - FIRST_SETS;
    const lines = sets.map((set) => html("p", {}, groupText(set)));
    return item(titleOf(standard.name), sets.length ? lines.slice(0, FIRST_SETS) : "none",
      more > 0 && html("details", {}, html("summary", {}, `${whole(more)} more`), lines.slice(FIRST_SETS)));
  };
  const items = [...classes.filter(isFirst).map((group) => item(group.label, groupText(group))), ...standards.map(ofStandard)];
  return part("known", "Labels and known sets", items, !items.length && "None.", ...standardCredits());
}

const standardCredits = () => [...new Set(standards.map(({ name }) => sources.get(name).citation))];

function modulePart(gene) {
  const module = moduleOf(gene);
  return part("module", "Module", module && item(moduleLink(module),
    listing(module.members, FIRST_MEMBERS, (member) => geneLink(member.gene)),
    small(counted(module.size, "gene"), module.known_set && `, like ${module.known_set}`)),
  !module && "In no module.");
}

function extremesPart(gene) {
  const title = "Where it stands out";
  if (!data.extremes) return part("extremes", title, [], ["This space is too large for the page to say. ", command("describe"), " does."]);
  const rows = data.extremes.rows.rowsOf(gene), more = data.extremes.counts[gene] - rows.length;
  const extreme = (row) => item(bold(row.side), titleOf(row.experiment), small(
    `${row.column}: `, !Number.isNaN(row.value) && `${figure(row.value)}, `,
    `percentile ${row.percentile.toFixed(1)} of ${counted(row.measured_genes, "gene")}`,
    row.columns > 1 && `; in ${row.columns_in_tail} of ${row.columns} columns`));
  return part("extremes", title, rows.map(extreme),
    [rows.length ? "In these experiments it is" : "In no experiment is it",
      ` among the top or bottom ${percent(data.extremes.tail)} of genes`, more > 0 ? `; there are ${whole(more)} more.` : "."]);
}

function linksPart(gene) {
  const ofLayer = (layer) => {
    const isRanked = defaultQuestion.recorded.some((each) => each.layer === layer.name);
    const count = counted(layer.degrees[gene], "gene");
    return item(titleOf(layer.name),
      isRanked ? linkTo({ view: "gene", name: genes.ids[gene], among: layer.name }, count) : count,
      { annotation: " (an annotation)", literature: " (never evidence)" }[layer.kind]);
  };
  const linking = data.layers.filter(({ degrees }) => degrees[gene]);
  return part("links", "Recorded links", linking.map(ofLayer), !linking.length && "No layer records a link of this gene.");
}

function furtherPart(gene) {
  const ofQuestion = (question) => {
    const there = { view: "gene", name: genes.ids[gene], layer: question.name };
    const pairs = partnersOf(gene, question).filter(({ isKnown }) => !isKnown).slice(0, FURTHER_PARTNERS);
    const rate = hitRateOf(question.name);
    const line = (pair) => html("p", {},
      linkTo({ ...there, a: genes.ids[gene], b: genes.ids[pair.b] }, nameOf(pair.b)), " ",
      pair.list.chances ? `${chanceText(pair.chance)} chance` : probabilityText(pair.probability),
      small(genes.descriptions[pair.b]));
    return pairs.length > 0 && item(
      [linkTo(there, questionTitle(question)), rate && small(`hit rate: ${percent(rate.hit_rate)}`)], pairs.map(line));
  };
  const skilled = data.questions.filter(({ hasSkill }) => hasSkill), items = skilled.map(ofQuestion).filter(Boolean);
  return part("further", "Best further partners, for each question", items,
    items.length ? "These are not yet measured, or not in that layer or set. A name leads to the evidence." : "None.",
    items.length > 0 && skilled.some(({ name }) => hitRateOf(name)) &&
      "A hit rate is of a layer's first gaps among all genes. For one gene's partners, expect less.");
}

class DescriptionView {
  show() {
    const gene = showGeneHeading();
    if (gene === undefined) return { title: ["No such gene"], isEmpty: true };
    put(byId("view-describe"),
      html("div", {}, [suggestedPart, knownPart, modulePart, extremesPart, linksPart].map((make) => make(gene))),
      html("div", {}, furtherPart(gene)));
    return { title: [nameOf(gene), "description"] };
  }
}
