// Reading a pasted list of genes, and ranking its likely further members by the pairs held here.

// About as many candidates as anyone follows up.
const SHORTLIST = 20;

/** The names in a list, or in the column of a pasted table that names most genes. */
function namesIn(text) {
  const isGene = (name) => genesCalled(name).length > 0;
  const rows = text.split(/\r?\n/).filter((line) => line.trim()).map((line) => line.split("\t"));
  let cells = rows.flat();
  if (rows.length > 1 && rows.every((row) => row.length > 1)) {
    const columns = rows[0].map((_, column) => rows.map((row) => row[column] ?? ""));
    const counts = columns.map((column) => column.filter(isGene).length);
    cells = columns[counts.indexOf(Math.max(...counts))];
  }
  const split = (names, between) => names.flatMap((name) => (isGene(name) ? name : name.split(between)));
  return [...new Set(split(split(cells, /[,;]/), /\s+/).map((name) => name.trim()).filter(Boolean))];
}

/** The Set of genes that a text names, and the names that give none or several. */
function readList(text) {
  const found = { listed: new Set(), unknown: [], ambiguous: [] };
  for (const name of namesIn(text)) {
    const called = genesCalled(name);
    if (called.length === 1) found.listed.add(called[0]);
    else found[called.length ? "ambiguous" : "unknown"].push(name);
  }
  return found;
}

/** As in `expand`, odds add as square roots: one close member counts, but less than many. */
const pullOf = (pair) => Math.exp(pair.logit / 2);

/**
 * `candidates` are the best pair of each outside gene, with all its `pairs` to members.
 * `foundAgain` counts the members that make the shortlist when they are left out.
 */
function rankCandidates(listed, question) {
  const touching = pairsIn(question, question.near,
    (a, b) => listed.has(a) || listed.has(b), (a, b) => (listed.has(a) ? a : b));
  const totals = new Map(), outside = new Map(), pulls = new Map();
  for (const pair of touching) {
    for (const gene of [pair.a, pair.b]) totals.set(gene, (totals.get(gene) ?? 0) + pullOf(pair));
    if (listed.has(pair.b)) continue;
    if (!outside.has(pair.b)) outside.set(pair.b, Object.assign(pair, { pairs: [] }));
    outside.get(pair.b).pairs.push(pair);
    (pulls.get(pair.a) ?? pulls.set(pair.a, new Map()).get(pair.a)).set(pair.b, pullOf(pair));
  }
  const candidates = [...outside.values()].sort((first, second) => totals.get(second.b) - totals.get(first.b));
  const isFoundAgain = (member) => {
    const toOutside = pulls.get(member) ?? new Map();
    const own = (totals.get(member) ?? 0) - sum([...toOutside.values()]);
    const ahead = candidates.slice(0, SHORTLIST + toOutside.size)
      .filter(({ b }) => totals.get(b) - (toOutside.get(b) ?? 0) > own);
    return own > 1e-6 && ahead.length < SHORTLIST;
  };
  return { candidates, foundAgain: [...listed].filter(isFoundAgain).length };
}
