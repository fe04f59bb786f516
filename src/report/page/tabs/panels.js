// Panels, and parts of them, that several tabs share.
import { countOf, eventNamed, report } from "../data.js";
import { blank, card, fragment, html } from "../dom.js";
import { ranked } from "../figures.js";
import { rememberSelection } from "../tablist.js";

/** @typedef {import("../tablist.js").Panel} Panel */

/**
 * @param {string} title
 * @param {string} reason
 * @returns {Panel}
 */
export function unknownPanel(title, reason) {
  return { content: [card(title, "", blank(reason))] };
}

/**
 * A panel whose fragment names a value of one field, by which its tables are filtered.
 * @param {string} tab
 * @param {string} field
 * @param {import("../table.js").Table[]} tables the first one's filter is the selection
 * @param {import("../dom.js").Child[]} content
 * @returns {Panel}
 */
export function filteredPanel(tab, field, tables, content) {
  const selected = () => tables[0].filters.get(field) ?? "";
  tables[0].onFilter = () => rememberSelection(tab, selected());
  const select = (/** @type {string} */ value) => {
    for (const table of tables) table.showOnly(field, value);
    if (selected()) tables[0].element.scrollIntoView({ block: "center" });
  };
  return { content, select, selected };
}

/**
 * What the schema says about an event's fields.
 * @param {string} eventName
 */
export function fieldNotes(eventName) {
  const notes = (eventNamed(eventName)?.fields ?? [])
    .filter((field) => field.description)
    .map(({ name, description }) => html("li", {}, html("b", {}, `${name}:`), ` ${description}`));
  return notes.length > 0 && html("ul", { class: "field-notes" }, ...notes);
}

/** A bar for each event, most frequent first. */
export function eventBars() {
  const rows = report.events.map(({ name }) => ({
    label: name,
    value: countOf(name),
    href: fragment("events", name),
  }));
  return ranked(rows, (row) => row.value);
}

/** @param {import("../data.js").Step} step */
export function stepBar({ from, to, count }) {
  return { label: `${from} → ${to}`, value: count, href: fragment("paths", from) };
}
