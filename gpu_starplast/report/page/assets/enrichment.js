// The sets in which a list is enriched, by the test and the rules of `enrich`.

const logFactorials = [0];
for (let count = 1; count <= genes.ids.length; count++) logFactorials.push(logFactorials.at(-1) + Math.log(count));

const logChoose = (n, k) => logFactorials[n] - logFactorials[k] - logFactorials[n - k];

/** The log of the hypergeometric chance of `hits` or more. */
function logTail(hits, marked, draws, population) {
  if (hits <= Math.max(marked + draws - population, 0)) return 0;
  const terms = range(Math.min(marked, draws) - hits + 1).map((more) =>
    logChoose(marked, hits + more) + logChoose(population - marked, draws - hits - more));
  const largest = terms.reduce((x, y) => Math.max(x, y));
  const total = largest + Math.log(sum(terms.map((term) => Math.exp(term - largest))));
  return Math.min(total - logChoose(population, draws), 0);
}

function testSets(collection, listed) {
  const { covered } = collection;
  const population = sum(covered), draws = [...listed].filter((gene) => covered[gene]).length;
  if (draws < 2) return [];
  return collection.names.map((name, set) => {
    const members = membersOf(collection, set), hits = members.filter((gene) => listed.has(gene));
    const logP = logTail(hits.length, members.length, draws, population);
    return { collection, name, members, hits, logP };
  }).filter(({ members }) => members.length >= 2);
}

/** A set repeats an identical one anywhere, and in its own collection a similar one too. */
function repeats(set, leader) {
  const count = (some) => some.filter((gene) => leader.holds.has(gene)).length;
  const shared = count(set.members), jaccard = shared / (set.members.length + leader.members.length - shared);
  const isLike = jaccard >= data.sets.similar || 2 * count(set.hits) === set.hits.length + leader.hits.length;
  return jaccard === 1 || (isLike && set.collection === leader.collection);
}

/** `listed` is a Set of genes. The most enriched set comes first, with its near-duplicates folded in. */
function enrich(listed) {
  const tested = collections.flatMap((collection) => testSets(collection, listed));
  tested.sort((first, second) => Math.round(1e9 * first.logP) - Math.round(1e9 * second.logP));
  // Benjamini and Hochberg's false discovery rate.
  tested.reduceRight((least, set, rank) =>
    (set.fdr = Math.min(least, (Math.exp(set.logP) * tested.length) / (rank + 1))), 1);
  const leaders = [];
  for (const set of tested.filter(({ fdr, hits }) => fdr <= data.sets.maxFdr && hits.length >= 2)) {
    const leader = leaders.find((each) => repeats(set, each));
    if (leader) leader.similar.push(set.name);
    else leaders.push({ ...set, holds: new Set(set.members), similar: [] });
  }
  return { sets: leaders, tested: tested.length };
}
