// Showing a gene, and finding one by name as `Genes.identify` does, with the patterns that it uses.

const nameOf = (gene) => genes.symbols[gene] || genes.ids[gene];

/** What is left to say of a gene once its name is shown. */
const aboutGene = (gene) =>
  [genes.symbols[gene] && genes.ids[gene], genes.descriptions[gene]].filter(Boolean).join(" · ");

/** A link keeps the question that is being asked, if the page has partners for it. */
function genePlace(gene) {
  const question = findQuestion(place.view === "gaps" ? place.name : place.layer);
  return { view: "gene", name: genes.ids[gene], layer: question?.near && question.name };
}

const geneLink = (gene) => html("a", { class: "name", href: address(genePlace(gene)) }, nameOf(gene));

const geneCell = (gene) => [
  geneLink(gene), " ", genes.symbols[gene] && html("small", { class: "id" }, genes.ids[gene]),
  small(genes.descriptions[gene]),
];

const rewriting = ([pattern, flags, kept]) => {
  const expression = new RegExp(pattern, flags);
  return (name) => name.replace(expression, kept);
};
const DECORATIONS = genes.decorations.map(rewriting), AFFIXES = genes.affixes.map(rewriting);
const SEPARATORS = new RegExp(`${genes.separator}+`, "g");

const asWritten = (name) => name;
const inCapitals = (name) => name.toUpperCase();

/** In capitals, and with no separator between a letter and a digit. */
const spellingKey = (name) => inCapitals(name).replace(SEPARATORS, "-")
  .replace(/([A-Z])-(\d)/g, "$1$2").replace(/(\d)-([A-Z])/g, "$1$2");

/** Gives the genes that have a name once both are folded. The index is made when first needed. */
function tier([names, owners], fold) {
  let index;
  return (asked) => {
    if (!index) {
      index = new Map();
      names.forEach((name, at) => {
        const key = fold(name);
        if (key) (index.get(key) ?? index.set(key, new Set()).get(key)).add(owners?.[at] ?? at);
      });
    }
    return index.get(fold(asked));
  };
}

const NAMES = [[genes.ids], [genes.symbols], [genes.aliases, genes.aliasGenes]];
const STRICT_TIERS = NAMES.flatMap((names) => [tier(names, asWritten), tier(names, inCapitals)]);
const LOOSE_TIERS = [...NAMES, [genes.described, genes.describedGenes]]
  .map((names) => tier(names, spellingKey));

/** The genes of the first reading that fits any: one, none, or all that share the name. */
function genesCalled(asked) {
  const name = asked.normalize("NFKC").replace(/^[\s\u200b]+|[\s\u200b]+$/g, "").replace(/^"([^"]*)"$/, "$1");
  const readings = [
    [asked, STRICT_TIERS.slice(0, 1)],
    ...[asWritten, ...DECORATIONS].map((bare) => [bare(name), STRICT_TIERS]),
    ...[asWritten, ...AFFIXES].map((bare) => [bare(name), LOOSE_TIERS]),
  ];
  for (const [reading, tiers] of readings) {
    for (const lookUp of tiers) {
      const found = lookUp(reading);
      if (found) return [...found];
    }
  }
  return [];
}

/** The one gene of this name, or undefined. */
function identify(name) {
  const found = genesCalled(name);
  return found.length === 1 ? found[0] : undefined;
}

/** For searching: each run of letters or digits is a word, with a space on both sides. */
const searchText = (text) => ` ${text.toLowerCase().match(/\p{L}+|\d+/gu)?.join(" ") ?? ""} `;

let geneTexts;

function indexTexts() {
  const texts = genes.ids.map((_, gene) => `${nameOf(gene)} ${aboutGene(gene)}`);
  genes.aliases.forEach((alias, at) => (texts[genes.aliasGenes[at]] += ` ${alias}`));
  return texts.map(searchText);
}

/** The genes of that name, then those with all the words: whole, at a word's start, or within one. */
function findGenes(query) {
  geneTexts ??= indexTexts();
  const named = genesCalled(query), phrase = searchText(query);
  const asked = query.split(/\s+/).map((word) => searchText(word).trim()).filter(Boolean);
  const grades = [
    (text) => text.startsWith(phrase.trimEnd()),
    (text) => text.includes(phrase),
    (text) => asked.every((word) => text.includes(` ${word}`)),
    () => true,
  ];
  const found = grades.map(() => []);
  geneTexts.forEach((text, gene) => {
    if (!asked.length || !asked.every((word) => text.includes(word)) || named.includes(gene)) return;
    found[grades.findIndex((holds) => holds(text))].push(gene);
  });
  return [...named, ...found.flat()];
}
