// What lets a reader check each source's part in a pair, as in the `detail` of `evidence`.

// Genes named in one detail: enough to check a claim, and still a few lines.
const NAMED_GENES = 6;
// Only accessions become links, so users' text cannot choose an address.
const ACCESSIONS = /(\bPMID:? ?\d+\b|\bGSE\d+\b)/;

function citationOf(source) {
  const link = (accession) => {
    const href = accession.startsWith("GSE")
      ? `https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=${accession}`
      : `https://pubmed.ncbi.nlm.nih.gov/${accession.replace(/\D/g, "")}/`;
    return html("a", { href, target: "_blank", rel: "noreferrer" }, accession);
  };
  const citation = sources.get(source)?.citation;
  return citation && citation.split(ACCESSIONS).map((text, at) => (at % 2 ? link(text) : text));
}

function edgeText(edge) {
  const { layer, value, percentile } = edge;
  if (isPublication(edge)) return layer.weight ? `${layer.weight} ${figure(value)}` : "recorded";
  if (layer.isUnweighted) return "recorded";
  if (!layer.weight) return `recorded, at percentile ${percentile} of the layer's weights`;
  return `recorded with ${layer.weight} ${figure(value)} (percentile ${percentile})`;
}

/** The genes that the paths of both reach, the weightiest first. */
function genesBetween({ offsets, genes: reached, logs }, { a, b }) {
  const row = (gene) => new Map(range(offsets[gene + 1] - offsets[gene])
    .map((step) => [reached[offsets[gene] + step], logs[offsets[gene] + step]]));
  const fromA = row(a), fromB = row(b), weight = (gene) => fromA.get(gene) + fromB.get(gene);
  return [...fromA.keys()].filter((gene) => fromB.has(gene)).sort((x, y) => weight(y) - weight(x) || x - y);
}

/** The layers that link a gene to each of a pair, or "" if one has none. Experiments go before annotations. */
function linksToBoth(gene, pair) {
  const [ofA, ofB] = [pair.a, pair.b].map((end) => {
    const edges = edgesBetween(gene, end).filter(({ layer }) => pair.question.sources.includes(layer.name));
    const found = edges.filter(({ layer }) => layer.kind === "measured");
    return layerTitles(found.length ? found : edges);
  });
  if (!ofA || !ofB) return "";
  return ofA === ofB ? ofA : `${ofA} with ${nameOf(pair.a)}; ${ofB} with ${nameOf(pair.b)}`;
}

function pathDetail(steps, pair, caption) {
  const met = genesBetween(steps, pair), others = met.filter((gene) => gene !== pair.a && gene !== pair.b);
  if (!others.length) return met.length ? `${caption}: only to and fro between the two themselves` : caption;
  const areShared = data.layers.every(({ isWhole }) => isWhole) && met.every((gene) => linksToBoth(gene, pair));
  if (!areShared) return [`${caption}, through `, listing(others, NAMED_GENES, geneLink)];
  const line = (gene) => html("p", {}, geneLink(gene), ` (${linksToBoth(gene, pair)})`);
  const more = others.length - NAMED_GENES;
  return [`${caption}:`, others.slice(0, NAMED_GENES).map(line), more > 0 && `and ${whole(more)} more`];
}

function detailOf(pair, { source, column }) {
  const { caption } = sources.get(source);
  const steps = data.steps.find((each) => each.source === source && each.questions.includes(pair.question.name));
  const edge = pair.edges.find(({ layer }) => layer.name === source);
  if (edge) return edgeText(edge);
  if (experiments.has(source)) return experimentDetail(pair, source, column);
  if (source === data.absence) return absenceDetail(pair);
  return steps ? pathDetail(steps, pair, caption) : caption;
}
