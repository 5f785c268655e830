// A table beside a panel that explains the chosen row. Its order and length are part of the place.

// Rows added at a time: a few screens, drawn without a pause.
const TABLE_STEP = 50;

const inTextOrder = new Intl.Collator("en", { numeric: true }).compare;

/** A table that is only read. A column is `{title, look, cell}`. */
const plainTable = (rows, columns) => html("table", {},
  html("thead", {}, html("tr", {}, columns.map(({ title, look }) => html("th", { class: look }, title)))),
  html("tbody", {}, rows.map((row) => html("tr", {}, cellsOf(row, columns)))));

const cellsOf = (row, columns) =>
  columns.map(({ title, look, cell }) => html("td", { class: look, "data-title": title }, cell(row)));

/**
 * Rows come best first, and each has a `key`. A column with a `name` and a `sortKey` sorts either
 * way; the one that `ranks` brings back the best first. The whole table is one stop for Tab.
 *
 * A subclass gives `placeOf(row)`, `placedRow()` and `explain(row)`.
 */
class Table {
  constructor(holder, panel) {
    Object.assign(this, { holder, panel });
    panel.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
  }

  /** `usual` is explained while no row is chosen. By default that is the first. */
  show(rows, columns, usual) {
    Object.assign(this, { given: rows, columns });
    const isReversed = place.sort?.startsWith("-");
    const column = columns.find(({ name }) => name && name === place.sort?.replace(/^-/, ""));
    this.rows = !column ? rows : rows
      .map((row) => [`${column.sortKey(row)}`, row])
      .sort(([x], [y]) => (isReversed ? -1 : 1) * inTextOrder(x, y))
      .map(([, row]) => row);
    const chosen = this.placedRow();
    const shown = this.rows.slice(0, Math.max(Number(place.rows) || 0, TABLE_STEP));
    const more = this.rows.length - shown.length;
    put(this.holder, shown.length > 0 && html("table", { class: "choices" },
      html("thead", {}, html("tr", {}, columns.map((each) => this.heading(each, column, isReversed)))),
      html("tbody", {}, shown.map((row) => this.line(row)))),
    more > 0 && html("button", { type: "button", class: "more", onclick: () => this.extend(shown.length) },
      `Show more (${whole(more)} left)`));
    this.mark(chosen ?? ((!column && usual) || this.rows[0]), Boolean(chosen));
  }

  heading(column, sorted, isReversed) {
    const { title, look, name, ranks } = column;
    if (!name && !ranks) return html("th", { class: look }, title);
    const isActive = ranks ? !sorted : column === sorted;
    const sort = () => {
      amend({ sort: ranks ? "" : (isActive && !isReversed ? "-" : "") + name, ...this.placeOf(null) });
      this.show(this.given, this.columns);
      this.holder.querySelector("th[aria-sort] button").focus();
    };
    const order = ranks || isReversed ? "descending" : "ascending";
    return html("th", { class: look, "aria-sort": isActive ? order : null }, button(title, sort));
  }

  line(row) {
    const onkeydown = (event) => {
      const { key, currentTarget: line } = event;
      if (event.target !== line || !["ArrowDown", "ArrowUp", "Enter", " "].includes(key)) return;
      event.preventDefault();
      const next = { ArrowDown: line.nextSibling, ArrowUp: line.previousSibling };
      if (key in next) return next[key]?.focus();
      this.choose(row);
      this.panel.focus({ preventScroll: true });
    };
    const onclick = ({ target }) => target.closest("a") || this.choose(row);
    const line = html("tr", { "data-key": row.key, tabindex: -1, onclick, onkeydown }, cellsOf(row, this.columns));
    // The panel has the same links.
    for (const link of line.querySelectorAll("a")) link.tabIndex = -1;
    return line;
  }

  extend(shown) {
    amend({ rows: shown + TABLE_STEP });
    this.show(this.given, this.columns, this.chosen);
    this.holder.querySelectorAll("tbody tr")[shown].focus();
  }

  choose(row) {
    amend(this.placeOf(row));
    this.mark(row, true);
  }

  /** On a narrow screen the panel shows only when it `isAsked` for. */
  mark(row, isAsked) {
    this.chosen = row;
    for (const each of this.holder.closest("section").querySelectorAll("[data-key]")) {
      each.classList.toggle("chosen", each.dataset.key === row?.key);
    }
    for (const line of this.holder.querySelectorAll("tbody tr")) line.tabIndex = -1;
    this.stop?.setAttribute("tabindex", 0);
    this.panel.hidden = !row;
    this.panel.classList.toggle("asked", isAsked);
    const close = html("button", { type: "button", class: "close", onclick: () => this.close() }, "Close");
    put(this.panel, row && [close, this.explain(row)]).scrollTop = 0;
  }

  get stop() {
    return this.holder.querySelector("tr.chosen") ?? this.holder.querySelector("tbody tr");
  }

  close() {
    amend(this.placeOf(null));
    this.panel.classList.remove("asked");
    this.stop?.focus({ preventScroll: true });
  }
}
