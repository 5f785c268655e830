// Finding a gene by id, symbol, alias or description.

// More than this is not read; another word narrows the search faster than scrolling.
const LISTED_MATCHES = 50;

let searchIndex;

function indexGenes() {
  const lower = (text) => text.toLowerCase();
  const index = genes.ids.map((id, gene) => ({
    gene, id: lower(id), symbol: lower(genes.symbols[gene]), aliases: [],
    text: lower(`${id} ${genes.symbols[gene]} ${genes.descriptions[gene]}`),
  }));
  genes.aliases.forEach((alias, place) => {
    const entry = index[genes.aliasGenes[place]];
    entry.aliases.push(lower(alias));
    entry.text += ` ${lower(alias)}`;
  });
  return index;
}

const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

/** Genes with every word: whole names first, then names that start so, then the rest. */
function findGenes(query) {
  searchIndex ??= indexGenes();
  const asked = wordsOf(query);
  const phrase = asked.join(" ");
  const tiers = [
    ({ id }) => id === phrase,
    ({ symbol }) => symbol === phrase,
    ({ aliases }) => aliases.includes(phrase),
    ({ id, symbol }) => symbol.startsWith(phrase) || id.startsWith(phrase),
    ({ text }) => text.includes(` ${phrase}`),
    () => true,
  ];
  const found = tiers.map(() => []);
  for (const entry of searchIndex) {
    if (!asked.every((word) => entry.text.includes(word))) continue;
    found[tiers.findIndex((holds) => holds(entry))].push(entry.gene);
  }
  return found.flat();
}

function startSearch() {
  const box = byId("search"), list = byId("matches");
  let listed = [], active = 0;

  function reveal(isOpen) {
    byId("found").hidden = !isOpen;
    box.setAttribute("aria-expanded", isOpen);
  }

  function activate(place) {
    active = (place + listed.length) % listed.length;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === active));
    box.setAttribute("aria-activedescendant", `match-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function choose(gene) {
    box.value = "";
    box.blur();
    location.hash = address({ gene: genes.ids[gene] });
  }

  function update() {
    const found = box.value.trim() ? findGenes(box.value) : null;
    reveal(found !== null);
    listed = found?.slice(0, LISTED_MATCHES) ?? [];
    put(list, listed.map((gene, place) =>
      html("li", { id: `match-${place}`, role: "option", onclick: () => choose(gene) },
        html("b", {}, nameOf(gene)), html("small", {}, aboutGene(gene)))));
    if (found) put(byId("match-count"), matchCount(found.length));
    activate(0);
  }

  box.addEventListener("input", update);
  box.addEventListener("focus", update);
  box.addEventListener("blur", () => reveal(false));
  // Otherwise the box loses focus, and the list closes before the click lands.
  byId("found").addEventListener("mousedown", (event) => event.preventDefault());
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    if (step) activate(active + step);
    else if (event.key === "Enter" && listed.length) choose(listed[active]);
    else if (event.key === "Escape") box.blur();
  });
}

function matchCount(count) {
  if (count > LISTED_MATCHES) {
    return `The first ${LISTED_MATCHES} of ${whole(count)} genes. Add a word to narrow the search.`;
  }
  if (count) return `${counted(count, "gene")}.`;
  const aliases = genes.aliasesLeftOut ? " Aliases were too many to put in this page." : "";
  return `No gene matches. Ids here look like ${genes.ids[0]}.${aliases}`;
}
