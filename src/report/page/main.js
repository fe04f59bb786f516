// Fills in the page's frame, starts the tabs and handles the keys that work everywhere.
import { choose } from "./address.js";
import { isHosted, report, timeline, whyUndated } from "./data.js";
import { byId, notice, setChildren } from "./dom.js";
import { plural } from "./figures.js";
import { TabList } from "./tablist.js";
import { eventsTab } from "./tabs/events.js";
import { funnelsTab } from "./tabs/funnels.js";
import { overviewTab } from "./tabs/overview.js";
import { pathsTab } from "./tabs/paths.js";
import { reportsTab } from "./tabs/reports.js";
import { returnTab } from "./tabs/return.js";
import { trendsTab } from "./tabs/trends.js";
import { viewsTab } from "./tabs/views.js";

function sessionDefinition() {
  if (!isHosted)
    return "A session is a log. This is one install's own log, so nothing is withheld.";
  const rule = `Reach, paths and return are withheld below ${plural(report.min_sessions, "session")}.`;
  const definition = "A session is a log, one for each browser session. It is not a person.";
  return report.min_sessions > 1 ? `${definition} ${rule}` : `${definition} Nothing is withheld.`;
}

function visitorDefinition() {
  if (!report.history) return "";
  const days = " Days are UTC, and weeks run from Monday.";
  if (!isHosted) return days;
  const cookie = " A visitor is one cookie, however many logs it has had.";
  const visitor = [cookie, ...report.history.notes.visitors].join(" ");
  const joined = ` Days with fewer than ${report.min_sessions} visitors are joined with their neighbours.`;
  return visitor + days + (report.min_sessions > 1 ? joined : "");
}

function describeReport() {
  const { schema } = report;
  document.title = `${schema.service} usage report`;
  byId("service").textContent = schema.service;
  byId("subtitle").textContent = `Usage report · ${isHosted ? "hosted site" : "local install"}`;
  byId("definition").textContent = sessionDefinition() + visitorDefinition();
  byId("versions").textContent =
    `usagelog ${report.tool_version} · schema ${schema.service} version ${schema.version} · ` +
    `data format ${report.format}`;
}

/** @param {Record<string, number>} coverage */
function coverageNotice(coverage) {
  const { unreadable_logs: unreadable, full_logs: full } = coverage;
  const { malformed_lines: malformed, unfinished_lines: unfinished } = coverage;
  const reasons = [
    unreadable > 0 && `${plural(unreadable, "log")} could not be read.`,
    full > 0 && `${plural(full, "log")} reached the size cap and stopped recording.`,
    malformed > 0 && `${plural(malformed, "malformed line")} could not be counted.`,
    unfinished > 0 &&
      `${plural(unfinished, "unfinished line")}, with no line end, had to be left out.`,
  ].filter(Boolean);
  if (report.events.some((event) => event.totals.length > 0)) {
    return reasons.length > 0 && notice("Partial figures.", reasons.join(" "));
  }
  const cause = reasons.length > 0 ? reasons.join(" ") : "No events have been recorded yet.";
  const title = reasons.length > 0 ? "No line could be counted." : "No data.";
  return notice(title, `${cause} “usagelog status” may say why.`);
}

function tooFewNotice() {
  const sessions = report.sessions?.total ?? 0;
  if (sessions === 0) return null;
  const undated = report.history && !timeline ? whyUndated() : "";
  if (sessions >= report.min_sessions) return undated && notice("No dates.", undated);
  return notice(
    `Only ${plural(sessions, "session")} so far.`,
    `The totals are exact, but reach, paths and return are withheld until there are ${report.min_sessions}. ${undated}`,
  );
}

/** What qualifies every figure on every tab. */
function generalNotices() {
  if (!report.coverage) return [notice("No figures.", report.problem ?? "")];
  const stale = `These figures are from an earlier run. The last one counted nothing. ${report.stale}`;
  return [
    report.stale && notice("Out of date.", stale),
    coverageNotice(report.coverage),
    tooFewNotice(),
  ];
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
    else if (key === "Escape") choose({ detail: "" });
    else if (key === "?" && !search) keys.showModal();
    else if (key === "/" && !search) focusSearch(tabs);
    else return;
    event.preventDefault();
  });
}

describeReport();
setChildren(byId("notices"), generalNotices());
byId("print").addEventListener("click", () => print());
const TABS = [
  overviewTab,
  trendsTab,
  viewsTab,
  pathsTab,
  funnelsTab,
  reportsTab,
  returnTab,
  eventsTab,
];
listenForKeys(new TabList(TABS.filter((tab) => report.history || !tab.needsHistory)));
