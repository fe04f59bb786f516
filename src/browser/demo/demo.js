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

const usage = createClient({
  onBatch(outcome, events) {
    const list = byId("sent");
    for (const { event, details } of events) {
      const fields = Object.entries(details).map(([name, value]) => `${name}=${value}`);
      const row = document.createElement("li");
      row.append(
        make("code", "", [event, ...fields].join(" ")),
        make("span", `outcome ${outcome}`, outcome === "beacon" ? "unknown (beacon)" : outcome),
      );
      list.prepend(row);
    }
    while (list.children.length > MAX_ROWS) list.lastElementChild?.remove();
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
addEventListener("storage", showSwitch);
// A page may have missed a change while it was in the back/forward cache.
addEventListener("pageshow", showSwitch);
showSwitch();
