// Fills in the page's frame, starts the tabs and handles the keys that work everywhere.
import { choose } from "./address.js";
import { hasFigures, isHosted, report, timeline, whyUndated } from "./data.js";
import { byId, notice, setChildren } from "./dom.js";
import { plural } from "./figures.js";
import { TabList } from "./tablist.js";
import { eventsTab } from "./tabs/events.js";
import { featuresTab } from "./tabs/features.js";
import { funnelsTab } from "./tabs/funnels.js";
import { overviewTab } from "./tabs/overview.js";
import { pathsTab } from "./tabs/paths.js";
import { reportsTab } from "./tabs/reports.js";
import { returnTab } from "./tabs/return.js";
import { trendsTab } from "./tabs/trends.js";
import { viewsTab } from "./tabs/views.js";

function definitions() {
  const visit = "A visit ends after 30 minutes with no event, and at midnight.";
  const days = "Days are UTC, and weeks run from Monday.";
  const joined = `Days with fewer than ${report.min_sessions} visitors are joined with their neighbours.`;
  const dated = Boolean(report.history);
  return [
    isHosted
      ? "A visitor is one browser's cookie, not a person."
      : "These are one install's own figures, so nothing is withheld.",
    visit,
    dated && days,
    dated && isHosted && report.min_sessions > 1 && joined,
    report.sealed && "Sealed: it has only weeks that have ended, whose figures will not change.",
  ];
}

function describeReport() {
  const { schema } = report;
  document.title = `${schema.service} usage report`;
  byId("service").textContent = schema.service;
  const kind = (isHosted ? "hosted site" : "local install") + (report.sealed ? " · sealed" : "");
  byId("subtitle").textContent = `Usage report · ${kind}`;
  byId("definition").textContent = definitions().filter(Boolean).join(" ");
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

function undatedNotice() {
  const hasEvents = report.events.some((event) => event.totals.length > 0);
  if (!report.history || timeline || !(hasEvents || report.sealed)) return null;
  return notice(report.sealed ? "No figures yet." : "No dates.", whyUndated());
}

/** The notices that apply to every figure on every tab. */
function generalNotices() {
  if (report.problem) return [notice("No figures.", report.problem)];
  const stale = `These figures are from an earlier run. The last one counted nothing. ${report.stale}`;
  return [
    report.stale && notice("Out of date.", stale),
    report.coverage && coverageNotice(report.coverage),
    undatedNotice(),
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
    if (keys.open || event.metaKey || event.ctrlKey !== event.altKey) return; // AltGr sets both
    const { key, target } = event;
    const search = target instanceof HTMLInputElement && target.type === "search" ? target : null;
    if (key === "Escape" && search?.value) clearSearch(search);
    else if (key === "Escape" && !tabs.tabs[tabs.current].keepsDetail) choose({ detail: "" });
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
  featuresTab,
  viewsTab,
  pathsTab,
  funnelsTab,
  reportsTab,
  returnTab,
  eventsTab,
];
listenForKeys(new TabList(hasFigures ? TABS.filter((tab) => tab.isPresent) : [overviewTab]));
