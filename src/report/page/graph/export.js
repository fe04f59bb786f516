// Saves the graph as an SVG file that needs no style sheet, in the colours now on the screen.
import { html, setAttributes, svg } from "../dom.js";

const KEY_MARGIN = 16;
const EXPORTED_STYLES = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linejoin",
  "paint-order",
  "opacity",
  "font-family",
  "font-size",
  "font-weight",
  "text-anchor",
];

/**
 * @param {Element} element
 * @returns {Element | null} a copy with its styles as attributes, or null if it is not displayed
 */
function standaloneCopy(element) {
  const style = getComputedStyle(element);
  if (element.tagName === "title") return svg("title", {}, element.textContent);
  if (style.display === "none") return null;
  const copy = /** @type {Element} */ (element.cloneNode(element.tagName === "text"));
  setAttributes(copy, {
    class: null,
    style: null,
    role: null,
    tabindex: null,
    "aria-pressed": null,
  });
  for (const name of EXPORTED_STYLES) copy.setAttribute(name, style.getPropertyValue(name));
  copy.append(...[...element.children].flatMap((child) => standaloneCopy(child) ?? []));
  return copy;
}

/**
 * @param {SVGSVGElement} drawing
 * @param {SVGSVGElement} key goes under the drawing
 * @param {import("./viewport.js").Bounds} bounds
 * @param {string} name of the file, less its extension
 * @param {string} description
 */
export function downloadSvg(drawing, key, bounds, name, description) {
  const { x, y, width } = bounds;
  const height = bounds.height + key.height.baseVal.value + KEY_MARGIN;
  const keyAt = { transform: `translate(${x + KEY_MARGIN} ${y + bounds.height})` };
  const file = svg(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, width, height },
    svg("title", {}, name),
    svg("desc", {}, description),
    svg("rect", { x, y, width, height, fill: getComputedStyle(drawing).backgroundColor }),
    ...[...drawing.children].map(standaloneCopy),
    svg("g", keyAt, ...[...key.children].map(standaloneCopy)),
  );
  const text = new XMLSerializer().serializeToString(file);
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  html("a", { href, download: `${name}.svg` }).click();
}
