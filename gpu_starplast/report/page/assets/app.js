// Showing the view that the address names.

// Milliseconds of rest after which a scroll is noted in the history.
const SCROLL_REST = 120;

const VIEW_TYPES = {
  gene: GeneView, describe: DescriptionView, gaps: GapsView,
  modules: ModulesView, list: ListView, evaluation: EvaluationView,
};
const views = {};
const tabOf = (view) => byId(`tab-${view === "describe" ? "gene" : view}`);

// How far down each view was left, for a reader who comes back to it by its tab.
const depths = {};

/** Gives how far down to open the new place. */
function leavePlace() {
  const { view } = place;
  if (view) [tabOf(view).href, depths[view]] = [address(place), scrollY];
  readAddress();
  const isReturn = place.view !== view && tabOf(place.view).hash === location.hash;
  return history.state?.depth ?? (isReturn ? depths[place.view] : 0) ?? 0;
}

function route() {
  const depth = leavePlace(), { view } = place;
  for (const name of VIEWS) {
    byId(`view-${name}`).hidden = name !== view;
    tabOf(name).setAttribute("aria-current", tabOf(name) === tabOf(view) ? "page" : "false");
  }
  byId("gene-heading").hidden = byId("no-gene").hidden = true;
  views[view] ??= new VIEW_TYPES[view]();
  const { title, isEmpty = false } = views[view].show();
  byId(`view-${view}`).hidden = isEmpty;
  byId("skip").hidden = isEmpty || !views[view].table;
  document.title = [...title, data.name].filter(Boolean).join(" · ");
  scrollTo(0, depth);
  amend({});
}

/** Keep the depth for Back and for a reload, unless the address has moved on already. */
function rememberPlace() {
  if (location.hash === address(place)) amend({});
}

function startNavigation() {
  let resting;
  history.scrollRestoration = "manual";
  addEventListener("placechange", route);
  addEventListener("popstate", () => {
    route();
    // As after loading a page, the next Tab reaches the links that skip ahead.
    byId("top").focus({ preventScroll: true });
  });
  addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(rememberPlace, SCROLL_REST);
  });
  for (const event of ["click", "beforeunload"]) addEventListener(event, rememberPlace, { capture: true });
  byId("skip-table").onclick = () => views[place.view].table.stop?.focus();
  byId("skip-panel").onclick = () => {
    const { table } = views[place.view];
    if (table.chosen) table.choose(table.chosen);
    table.panel.focus();
  };
}

put(byId("sizes"), [
  counted(facts.genes, "gene"), counted(facts.layers, "layer"),
  facts.columns && counted(facts.columns, "measurement"),
].filter(Boolean).join(" · "));
for (const kind of ["measured", "annotation"]) {
  const titles = data.layers.filter((layer) => layer.kind === kind).map(({ name }) => titleOf(name));
  put(byId(`layers-${kind}`), titles.length > 0 && ` (${titles.join(", ")})`);
}
put(byId("made"), `Made with gpu-starplast ${facts.version}. This file is complete: it loads nothing.`);
put(byId("warning"), bold("Do not rely on this space's inferred pairs. "), facts.verdict).hidden = facts.sound;
startNavigation();
startSearch();
byId("waiting").remove();
route();
