// The Return tab: how many visitors came back, the cohorts, and on how many days sessions were active.
import { columnChart, headlines, ringChart } from "../charts.js";
import { report, returningSessions, whyUnknown } from "../data.js";
import { card, notice, sideBySide } from "../dom.js";
import { formatPercent, magnitude, plural, ratio, sum } from "../figures.js";
import { cohortCards } from "./cohorts.js";
import { allTime, unknownPanel } from "./panels.js";

/** @param {{from: number, to: number | null}} bucket */
function daysLabel({ from, to }) {
  if (to === null) return `${from} or more days`;
  return from === to ? plural(from, "day") : `${from}–${to} days`;
}

/** @param {import("../data.js").Sessions} sessions */
function withheldNotice({ total, active_days: buckets }) {
  if (!buckets.some((bucket) => bucket.sessions === "withheld")) return null;
  const together = total - sum(buckets.map((bucket) => magnitude(bucket.sessions)));
  return notice(
    "Some groups are withheld.",
    `At least one has fewer than ${plural(report.min_sessions, "session")}, and showing the rest ` +
      `would give it away. Together they hold ${plural(together, "session")}.`,
  );
}

/** @param {import("../data.js").Sessions} sessions */
function returnCards({ total, active_days: buckets }) {
  const groups = buckets.map((bucket) => ({ label: daysLabel(bucket), values: [bucket.sessions] }));
  const shares = groups.map(({ label, values }) => ({ label, share: ratio(values[0], total) }));
  const days = "A day is a calendar day in UTC on which the log has an event.";
  const caveat =
    "Somebody who comes back without the cookie, or after a reclaim, is a new session.";
  return sideBySide(
    card(allTime("Sessions by active days"), days, columnChart(["Sessions"], groups)),
    card(allTime("Share of sessions"), caveat, ringChart(shares)),
  );
}

/** @param {import("../data.js").Sessions} sessions */
function returnHeadlines({ total }) {
  if (!report.history) {
    const returned = returningSessions();
    const rate = { value: ratio(returned, total), format: formatPercent };
    return headlines([
      { label: "Sessions", value: total },
      { label: "Returned", value: returned, note: "at least" },
      { label: "Return rate", ...rate, note: "at least" },
    ]);
  }
  const { visitors, returned_visitors: cameBack } = report.history;
  const note = "at least; all time";
  return headlines([
    { label: "Visitors", value: visitors, note: "all time" },
    { label: "Came back another day", value: cameBack, note },
    { label: "Share who came back", value: ratio(cameBack, visitors), format: formatPercent, note },
    { label: "Sessions", value: total, note: "one for each log; all time" },
  ]);
}

/** @type {import("../tablist.js").Tab} */
export const returnTab = {
  id: "return",
  title: "Return",
  draw(scope) {
    const { sessions } = report;
    if (!sessions) return unknownPanel("Return", whyUnknown() ?? "");
    return [
      ...(report.history?.notes.visitors ?? []).map((note) => notice("Visitors.", note)),
      returnHeadlines(sessions),
      ...cohortCards(scope),
      withheldNotice(sessions),
      returnCards(sessions),
    ];
  },
};
