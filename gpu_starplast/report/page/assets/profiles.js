// Two genes' measurements side by side.

const { measurements } = data;
// Up to this many columns are given in words, and more as a chart with the values behind it.
const WORDED_COLUMNS = 3;
// More points than this would run together.
const MOST_POINTS = 60;
const PROFILE_COLOURS = [colours.ink, "#cc3355"];

/** The numbers of each held experiment's columns. */
const experiments = new Map();
measurements.experiments.reduce((first, [name, count]) => {
  experiments.set(name, range(count).map((column) => first + column));
  return first + count;
}, 0);

/** `{value, percentile, isNone}`, or null if it is missing. Old spaces have no values. */
function measured(gene, column) {
  const { codes, starts, values, percentiles, zeroIsNone } = measurements;
  const code = codes[column * genes.ids.length + gene], level = starts[column] + code - 1;
  if (!code) return null;
  const isNone = Boolean(zeroIsNone[column]) && code === 1;
  return { value: values?.distinct[values.places[level]], percentile: percentiles[level], isNone };
}

const bothIn = ({ a, b }, column) => [measured(a, column), measured(b, column)];
const bothLack = (pair, column) => bothIn(pair, column).every((cell) => cell?.isNone);

/** The columns that the pair's model reads and that measured either gene. */
const columnsFor = (pair, experiment) => experiments.get(experiment)
  .filter((column) => pair.question.readable[column] && bothIn(pair, column).some(Boolean));

/** Such as "length: 1479 and missing (percentile 85)". */
function columnText(pair, column) {
  const cells = bothIn(pair, column), name = measurements.columns[column];
  const both = (key) => cells.map((cell) => (cell ? figure(cell[key]) : "missing")).join(" and ");
  if (!measurements.values) return `${name}: percentiles ${both("percentile")}`;
  const ranks = cells.filter(Boolean).map(({ percentile }) => percentile);
  return `${name}: ${both("value")} (percentile${ranks.length > 1 ? "s" : ""} ${ranks.join(", ")})`;
}

/** Percentiles from 0 at the bottom to 100 at the top, in the order of the columns. */
function profileChart(pair, columns) {
  const width = 360, height = 54, margin = 4;
  const x = (step) => (width * (step + 0.5)) / columns.length;
  const y = ({ percentile }) => margin + (height - 2 * margin) * (1 - percentile / 100);
  const profile = (gene, side) => {
    const cells = columns.map((column) => measured(gene, column)), colour = PROFILE_COLOURS[side];
    const moves = cells.map((cell, step) => (cell ? `${cells[step - 1] ? "L" : "M"}${x(step)} ${y(cell)}` : ""));
    const dashes = side ? "4 2" : null;
    return [
      svg("path", { d: moves.join(""), fill: "none", stroke: colour, "stroke-width": 1.4, "stroke-dasharray": dashes }),
      columns.length <= MOST_POINTS &&
        cells.map((cell, step) => cell && svg("circle", { cx: x(step), cy: y(cell), r: 2, fill: colour })),
    ];
  };
  return svg("svg", { class: "profile", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The two profiles" },
    svg("path", { d: `M0 ${height / 2}H${width}`, stroke: colours.faint, "stroke-width": 0.6 }),
    [pair.a, pair.b].map(profile));
}

/** `first` is the column to give in words, whatever their number. */
function profileOf(pair, columns, first) {
  const line = (column) => html("p", {}, columnText(pair, column));
  if (columns.length <= WORDED_COLUMNS) return columns.sort((x, y) => (y === first) - (x === first)).map(line);
  const summary = html("summary", {}, `All ${whole(columns.length)} columns`);
  const ontoggle = ({ target }) => target.children.length > 1 || target.append(...columns.map(line));
  return [profileChart(pair, columns), first !== undefined && line(first), html("details", { ontoggle }, summary)];
}

/** What both genes lack counts under shared absence. `leading` is the place of the column that did most. */
function experimentDetail(pair, experiment, leading) {
  const columns = columnsFor(pair, experiment).filter((column) => !bothLack(pair, column));
  return profileOf(pair, columns, experiments.get(experiment)[leading]);
}

function absenceDetail(pair) {
  const lacked = range(measurements.columns.length)
    .filter((column) => pair.question.readable[column] && bothLack(pair, column));
  if (!measurements.isWhole || !lacked.length) return sources.get(data.absence).caption;
  const none = measurements.values ? "none (0)" : "the lowest value, or none,";
  return [`both have ${none} in `, listing(lacked, 8, (column) => measurements.columns[column])];
}

/** A menu of all experiments. Where no bar has a profile, it opens at the one in which the two agree most. */
function profileBrowser(pair, isOpen) {
  const agreement = (name) => sum(columnsFor(pair, name).filter((column) => !bothLack(pair, column))
    .map((column) => bothIn(pair, column).reduce((product, cell) => product * ((cell?.percentile ?? 50) - 50), 1)));
  const names = [...experiments.keys()].filter((name) => columnsFor(pair, name).length);
  if (!names.length) return null;
  const holder = html("div", { class: "detail" });
  const draw = () => put(holder, menu.value && [small(citationOf(menu.value)), profileOf(pair, columnsFor(pair, menu.value))]);
  const menu = html("select", { onchange: draw }, option("", "Choose an experiment"),
    names.map((name) => option(name, titleOf(name))).sort((x, y) => inTextOrder(x.text, y.text)));
  if (isOpen) {
    const scores = names.map(agreement);
    menu.value = names[scores.indexOf(Math.max(...scores))];
    draw();
  }
  return html("div", { class: "profiles" }, html("label", {}, "Compare their measurements", menu), holder);
}
