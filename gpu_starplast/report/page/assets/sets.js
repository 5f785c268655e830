// Curated sets, labels and modules.

const collections = data.sets?.collections ?? [];
const standards = collections.filter(({ isStandard }) => isStandard);

const membersOf = ({ members, offsets }, set) => members.subarray(offsets[set], offsets[set + 1]);

/** The sets that hold all these genes, as `{name, members}`, the smallest first. */
function setsHolding(collection, ...asked) {
  return collection.names
    .map((name, set) => ({ name, members: membersOf(collection, set) }))
    .filter(({ members }) => asked.every((gene) => members.includes(gene)))
    .sort((first, second) => first.members.length - second.members.length);
}

let moduleRows;

/** Each with its `members`, which are `{gene, firmness, status}`. The strongest comes first. */
function allModules() {
  const { modules, members } = data.modules;
  let next = 0;
  return (moduleRows ??= range(modules.length).map((number) => {
    const row = modules.row(number);
    return { ...row, key: row.module, members: range(row.size).map(() => members.row(next++)) };
  }));
}

const moduleOf = (gene) => allModules().find(({ members }) => members.some((each) => each.gene === gene));
const moduleLink = ({ module }) => linkTo({ view: "modules", name: module }, module);

const listPlace = (listed) => ({ view: "list", name: [...listed].map((gene) => genes.ids[gene]).join("\n") });
