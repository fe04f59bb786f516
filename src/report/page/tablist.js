// ARIA tabs, kept in step with the address's fragment. A panel is built once, so it keeps its state.
import { button, byId, fragment, html, setAttributes, setChildren } from "./dom.js";

/**
 * @typedef {object} Panel
 * @property {import("./dom.js").Child[]} content
 * @property {(detail: string) => void} [select] goes to what a fragment names; "" is nothing
 * @property {() => string} [selected] what the fragment should name now
 *
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {() => Panel} build
 */

/**
 * Records a selection in the address, without adding to the history.
 * @param {string} tab
 * @param {string} detail
 */
export function rememberSelection(tab, detail) {
  history.replaceState(null, "", fragment(tab, detail));
}

function parseFragment() {
  const [id, detail = ""] = location.hash.slice(1).split("/");
  try {
    return { id, detail: decodeURIComponent(detail) };
  } catch {
    return { id, detail: "" };
  }
}

export class TabList {
  /** @param {Tab[]} tabs */
  constructor(tabs) {
    this.tabs = tabs;
    this.current = 0;
    /** @type {Panel[]} */
    this.built = [];
    this.buttons = tabs.map(({ id, title }, index) => {
      const attributes = { role: "tab", id: `tab-${id}`, "aria-controls": `panel-${id}` };
      return button(title, () => this.open(index), attributes);
    });
    this.panels = tabs.map(({ id }) =>
      html("div", {
        role: "tabpanel",
        id: `panel-${id}`,
        "aria-labelledby": `tab-${id}`,
        tabindex: 0,
      }),
    );
    byId("tabs").append(...this.buttons);
    byId("tabs").addEventListener("keydown", (event) => this.onKey(event));
    byId("panels").append(...this.panels);
    addEventListener("hashchange", () => this.followLink());
    this.followFragment();
  }

  get panel() {
    return this.panels[this.current];
  }

  /** @param {number} shown */
  show(shown) {
    this.current = shown;
    this.buttons.forEach((tab, index) => {
      const selected = index === shown;
      setAttributes(tab, { "aria-selected": String(selected), tabindex: selected ? 0 : -1 });
      this.panels[index].hidden = !selected;
    });
    if (!this.built[shown]) {
      this.built[shown] = this.tabs[shown].build();
      setChildren(this.panel, this.built[shown].content);
    }
    return this.built[shown];
  }

  /**
   * Opens a tab as the reader left it.
   * @param {number} index
   */
  open(index) {
    const address = fragment(this.tabs[index].id, this.show(index).selected?.());
    if (address !== location.hash) history.pushState(null, "", address);
    this.buttons[index].focus();
  }

  clearSelection() {
    const panel = this.built[this.current];
    if (!panel.selected?.()) return;
    panel.select?.("");
    rememberSelection(this.tabs[this.current].id, "");
    if (document.activeElement === document.body) this.buttons[this.current].focus();
  }

  followFragment() {
    const { id, detail } = parseFragment();
    const index = this.tabs.findIndex((tab) => tab.id === id);
    const panel = this.show(Math.max(0, index));
    if (detail !== panel.selected?.()) panel.select?.(detail);
  }

  /** The link that had the focus may be hidden now, so the focus moves to where it led. */
  followLink() {
    const before = this.current;
    this.followFragment();
    if (this.current === before) return;
    this.buttons[this.current].focus({ preventScroll: true });
    if (!parseFragment().detail) scrollTo(0, 0);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const count = this.tabs.length;
    /** @type {Record<string, number>} */
    const targets = { ArrowLeft: this.current - 1, ArrowRight: this.current + 1, Home: 0, End: -1 };
    if (!(event.key in targets) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.open((targets[event.key] + count) % count);
  }
}
