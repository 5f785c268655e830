// The evaluation as pictures.

// The rest are a click away.
const FIRST_WEIGHTS = 12;

class EvaluationView {
  constructor() {
    put(byId("verdict"), facts.verdict);
    put(byId("chart-nulls"), nullsChart());
    put(byId("models"), Object.entries(words.models)
      .filter(([name]) => data.tables.nulls.some((row) => row.model === name))
      .map(([, [title, meaning]]) => html("li", {}, html("b", {}, title), `: ${meaning}`)));
    const menu = put(byId("layers-null"), Object.entries(words.nulls).map(([name, [title]]) =>
      html("option", { value: name }, title.toLowerCase())));
    const model = put(byId("layers-model"),
      html("option", { value: facts.ranked_by }, "each layer's own"),
      html("option", { value: words.ranking }, "one for all layers"));
    const drawLayers = () => put(byId("chart-layers"), layersChart(model.value, menu.value));
    menu.selectedIndex = menu.length - 1;
    for (const each of [menu, model]) each.addEventListener("change", drawLayers);
    drawLayers();
    put(byId("chart-reliability"), reliabilityChart());
    drawWeights(FIRST_WEIGHTS);
    put(byId("notes"), data.notes.map((text) => html("li", {}, text)));
    const shown = (value) => (typeof value === "number" && value % 1 ? value.toFixed(3) : `${value ?? ""}`);
    put(byId("summary"), data.summary
      .filter(({ key }) => key !== "verdict" && !key.startsWith("note_"))
      .map(({ key, value }) =>
        html("div", {}, html("dt", {}, key.replaceAll("_", " ")), html("dd", {}, shown(value)))));
  }

  show() {
    return { evaluation: "" };
  }
}

const figuresOf = (row, name) =>
  ({ value: row[name], low: row[`${name}_low`] ?? row[name], high: row[`${name}_high`] ?? row[name] });

function nullsChart() {
  return intervalChart(Object.entries(words.nulls).map(([name, [title, detail]]) => ({
    title,
    detail,
    rows: data.tables.nulls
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
  const rows = data.tables.layers.filter((row) => row.model === model && row.null === against);
  return intervalChart(rows.map((row) => ({
    title: titleOf(row.layer),
    rows: [
      { title: `all ${whole(row.held_out_edges)} links`, look: "main", ...figuresOf(row, "auroc") },
      { title: `${whole(row.gap_edges ?? 0)} only here`, look: "hollow", ...figuresOf(row, "gap_auroc") },
    ],
  })));
}

/** Groups of `{title, detail, rows}`; a row is an AUROC `{title, look, value, low, high}`. */
function intervalChart(groups) {
  const isKnown = (row) => row.value !== null;
  const lows = groups.flatMap(({ rows }) => rows.filter(isKnown).map((row) => row.low));
  const start = Math.max(Math.floor(10 * Math.min(0.49, ...lows)), 0) / 10;
  const at = (value) => (100 * (Math.min(Math.max(value, 0), 1) - start)) / (1 - start);
  const line = (look, title, number, ...marks) =>
    html("div", { class: `interval ${look}` },
      html("span", { class: "label" }, title), html("span", { class: "track" }, marks),
      html("span", { class: "number" }, number));
  const row = ({ title, look, value, low, high }) => line(look, title, value.toFixed(3),
    html("i", { class: "zero", style: `left:${at(0.5)}%` }),
    html("i", { class: "span", style: `left:${at(low)}%;width:${at(high) - at(low)}%` }),
    html("i", {
      class: "point", style: `left:${at(value)}%`, title: `95%: ${low.toFixed(3)} to ${high.toFixed(3)}`,
    }));
  const ticks = [0, 0.25, 0.5, 0.75, 1].filter((tick) => tick >= start);
  return [
    groups.map(({ title, detail, rows }) => html("div", { class: "group" },
      html("h4", {}, title, detail && html("small", {}, detail)), rows.filter(isKnown).map(row))),
    line("axis", "", "", ticks.map((tick) => html("span", { style: `left:${at(tick)}%` }, `${tick}`))),
    html("p", { class: "note axis-title" }, words.auroc),
  ];
}

function reliabilityChart() {
  const side = 270;
  const x = (share) => side * share, y = (share) => side * (1 - share);
  const bins = data.tables.reliability.filter((row) => row.model === words.ranking && row.pairs);
  const text = (content, place) => svg("text", { "text-anchor": "middle", ...place }, content);
  const gridLines = (tick) => [
    svg("path", { d: `M${x(tick)} 0V${side}M0 ${y(tick)}H${side}`, stroke: colours.rule }),
    text(`${tick}`, { x: x(tick), y: side + 16 }),
    text(`${tick}`, { x: -7, y: y(tick) + 4, "text-anchor": "end" }),
  ];
  const point = ({ probability, observed, pairs }) =>
    svg("circle", { cx: x(probability), cy: y(observed), r: 5, fill: colours.ink },
      svg("title", {}, `${counted(pairs, "pair")}: stated ${chance(probability)}, real ${observed.toFixed(3)}`));
  return svg("svg", {
    viewBox: `-52 -10 ${side + 66} ${side + 52}`, role: "img", "aria-label": "Reliability",
    "font-size": 11, fill: colours.muted,
  },
  [0, 0.25, 0.5, 0.75, 1].map(gridLines),
  svg("path", { d: `M0 ${side}L${side} 0`, stroke: colours.faint, "stroke-dasharray": "4 4" }),
  svg("polyline", {
    points: bins.map((bin) => `${x(bin.probability)},${y(bin.observed)}`).join(" "),
    fill: "none", stroke: colours.ink, "stroke-width": 1.5,
  }),
  bins.map(point),
  text(words.stated, { x: side / 2, y: side + 36 }),
  text(words.observed, { transform: `translate(-40 ${side / 2}) rotate(-90)` }));
}

function drawWeights(count) {
  const { weights } = data.tables;
  const bar = ({ source, weight }) =>
    ({ title: titleOf(source), detail: citationOf(source), value: weight });
  put(byId("chart-weights"),
    barChart(weights.slice(0, count).map(bar)),
    count < weights.length && html("button", { type: "button", onclick: () => drawWeights(Infinity) },
      `Cut short at ${count}: show all ${whole(weights.length)} sources`));
}
