// The address names the view, so that Back works and a place can be passed on.

const views = { gene: new GeneView(), gaps: new GapsView(), evaluation: new EvaluationView() };

// How far down each view was left: coming back to a long list should not lose one's place.
const left = {};
let shown;

function route() {
  if (shown) left[shown.view] = { place: shown.place, depth: scrollY };
  const asked = new URLSearchParams(location.hash.slice(1));
  const current = Object.keys(views).find((name) => asked.has(name)) ?? "gene";
  for (const name of Object.keys(views)) {
    byId(`view-${name}`).hidden = name !== current;
    byId(`tab-${name}`).setAttribute("aria-current", name === current ? "page" : "false");
  }
  const place = address(views[current].show(asked.get(current)));
  byId(`tab-${current}`).href = place;
  history.replaceState(null, "", place);
  shown = { view: current, place };
  scrollTo(0, left[current]?.place === place ? left[current].depth : 0);
}

put(byId("sizes"), [
  counted(facts.genes, "gene"), counted(facts.layers, "layer"),
  facts.columns && counted(facts.columns, "measurement"),
].filter(Boolean).join(" · "));
put(byId("layer-names"), `Here: ${data.layers.map(titleOf).join(", ")}.`);
put(byId("made"), `Made with gpu-starplast ${facts.version}. This file is complete: it loads nothing.`);
put(byId("warning"), facts.verdict, " Do not rely on its inferred pairs.").hidden = data.isSound;
byId("waiting").remove();
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
startSearch();
route();
