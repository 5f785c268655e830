// The view of one gene: its network, the table of its partners, and the evidence for a pair.

const GENE_COLUMNS = [COLUMN.gene("Neighbour", "b"), COLUMN.probability, COLUMN.kind, COLUMN.evidence];

class GeneView {
  constructor() {
    this.panel = byId("gene-evidence");
    this.holder = byId("network");
    this.table = new PairTable(byId("gene-table"), this.panel);
    const name = () => `${nameOf(this.near.gene)}_neighbours`;
    const picture = () => save(`${name()}.svg`, "image/svg+xml", networkFile(this.holder.firstChild));
    put(byId("gene-downloads"),
      downloadButton("SVG", picture), tableButtons(() => ({ name: name(), pairs: this.table.pairs })));
    byId("between").addEventListener("change", () => this.draw());
    new ResizeObserver(() => {
      if (![0, this.width].includes(this.holder.clientWidth)) this.draw();
    }).observe(this.holder);
  }

  show(id) {
    const gene = geneNumbers.get(id) ?? this.near?.gene ?? openingGene();
    const isUnknown = id && !geneNumbers.has(id);
    this.near = neighbourhoodOf(gene);
    put(byId("gene-name"), nameOf(gene));
    put(byId("gene-about"),
      isUnknown && html("b", {}, `No gene has the id ${id}; this is another. `), aboutGene(gene));
    put(byId("gene-cut"), whatIsShown(this.near));
    this.table.show(this.near.spokes, GENE_COLUMNS);
    byId("gene-table").hidden = !this.near.spokes.length;
    this.draw();
    showEvidence(this.panel, this.near.inferred[0] ?? this.near.measured[0], { asked: false });
    return { gene: genes.ids[gene] };
  }

  draw() {
    if (!this.near) return;
    const chosen = this.holder.querySelector(".chosen")?.dataset.row;
    const shown = byId("between").checked ? this.near : { ...this.near, between: [] };
    this.width = this.holder.clientWidth;
    put(this.holder, drawNetwork(shown, this.width, (pair) => showEvidence(this.panel, pair)));
    this.holder.querySelector(`[data-row="${chosen}"]`)?.classList.add("chosen");
  }
}

/** A gene of one of the best gaps; a named one if there is any, since it tells the reader more. */
function openingGene() {
  const { a } = data.gaps[0];
  return a.find((gene) => genes.symbols[gene] && genes.degrees[gene]) ?? a[0] ?? 0;
}

function whatIsShown({ gene, measured, inferred, spokes }) {
  if (!spokes.length) return "This gene has no neighbours here: nothing links it to another gene.";
  const recorded = genes.degrees[gene];
  const ofMeasured = measured.length < recorded
    ? `only the ${measured.length} most probable of its ${whole(recorded)} measured partners`
    : `its ${counted(recorded, "measured partner")}`;
  return [
    html("b", {}, "Click a line for its evidence, or a gene to go there. "),
    `Shown: ${ofMeasured}, and the ${counted(inferred.length, "most probable inferred one")}`,
    data.isExact ? ". " : ", chosen among the pairs that the space stores. ",
    data.partners < data.usualPartners && "This space is large, so the page holds fewer than usual. ",
    "Thicker lines are more probable. Two neighbours are joined only if one is on the other's list.",
  ];
}
