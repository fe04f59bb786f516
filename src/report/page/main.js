// Fills in the page's frame, starts the tabs and handles the keys that work everywhere.
import { isHosted, report } from "./data.js";
import { byId, notice } from "./dom.js";
import { plural } from "./figures.js";
import { TabList } from "./tablist.js";
import { eventsTab } from "./tabs/events.js";
import { overviewTab } from "./tabs/overview.js";
import { pathsTab } from "./tabs/paths.js";
import { reportsTab } from "./tabs/reports.js";
import { returnTab } from "./tabs/return.js";
import { viewsTab } from "./tabs/views.js";

function sessionDefinition() {
  if (!isHosted)
    return "A session is a log. This is one install's own log, so nothing is withheld.";
  const rule = `Reach, paths and return are withheld below ${plural(report.min_sessions, "session")}.`;
  const definition = "A session is a log, one for each browser session. It is not a person.";
  return report.min_sessions > 1 ? `${definition} ${rule}` : `${definition} Nothing is withheld.`;
}

function describeReport() {
  const { schema } = report;
  document.title = `${schema.service} usage report`;
  byId("service").textContent = schema.service;
  byId("subtitle").textContent = `Usage report · ${isHosted ? "hosted site" : "local install"}`;
  byId("definition").textContent = sessionDefinition();
  byId("versions").textContent =
    `usagelog ${report.tool_version} · schema ${schema.service} version ${schema.version} · ` +
    `data format ${report.format}`;
}

/** What qualifies every figure on every tab. */
function generalNotices() {
  if (!report.coverage) return [notice("No figures.", report.problem ?? "")];
  const { unreadable_logs: unreadable, full_logs: full, malformed_lines: lines } = report.coverage;
  const reasons = [
    unreadable > 0 && `${plural(unreadable, "log")} could not be read.`,
    full > 0 && `${plural(full, "log")} reached the size cap and stopped recording.`,
    lines > 0 && `${plural(lines, "malformed line")} could not be counted.`,
  ].filter(Boolean);
  if (reasons.length > 0) return [notice("Partial figures.", reasons.join(" "))];
  if (report.events.some((event) => event.totals.length > 0)) return [];
  return [notice("No data.", "No events have been recorded yet. “usagelog status” may say why.")];
}

/** @param {TabList} tabs */
function focusSearch(tabs) {
  // A tab without a table hands the search to the last one, which lists everything.
  if (!tabs.panel.querySelector("input[type=search]")) tabs.open(tabs.tabs.length - 1);
  /** @type {HTMLElement | null} */ (tabs.panel.querySelector("input[type=search]"))?.focus();
}

/** @param {HTMLInputElement} search */
function clearSearch(search) {
  search.value = "";
  search.dispatchEvent(new Event("input"));
}

/** @param {TabList} tabs */
function listenForKeys(tabs) {
  const keys = /** @type {HTMLDialogElement} */ (byId("keys"));
  byId("show-keys").addEventListener("click", () => keys.showModal());
  addEventListener("keydown", (event) => {
    if (keys.open || event.metaKey || event.ctrlKey !== event.altKey) return; // both is AltGr
    const { key, target } = event;
    const search = target instanceof HTMLInputElement && target.type === "search" ? target : null;
    if (key === "Escape" && search?.value) clearSearch(search);
    else if (key === "Escape") tabs.clearSelection();
    else if (key === "?" && !search) keys.showModal();
    else if (key === "/" && !search) focusSearch(tabs);
    else return;
    event.preventDefault();
  });
}

describeReport();
if (report.stale) {
  const reason = `These figures are from an earlier run. The last one counted nothing. ${report.stale}`;
  byId("panels").append(notice("Out of date.", reason));
}
byId("panels").append(...generalNotices());
listenForKeys(new TabList([overviewTab, viewsTab, pathsTab, reportsTab, returnTab, eventsTab]));
