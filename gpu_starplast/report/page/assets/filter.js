// Filtering rows by words and gene names, and saying how the words were read.

/** A gene's name, in any spelling, stands for that gene and for that whole word: GRA1 is not GRA17. */
function filterTerm(word, isUnwanted) {
  const named = genesCalled(word), spaced = searchText(word);
  const text = named.length ? spaced : spaced.trim();
  const occurs = (row) => row.text.includes(text) || row.genes.some((gene) => named.includes(gene));
  const meant = named.length === 1 && searchText(nameOf(named[0])) !== spaced && ` (${nameOf(named[0])})`;
  return { isUnwanted, occurs, shown: [bold(word), meant] };
}

/** Words stand apart by spaces or commas. A minus sign before one, with or without a space, excludes it. */
function readFilter(query = "") {
  const terms = [...query.matchAll(/([-−–]+\s*)?([^\s,;\-−–][^\s,;]*)/g)]
    .filter(([, , word]) => searchText(word).trim())
    .map(([, minus, word]) => filterTerm(word, Boolean(minus)));
  const side = (lead, isUnwanted, between) => {
    const some = terms.filter((term) => term.isUnwanted === isUnwanted);
    return some.length > 0 && [lead, joined(some.map(({ shown }) => shown), between), ". "];
  };
  return {
    keeps: (row) => terms.every((term) => term.occurs(row) !== term.isUnwanted),
    rule: terms.length
      ? [side("Only rows with ", false, " and "), side("No rows with ", true, " or ")]
      : "Every word must occur in a row; a minus sign before a word leaves its rows out.",
  };
}

/** What a filter reads of a row about these genes. */
const filterable = (some, ...more) =>
  ({ genes: some, text: searchText([...some.map((gene) => `${nameOf(gene)} ${aboutGene(gene)}`), ...more].join(" ")) });
