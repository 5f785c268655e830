// The view of a pasted list of genes: what it is enriched in, and its likely further members.

// Of the names that were not used, and of the enriched sets. A download has all the sets.
const LISTED_NAMES = 20, FIRST_ENRICHED = 5;

const setTitle = ({ collection, name }) => (collection.isStandard ? name : `${collection.name}=${name}`);

const ENRICHED_COLUMNS = [
  {
    title: "Set", look: "set",
    cell: (set) => [
      bold(set.name), small(set.collection.isStandard ? titleOf(set.collection.name) : `a class of ${set.collection.name}`,
        set.similar.length > 0 && `; stands for ${counted(set.similar.length, "similar set")} too`),
    ],
  },
  {
    title: "Genes of the list", look: "hits",
    cell: ({ hits, members }) => [`${whole(hits.length)} of its ${whole(members.length)}`, small(listing([...hits], 8, geneLink))],
  },
  { title: "FDR", look: "number", cell: ({ fdr }) => figure(fdr, 2) },
];

const enrichedRecord = (set) => ({
  set: setTitle(set), overlap: set.hits.length, size: set.members.length, p_value: Math.exp(set.logP), fdr: set.fdr,
  genes: [...set.hits].map(nameOf).join(", "), source: set.collection.name, similar_sets: set.similar.join("; "),
});

const CLOSE_COLUMN = {
  title: "Close to", look: "close-to", ranks: true,
  cell: ({ pairs }) => [counted(pairs.length, "member"), small(listing(pairs, 3, ({ a }) => nameOf(a)))],
};

const candidateRecord = (pair) => ({
  ...geneRecord(pair.b), close_members: pair.pairs.length, closest_members: pair.pairs.slice(0, 3).map(({ a }) => nameOf(a)).join(", "),
  best_probability: pairRecord(pair).probability, top_evidence: pairRecord(pair).top_evidence,
});

class ListView {
  constructor() {
    this.table = new PairTable(byId("list-table"), byId("list-evidence"));
    const ask = () => go({ view: "list", name: byId("list-text").value.trim(), layer: byId("list-layer").value });
    byId("list-go").onclick = ask;
    put(byId("list-layer"), questionOptions().filter((_, at) => data.questions[at].near)).onchange = ask;
    const [example] = allModules().filter(({ size }) => size >= 6).sort((x, y) => !x.known_set - !y.known_set);
    put(byId("list-example"), example && linkTo(listPlace(example.members.slice(0, 4).map(({ gene }) => gene)), "Try an example"));
    put(byId("list-downloads"), tableButtons(() => ({ name: "candidates", records: this.table.rows.map(candidateRecord) })));
    put(byId("enriched-downloads"), tableButtons(() => ({ name: "enrichment", records: this.enriched.map(enrichedRecord) })));
  }

  show() {
    const asked = findQuestion(place.layer), question = asked?.near ? asked : defaultQuestion;
    const { listed, unknown, ambiguous } = readList(place.name);
    const unused = (names, reason) => names.length > 0 && [bold(`Not used, ${reason}: `), listing(names, LISTED_NAMES), ". "];
    amend({ layer: question.name });
    showTyped(byId("list-text"), place.name);
    byId("list-layer").value = question.name;
    put(byId("list-read"),
      listed.size > 0 && [`${counted(listed.size, "gene")}: `, listing([...listed], LISTED_NAMES, geneLink), ". "],
      unused(unknown, "unknown"), unused(ambiguous, "ambiguous"));
    for (const id of ["list-enriched", "list-candidates"]) byId(id).hidden = !listed.size;
    this.showEnrichment(listed);
    this.showCandidates(listed, question);
    return { title: [listed.size ? `List of ${counted(listed.size, "gene")}` : "Gene list"] };
  }

  showEnrichment(listed, limit = FIRST_ENRICHED) {
    const { sets, tested } = enrich(listed);
    this.enriched = sets;
    put(byId("enriched-about"), !data.sets
      ? ["This page holds no curated sets or labels to test. ", command("enrich"), " takes a file of sets."]
      : listed.size < 2 ? "A list needs two genes or more." : [
        `${sets.length ? whole(sets.length) : "None"} of ${counted(tested, "set")} tested `,
        `${sets.length > 1 ? "have" : "has"} a false discovery rate (FDR) of ${data.sets.maxFdr} or less, `,
        "with near-duplicates counted once. The background is all genes that a collection covers.",
      ]);
    put(byId("enriched-table"), sets.length > 0 && plainTable(sets.slice(0, limit), ENRICHED_COLUMNS),
      sets.length > limit && showAllButton(`Show all ${whole(sets.length)}`, () => this.showEnrichment(listed, Infinity)));
    byId("enriched-downloads").hidden = !sets.length;
  }

  showCandidates(listed, question) {
    const { candidates, foundAgain } = rankCandidates(listed, question);
    put(byId("list-test"), listed.size < 2 ? "One gene cannot be tested by leaving it out. Give more." : [
      `Left out in turn, ${whole(foundAgain)} of ${counted(listed.size, "member")} come back in the top ${SHORTLIST}. `,
      !foundAgain && bold("The list does not find its own members, so do not rely on its candidates."),
    ], question.type === "standard" && note(CHANCE_CAVEAT));
    byId("list-downloads").hidden = !candidates.length;
    const score = scoreColumn(question), best = { ...score, title: `Best ${score.title.toLowerCase()}`, ranks: false };
    this.table.showPairs(question, candidates, [geneColumn("Candidate", "b"), CLOSE_COLUMN, best, KIND_COLUMN]);
  }
}
