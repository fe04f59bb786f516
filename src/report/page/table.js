// A table that sorts, filters by field, searches all its rows and shows them a page at a time.
// Its state is in the address, under keys that start with its name. On paper it is whole.
import { choose, noteChoice } from "./address.js";
import { button, html, menu, nameOf, setAttributes, setChildren } from "./dom.js";
import { figure, formatCount, WITHHELD_HEADING } from "./figures.js";

/** @typedef {import("./figures.js").Figure} Figure */
/**
 * @typedef {object} Column
 * @property {string} title
 * @property {import("./figures.js").Format} [format] makes it a column of figures
 *
 * @typedef {object} Row
 * @property {(Figure | string)[]} cells "" in a column of figures is one that does not apply
 * @property {Map<string, string>} [fields] what the row can be filtered by
 * @property {(Figure | string)[]} [order] what each column sorts by, if not by the cell
 * @property {Record<number, Node | null>} [drawn] what some columns show in place of the cell
 */

const PAGE_ROWS = 25;
const MOST_PHONE_COLUMNS = 3; // with more, a phone gives each row several lines
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {Figure | string} cell
 * @param {Column} column
 */
function cellContent(cell, { format }) {
  if (format && cell === "") return [html("span", { class: "none" }, "–")];
  if (format) return [figure(/** @type {Figure} */ (cell), format)];
  // On a phone, a long name=value would push the figures out of sight.
  if (!String(cell).includes("=")) return nameOf(String(cell));
  const words = String(cell).split(" ");
  return words.flatMap((word) => {
    const [name, value] = word.split("=");
    if (!value) return [word];
    return [html("span", { class: "pair" }, `${name}=`, html("wbr"), ...nameOf(value)), " "];
  });
}

/**
 * Figures that are not numbers come last in either direction.
 * @param {Figure | string} a
 * @param {Figure | string} b
 * @param {number} direction
 */
function compareCells(a, b, direction) {
  if (typeof a === "number" && typeof b === "number") return direction * (a - b);
  if (typeof a === "number" || typeof b === "number") return typeof a === "number" ? -1 : 1;
  return direction * naturalOrder(String(a), String(b));
}

export class Table {
  /**
   * @param {import("./scope.js").Scope} scope
   * @param {string} name says what the rows are, in the plural
   * @param {Column[]} columns
   * @param {Row[]} rows
   * @param {{detail?: string, rankedBy?: number, plain?: boolean}} options the field whose filter
   *   is the tab's detail, the column that the rows come ranked by, and whether it is too short to
   *   need a search or pages
   */
  constructor({ place, printing }, name, columns, rows, { detail, rankedBy = -1, plain } = {}) {
    this.name = name;
    this.printing = printing;
    this.columns = columns;
    this.pageRows = printing ? Math.max(1, rows.length) : PAGE_ROWS;
    const [, minus, title] = /^(-?)(.*)$/s.exec(place.get(`${name}.sort`)) ?? [];
    const column = columns.findIndex((candidate) => candidate.title === title);
    this.sort = { column, direction: minus ? -1 : 1 };
    this.rankedBy = column < 0 ? rankedBy : column;
    const filtered = printing ? { rows, menus: [] } : this.filter(rows, place, detail);
    this.rows = this.sorted(filtered.rows);
    /** @type {string[] | undefined} */
    this.searchTexts = undefined;

    const label = `Search ${name}`;
    const attributes = { placeholder: label, "aria-label": label, "data-key": label };
    this.search = html("input", { type: "search", ...attributes });
    this.search.value = printing ? "" : place.get(`${name}.search`);
    this.search.addEventListener("input", () => {
      noteChoice(label, { [`${name}.search`]: this.search.value, [`${name}.page`]: "" });
      this.showPage(0);
    });
    this.page = this.lastPage = 0;
    this.body = html("tbody");
    this.status = html("span", { role: "status" });
    this.previous = this.pageButton("Previous", -1);
    this.next = this.pageButton("Next", 1);
    this.element = this.assemble(filtered.menus, !plain);
    this.showPage((parseInt(place.get(`${name}.page`)) || 1) - 1);
  }

  /**
   * @param {HTMLElement[]} menus
   * @param {boolean} hasTools
   */
  assemble(menus, hasTools) {
    const heads = this.columns.map((column, index) => this.head(column, index));
    const table = html(
      "table",
      { "aria-label": this.name, class: heads.length > MOST_PHONE_COLUMNS ? "wide" : null },
      html("thead", {}, html("tr", {}, ...heads)),
      this.body,
    );
    return html(
      "div",
      { class: "table" },
      hasTools && html("div", { class: "table-tools" }, this.search, ...menus),
      html("div", { class: "table-scroll" }, table),
      hasTools && html("div", { class: "table-pages" }, this.status, this.previous, this.next),
    );
  }

  /**
   * @param {string} label
   * @param {number} step
   */
  pageButton(label, step) {
    const turn = () => {
      const page = Math.max(0, Math.min(this.page + step, this.lastPage));
      choose({ [`${this.name}.page`]: page ? String(page + 1) : "" });
    };
    return button(label, turn, { "data-key": `${this.name} ${label}` });
  }

  /**
   * @param {Column} column
   * @param {number} index
   */
  head({ title, format }, index) {
    const { column, direction } = this.sort;
    const descendsNext = column === index ? direction > 0 : Boolean(format);
    const sortBy = () =>
      choose({
        [`${this.name}.sort`]: descendsNext ? `-${title}` : title,
        [`${this.name}.page`]: "",
      });
    const order = direction > 0 ? "ascending" : "descending";
    return html(
      "th",
      { scope: "col", class: format && "figures", "aria-sort": column === index ? order : null },
      // A button would be left out of the heads that repeat on each sheet.
      this.printing ? title : button(title, sortBy, { "data-key": `${this.name} by ${title}` }),
    );
  }

  /**
   * Applies the filters, one field at a time, and makes their menus. A field gets a menu only if
   * every row that the earlier filters have left has it.
   * @param {Row[]} rows
   * @param {import("./address.js").Place} place
   * @param {string | undefined} detail
   */
  filter(rows, place, detail) {
    const menus = [];
    for (let index = 0; index < (rows[0]?.fields?.size ?? 0); index++) {
      const field = [...(rows[0].fields?.keys() ?? [])][index];
      if (!rows.every((row) => row.fields?.has(field))) break;
      const values = [...new Set(rows.map((row) => row.fields?.get(field) ?? ""))];
      const key = field === detail ? "detail" : `${this.name}.with.${field}`;
      const chosen = values.includes(place.get(key)) ? place.get(key) : "";
      if (chosen) rows = rows.filter((row) => row.fields?.get(field) === chosen);
      menus.push(
        menu(
          `Filter ${this.name} by ${field}`,
          chosen,
          (value) => choose({ [key]: value, [`${this.name}.page`]: "" }),
          html("option", { value: "" }, `Any ${field}`),
          ...values.sort(naturalOrder).map((value) => html("option", {}, value)),
        ),
      );
    }
    return { rows, menus };
  }

  /** @param {Row[]} rows */
  sorted(rows) {
    const { column, direction } = this.sort;
    if (column < 0) return rows;
    const keyOf = (/** @type {Row} */ { cells, order }) => (order ?? cells)[column];
    return [...rows].sort((a, b) => compareCells(keyOf(a), keyOf(b), direction));
  }

  /** @param {Row} row */
  searchText({ cells }) {
    const forms = cells.map((cell, index) => {
      const { format } = this.columns[index];
      return format && typeof cell === "number" ? format(cell) : (cell ?? "unknown");
    });
    const text = forms.join(" ").toLowerCase();
    return `${text} ${text.replaceAll(",", "")}`;
  }

  matchingRows() {
    const words = this.search.value.toLowerCase().match(/\S+/g);
    if (!words) return this.rows;
    const texts = (this.searchTexts ??= this.rows.map((row) => this.searchText(row)));
    return this.rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
  }

  /** @param {Row} row */
  drawRow({ cells, drawn }) {
    const parts = this.columns.map((column, index) => {
      const title = column.title.replaceAll("_", "_\u200b"); // so that it wraps between words
      const attributes = column.format ? { class: "figures", "data-title": title } : {};
      const own = drawn?.[index];
      return html("td", attributes, ...(own ? [own] : cellContent(cells[index], column)));
    });
    return html("tr", {}, ...parts);
  }

  /** @param {number} page */
  showPage(page) {
    const rows = this.matchingRows();
    this.lastPage = Math.max(0, Math.ceil(rows.length / this.pageRows) - 1);
    this.page = Math.max(0, Math.min(page, this.lastPage));
    const first = this.page * this.pageRows;
    const shown = rows.slice(first, first + this.pageRows);
    const drawn = shown.map((row) => this.drawRow(row));
    const unranked = shown.findIndex(({ cells }) => cells[this.rankedBy] === "withheld");
    if (unranked >= 0) {
      const heading = html("td", { colspan: this.columns.length }, WITHHELD_HEADING);
      drawn.splice(unranked, 0, html("tr", { class: "apart" }, heading));
    }
    setChildren(this.body, drawn);
    const range = `${formatCount(first + 1)}–${formatCount(first + shown.length)}`;
    this.status.textContent = rows.length ? `${range} of ${formatCount(rows.length)}` : "No rows";
    // aria-disabled, because a disabled button would drop the keyboard's focus.
    const hidden = this.lastPage === 0 ? "" : null;
    setAttributes(this.previous, { hidden, "aria-disabled": String(this.page === 0) });
    setAttributes(this.next, { hidden, "aria-disabled": String(this.page === this.lastPage) });
  }
}
