// Making elements and wording numbers. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return put(element, ...children);
}

/** Replace an element's children. Lists are flattened; null, false, 0 and "" are left out. */
function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (...children) => html("p", { class: "note" }, children);
const small = (...children) => html("small", {}, children);
const bold = (...children) => html("b", {}, children);
const command = (text) => html("code", {}, `gpu-starplast ${text}`);
const option = (value, title) => html("option", { value }, title);
const button = (title, onclick) => html("button", { type: "button", onclick }, title);

/** A large figure above its name. */
const headline = (figure, name) => html("p", { class: "headline" }, html("strong", {}, figure), small(name));

const range = (length) => Array.from({ length }, (_, place) => place);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const joined = (items, between = ", ") => items.map((item, place) => [place > 0 && between, item]);

/** The first `most` items, each through `show`, and how many more there are. */
function listing(items, most, show = (item) => item) {
  const more = items.length - most;
  return [joined(items.slice(0, most).map(show)), more > 0 && ` and ${whole(more)} more`];
}

const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));

/** A measured value, without the digits that float32 adds. */
function figure(value, digits = 4) {
  const shown = Number(value.toPrecision(digits));
  return shown && Math.abs(shown) < 1e-4 ? shown.toExponential() : `${shown}`;
}

/** Never 0 or 1, which no model can claim. */
function probabilityText(probability) {
  if (probability >= 0.9995) return ">0.999";
  return probability < 0.0005 ? "<0.001" : probability.toFixed(3);
}

/** A chance reads as a percentage, so that it is not taken for a probability. */
const chanceText = (chance) => (chance < 0.005 ? "<1%" : `${Math.min(Math.round(100 * chance), 99)}%`);

/** Setting a box to what it already holds would move the caret, or drop a half-typed number. */
function showTyped(box, text = "") {
  if (box.value !== text) box.value = text;
}

/** It gives way to what it shows, which then takes the focus. */
function showAllButton(title, showAll) {
  const onclick = ({ target: { parentNode: holder } }) => {
    showAll();
    holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  };
  return html("button", { type: "button", class: "more", onclick }, title);
}
