// Unpacking what writing.py packed, and reading genes and pairs from it.

const ARRAYS = {
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array,
  int16: Int16Array, int32: Int32Array, float32: Float32Array,
};

async function unpack(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let place = 0; place < packed.length; place++) packed[place] = letters.charCodeAt(place);
  const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const lineEnd = bytes.indexOf("\n".charCodeAt(0));
  const line = new TextDecoder().decode(bytes.subarray(0, lineEnd));
  const arrays = bytes.subarray(lineEnd + 1);
  return JSON.parse(line, (_, value) => (value?.arrayOf ? arrayAt(arrays, value) : value));
}

function arrayAt(planes, { arrayOf, start, length }) {
  const array = new ARRAYS[arrayOf](length);
  const bytes = new Uint8Array(array.buffer);
  const size = array.BYTES_PER_ELEMENT;
  for (let plane = 0, from = start; plane < size; plane++) {
    for (let to = plane; to < bytes.length; to += size) bytes[to] = planes[from++];
  }
  return array;
}

const data = await unpack(byId("data").textContent);
const { genes, colours, words } = data;
const facts = Object.fromEntries(data.summary.map(({ key, value }) => [key, value]));
const sources = new Map(data.sources);
const geneNumbers = new Map(genes.ids.map((id, gene) => [id, gene]));

const titleOf = (source) => sources.get(source)?.title ?? source;
const nameOf = (gene) => genes.symbols[gene] || genes.ids[gene];
const geneLink = (gene) => html("a", { href: address({ gene: genes.ids[gene] }) }, nameOf(gene));

/** What is left to say of a gene once its name is shown. */
const aboutGene = (gene) =>
  [genes.symbols[gene] && genes.ids[gene], genes.descriptions[gene]].filter(Boolean).join(" · ");

const geneCell = (gene) => [
  geneLink(gene), " ", genes.symbols[gene] && html("small", { class: "id" }, genes.ids[gene]),
  html("small", {}, genes.descriptions[gene]),
];

/** One row of a set of pairs, with `first` as its gene `a` if given. */
class Pair {
  constructor(set, row, first = set.a[row]) {
    Object.assign(this, { set, row, a: first, b: set.a[row] + set.b[row] - first });
    this.logit = set.logits[row];
    this.probability = 1 / (1 + Math.exp(-this.logit));
    this.measuredIn = set.recorders[set.recorded[row]];
    this.kind = this.measuredIn ? "measured" : "inferred";
  }

  get layers() {
    return this.measuredIn.split(", ").map(titleOf).join(", ");
  }

  /** The largest contributions, less those that round to nothing. */
  get contributions() {
    const { a, bars, named, hundredths, sources } = this.set;
    return range(bars)
      .map((bar) => bar * a.length + this.row)
      .map((place) => ({ source: sources[named[place]], value: hundredths[place] / 100 }))
      .filter(({ value }) => value);
  }

  get otherContributions() {
    const { a, bars, hundredths } = this.set;
    return hundredths[bars * a.length + this.row] / 100;
  }

  topEvidence(count) {
    const text = ({ source, value }) => `${titleOf(source)} ${signed(value)}`;
    return this.contributions.slice(0, count).map(text);
  }
}

/** A gene's best pairs of each kind, and the pairs that the page holds among those partners. */
function neighbourhoodOf(gene) {
  const set = data.neighbours;
  const found = { measured: [], inferred: [] };
  for (let row = 0; row < set.a.length; row++) {
    if (set.a[row] !== gene && set.b[row] !== gene) continue;
    const pair = new Pair(set, row, gene);
    if (found[pair.kind].length < data.partners) found[pair.kind].push(pair);
  }
  const spokes = [...found.measured, ...found.inferred];
  const partners = new Set(spokes.map((pair) => pair.b));
  const between = [];
  for (let row = 0; row < set.a.length; row++) {
    if (partners.has(set.a[row]) && partners.has(set.b[row])) between.push(new Pair(set, row));
  }
  return { gene, ...found, spokes, between };
}
