// Pan and zoom for an SVG, by pointer, wheel, pinch and keyboard, through its viewBox.
import { onKeys } from "../dom.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Bounds from the top left */

const ZOOM_STEP = 1.3;
const ZOOM_RANGE = { least: 0.5, most: 8 };
const PAN_STEP = 0.1; // of the visible width
const WHEEL_REST_MS = 200;
const DRAG_PIXELS = 4; // less movement than this is a click

export class Viewport {
  /**
   * @param {SVGSVGElement} drawing
   * @param {Bounds} bounds what "fit" shows
   * @param {string} layout "narrow" or "": a position in a link is valid only for the same layout
   */
  constructor(drawing, bounds, layout) {
    this.layout = layout;
    this.drawing = drawing;
    this.bounds = bounds;
    this.view = bounds;
    /** @type {Map<number, PointerEvent>} the latest event of each pointer that is down */
    this.pointers = new Map();
    /** Whether the latest press became a drag, so that its click should be ignored. */
    this.dragged = false;
    /** Called when the reader has finished a move. */
    this.onMoved = () => {};
    this.wheelTimer = 0;
    drawing.addEventListener("keyup", () => this.onMoved());
    const step = () => this.view.width * PAN_STEP;
    onKeys(drawing, {
      ArrowLeft: () => this.pan(-step(), 0),
      ArrowRight: () => this.pan(step(), 0),
      ArrowUp: () => this.pan(0, -step()),
      ArrowDown: () => this.pan(0, step()),
      "+": () => this.zoomIn(),
      "=": () => this.zoomIn(),
      "-": () => this.zoomOut(),
      0: () => this.fit(),
    });
    drawing.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    drawing.addEventListener("pointerdown", (event) => {
      this.dragged = false;
      if (event.button === 0) this.pointers.set(event.pointerId, event);
    });
    addEventListener("pointermove", (event) => this.onMove(event));
    addEventListener("pointerup", (event) => this.onRelease(event));
    addEventListener("pointercancel", (event) => this.onRelease(event));
    this.fit();
  }

  /** @param {Bounds} view */
  show(view) {
    this.view = view;
    this.drawing.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`);
    this.drawing.classList.toggle("zoomed", view.width < this.bounds.width);
  }

  /** The zoom and the corner, for a link; "" when all fits. */
  get position() {
    const { x, y, width } = this.view;
    if (this.view === this.bounds) return "";
    const parts = [(this.bounds.width / width).toFixed(3), Math.round(x), Math.round(y)];
    return [...parts, ...(this.layout ? [this.layout] : [])].join("_");
  }

  /** A link from another layout, or one that would show none of the graph, shows all of it. */
  set position(position) {
    if (position === this.position) return;
    const parts = position.split("_");
    const [level, x, y] = parts.map(Number);
    const all = this.bounds;
    const [width, height] = [all.width / level, all.height / level];
    const isInSight =
      x < all.x + all.width && x + width > all.x && y < all.y + all.height && y + height > all.y;
    const isInRange = level >= ZOOM_RANGE.least && level <= ZOOM_RANGE.most;
    if (isInRange && isInSight && (parts[3] ?? "") === this.layout)
      this.show({ x, y, width, height });
    else this.fit();
  }

  fit() {
    this.show(this.bounds);
  }

  zoomIn() {
    this.zoom(ZOOM_STEP);
  }

  zoomOut() {
    this.zoom(1 / ZOOM_STEP);
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} fixed the point that stays where it is
   */
  zoom(
    factor,
    fixed = { x: this.view.x + this.view.width / 2, y: this.view.y + this.view.height / 2 },
  ) {
    const { x, y, width, height } = this.view;
    const level = this.bounds.width / width;
    const scale = level / Math.min(ZOOM_RANGE.most, Math.max(ZOOM_RANGE.least, level * factor));
    this.show({
      x: fixed.x + (x - fixed.x) * scale,
      y: fixed.y + (y - fixed.y) * scale,
      width: width * scale,
      height: height * scale,
    });
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    this.show({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  /**
   * Pans to a point if it is out of sight.
   * @param {{x: number, y: number}} point
   */
  reveal(point) {
    const { x, y, width, height } = this.view;
    const [dx, dy] = [point.x - x - width / 2, point.y - y - height / 2];
    if (Math.abs(dx) > width / 2 || Math.abs(dy) > height / 2) this.pan(dx, dy);
  }

  /** @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.drawing.getScreenCTM()?.inverse());
  }

  /**
   * A bare wheel still scrolls the page. A touchpad's pinch arrives as a wheel with Ctrl.
   * @param {WheelEvent} event
   */
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 40)), this.pointOf(event));
    clearTimeout(this.wheelTimer);
    this.wheelTimer = setTimeout(() => this.drawing.isConnected && this.onMoved(), WHEEL_REST_MS);
  }

  /** @param {PointerEvent} event */
  onRelease({ pointerId }) {
    if (this.pointers.delete(pointerId)) this.onMoved();
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const last = this.pointers.get(event.pointerId);
    if (!last) return;
    const gap = (/** @type {PointerEvent} */ a, /** @type {PointerEvent} */ b) =>
      Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.dragged ||= gap(last, event) >= DRAG_PIXELS;
    if (!this.dragged) return;
    const other = [...this.pointers.values()].find((pointer) => pointer !== last);
    const [from, to] = [this.pointOf(last), this.pointOf(event)];
    if (other) this.zoom(gap(event, other) / (gap(last, other) || 1), this.pointOf(other));
    else this.pan(from.x - to.x, from.y - to.y);
    this.pointers.set(event.pointerId, event);
  }
}
