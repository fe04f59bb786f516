// The Return tab: how many visitors came back, and the cohorts.
import { headlines } from "../charts.js";
import { report, timeline, whyUndated } from "../data.js";
import { notice } from "../dom.js";
import { formatPercent, ratio } from "../figures.js";
import { cohortCards } from "./cohorts.js";
import { unknownPanel } from "./panels.js";

/** @param {import("../data.js").HistoryData} history */
function returnHeadlines({ visitors, returned_visitors: cameBack }) {
  const note = "at least; all time";
  const returns = [
    { label: "Came back another day", value: cameBack, note },
    { label: "Share who came back", value: ratio(cameBack, visitors), format: formatPercent, note },
  ];
  return headlines([
    { label: "Visitors", value: visitors, note: report.sealed ? "all sealed weeks" : "all time" },
    ...(report.sealed ? [] : returns),
  ]);
}

/** @type {import("../tablist.js").Tab} */
export const returnTab = {
  id: "return",
  title: "Return",
  isPresent: Boolean(report.history),
  keepsDetail: true,
  draw(scope) {
    const { history } = report;
    if (!history) return [];
    return [
      ...history.notes.visitors.map((note) => notice("Visitors.", note)),
      returnHeadlines(history),
      ...(timeline ? cohortCards(scope) : unknownPanel("Who came back", whyUndated())),
    ];
  },
};
