// Rows of text and numbers as an .xlsx file.

// The name of a file in a zip archive follows this many bytes of header; likewise in its index.
const ZIP_HEADER = 30, ZIP_INDEX_HEADER = 46;

/** Without the characters that XML cannot hold. */
const xmlSafe = (text) => text.replace(/[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "");

/** Its cells are typed, so that SEPT2 does not become a date as it would from CSV. */
function workbook(rows) {
  const escaped = (text) => xmlSafe(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const cell = (value) => (typeof value === "number"
    ? `<c><v>${value}</v></c>`
    : `<c t="inlineStr"><is><t xml:space="preserve">${escaped(value)}</t></is></c>`);
  const schema = "http://schemas.openxmlformats.org";
  const main = `xmlns="${schema}/spreadsheetml/2006/main"`;
  const relations = `${schema}/officeDocument/2006/relationships`;
  const pointer = (type, target) => `<Relationships xmlns="${schema}/package/2006/relationships">
    <Relationship Id="rId1" Type="${relations}/${type}" Target="${target}"/></Relationships>`;
  const type = "application/vnd.openxmlformats-";
  const part = (name, kind) =>
    `<Override PartName="${name}" ContentType="${type}officedocument.spreadsheetml.${kind}+xml"/>`;
  return zip({
    "[Content_Types].xml": `<Types xmlns="${schema}/package/2006/content-types">
      <Default Extension="rels" ContentType="${type}package.relationships+xml"/>
      ${part("/xl/workbook.xml", "sheet.main")}${part("/xl/worksheets/sheet1.xml", "worksheet")}
      </Types>`,
    "_rels/.rels": pointer("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": pointer("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${relations}">
      <sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/worksheets/sheet1.xml": `<worksheet ${main}>
      <cols><col min="1" max="${rows[0].length}" width="20" customWidth="1"/></cols>
      <sheetData>${rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("")}</sheetData>
      </worksheet>`,
  });
}

/** An uncompressed archive of texts by name, as a list of byte arrays. */
function zip(texts) {
  const two = (number) => [number & 255, (number >>> 8) & 255];
  const four = (number) => [...two(number), ...two(number >>> 16)];
  const zeros = (count) => Array(count).fill(0);
  const entries = [], index = [];
  let offset = 0, indexSize = 0;
  for (const entry of Object.entries(texts)) {
    const [name, body] = entry.map((text) => new TextEncoder().encode(text));
    const version = two(20), firstOfJanuary1980 = two(33), size = four(body.length);
    const described = [
      ...version, ...zeros(6), ...firstOfJanuary1980, ...four(crc32(body)), ...size, ...size,
      ...two(name.length), ...zeros(2),
    ];
    entries.push([...four(0x04034b50), ...described], name, body);
    index.push([...four(0x02014b50), ...version, ...described, ...zeros(10), ...four(offset)], name);
    offset += ZIP_HEADER + name.length + body.length;
    indexSize += ZIP_INDEX_HEADER + name.length;
  }
  const count = two(Object.keys(texts).length);
  const end = [...four(0x06054b50), ...zeros(4), ...count, ...count, ...four(indexSize), ...four(offset)];
  return [...entries, ...index, [...end, ...zeros(2)]].map((bytes) => new Uint8Array(bytes));
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}
