// Reading pairs: who records one, and what a model makes of it.

const KINDS = ["measured", "annotated", "inferred"];
const layers = new Map(data.layers.map((layer) => [layer.name, layer]));
const [defaultQuestion] = data.questions;

/** The layer or standard of this name or title, in any letter case. No name asks the default. */
function findQuestion(asked = "") {
  const names = data.questions.map(({ name }) => name), titles = names.map(titleOf);
  return data.questions[names.indexOf(findName(asked, names))]
    ?? data.questions[titles.indexOf(findName(asked, titles))];
}

function questionTitle({ name, type }) {
  if (type === "default") return "Linked in any way";
  return `${type === "standard" ? "Share a set" : "Predict a layer"}: ${titleOf(name)}`;
}

const questionOptions = () => data.questions.map((each) => option(each.name, questionTitle(each)));

const unknownQuestion = (asked) => !findQuestion(asked) &&
  `No layer or standard here is called “${asked}”, so this is the default question. `;

const kindOfLayer = (layer) => (layer.kind === "annotation" ? "annotated" : "measured");

/** The layers' edges between two genes, each as `{layer, value, percentile}`. */
function edgesBetween(a, b) {
  const [lower, upper] = a < b ? [a, b] : [b, a];
  return data.layers.flatMap((layer) => {
    const start = layer.offsets[lower];
    const at = layer.partners.subarray(start, layer.offsets[lower + 1]).indexOf(upper);
    if (at < 0) return [];
    const level = layer.levels[start + at];
    return { layer, value: layer.values?.[level], percentile: layer.percentiles[level] };
  });
}

const isPublication = ({ layer }) => layer.kind === "literature";
const layerTitles = (edges) => edges.map(({ layer }) => titleOf(layer.name)).join(", ");

/** One row of a list of pairs, with `first` as its gene `a` if given. */
class Pair {
  #edges;

  constructor(question, list, row, first = list.a[row]) {
    Object.assign(this, { question, list, row, a: first, b: list.a[row] + list.b[row] - first });
    this.key = [list.a[row], list.b[row]].sort((x, y) => x - y).join(" ");
    this.logit = list.logits[row] * data.logitUnit;
    this.probability = sigmoid(this.logit);
    this.chance = list.chances && list.chances[row] / 1e6;
    this.isKnown = Boolean(list.known[row]);
  }

  /** Those of the measured and annotation layers. */
  get edges() {
    return (this.#edges ??= edgesBetween(this.a, this.b)).filter((edge) => !isPublication(edge));
  }

  get publications() {
    return (this.#edges ??= edgesBetween(this.a, this.b)).filter(isPublication);
  }

  get kind() {
    const kinds = this.edges.map(({ layer }) => kindOfLayer(layer));
    return KINDS.find((kind) => kinds.includes(kind)) ?? "inferred";
  }

  /** The largest, less those that round to nothing. `column` is the one that did most, or -1. */
  get contributions() {
    const { a, bars, hundredths, columns, sources: numbers } = this.list;
    return range(bars)
      .map((bar) => bar * a.length + this.row)
      .filter((at) => hundredths[at])
      .map((at) => ({
        source: this.question.sources[numbers[at]],
        value: hundredths[at] / 100,
        column: (columns?.[at] ?? 0) - 1,
      }));
  }

  topEvidence(count, number = signed) {
    return this.contributions.slice(0, count).map(({ source, value }) => `${titleOf(source)} ${number(value)}`);
  }
}

/** The pairs of a list that `holds(a, b)`, best first. `first(a, b)` picks the gene to lead. */
function pairsIn(question, list, holds = () => true, first = (a) => a) {
  const found = [];
  for (let row = 0; row < list.a.length; row++) {
    const a = list.a[row], b = list.b[row];
    if (holds(a, b)) found.push(new Pair(question, list, row, first(a, b)));
  }
  return found;
}

const pairsOf = (gene, question, list) => pairsIn(question, list, (a, b) => a === gene || b === gene, () => gene);

/** A gene's best known partners and its best others, together and best first. */
function partnersOf(gene, question) {
  if (!question.near) return [];
  const counts = [0, 0];
  return pairsOf(gene, question, question.near)
    .filter((pair) => counts[Number(pair.isKnown)]++ < question.near.partners);
}

/** The pair from the first list that holds it, or undefined. */
function findPair(question, a, b) {
  const lists = [question.near, ...question.gaps, ...question.recorded].filter(Boolean);
  return lists.flatMap((list) => pairsOf(a, question, list)).find((pair) => pair.b === b);
}
