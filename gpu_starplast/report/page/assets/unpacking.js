// Unpacking what packing.py packed.

const ARRAYS = {
  bool: Uint8Array, uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array,
  int16: Int16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};

async function inflate(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let place = 0; place < packed.length; place++) packed[place] = letters.charCodeAt(place);
  const inflated = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

function fromPlanes(planes, Type) {
  const bytes = new Uint8Array(planes.length);
  const size = Type.BYTES_PER_ELEMENT;
  for (let plane = 0, from = 0; plane < size; plane++) {
    for (let to = plane; to < bytes.length; to += size) bytes[to] = planes[from++];
  }
  return new Type(bytes.buffer);
}

function runningSums(steps) {
  for (let place = 1; place < steps.length; place++) steps[place] += steps[place - 1];
  return steps;
}

/** A pandas frame, whose rows are made when they are asked for. */
class Frame {
  constructor({ frameOf, columns }) {
    Object.assign(this, { length: frameOf, columns });
  }

  row(number) {
    return Object.fromEntries(this.columns.map(({ name, values, texts }) =>
      [name, texts ? texts[values[number]] : values[number]]));
  }

  /** The numbers of the rows about this gene. */
  placesOf(gene) {
    const { values } = this.columns.find(({ name }) => name === "gene"), found = [];
    for (let at = values.indexOf(gene); at >= 0; at = values.indexOf(gene, at + 1)) found.push(at);
    return found;
  }

  rowsOf(gene) {
    return this.placesOf(gene).map((number) => this.row(number));
  }
}

async function unpack(text) {
  const [line, ...planes] = await Promise.all(text.split("\n").map(inflate));
  return JSON.parse(new TextDecoder().decode(line), (_, value) => {
    if (value?.arrayOf) return fromPlanes(planes[value.number], ARRAYS[value.arrayOf]);
    if (value?.sumsOf) return runningSums(value.sumsOf);
    return value?.frameOf === undefined ? value : new Frame(value);
  });
}

const data = await unpack(byId("data").textContent);
byId("data").remove();
const { genes, colours, words, evaluation } = data;
const facts = Object.fromEntries(evaluation.summary.map(({ key, value }) => [key, value]));
const sources = new Map(data.sources);
const titleOf = (source) => sources.get(source)?.title ?? source;
