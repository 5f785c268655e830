// The address names the view, so that Back works and a place can be passed on.

const views = { gene: new GeneView(), gaps: new GapsView(), evaluation: new EvaluationView() };

function route() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const current = Object.keys(views).find((name) => asked.has(name)) ?? "gene";
  for (const name of Object.keys(views)) {
    byId(`view-${name}`).hidden = name !== current;
    byId(`tab-${name}`).setAttribute("aria-current", name === current ? "page" : "false");
  }
  const place = address(views[current].show(asked.get(current)));
  byId(`tab-${current}`).href = place;
  history.replaceState(null, "", place);
  scrollTo(0, 0);
}

put(byId("sizes"), [
  counted(facts.genes, "gene"), counted(facts.layers, "layer"), counted(facts.columns, "measurement"),
].join(" · "));
put(byId("layer-names"), `Here: ${data.layers.map(titleOf).join(", ")}.`);
put(byId("made"), `Made with gpu-starplast ${facts.version}. This file is complete: it loads nothing.`);
put(byId("warning"), facts.verdict, " Do not rely on its inferred pairs.").hidden = data.isSound;
byId("waiting").remove();
addEventListener("hashchange", route);
startSearch();
route();
