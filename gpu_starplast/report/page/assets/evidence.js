// The panel that explains one pair, and the table that lists pairs.

// Only accessions become links, so users' text cannot choose an address.
const ACCESSIONS = /(\bPMID:? ?\d+\b|\bGSE\d+\b)/;

function citationOf(source) {
  const link = (accession) => {
    const href = accession.startsWith("GSE")
      ? `https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=${accession}`
      : `https://pubmed.ncbi.nlm.nih.gov/${accession.replace(/\D/g, "")}/`;
    return html("a", { href, target: "_blank", rel: "noreferrer" }, accession);
  };
  const { citation } = sources.get(source);
  return citation && citation.split(ACCESSIONS).map((text, place) => (place % 2 ? link(text) : text));
}

const kindBadge = (pair) => html("span", { class: `badge ${pair.kind}` }, pair.kind);

/** Fill the panel, and mark the pair wherever the view shows it. */
function showEvidence(panel, pair, { asked = true } = {}) {
  for (const shown of panel.parentNode.querySelectorAll("[data-row]")) {
    shown.classList.toggle("chosen", Number(shown.dataset.row) === pair?.row);
  }
  panel.hidden = !pair;
  panel.classList.toggle("asked", asked);
  if (!pair) return;
  const { layer, intercept, sources: all } = pair.set;
  const rows = pair.contributions.map(({ source, value }) =>
    ({ title: titleOf(source), detail: citationOf(source), value }));
  if (pair.otherContributions) {
    const title = counted(all.length - rows.length, "other source");
    rows.push({ title, value: pair.otherContributions, plain: true });
  }
  rows.push({ title: "Starting point of every pair", value: intercept, plain: true });
  const close = () => panel.classList.remove("asked");
  put(panel,
    html("button", { type: "button", class: "close", onclick: close }, "Close"),
    html("h3", {}, "Evidence for this pair"),
    html("div", { class: "ends" }, [pair.a, pair.b].map((gene) => html("p", {}, geneCell(gene)))),
    html("div", { class: "score" },
      html("p", {}, html("strong", {}, chance(pair.probability)), html("small", {}, "probability")),
      html("p", {}, kindBadge(pair),
        html("small", {}, pair.measuredIn ? `Recorded in ${pair.layers}.` : "No layer records it."))),
    layer && note(`By the model that predicts the layer “${titleOf(layer)}”.`),
    barChart(rows),
    note(
      "Bars to the right raise the probability; bars to the left lower it. They add up to its ",
      `log-odds, ${signed(pair.logit)}. The probability ranks pairs: it is not the chance that an `,
      "experiment will confirm this one."));
  panel.scrollTop = 0;
}

const COLUMN = {
  gene: (title, side) => ({
    title, name: "gene", cell: (pair) => geneCell(pair[side]), key: (pair) => nameOf(pair[side]),
  }),
  probability: {
    title: "Probability", name: "number", cell: (pair) => chance(pair.probability),
    key: (pair) => pair.row, // a set of pairs comes best first
    falls: true,
  },
  kind: {
    title: "Kind", name: "kind", cell: (pair) => [kindBadge(pair), html("small", {}, pair.layers)],
    key: (pair) => pair.layers,
  },
  evidence: {
    title: "Strongest evidence", name: "reasons",
    cell: (pair) => pair.topEvidence(2).map((text) => html("small", {}, text)),
    key: (pair) => pair.topEvidence(1).join(),
  },
};

const inTextOrder = new Intl.Collator("en", { numeric: true }).compare;

/** A table that sorts by any column; a click on a row shows its evidence in `panel`. */
class PairTable {
  constructor(holder, panel) {
    Object.assign(this, { holder, panel, sortedBy: COLUMN.probability.title, direction: 1 });
  }

  show(pairs, columns, limit = Infinity) {
    const column = columns.find(({ title }) => title === this.sortedBy) ?? COLUMN.probability;
    this.pairs = pairs
      .map((pair) => [String(column.key(pair)), pair])
      .sort(([x, first], [y, second]) => this.direction * inTextOrder(x, y) || first.row - second.row)
      .map(([, pair]) => pair);
    const heading = (each, place) => {
      const order = (this.direction < 0) === Boolean(each.falls) ? "ascending" : "descending";
      const onclick = () => {
        this.direction = each === column ? -this.direction : 1;
        this.sortedBy = each.title;
        this.show(pairs, columns, limit);
        this.holder.querySelectorAll("th button")[place].focus();
      };
      return html("th", { class: each.name, "aria-sort": each === column ? order : null },
        html("button", { type: "button", onclick }, each.title));
    };
    const row = (pair) =>
      html("tr", { "data-row": pair.row, ...pressable(() => showEvidence(this.panel, pair)) },
        columns.map(({ name, cell }) => html("td", { class: name }, cell(pair))));
    put(this.holder, html("table", {},
      html("thead", {}, html("tr", {}, columns.map(heading))),
      html("tbody", {}, this.pairs.slice(0, limit).map(row))));
  }
}
