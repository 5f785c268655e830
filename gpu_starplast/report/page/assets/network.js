// A gene's neighbourhood as a ring: the gene in the middle, a labelled row for each partner.
// Looks are attributes, not styles, so that the saved picture is the one on show.

const FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif";
// Pixels: two lines of label, which is also room for a fingertip.
const ROW_HEIGHT = 42;
// Narrower than this, labels give way to the ring.
const ROOMY_WIDTH = 560;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size, weight) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

/** Ids differ at their ends, and descriptions at their starts. */
function fitted(text, room, size, weight, { keepEnd = false } = {}) {
  const letters = [...text];
  let shown = text;
  while (letters.length > 1 && textWidth(shown, size, weight) > room) {
    if (keepEnd) letters.shift();
    else letters.pop();
    shown = keepEnd ? `…${letters.join("")}` : `${letters.join("").trimEnd()}…`;
  }
  return shown;
}

/** Down the left of an ellipse, then down its right, in evenly spaced rows. */
function ringPlaces(count, width, height) {
  const onLeft = Math.ceil(count / 2);
  const reach = width * (width < ROOMY_WIDTH ? 0.19 : 0.25);
  return range(count).map((place) => {
    const side = place < onLeft ? -1 : 1;
    const [row, rows] = side < 0 ? [place, onLeft] : [place - onLeft, count - onLeft];
    const rise = (2 * row + 1) / rows - 1;
    return { side, x: side * reach * Math.sqrt(1 - rise * rise), y: (rise * height) / 2 };
  });
}

function edgeShape(pair, path, isSpoke, choose) {
  const thickness = isSpoke ? 1 + 2.2 * pair.probability ** 2 : 1;
  const title = `${nameOf(pair.a)} and ${nameOf(pair.b)}: ${pair.kind}, ${chance(pair.probability)}`;
  return svg("g", {
    class: `edge ${pair.kind} ${isSpoke ? "spoke" : "between"}`, role: "button", fill: "none",
    "data-row": pair.row, "data-ends": `${pair.a} ${pair.b}`,
    ...pressable(() => choose(pair)), tabindex: isSpoke ? 0 : -1,
  },
  svg("title", {}, title),
  svg("path", { class: "halo", d: path, "stroke-width": isSpoke ? 13 : 7, "pointer-events": "stroke" }),
  svg("path", {
    class: "stroke", d: path, stroke: colours[pair.kind], "stroke-width": thickness,
    "stroke-dasharray": pair.kind === "inferred" ? (isSpoke ? "7 5" : "4 4") : null,
    opacity: isSpoke ? 1 : 0.28,
  }));
}

function nodeShape(pair, { side, x, y }, width) {
  const gene = pair.b, isRoomy = width >= ROOMY_WIDTH;
  const [nameSize, aboutSize, gap] = isRoomy ? [13.5, 11.5, 15] : [11, 10, 11];
  const room = width / 2 - Math.abs(x) - gap;
  const text = (content, size, weight, fill, drop) =>
    svg("text", { x: x + side * gap, y: y + drop, "font-size": size, "font-weight": weight, fill },
      content);
  const name = fitted(nameOf(gene), room, nameSize, 600, { keepEnd: !genes.symbols[gene] });
  const about = fitted(genes.descriptions[gene], room, aboutSize, 400);
  return svg("a", {
    class: `node ${pair.kind}`, href: address({ gene: genes.ids[gene] }), "data-gene": gene,
    "text-anchor": side < 0 ? "end" : "start",
  },
  svg("title", {}, `Go to ${nameOf(gene)} ${aboutGene(gene)}`),
  svg("rect", {
    x: side < 0 ? -width / 2 : x - gap, y: y - 16, width: room + 2 * gap, height: 32,
    fill: "none", "pointer-events": "all",
  }),
  svg("circle", {
    cx: x, cy: y, r: isRoomy ? 8 : 6, stroke: colours[pair.kind], "stroke-width": 2,
    fill: pair.kind === "measured" ? colours.measured : "#fff",
  }),
  text(name, nameSize, 600, colours.ink, about ? -2 : 4),
  about && text(about, aboutSize, 400, colours.muted, 12));
}

function centreShape(gene, width) {
  const size = width < ROOMY_WIDTH ? 11 : 14;
  const name = fitted(nameOf(gene), width / 4, size, 700, { keepEnd: !genes.symbols[gene] });
  const half = textWidth(name, size, 700) / 2 + 0.8 * size;
  return svg("g", {},
    svg("rect", {
      x: -half, y: -1.2 * size, width: 2 * half, height: 2.4 * size, rx: 1.2 * size,
      fill: colours.ink, stroke: "#fff", "stroke-width": 3,
    }),
    svg("text", {
      y: 0.35 * size, "text-anchor": "middle", "font-size": size, "font-weight": 700, fill: "#fff",
    }, name));
}

/** Bowed towards the middle, or straight where that would pass under the gene itself. */
function chord(from, to) {
  const pull = from.side === to.side ? 0.55 : 1;
  const [x, y] = [(pull * (from.x + to.x)) / 2, (pull * (from.y + to.y)) / 2];
  const aside = from.side !== to.side && Math.abs(y) < ROW_HEIGHT ? 1.5 * ROW_HEIGHT : 0;
  return `M${from.x} ${from.y}Q${x} ${y + (y < 0 ? -aside : aside)} ${to.x} ${to.y}`;
}

function drawNetwork({ gene, spokes, between }, width, choose) {
  const height = Math.max(Math.ceil(spokes.length / 2), 5) * ROW_HEIGHT;
  const ring = ringPlaces(spokes.length, width, height);
  const places = new Map(spokes.map((pair, place) => [pair.b, ring[place]]));
  const picture = svg("svg", {
    width, height: height + 8, viewBox: `${-width / 2} ${-height / 2 - 4} ${width} ${height + 8}`,
    "font-family": FONT, role: "group", "aria-label": `The neighbours of ${nameOf(gene)}`,
  },
  between.map((pair) => edgeShape(pair, chord(places.get(pair.a), places.get(pair.b)), false, choose)),
  spokes.map((pair, at) => edgeShape(pair, `M0 0L${ring[at].x} ${ring[at].y}`, true, choose)),
  spokes.map((pair, at) => nodeShape(pair, ring[at], width)),
  centreShape(gene, width));
  picture.addEventListener("mouseover", ({ target }) => highlight(picture, target.closest(".node")));
  picture.addEventListener("mouseleave", () => highlight(picture, null));
  return picture;
}

/** Bring out the links of the partner under the pointer. */
function highlight(picture, node) {
  for (const edge of picture.querySelectorAll(".edge")) {
    const touches = edge.dataset.ends.split(" ").includes(node?.dataset.gene);
    edge.classList.toggle("lit", touches);
    edge.classList.toggle("dimmed", Boolean(node) && !touches);
  }
}

/** The picture as a file of its own, which needs the legend that the page has above it. */
function networkFile(picture) {
  const copy = picture.cloneNode(true);
  const { x, y, width, height } = picture.viewBox.baseVal;
  const level = y + height + ROW_HEIGHT / 2;
  for (const halo of copy.querySelectorAll(".halo")) halo.remove();
  for (const node of copy.querySelectorAll("a")) node.removeAttribute("href");
  for (const [kind, start, dashes] of [["measured", -115, null], ["inferred", 15, "7 5"]]) {
    copy.append(
      svg("path", {
        d: `M${start} ${level}h31`, stroke: colours[kind], "stroke-width": 2.5,
        "stroke-dasharray": dashes,
      }),
      svg("text", { x: start + 38, y: level + 4, "font-size": 13, fill: colours.ink }, kind));
  }
  copy.setAttribute("viewBox", `${x} ${y} ${width} ${height + ROW_HEIGHT}`);
  copy.setAttribute("height", height + ROW_HEIGHT);
  return xmlSafe(new XMLSerializer().serializeToString(copy));
}
