// The box that finds a gene by id, symbol, alias or description.

// More than this is not read; another word narrows the search faster than scrolling.
const LISTED_MATCHES = 50;

function startSearch() {
  const box = byId("search"), list = byId("matches");
  let listed = [], active = 0;

  function reveal(isOpen) {
    byId("found").hidden = !isOpen;
    box.setAttribute("aria-expanded", isOpen);
  }

  function activate(wanted) {
    active = (wanted + listed.length) % listed.length;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === active));
    box.setAttribute("aria-activedescendant", `match-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function choose(gene) {
    box.value = "";
    box.blur();
    location.hash = address({ ...genePlace(gene), view: place.view === "describe" ? "describe" : "gene" });
  }

  function update() {
    const found = box.value.trim() ? findGenes(box.value) : null;
    reveal(found !== null);
    listed = found?.slice(0, LISTED_MATCHES) ?? [];
    put(list, listed.map((gene, at) =>
      html("li", { id: `match-${at}`, role: "option", onclick: () => choose(gene) },
        bold(nameOf(gene)), small(aboutGene(gene)))));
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
