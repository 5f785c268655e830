// The panel that explains one pair.

const badge = (look, text = look) => html("span", { class: `badge ${look}` }, text);
const badgesOf = (pair) => html("p", {}, badge(pair.kind), " ", pair.publications.length > 0 && badge("published"));

/** Beside the kind, so that "measured" is not taken for "in the layer that is asked about". */
function askedRecord({ question, isKnown }) {
  if (question.type === "standard") return isKnown ? "in a set together" : "in no set together";
  return question.name && !isKnown && `not in ${titleOf(question.name)}`;
}

const CHANCE_CAVEAT = "Chance is how often held-out pairs that scored like this shared a set. " +
  "Those were curated genes: for genes that nobody has studied, it may be lower.";

function recordsOf(pair) {
  const { question, edges, publications } = pair;
  const standard = standards.find(({ name }) => name === question.name);
  const shared = standard && pair.isKnown && setsHolding(standard, pair.a, pair.b)
    .filter(({ members }) => members.length <= data.largestSet);
  const line = (title, ...text) => html("li", {}, bold(title), ": ", text);
  const ofPublication = (edge) => `${titleOf(edge.layer.name)} (${edgeText(edge)})`;
  return html("ul", { class: "records" },
    edges.map((edge) => line(titleOf(edge.layer.name), edgeText(edge))),
    !edges.length && html("li", {}, "No layer records this pair."),
    question.name && !pair.isKnown && line(titleOf(question.name), standard ? `no shared set of up to ${data.largestSet} genes` : "not recorded"),
    shared && line(titleOf(question.name), "both are in ", listing(shared, 2, ({ name }) => name)),
    publications.length > 0 && line("Published, which is never evidence", joined(publications.map(ofPublication))));
}

function explainPair(pair) {
  const { question, contributions } = pair;
  const rows = contributions.map((each) => ({
    title: titleOf(each.source), citation: citationOf(each.source), detail: detailOf(pair, each), value: each.value,
  }));
  const others = question.sources.length - rows.length;
  const rest = pair.logit - question.intercept - sum(rows.map(({ value }) => value));
  const hasProfile = contributions.some(({ source }) => experiments.has(source));
  const end = (gene, side) => html("p", { style: `border-color:${PROFILE_COLOURS[side]}` }, geneCell(gene));
  return [
    html("h3", {}, "Evidence for this pair"),
    html("div", { class: "ends" }, [pair.a, pair.b].map(end)),
    html("div", { class: "score" },
      pair.list.chances && headline(chanceText(pair.chance), "chance"),
      headline(probabilityText(pair.probability), "probability"),
      badgesOf(pair)),
    recordsOf(pair),
    question.name && note(`By the model of “${titleOf(question.name)}”. `, pair.list.chances && CHANCE_CAVEAT),
    barChart([
      ...rows,
      ...(others ? [{ title: counted(others, "other source"), value: rest, plain: true }] : []),
      { title: "Starting point of every pair", value: question.intercept, plain: true },
    ]),
    profileBrowser(pair, !hasProfile),
    note(
      "Bars to the right raise the probability; bars to the left lower it. They add up to its ",
      `log-odds, ${signed(pair.logit)}. The probability ranks pairs: it is not the chance that an `,
      "experiment will confirm this one. ",
      experiments.size > 0 && "A profile shows each gene's percentile among all genes, column by column, " +
        "in the colour beside its name; the grey line is the median. ",
      !measurements.isWhole && ["This space is too large for the page to hold all its values: ", command("evidence"), " has them."]),
  ];
}
