// Bars, intervals and the reliability curve.

/** Rows of `{title, citation, detail, value, plain}` as bars either side of zero. */
function barChart(rows) {
  const values = rows.map((row) => row.value);
  const low = Math.min(0, ...values);
  const span = Math.max(0, ...values) - low || 1;
  const at = (value) => (100 * (value - low)) / span;
  const bar = ({ title, citation, detail, value, plain }) =>
    html("li", {},
      html("span", { class: "label" }, html("span", {}, title), citation && small(citation)),
      html("span", { class: "number" }, signed(value)),
      html("span", { class: "track" },
        html("i", { class: "zero", style: `left:${at(0)}%` }),
        html("i", {
          class: plain ? "plain" : value < 0 ? "lowers" : "raises",
          style: `left:${at(Math.min(value, 0))}%;width:${(100 * Math.abs(value)) / span}%`,
        })),
      detail && html("div", { class: "detail" }, detail));
  return html("ul", { class: "bars" }, rows.map(bar));
}

/**
 * Groups of `{title, detail, rows}`; a row is `{title, look, value, low, high}`.
 * The axis ends at 1. `chance` is marked, and the axis starts just below it or the lowest row.
 */
function intervalChart(groups, axisTitle = words.auroc, chance = 0.5) {
  const isKnown = (row) => Number.isFinite(row.value);
  const lows = groups.flatMap(({ rows }) => rows.filter(isKnown).map((row) => row.low));
  const start = Math.max(Math.floor(10 * Math.min(chance - 0.01, ...lows)), 0) / 10;
  const at = (value) => (100 * (Math.min(Math.max(value, 0), 1) - start)) / (1 - start);
  const line = (look, title, number, ...marks) =>
    html("div", { class: `interval ${look}` },
      html("span", { class: "label" }, title), html("span", { class: "track" }, marks),
      html("span", { class: "number" }, number));
  const row = ({ title, look, value, low, high }) => line(look, title, value.toFixed(3),
    html("i", { class: "zero", style: `left:${at(chance)}%` }),
    html("i", { class: "span", style: `left:${at(low)}%;width:${at(high) - at(low)}%` }),
    html("i", {
      class: "point", style: `left:${at(value)}%`,
      title: low < high ? `95%: ${low.toFixed(3)} to ${high.toFixed(3)}` : null,
    }));
  const ticks = [0, 0.25, 0.5, 0.75, 1].filter((tick) => tick >= start);
  return [
    groups.map(({ title, detail, rows }) => html("div", { class: "group" },
      html("h4", {}, title, detail && small(detail)), rows.filter(isKnown).map(row))),
    line("axis", "", "", ticks.map((tick) => html("span", { style: `left:${at(tick)}%` }, `${tick}`))),
    html("p", { class: "note axis-title" }, axisTitle),
  ];
}

function reliabilityChart(bins) {
  const side = 270;
  const x = (share) => side * share, y = (share) => side * (1 - share);
  const text = (content, where) => svg("text", { "text-anchor": "middle", ...where }, content);
  const gridLines = (tick) => [
    svg("path", { d: `M${x(tick)} 0V${side}M0 ${y(tick)}H${side}`, stroke: colours.rule }),
    text(`${tick}`, { x: x(tick), y: side + 16 }),
    text(`${tick}`, { x: -7, y: y(tick) + 4, "text-anchor": "end" }),
  ];
  const point = ({ probability, observed, pairs }) =>
    svg("circle", { cx: x(probability), cy: y(observed), r: 5, fill: colours.ink },
      svg("title", {}, `${counted(pairs, "pair")}: stated ${probabilityText(probability)}, real ${observed.toFixed(3)}`));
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
