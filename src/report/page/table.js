// A table that sorts, filters by field, searches all its rows and shows them a page at a time.
import { button, html, setAttributes, setChildren } from "./dom.js";
import { figure, formatCount } from "./figures.js";

/** @typedef {import("./figures.js").Figure} Figure */
/**
 * @typedef {object} Column
 * @property {string} title
 * @property {import("./figures.js").Format} [format] makes it a column of figures
 *
 * @typedef {object} Row
 * @property {(Figure | string)[]} cells
 * @property {Map<string, string>} fields what the row can be filtered by
 */

const PAGE_ROWS = 25;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {Figure | string} cell
 * @param {Column} column
 */
function cellContent(cell, { format }) {
  if (format) return [figure(/** @type {Figure} */ (cell), format)];
  // On a phone, a long name=value would push the figures out of sight.
  const words = String(cell).split(" ");
  return words.flatMap((word) => {
    const [name, value] = word.split("=");
    return value ? [html("span", { class: "pair" }, `${name}=`, html("wbr"), value), " "] : [word];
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
   * @param {string} name says what the rows are, in the plural
   * @param {Column[]} columns
   * @param {Row[]} rows
   */
  constructor(name, columns, rows) {
    this.columns = columns;
    this.rows = rows.map((row) => ({ ...row, text: this.searchText(row) }));
    /** @type {Map<string, string>} */
    this.filters = new Map();
    this.sort = { column: -1, direction: 1 };
    this.page = 0;
    /** Called when the reader changes a filter. */
    this.onFilter = () => {};

    const label = `Search ${name}`;
    this.search = html("input", { type: "search", placeholder: label, "aria-label": label });
    this.search.addEventListener("input", () => this.showPage(0));
    this.selects = html("div", { class: "filters" });
    this.heads = columns.map((column, index) => this.head(column, index));
    this.body = html("tbody");
    this.status = html("span", { role: "status" });
    this.previous = button("Previous", () => this.showPage(this.page - 1));
    this.next = button("Next", () => this.showPage(this.page + 1));
    this.element = this.assemble(name);
    this.drawFilters();
    this.showPage(0);
  }

  /** @param {string} name */
  assemble(name) {
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...this.heads)), this.body);
    return html(
      "div",
      { class: "table" },
      html("div", { class: "table-tools" }, this.search, this.selects),
      html("div", { class: "table-scroll", role: "group", "aria-label": name }, table),
      html("div", { class: "table-pages" }, this.status, this.previous, this.next),
    );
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

  /**
   * @param {Column} column
   * @param {number} index
   */
  head({ title, format }, index) {
    const sortBy = () => {
      const firstDirection = format ? -1 : 1;
      const direction = this.sort.column === index ? -this.sort.direction : firstDirection;
      this.sort = { column: index, direction };
      for (const head of this.heads) head.removeAttribute("aria-sort");
      this.heads[index].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      this.showPage(0);
    };
    return html("th", { scope: "col", class: format && "figures" }, button(title, sortBy));
  }

  /**
   * Shows the rows with this value in this field, and nothing but those.
   * @param {string} field
   * @param {string} value
   */
  showOnly(field, value) {
    const exists = this.rows.some((row) => row.fields.get(field) === value);
    this.filters = new Map(exists ? [[field, value]] : []);
    this.search.value = "";
    this.drawFilters();
    this.showPage(0);
  }

  /** Offers each field that all the rows have which the filters before it leave. */
  drawFilters() {
    const offered = new Map();
    let rows = this.rows;
    for (let index = 0; index < (rows[0]?.fields.size ?? 0); index++) {
      const field = [...rows[0].fields.keys()][index];
      if (!rows.every((row) => row.fields.has(field))) break;
      const values = [...new Set(rows.map((row) => row.fields.get(field) ?? ""))];
      const chosen = this.filters.get(field) ?? "";
      if (values.includes(chosen)) rows = rows.filter((row) => row.fields.get(field) === chosen);
      else this.filters.delete(field);
      offered.set(field, this.select(field, values));
    }
    this.filters = new Map([...this.filters].filter(([field]) => offered.has(field)));
    setChildren(this.selects, [...offered.values()]);
    return offered;
  }

  /**
   * @param {string} field
   * @param {string[]} values
   */
  select(field, values) {
    const options = values.sort(naturalOrder).map((value) => html("option", {}, value));
    const any = html("option", { value: "" }, `Any ${field}`);
    const select = html("select", { "aria-label": `Filter by ${field}` }, any, ...options);
    select.value = this.filters.get(field) ?? "";
    select.addEventListener("change", () => {
      this.filters.set(field, select.value);
      this.drawFilters().get(field).focus();
      this.showPage(0);
      this.onFilter();
    });
    return select;
  }

  matchingRows() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const filters = [...this.filters];
    const rows = this.rows
      .filter((row) => filters.every(([field, value]) => row.fields.get(field) === value))
      .filter((row) => words.every((word) => row.text.includes(word)));
    const { column, direction } = this.sort;
    if (column >= 0) rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
    return rows;
  }

  /** @param {Row} row */
  drawRow({ cells }) {
    const drawn = this.columns.map((column, index) =>
      html("td", { class: column.format && "figures" }, ...cellContent(cells[index], column)),
    );
    return html("tr", {}, ...drawn);
  }

  /** @param {number} page */
  showPage(page) {
    const rows = this.matchingRows();
    const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
    this.page = Math.max(0, Math.min(page, lastPage));
    const first = this.page * PAGE_ROWS;
    const shown = rows.slice(first, first + PAGE_ROWS).map((row) => this.drawRow(row));
    setChildren(this.body, shown);
    const range = `${formatCount(first + 1)}–${formatCount(first + shown.length)}`;
    this.status.textContent = rows.length ? `${range} of ${formatCount(rows.length)}` : "No rows";
    // aria-disabled, because a disabled button would drop the keyboard's focus.
    const hidden = lastPage === 0 ? "" : null;
    setAttributes(this.previous, { hidden, "aria-disabled": String(this.page === 0) });
    setAttributes(this.next, { hidden, "aria-disabled": String(this.page === lastPage) });
  }
}
