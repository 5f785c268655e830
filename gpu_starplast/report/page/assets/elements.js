// Making elements and wording numbers. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return put(element, ...children);
}

/** Replace an element's children. Lists are flattened; null, false and "" are left out. */
function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (...children) => html("p", { class: "note" }, children);

/** The attributes that make any element answer to a click and to the keyboard. */
function pressable(action) {
  return {
    tabindex: 0,
    onclick: (event) => event.target.closest("a") || action(),
    onkeydown: (event) => {
      if (event.target !== event.currentTarget || !["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      action();
    },
  };
}

const address = (place) => `#${new URLSearchParams(place)}`;
const range = (length) => Array.from({ length }, (_, place) => place);
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);

/** Never 0 or 1, which no model can claim. */
function chance(probability) {
  if (probability >= 0.9995) return ">0.999";
  return probability < 0.0005 ? "<0.001" : probability.toFixed(3);
}

/** Rows of `{title, detail, value, plain}` as bars either side of zero. */
function barChart(rows) {
  const values = rows.map((row) => row.value);
  const low = Math.min(0, ...values);
  const span = Math.max(0, ...values) - low || 1;
  const at = (value) => (100 * (value - low)) / span;
  const bar = ({ title, detail, value, plain }) =>
    html("li", {},
      html("span", { class: "label" }, html("span", {}, title), detail && html("small", {}, detail)),
      html("span", { class: "number" }, signed(value)),
      html("span", { class: "track" },
        html("i", { class: "zero", style: `left:${at(0)}%` }),
        html("i", {
          class: plain ? "plain" : value < 0 ? "lowers" : "raises",
          style: `left:${at(Math.min(value, 0))}%;width:${(100 * Math.abs(value)) / span}%`,
        })));
  return html("ul", { class: "bars" }, rows.map(bar));
}
