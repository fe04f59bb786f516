// The client is served from the site's root, which is also where "../" leads from there.
import { createClient } from "../usagelog-client.js";

const MAX_ROWS = 12;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
const make = (tag, className, text) =>
  Object.assign(document.createElement(tag), { className, textContent: text });

/** @type {WeakMap<object, HTMLElement>} The label of each event's row. */
const labels = new WeakMap();

/** @param {{event: string, details: object}} event */
function addRow({ event, details }) {
  const fields = Object.entries(details).map(([name, value]) => `${name}=${value}`);
  const [list, row, label] = [byId("sent"), make("li", "", ""), make("span", "", "")];
  row.append(make("code", "", [event, ...fields].join(" ")), label);
  list.prepend(row);
  if (list.children.length > MAX_ROWS) list.lastElementChild?.remove();
  return label;
}

const usage = createClient({
  onBatch(outcome, events, state) {
    const done = outcome === "beacon" ? "sent by another page" : outcome;
    for (const event of events) {
      const label = labels.get(event) ?? addRow(event);
      labels.set(event, label);
      label.className = `outcome ${state}`;
      label.textContent = state === "done" ? done : `${state} (${outcome})`;
    }
  },
});

const tabs = [...document.querySelectorAll("nav button")];

/** @param {Element} chosen */
function open(chosen) {
  for (const tab of tabs) tab.setAttribute("aria-current", String(tab === chosen));
  byId("view-name").textContent = chosen.textContent;
  usage.openView(chosen.getAttribute("data-view") ?? "", byId("view"));
}

for (const tab of tabs) tab.addEventListener("click", () => open(tab));
open(tabs[0]);

byId("load").addEventListener("click", () =>
  usage.record("report_loaded", { kind: "profiler", source: "demo" }),
);
byId("fail").addEventListener("click", () =>
  usage.record("report_load_failed", { kind: "profiler", reason_class: "parse_error" }),
);

const toggle = /** @type {HTMLInputElement} */ (byId("switch"));
const showSwitch = () => (toggle.checked = usage.isEnabled());
toggle.addEventListener("change", () => usage.setEnabled(toggle.checked));
// Another tab, or the visitor's page, may have changed it.
for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, showSwitch);
showSwitch();
