// ARIA tabs. The open one is drawn afresh from the address whenever that changes; printing draws all.
import { goTo, here, Place } from "./address.js";
import { timeline } from "./data.js";
import { button, byId, html, keepingFocus, onKeys, setAttributes, setChildren } from "./dom.js";
import { scopeOf } from "./scope.js";
import { RangeBar } from "./time/controls.js";
import { formatDates } from "./time/dates.js";
import { fitMarks } from "./time/marks.js";

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {boolean} isPresent whether the schema declares its part, and the report has that
 * @property {boolean} [keepsDetail] Esc does not clear its detail, which is not a selection
 * @property {boolean} [allTime] it does not follow the range
 * @property {(scope: import("./scope.js").Scope) => import("./dom.js").Child[]} draw an element of
 *   class "selection" is brought into sight when the address gets a new detail
 */

export class TabList {
  /** @param {Tab[]} tabs */
  constructor(tabs) {
    this.tabs = tabs;
    this.current = 0;
    /** Where the reader left each tab. */
    this.places = tabs.map(({ id }) => new Place(`#${id}`));
    this.rangeBar = timeline && new RangeBar(byId("range"), timeline);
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
    onKeys(byId("tabs"), {
      ArrowLeft: () => this.open((this.current + tabs.length - 1) % tabs.length),
      ArrowRight: () => this.open((this.current + 1) % tabs.length),
      Home: () => this.open(0),
      End: () => this.open(tabs.length - 1),
    });
    byId("panels").append(...this.panels);
    addEventListener("hashchange", () => this.followLink());
    addEventListener("chosen", () => this.draw());
    addEventListener("beforeprint", () => this.drawForPaper());
    addEventListener("afterprint", () => this.draw());
    addEventListener("resize", () => fitMarks(this.isPrinting));
    this.isPrinting = false;
    this.draw();
    this.revealSelection();
  }

  get panel() {
    return this.panels[this.current];
  }

  /** @param {number} index */
  placeOf(index) {
    if (index === this.current) return here();
    return this.places[index].with(here().shared);
  }

  draw() {
    const place = here();
    const named = this.tabs.findIndex((tab) => tab.id === place.tab);
    this.current = Math.max(0, named);
    if (named < 0) history.replaceState(null, "", this.places[0].with(place.shared).href);
    this.places[this.current] = here();
    const tab = this.tabs[this.current];
    const scope = scopeOf(here(), false);
    const redraw = () => {
      byId("range").hidden = !scope.range || Boolean(tab.allTime);
      if (scope.range) this.rangeBar?.show(scope.range);
      this.buttons.forEach((each, index) => {
        const selected = index === this.current;
        setAttributes(each, { "aria-selected": String(selected), tabindex: selected ? 0 : -1 });
        this.panels[index].hidden = !selected;
        setChildren(this.panels[index], selected ? tab.draw(scope) : []);
      });
    };
    keepingFocus(redraw, () => this.buttons[this.current]);
    this.isPrinting = false;
    fitMarks(false);
  }

  drawForPaper() {
    byId("range").hidden = !timeline;
    this.tabs.forEach((tab, index) => {
      const scope = scopeOf(this.placeOf(index), true);
      const dates = scope.range && (tab.allTime ? "All time" : formatDates(scope.range.span));
      const title = html("h2", { class: "sheet-title" }, tab.title, " ", html("small", {}, dates));
      this.panels[index].hidden = false;
      setChildren(this.panels[index], [index > 0 && title, ...tab.draw(scope)]);
    });
    this.isPrinting = true;
    fitMarks(true);
  }

  /**
   * Opens a tab as the reader left it.
   * @param {number} index
   */
  open(index) {
    this.places[this.current] = here();
    goTo(this.placeOf(index));
    this.buttons[index].focus();
  }

  revealSelection() {
    if (here().detail) this.panel.querySelector(".selection")?.scrollIntoView({ block: "nearest" });
  }

  followLink() {
    const left = this.places[this.current];
    this.draw();
    const { tab, detail } = here();
    if (tab !== left.tab) scrollTo(0, 0);
    if (tab !== left.tab || detail !== left.detail) this.revealSelection();
  }
}
