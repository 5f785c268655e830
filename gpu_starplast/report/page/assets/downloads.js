// Saving tables as CSV or as a workbook. Users' text stays text in both.

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content].flat(), { type }));
  html("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
  // Some browsers read the address only after asking where to save.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const downloadButton = (format, onclick) =>
  html("button", { type: "button", title: `Download as ${format}`, onclick }, `↓ ${format}`);

/** `current` gives the `{name, records}` on show at the time of the click. */
function tableButtons(current) {
  const saving = (format, suffix, type, write) =>
    downloadButton(format, () => {
      const { name, records } = current();
      save(`${name}.${suffix}`, type, write([Object.keys(records[0] ?? { empty: 0 }), ...records.map(Object.values)]));
    });
  const sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  return [saving("Excel", "xlsx", sheet, workbook), saving("CSV", "csv", "text/csv", csv)];
}

const fileName = (...parts) => parts.filter(Boolean).join("_");

const geneRecord = (gene, end = "") => ({
  [`gene${end}`]: genes.ids[gene], [`symbol${end}`]: genes.symbols[gene],
  [`product${end}`]: genes.descriptions[gene],
});

/** In the columns of the commands' pair table. */
function pairRecord(pair) {
  const names = (edges) => edges.map(({ layer }) => layer.name).join(", ");
  return {
    ...geneRecord(pair.a, "_a"),
    ...geneRecord(pair.b, "_b"),
    probability: Number(pair.probability.toFixed(5)),
    ...(pair.list.chances && { chance: pair.chance }),
    kind: pair.kind,
    measured_in: names(pair.edges),
    top_evidence: pair.topEvidence(3, (value) => signed(value).replace("−", "-")).join("; "),
    ...(data.layers.some((layer) => isPublication({ layer })) && { published: names(pair.publications) }),
    ...(pair.question.name && { in_layer: pair.isKnown ? "True" : "False" }),
  };
}

/** With a byte-order mark for Excel, and an apostrophe before text that it would run. */
function csv(rows) {
  const quoted = (text) => `"${text.replace(/^(?=\s*[=@+-])/, "'").replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "number" ? value : quoted(value));
  return `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\r\n")}\r\n`;
}
