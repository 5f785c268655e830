// The address holds all that is on show, so that Back and reloading work and it can be passed on.
// In `#gene=GRA17&layer=xlms`, the place is `{view: "gene", name: "GRA17", layer: "xlms"}`.

const VIEWS = ["gene", "describe", "gaps", "modules", "list", "evaluation"];

let place = {};

function address({ view, name = "", ...options }) {
  const given = Object.entries(options).filter(([, value]) => value);
  return `#${new URLSearchParams([[view, name], ...given])}`;
}

const linkTo = (there, ...children) => html("a", { href: address(there) }, children);

function readAddress() {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = VIEWS.find((each) => each in asked) ?? VIEWS[0];
  const { [view]: name = "", ...options } = asked;
  place = { ...options, view, name };
}

/** Change the place without a step in the history. The caller shows the change. */
function amend(changes) {
  place = { ...place, ...changes };
  // Browsers ration changes to the history, so none is spent for nothing.
  if (location.hash === address(place) && history.state?.depth === scrollY) return;
  try {
    history.replaceState({ depth: scrollY }, "", address(place));
  } catch (error) {
    // Safari and Firefox refuse a very quick run of changes. The next one catches up.
    if (error.name !== "SecurityError") throw error;
  }
}

/** Take a step in the history. Unlike a link, this leaves the focus on the control that asked. */
function go(there) {
  amend({});
  history.pushState(null, "", address(there));
  dispatchEvent(new Event("placechange"));
}

/** The one of `known` that a name spells. Letter case matters only where it tells two apart. */
function findName(asked, known) {
  const fold = (text) => text.trim().toLowerCase();
  const found = known.includes(asked) ? [asked] : known.filter((name) => fold(name) === fold(asked));
  return found.length === 1 ? found[0] : undefined;
}
