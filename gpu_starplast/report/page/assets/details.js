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

/** A Map from each gene that the paths of both reach to its share of them, the largest first. */
function genesBetween({ offsets, genes: reached, logs, logUnit }, { a, b }) {
  const row = (gene) => new Map(range(offsets[gene + 1] - offsets[gene])
    .map((step) => [reached[offsets[gene] + step], logs[offsets[gene] + step]]));
  const fromA = row(a), fromB = row(b), weight = (gene) => Math.exp(logUnit * (fromA.get(gene) + fromB.get(gene)));
  const met = [...fromA.keys()].filter((gene) => fromB.has(gene)).sort((x, y) => weight(y) - weight(x) || x - y);
  const total = sum(met.map(weight));
  return new Map(met.map((gene) => [gene, weight(gene) / total]));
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

/** Much of a linked pair's paths can be its own link, which is then no further support. */
function sharesOfPaths(shares, others, { a, b }) {
  const own = (shares.get(a) ?? 0) + (shares.get(b) ?? 0);
  const notable = others.filter((gene) => shares.get(gene) >= 0.01).length;
  const named = (gene) => [geneLink(gene), ` ${chanceText(shares.get(gene))}`];
  return [
    listing(others, Math.min(Math.max(notable, 1), NAMED_GENES), named),
    own > 0 && `; to and fro between the two themselves ${chanceText(own)}`,
  ];
}

function pathDetail(steps, pair, caption) {
  const shares = genesBetween(steps, pair), met = [...shares.keys()];
  const others = met.filter((gene) => gene !== pair.a && gene !== pair.b);
  if (!others.length) return met.length ? `${caption}: only to and fro between the two themselves` : caption;
  const areShared = data.layers.every(({ isWhole }) => isWhole) && met.every((gene) => linksToBoth(gene, pair));
  if (!areShared) return [`${caption}, through `, sharesOfPaths(shares, others, pair)];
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
