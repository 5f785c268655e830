// The view of one gene: its network, the table of its partners, and the evidence for a pair.

// Partners in the ring, where a layer records more.
const RING = 20;

let lastGene;

/** A gene of one of the best gaps; a named one if there is any, since it tells the reader more. */
function openingGene() {
  const { a } = defaultQuestion.gaps[0];
  return a.find((gene) => genes.symbols[gene]) ?? a[0] ?? 0;
}

/** Fill the heading that the two views of a gene share. Gives the gene, if the place names one. */
function showGeneHeading() {
  const gene = place.name ? identify(place.name) : lastGene ?? openingGene();
  byId("gene-heading").hidden = gene === undefined;
  byId("no-gene").hidden = gene !== undefined;
  if (gene === undefined) return void put(byId("no-gene"), noSingleGene(place.name));
  amend({ name: genes.ids[(lastGene = gene)] });
  put(byId("gene-name"), nameOf(gene));
  put(byId("gene-about"), aboutGene(gene));
  put(byId("gene-brief"), geneInBrief(gene));
  const tab = (view, title) => html("a", {
    id: `show-${view}`, href: address({ ...genePlace(gene), view }), "aria-current": view === place.view ? "page" : null,
  }, title);
  put(byId("gene-tabs"), tab("gene", "Partners"), tab("describe", "Description"));
  return gene;
}

function noSingleGene(name) {
  const sharing = genesCalled(name), offered = sharing.length ? sharing : findGenes(name);
  return [
    html("h2", {}, sharing.length ? `“${name}” names ${sharing.length} genes` : `No gene is called “${name}”`),
    note(offered.length ? "Did you mean one of these?" : `Ids here look like ${genes.ids[0]}. Try the search above.`),
    offered.slice(0, RING).map((gene) => html("p", {}, geneCell(gene))),
  ];
}

class GeneView {
  constructor() {
    this.holder = byId("network");
    this.table = new PairTable(byId("gene-table"), byId("gene-evidence"));
    const name = () => fileName(nameOf(this.near.gene), "neighbours", place.layer, place.among);
    put(byId("gene-downloads"),
      downloadButton("SVG", () => save(`${name()}.svg`, "image/svg+xml", networkFile(this.drawn))),
      tableButtons(() => ({ name: name(), records: this.table.rows.map(pairRecord) })));
    const ask = (options) => go({ view: "gene", name: place.name, ...options });
    put(byId("gene-layer"), questionOptions()).onchange = ({ target }) => ask({ layer: target.value });
    byId("gene-among").onchange = ({ target }) => ask({ among: target.value });
    byId("between").onchange = () => this.draw();
    new ResizeObserver(() => {
      if (![0, this.width].includes(this.holder.clientWidth)) this.draw();
    }).observe(this.holder);
  }

  show() {
    const gene = showGeneHeading();
    if (gene === undefined) return { title: ["No such gene"], isEmpty: true };
    const mistake = unknownQuestion(place.layer), question = findQuestion(place.layer) ?? defaultQuestion;
    const among = findName(place.among ?? "", question.recorded.map(({ layer }) => layer));
    const recorded = question.recorded.find(({ layer }) => layer === among);
    amend({ layer: question.name, among });
    const pairs = recorded ? pairsOf(gene, question, recorded) : partnersOf(gene, question);
    const spokes = pairs.slice(0, RING).sort((first, second) => second.isKnown - first.isKnown);
    const partners = new Set(spokes.map(({ b }) => b));
    const between = question.near ? pairsIn(question, question.near, (a, b) => partners.has(a) && partners.has(b)) : [];
    this.near = { gene, spokes, between };
    this.showMenus(gene, question, among);
    put(byId("gene-question"), mistake, whatIsAsked(question));
    put(byId("gene-cut"), recorded ? whatIsRecorded(pairs, among) : whatIsShown(gene, question, pairs));
    for (const id of ["gene-picture", "gene-table", "gene-downloads"]) byId(id).hidden = !pairs.length;
    this.draw();
    const columns = [geneColumn("Partner", "b"), scoreColumn(question), KIND_COLUMN, EVIDENCE_COLUMN];
    this.table.showPairs(question, pairs, columns);
    return { title: [nameOf(gene), titleOf(among ?? question.name)] };
  }

  showMenus(gene, question, among) {
    const count = ({ layer }) => layers.get(layer).degrees[gene];
    const lists = question.recorded.filter((each) => count(each) || each.layer === among);
    byId("gene-layer").value = question.name;
    const menu = put(byId("gene-among"), option("", "all genes"),
      lists.map((each) => option(each.layer, `partners in ${titleOf(each.layer)} (${whole(count(each))})`)));
    menu.value = among ?? "";
    menu.parentNode.hidden = !lists.length;
  }

  get drawn() {
    return byId("between").checked ? this.near : { ...this.near, between: [] };
  }

  draw() {
    if (!this.near?.spokes.length) return;
    this.width = this.holder.clientWidth;
    put(byId("legend"), legendOf(this.drawn));
    put(this.holder, drawNetwork(this.drawn, this.width, (pair) => this.table.choose(pair)));
    this.holder.querySelector(`[data-key="${this.table.chosen?.key}"]`)?.classList.add("chosen");
  }
}

function whatIsAsked({ name, type, hasSkill }) {
  if (!hasSkill) return bold("On held-out genes this model did no better than chance. Do not rely on its ranking.");
  if (type === "standard") return `Ranked by a model taught on ${titleOf(name)}. ${CHANCE_CAVEAT}`;
  return name && `Ranked by how likely the layer “${titleOf(name)}” would be to record each pair.`;
}

const HOW_TO_CLICK = "Click a line or a dot for its evidence, or a name to go to that gene. ";

const whatIsRecorded = (pairs, layer) => [
  pairs.length > 0 && bold(HOW_TO_CLICK),
  `The layer “${titleOf(layer)}” records ${counted(pairs.length, "partner")} of this gene. `,
  pairs.length > RING && `The picture has the ${RING} most probable, and the table all.`,
];

function whatIsShown(gene, question, pairs) {
  const { name, type, near } = question;
  if (!near) {
    return ["This space is too large for the page to hold partners for this question. ",
      command(`neighbours SPACE ${genes.ids[gene]} --layer ${name}`), " gives them."];
  }
  if (!pairs.length) return "This gene has no neighbours here: nothing that this model reads links it to another gene.";
  const known = pairs.filter(({ isKnown }) => isKnown).length;
  const side = { default: "that an experiment measured", layer: "that the layer records", standard: "within its known sets" };
  const ofKnown = known === near.partners ? `the ${known} most probable partners` : `the ${counted(known, "partner")}`;
  return [
    bold(HOW_TO_CLICK),
    known ? `Shown: ${ofKnown} ${side[type]}, and ` : `It has no partner ${side[type]}. Shown: `,
    `the ${pairs.length - known} most probable other genes`,
    near.isExact ? ". " : ", chosen among the pairs that the space stores. ",
    near.partners < near.usual && "This space is large, so the page holds fewer than usual. ",
    "Two neighbours are joined only if one is on the other's list.",
  ];
}
