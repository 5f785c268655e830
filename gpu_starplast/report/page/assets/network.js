// A gene's neighbourhood as a ring: the gene in the middle, a labelled row for each partner.
// Looks are attributes, not styles, so that the saved picture is like the one on show.

const FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif";
// Pixels: two lines of label, which is also room for a fingertip.
const ROW_HEIGHT = 42;
// Narrower than this, labels give way to the ring.
const ROOMY_WIDTH = 560;
// Pixels between the lines of one link, and the most that are drawn side by side.
const LINE_SPACING = 3.2, MOST_LINES = 4;
const DASHES = { measured: null, annotated: "2 3", inferred: "7 5" };
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size, weight) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

/** A name is never cut: it shrinks to fit. */
const nameSize = (name, room, size) => size * Math.min(1, room / textWidth(name, size, 700));

function shortened(text, room, size) {
  const letters = [...text];
  let shown = text;
  while (letters.length > 1 && textWidth(shown, size, 400) > room) {
    letters.pop();
    shown = `${letters.join("").trimEnd()}…`;
  }
  return shown;
}

/** As in the plots, a layer keeps one colour. Past the last colour, the others share a grey. */
const LOOKS = new Map(data.layers.filter((layer) => !isPublication({ layer })).map((layer, at) => [layer, {
  kind: kindOfLayer(layer), title: titleOf(layer.name), colour: data.layerColours[at] ?? colours.faint,
}]));
const INFERRED_LOOK = { kind: "inferred", title: "only the model suggests it", colour: colours.inferred };
const byKind = (first, second) => KINDS.indexOf(first.kind) - KINDS.indexOf(second.kind);

/** A look for each layer that records the pair, the measured ones first. */
function looksOf(pair) {
  const looks = pair.edges.map(({ layer }) => LOOKS.get(layer)).sort(byKind);
  return looks.length ? looks.slice(0, MOST_LINES) : [INFERRED_LOOK];
}

const stroke = ({ kind, colour }, d, more) =>
  svg("path", { class: `stroke ${kind}`, d, fill: "none", stroke: colour, "stroke-dasharray": DASHES[kind], ...more });

const drawnLooks = ({ spokes, between }) =>
  [...new Set([...spokes.flatMap(looksOf), ...between.map((pair) => looksOf(pair)[0])])].sort(byKind);

const legendOf = (near) => drawnLooks(near).map((look) => html("span", {},
  svg("svg", { width: 26, height: 6 }, stroke(look, "M0 3h26", { "stroke-width": 2.5 })),
  html("span", {}, bold(look.kind), `: ${look.title}`)));

/** Down the left of an ellipse, then down its right, in evenly spaced rows. */
function ringPlaces(count, width, height) {
  const onLeft = Math.ceil(count / 2);
  const reach = width * (width < ROOMY_WIDTH ? 0.18 : 0.25);
  return range(count).map((at) => {
    const side = at < onLeft ? -1 : 1;
    const [row, rows] = side < 0 ? [at, onLeft] : [at - onLeft, count - onLeft];
    const rise = (2 * row + 1) / rows - 1;
    return { side, x: side * reach * Math.sqrt(1 - rise * rise), y: (rise * height) / 2 };
  });
}

const edgeShape = (pair, look, path, reach, choose, ...shapes) =>
  svg("g", { class: `edge ${look} ${pair.kind}`, "data-key": pair.key, onclick: () => choose(pair) },
    svg("title", {}, `${nameOf(pair.a)} and ${nameOf(pair.b)}: ${pair.kind}, ${probabilityText(pair.probability)}`),
    svg("path", { class: "halo", d: path, fill: "none", "stroke-width": reach, "pointer-events": "stroke" }),
    shapes);

/** The dot belongs to the link, so that a tap near the end of a line still asks for its evidence. */
function spokeShape(pair, { x, y }, choose) {
  const looks = looksOf(pair), path = `M0 0L${x} ${y}`, length = Math.hypot(x, y);
  const line = (look, at) => {
    const shift = (LINE_SPACING * (at - (looks.length - 1) / 2)) / length;
    return stroke(look, path, { "stroke-width": 2.2, transform: `translate(${-y * shift} ${x * shift})` });
  };
  const colour = pair.kind === "inferred" ? colours.inferred : colours.ink;
  return edgeShape(pair, "spoke", path, 16, choose, looks.map(line),
    svg("circle", { class: "reach", cx: x, cy: y, r: 14, fill: "none", "pointer-events": "all" }),
    svg("circle", { cx: x, cy: y, r: 6.5, stroke: colour, "stroke-width": 2, fill: pair.kind === "measured" ? colour : "#fff" }));
}

/** Bowed towards the middle, or straight where that would pass under the gene itself. */
function chordShape(pair, from, to, choose) {
  const pull = from.side === to.side ? 0.55 : 1;
  const [x, y] = [(pull * (from.x + to.x)) / 2, (pull * (from.y + to.y)) / 2];
  const aside = from.side !== to.side && Math.abs(y) < ROW_HEIGHT ? 1.5 * ROW_HEIGHT : 0;
  const path = `M${from.x} ${from.y}Q${x} ${y + (y < 0 ? -aside : aside)} ${to.x} ${to.y}`;
  return edgeShape(pair, "between", path, 7, choose, stroke(looksOf(pair)[0], path, { opacity: 0.25 }));
}

function labelShape(gene, { side, x, y }, width) {
  const [largest, aboutSize, gap] = width >= ROOMY_WIDTH ? [13.5, 11.5, 15] : [11, 10, 13];
  const room = width / 2 - Math.abs(x) - gap - 2, about = shortened(genes.descriptions[gene], room, aboutSize);
  const text = (content, size, weight, fill, drop) =>
    svg("text", { x: x + side * gap, y: y + drop, "font-size": size, "font-weight": weight, fill }, content);
  // The table has the same genes, so the picture is no stop for Tab.
  return svg("a", {
    class: "node", href: address(genePlace(gene)), tabindex: -1, "data-gene": gene,
    "text-anchor": side < 0 ? "end" : "start",
  },
  svg("title", {}, `Go to ${nameOf(gene)} ${aboutGene(gene)}`),
  text(nameOf(gene), nameSize(nameOf(gene), room, largest), 600, colours.ink, about ? -2 : 4),
  about && text(about, aboutSize, 400, colours.muted, 12));
}

function centreShape(gene, width) {
  const name = nameOf(gene), size = nameSize(name, width / 4, width < ROOMY_WIDTH ? 11 : 14);
  const half = textWidth(name, size, 700) / 2 + 0.8 * size;
  return svg("g", {},
    svg("rect", {
      x: -half, y: -1.2 * size, width: 2 * half, height: 2.4 * size, rx: 1.2 * size,
      fill: colours.ink, stroke: "#fff", "stroke-width": 3,
    }),
    svg("text", { y: 0.35 * size, "text-anchor": "middle", "font-size": size, "font-weight": 700, fill: "#fff" }, name));
}

function drawNetwork({ gene, spokes, between }, width, choose) {
  const height = Math.max(Math.ceil(spokes.length / 2), 5) * ROW_HEIGHT;
  const ring = ringPlaces(spokes.length, width, height);
  const places = new Map(spokes.map((pair, at) => [pair.b, ring[at]]));
  const picture = svg("svg", {
    width, height: height + 8, viewBox: `${-width / 2} ${-height / 2 - 4} ${width} ${height + 8}`,
    "font-family": FONT, role: "group", "aria-label": `The neighbours of ${nameOf(gene)}`,
  },
  between.map((pair) => chordShape(pair, places.get(pair.a), places.get(pair.b), choose)),
  spokes.map((pair, at) => labelShape(pair.b, ring[at], width)),
  spokes.map((pair, at) => spokeShape(pair, ring[at], choose)),
  centreShape(gene, width));
  picture.addEventListener("mouseover", ({ target }) => highlight(picture, target.closest(".node")));
  picture.addEventListener("mouseleave", () => highlight(picture, null));
  return picture;
}

/** Bring out the links of the partner under the pointer. */
function highlight(picture, node) {
  for (const edge of picture.querySelectorAll(".edge")) {
    const touches = edge.dataset.key.split(" ").includes(node?.dataset.gene);
    edge.classList.toggle("lit", touches);
    edge.classList.toggle("dimmed", Boolean(node) && !touches);
  }
}

/** The picture as a file of its own: as wide on any screen, and with its legend below it. */
function networkFile(near) {
  const picture = drawNetwork(near, 960), looks = drawnLooks(near), step = 20;
  const [x, y, width, height] = picture.getAttribute("viewBox").split(" ").map(Number);
  for (const unseen of picture.querySelectorAll(".halo, .reach")) unseen.remove();
  for (const node of picture.querySelectorAll("a")) node.removeAttribute("href");
  looks.forEach((look, at) => {
    const start = at % 2 ? 20 : -300, level = y + height + step * (1 + Math.floor(at / 2));
    picture.append(
      stroke(look, `M${start} ${level}h31`, { "stroke-width": 2.5 }),
      svg("text", { x: start + 38, y: level + 4, "font-size": 13, fill: colours.ink },
        shortened(`${look.kind}: ${look.title}`, 270, 13)));
  });
  const taller = height + step * (1 + Math.ceil(looks.length / 2));
  picture.setAttribute("viewBox", `${x} ${y} ${width} ${taller}`);
  picture.setAttribute("height", taller);
  return xmlSafe(new XMLSerializer().serializeToString(picture));
}
