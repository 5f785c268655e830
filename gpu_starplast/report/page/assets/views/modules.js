// The view of the modules, with the members of the chosen one beside it.

const newMembers = ({ members }) => members.filter(({ status }) => status === "new member");
const memberNames = (members, most) => listing(members, most, ({ gene }) => nameOf(gene));

/** From "xlms 12, struct 3". */
const byTitles = (counts) => counts.replace(/(.+?) (\d+)(, |$)/g, (_, layer, count, end) => `${titleOf(layer)} ${count}${end}`);

const MODULE_SHOWS = {
  "": ["all modules", () => true],
  new: ["those like no known set", (module) => !module.known_set],
  extended: ["known sets with new members", (module) => newMembers(module).length > 0],
};

const MODULE_COLUMNS = [
  {
    title: "Module", look: "module", name: "module", sortKey: ({ module }) => module,
    cell: ({ module, members }) =>
      [bold(module), " ", genes.descriptions[members[0].gene], small(memberNames(members, 8))],
  },
  { title: "Genes", look: "number count", name: "size", sortKey: ({ size }) => size, cell: ({ size }) => `${size}` },
  { title: "Probability", look: "number", ranks: true, cell: (row) => probabilityText(row.module_probability) },
  {
    title: "Like the known set", look: "known", name: "known", sortKey: (row) => `${Number(!row.known_set)}${row.known_set}`,
    cell: (row) => [row.known_set, newMembers(row).length > 0 && small("new: ", memberNames(newMembers(row), 4))],
  },
];

const moduleRecords = (module) => module.members.map(({ gene, firmness, status }) => ({
  module: module.module, ...geneRecord(gene), firmness: Number(firmness.toFixed(2)), status,
  known_set: module.known_set, size: module.size, module_probability: Number(module.module_probability.toFixed(5)),
  recorded_pairs: module.recorded_pairs, top_evidence: module.top_evidence,
}));

class ModuleTable extends Table {
  placeOf(module) {
    return { name: module?.module ?? "" };
  }

  /** A module is found by its name, or by any of its genes. */
  placedRow() {
    if (!place.name) return undefined;
    const name = findName(place.name, allModules().map(({ module }) => module));
    return allModules().find(({ module }) => module === name) ?? moduleOf(identify(place.name));
  }

  explain(module) {
    const line = (title, text) => text && html("li", {}, bold(title), `: ${text}`);
    const pairs = counted((module.size * (module.size - 1)) / 2, "pair");
    return [
      html("h3", {}, `Module ${module.module}`),
      html("div", { class: "score" },
        headline(`${module.size}`, "genes"), headline(probabilityText(module.module_probability), "probability of its pairs")),
      html("ul", { class: "records" },
        line("Like the known set", module.known_set &&
          `${module.known_set}, with ${module.known_members} of its ${counted(module.known_size, "gene")}`),
        line(`Recorded, of its ${pairs}`, byTitles(module.recorded_pairs) || "none"),
        line("Held together by", module.top_evidence)),
      plainTable(module.members, [
        {
          title: "Member", look: "gene",
          cell: ({ gene, status }) => [status === "new member" && badge("new", status), geneCell(gene)],
        },
        { title: "Firmness", look: "number", cell: ({ firmness }) => firmness.toFixed(2) },
      ]),
      note("Firmness is about 1 for a gene whose best partners are the other members. ",
        linkTo(listPlace(module.members.map(({ gene }) => gene)), "Use these genes as a list"), "."),
    ];
  }
}

class ModulesView {
  constructor() {
    this.table = new ModuleTable(byId("modules-table"), byId("modules-members"));
    const refine = (changes) => {
      amend({ ...changes, name: "", rows: "" });
      this.show();
    };
    byId("modules-filter").oninput = ({ target }) => refine({ filter: target.value });
    byId("modules-least").oninput = ({ target }) => refine({ least: target.value });
    const menu = put(byId("modules-show"), Object.entries(MODULE_SHOWS).map(([name, [title]]) => option(name, title)));
    menu.onchange = () => refine({ show: menu.value });
    menu.parentNode.hidden = !standards.length;
    put(byId("modules-downloads"), tableButtons(() => ({ name: "modules", records: this.table.rows.flatMap(moduleRecords) })));
  }

  show() {
    this.all ??= allModules().map((module) =>
      Object.assign(module, filterable(module.members.map(({ gene }) => gene), module.module, module.known_set)));
    const shown = Object.hasOwn(MODULE_SHOWS, place.show) ? place.show : "";
    const filter = readFilter(place.filter), least = Number(place.least) || 0;
    const kept = this.all.filter((module) => module.size >= least && MODULE_SHOWS[shown][1](module) && filter.keeps(module));
    byId("modules-show").value = shown;
    showTyped(byId("modules-filter"), place.filter);
    showTyped(byId("modules-least"), place.least);
    put(byId("modules-rule"), filter.rule);
    put(byId("modules-count"),
      place.name && !this.table.placedRow() && bold(`No module is called “${place.name}” or holds such a gene. `),
      kept.length < this.all.length && `${whole(kept.length)} of `,
      this.all.length ? `${counted(this.all.length, "module")}, the strongest first.` : "No group of genes stands out from the rest.");
    byId("modules-downloads").hidden = !kept.length;
    this.table.show(kept, MODULE_COLUMNS.filter(({ look }) => standards.length || look !== "known"));
    return { title: ["Modules"] };
  }
}
