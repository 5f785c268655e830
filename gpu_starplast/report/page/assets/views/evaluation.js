// The evaluation as tables and pictures, and the methods paragraph.

// The rest are a click away.
const FIRST_WEIGHTS = 12, FIRST_GRADES = 8;
const HARDEST_NULL = Object.keys(words.nulls).at(-1);
const GRADED_MODELS = { taught: "model taught on it", default: "default model" };

class EvaluationView {
  constructor() {
    const { tables, summary, notes, methods } = evaluation;
    put(byId("verdict"), facts.verdict);
    put(byId("models-used"), modelsUsed());
    put(byId("trust"), plainTable(evaluation.advice.map(([layer]) => layer), TRUST_COLUMNS));
    byId("trust").parentNode.hidden = !evaluation.advice.length;
    put(byId("grades"), [...new Set(tables.standards.map(({ standard }) => standard))].map(gradesFigure));
    put(byId("chart-nulls"), nullsChart());
    put(byId("models"), Object.entries(words.models)
      .filter(([name]) => tables.nulls.some((row) => row.model === name))
      .map(([, [title, meaning]]) => html("li", {}, bold(title), `: ${meaning}`)));
    const menu = put(byId("layers-null"), Object.entries(words.nulls).map(([name, [title]]) => option(name, title.toLowerCase())));
    const model = put(byId("layers-model"), option(facts.ranked_by, "each layer's own"), option(words.ranking, "the default model"));
    const drawLayers = () => put(byId("chart-layers"), layersChart(model.value, menu.value));
    menu.value = HARDEST_NULL;
    menu.onchange = model.onchange = drawLayers;
    drawLayers();
    put(byId("chart-reliability"), reliabilityChart(tables.reliability.filter((row) => row.model === words.ranking && row.pairs)));
    drawWeights(FIRST_WEIGHTS);
    const [paragraph, ...cited] = methods.split("\n\n");
    put(byId("methods"), paragraph);
    put(byId("cited"), cited.join("\n\n"));
    put(byId("methods-downloads"), downloadButton("Text", () => save("methods.txt", "text/plain", methods)));
    put(byId("notes"), notes.map((text) => html("li", {}, text)));
    const shown = (value) => (typeof value === "number" && value % 1 ? value.toFixed(3) : `${value ?? ""}`);
    put(byId("summary"), summary
      .filter(({ key }) => key !== "verdict" && !key.startsWith("note_"))
      .map(({ key, value }) => html("div", {}, html("dt", {}, key.replaceAll("_", " ")), html("dd", {}, shown(value)))));
  }

  show() {
    return { title: ["Evaluation"] };
  }
}

function modelsUsed() {
  const has = (type) => data.questions.some((question) => question.type === type);
  const line = (title, text) => html("li", {}, bold(title), ` ${text}`);
  return [
    line("The default model", "answers “Linked in any way” in Gene, Gaps and Gene list, and gives the modules " +
      "and the neighbours that suggest functions. The verdict is about this model."),
    has("layer") && line("A layer's own model", "answers “Predict a layer”."),
    has("standard") && line("A model taught on curated sets", "answers “Share a set”, and gives a chance."),
  ];
}

const layerRow = (layer, model, against) =>
  evaluation.tables.layers.find((row) => row.layer === layer && row.model === model && row.null === against);

const hitsText = (hits, top) => (top ? `${whole(hits)} of ${whole(top)}` : "not measured");

/** The hit rate and the AUROC of one model. `lead` is that of its columns among the hit rates. */
function trustColumn(title, model, lead) {
  const cell = (layer) => {
    const rates = evaluation.tables.hit_rates.find((row) => row.layer === layer) ?? {};
    const auroc = layerRow(layer, model, HARDEST_NULL)?.auroc;
    return [bold(hitsText(rates[`${lead}hits`], rates[`${lead}top`])), small(auroc && `AUROC ${auroc.toFixed(3)}`)];
  };
  return { title, look: "hits", cell };
}

const TRUST_COLUMNS = [
  { title: "Hidden layer", look: "layer", cell: (layer) => linkTo({ view: "gaps", name: layer }, titleOf(layer)) },
  trustColumn("Its own model's hits", facts.ranked_by, ""),
  {
    title: "So, for its own model", look: "advice",
    cell: (layer) => html("span", { class: adviceOn(layer)[0] }, adviceOn(layer)[1]),
  },
  trustColumn("The default model's hits", words.ranking, "default_"),
];

function gradesFigure(standard) {
  const rows = evaluation.tables.standards.filter((row) => row.standard === standard), holder = html("div");
  const graded = ({ source, type, average_precision: value, auroc }) => ({
    title: [type === "model" ? GRADED_MODELS[source] : titleOf(source), small(`AUROC ${auroc?.toFixed(3)}`)],
    look: type === "model" ? "main" : "other", value, low: value, high: value,
  });
  const draw = (count) => put(holder,
    intervalChart([{ rows: rows.slice(0, count).map(graded) }], "Average precision (the mark is chance)", rows[0].base_rate),
    count < rows.length && showAllButton(`Show all ${whole(rows.length)}`, () => draw(Infinity)));
  draw(FIRST_GRADES);
  return html("figure", { class: "card" },
    html("h3", {}, `Curated sets: ${titleOf(standard)}`),
    html("figcaption", {}, `How well the pairs of held-out sets were found (${counted(rows[0].sets, "set")} of `,
      `${counted(rows[0].genes, "gene")}), by the models and by each source alone. Further right is better.`),
    holder, note(citationOf(standard)));
}

const figuresOf = (row, name) =>
  ({ value: row[name], low: row[`${name}_low`] ?? row[name], high: row[`${name}_high`] ?? row[name] });

function nullsChart() {
  return intervalChart(Object.entries(words.nulls).map(([name, [title, detail]]) => ({
    title,
    detail,
    rows: evaluation.tables.nulls
      .filter((row) => row.null === name)
      .sort((first, second) => (second.model === words.ranking) - (first.model === words.ranking))
      .map((row) => ({
        title: words.models[row.model][0],
        look: row.model === words.ranking ? "main" : "other",
        ...figuresOf(row, "auroc"),
      })),
  })));
}

function layersChart(model, against) {
  const rows = evaluation.tables.layers.filter((row) => row.model === model && row.null === against);
  return intervalChart(rows.map((row) => ({
    title: titleOf(row.layer),
    rows: [
      { title: `all ${whole(row.held_out_edges)} links`, look: "main", ...figuresOf(row, "auroc") },
      { title: `${whole(row.gap_edges ?? 0)} only here`, look: "hollow", ...figuresOf(row, "gap_auroc") },
    ],
  })));
}

function drawWeights(count) {
  const { weights } = evaluation.tables;
  const bar = ({ source, weight }) =>
    ({ title: titleOf(source), citation: citationOf(source) || sources.get(source)?.caption, value: weight });
  put(byId("chart-weights"),
    barChart(weights.slice(0, count).map(bar)),
    count < weights.length && showAllButton(`Show all ${whole(weights.length)} sources`, () => drawWeights(Infinity)));
}
