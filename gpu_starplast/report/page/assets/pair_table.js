// A table of pairs, with the evidence for the chosen one beside it.

const geneColumn = (title, side) => ({
  title, look: "gene", name: title.toLowerCase(),
  cell: (pair) => geneCell(pair[side]), sortKey: (pair) => nameOf(pair[side]),
});

const scoreColumn = (question) => (question.type === "standard"
  ? { title: "Chance", look: "number", ranks: true, cell: (pair) => [chanceText(pair.chance), small(probabilityText(pair.probability))] }
  : { title: "Probability", look: "number", ranks: true, cell: (pair) => probabilityText(pair.probability) });

const KIND_COLUMN = {
  title: "Kind", look: "kind", name: "kind",
  cell: (pair) => [badgesOf(pair), small(layerTitles(pair.edges)), askedRecord(pair) && small(bold(askedRecord(pair)))],
  sortKey: (pair) => `${KINDS.indexOf(pair.kind)} ${layerTitles(pair.edges)}`,
};

const EVIDENCE_COLUMN = {
  title: "Strongest evidence", look: "reasons", cell: (pair) => pair.topEvidence(2).map((text) => small(text)),
};

class PairTable extends Table {
  showPairs(question, pairs, columns, usual) {
    this.question = question;
    this.show(pairs, columns, usual);
  }

  placeOf(pair) {
    return { a: pair && genes.ids[pair.a], b: pair && genes.ids[pair.b] };
  }

  /** It need not be in the table: it may be a link between two neighbours. */
  placedRow() {
    const [a, b] = [place.a, place.b].map((name) => (name ? identify(name) : undefined));
    if (a === undefined || b === undefined) return undefined;
    return this.given.find((pair) => pair.a === a && pair.b === b) ?? findPair(this.question, a, b);
  }

  explain(pair) {
    return explainPair(pair);
  }
}
