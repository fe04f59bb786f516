// The Return tab: on how many days sessions were active.
import { columnChart, headlines, ringChart } from "../charts.js";
import { report, returningSessions, whyUnknown } from "../data.js";
import { card, notice, sideBySide } from "../dom.js";
import { formatPercent, magnitude, plural, ratio, sum } from "../figures.js";
import { unknownPanel } from "./panels.js";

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
    card("Sessions by active days", days, columnChart(["Sessions"], groups)),
    card("Share of sessions", caveat, ringChart(shares)),
  );
}

/** @type {import("../tablist.js").Tab} */
export const returnTab = {
  id: "return",
  title: "Return",
  build() {
    const { sessions } = report;
    if (!sessions) return unknownPanel("Return", whyUnknown() ?? "");
    const returned = returningSessions();
    const figures = headlines([
      { label: "Sessions", value: sessions.total },
      { label: "Returned", value: returned },
      { label: "Return rate", value: ratio(returned, sessions.total), format: formatPercent },
    ]);
    return { content: [withheldNotice(sessions), figures, returnCards(sessions)] };
  },
};
