// Hover, keyboard and zoom for the history chart. The server draws it; this only moves what it drew.
/* global showTip, hideTip */

/**
 * @typedef {object} ChartPoint
 * @property {number} position the run's index
 * @property {number} x where the server drew it
 * @property {number} y
 * @property {number} line its place in the legend
 * @property {string} commit
 * @property {string[]} words value, date, then lines about the commit
 */

const SVG_NS = "http://www.w3.org/2000/svg";
const LEAST_DRAG = 8;
const LEAST_RUNS = 4;
const TICK_SPACING = 130;

/** @param {Element} element @param {string} name */
const numberIn = (element, name) => Number(element.getAttribute(name));

/** @param {Element} element @param {Record<string, number | string>} attributes */
function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} tag @param {Record<string, number | string>} attributes */
function shape(tag, attributes, words = "") {
  const element = assign(document.createElementNS(SVG_NS, tag), attributes);
  element.textContent = words;
  return element;
}

/** @param {number} from @param {number} to @param {number} start @param {number} end */
function linear(from, to, start, end) {
  return (/** @type {number} */ value) => (from === to ? (start + end) / 2 : start + ((value - from) * (end - start)) / (to - from));
}

/** @param {Element} circle @returns {ChartPoint} */
function pointOf(circle) {
  return {
    position: numberIn(circle, "data-position"),
    x: numberIn(circle, "cx"),
    y: numberIn(circle, "cy"),
    line: Number(circle.parentElement?.getAttribute("class")?.replace("set", "")),
    commit: circle.getAttribute("data-commit") ?? "",
    words: (circle.textContent ?? "").split(" · "),
  };
}

class HistoryChart {
  /** @param {HTMLElement} frame @param {SVGSVGElement} source */
  constructor(frame, source) {
    this.frame = frame;
    this.source = source;
    this.shown = source;
    this.all = [...source.querySelectorAll(".point")].map(pointOf).sort((a, b) => a.position - b.position);
    this.visible = this.all;
    this.cursor = -1;
    this.x = linear(0, 1, 0, 1);
    this.y = this.x;
    /** @type {number | undefined} */
    this.dragFrom = undefined;
    this.listen();
    this.draw();
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(frame);
  }

  listen() {
    const offset = (/** @type {MouseEvent} */ event) => event.clientX - this.frame.getBoundingClientRect().left;
    this.frame.addEventListener("pointerdown", (event) => {
      this.dragFrom = offset(event);
      this.point(this.nearest(offset(event), event.offsetY));
    });
    this.frame.addEventListener("pointermove", (event) => this.point(this.nearest(offset(event), event.offsetY)));
    this.frame.addEventListener("pointerup", (event) => this.release(offset(event), event.pointerType === "mouse"));
    this.frame.addEventListener("pointerleave", (event) => {
      this.dragFrom = undefined;
      if (event.pointerType === "mouse") this.point(-1);
    });
    this.frame.addEventListener("blur", () => this.point(-1));
    this.frame.addEventListener("keydown", (event) => this.press(event));
    addEventListener("hashchange", () => this.draw());
  }

  /** The zoom lives in the address, as #zoom=FIRST..LAST. An end that the chart lacks is taken for the chart's own. */
  inView() {
    const range = new URLSearchParams(location.hash.slice(1)).get("zoom");
    const first = this.all.find((point) => range?.startsWith(`${point.commit}..`));
    const last = this.all.find((point) => range?.endsWith(`..${point.commit}`));
    const [from, to] = [first?.position ?? -Infinity, last?.position ?? Infinity];
    const inside = this.all.filter((point) => point.position >= from && point.position <= to);
    return { points: from < to ? inside : this.all, whole: !range || Boolean(first && last) };
  }

  /** Newer runs push a zoom out of its span, and then the chart of all runs has it. @param {boolean} whole */
  followZoom(whole) {
    const allRuns = this.frame.dataset.allUrl;
    if (!whole && allRuns) return location.replace(allRuns + location.hash);
    this.frame.parentElement?.querySelector(".zoom-lost")?.toggleAttribute("hidden", whole);
    const zoom = location.hash.startsWith("#zoom=") ? location.hash : "";
    const reach = new Set(this.all.map((point) => point.position).filter((at) => at >= this.visible[0].position)).size;
    const links = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("[data-choices] :is(.tabs, .menu) a"));
    for (const link of links) {
      const span = new URLSearchParams(link.search).get("runs");
      const tooShort = span !== new URLSearchParams(location.search).get("runs") && Number(span) < reach;
      link.hash = tooShort ? "" : zoom;
    }
  }

  /** @param {number} from @param {number} to positions */
  zoom(from, to) {
    const inside = this.all.filter((point) => point.position >= from && point.position <= to);
    if (inside.length < LEAST_RUNS) return;
    const range = `${inside[0].commit}..${inside[inside.length - 1].commit}`;
    location.hash = inside.length === this.all.length ? "all" : String(new URLSearchParams({ zoom: range }));
  }

  draw() {
    const selected = this.visible[this.cursor];
    const { points, whole } = this.inView();
    this.visible = points;
    this.followZoom(whole);
    const svg = /** @type {SVGSVGElement} */ (this.source.cloneNode(true));
    const width = this.frame.clientWidth;
    const height = numberIn(svg, "height");
    const left = numberIn(svg.querySelector(".grid") ?? svg, "x1");
    const zoomed = this.visible.length < this.all.length;
    const heights = this.visible.map((point) => point.y);
    this.x = linear(this.visible[0].x, this.visible[this.visible.length - 1].x, left + 8, width - 10);
    this.y = zoomed ? linear(Math.min(...heights), Math.max(...heights), 46, height - 40) : linear(0, 1, 0, 1);
    assign(svg, { width, viewBox: `0 0 ${width} ${height}` });
    this.shown.replaceWith(svg);
    this.shown = svg;
    this.moveLines(svg, (width - left) / this.visible.length);
    this.moveSteps(svg, left, width);
    this.label(svg, left, width, height, zoomed);
    this.frame.closest(".card")?.classList.toggle("zoomed", zoomed);
    this.point(this.visible.indexOf(selected));
  }

  /** @param {SVGSVGElement} svg @param {number} spacing */
  moveLines(svg, spacing) {
    const [first, last] = [this.visible[0].position, this.visible[this.visible.length - 1].position];
    for (const trace of svg.querySelectorAll("polyline")) {
      const path = [];
      for (const circle of trace.parentElement?.querySelectorAll(".point") ?? []) {
        const { position, x, y } = pointOf(circle);
        circle.replaceChildren();
        if (position < first || position > last) {
          circle.remove();
          continue;
        }
        assign(circle, { cx: this.x(x), cy: this.y(y), r: Math.min(3.5, Math.max(1.3, spacing / 3)) });
        path.push(`${this.x(x)},${this.y(y)}`);
      }
      assign(trace, { points: path.join(" ") });
    }
  }

  /** @param {SVGSVGElement} svg @param {number} left @param {number} right */
  moveSteps(svg, left, right) {
    const within = (/** @type {number} */ x) => Math.min(right, Math.max(left, this.x(x)));
    for (const level of svg.querySelectorAll(".level")) {
      const y = this.y(numberIn(level, "y1"));
      assign(level, { x1: within(numberIn(level, "x1")), x2: within(numberIn(level, "x2")), y1: y, y2: y });
    }
    let free = left;
    for (const step of svg.querySelectorAll(".mark .step")) {
      const x = this.x(numberIn(step, "x1"));
      const range = step.parentElement?.querySelector("rect");
      const words = step.parentElement?.querySelector("text");
      if (x < left || x > right) {
        step.parentElement?.remove();
        continue;
      }
      assign(step, { x1: x, x2: x });
      if (range) {
        const from = numberIn(range, "x");
        assign(range, { x: within(from), width: within(from + numberIn(range, "width")) - within(from) });
      }
      if (!words) continue;
      const half = words.getComputedTextLength() / 2;
      const centre = Math.min(x, right - half);
      assign(words, { x: centre });
      if (centre - half < free) words.remove();
      else free = centre + half + 4;
    }
  }

  /** @param {SVGSVGElement} svg @param {number} left @param {number} right @param {number} height @param {boolean} zoomed */
  label(svg, left, right, height, zoomed) {
    for (const stale of svg.querySelectorAll(zoomed ? ":scope > text, .grid" : ':scope > text[text-anchor="middle"]')) stale.remove();
    for (const line of svg.querySelectorAll(".grid")) assign(line, { x2: right });
    if (zoomed) {
      const byHeight = [...this.visible].sort((a, b) => a.y - b.y);
      for (const { y, words } of [byHeight[0], byHeight[byHeight.length - 1]]) {
        svg.prepend(shape("line", { class: "grid", x1: left, x2: right, y1: this.y(y), y2: this.y(y) }));
        svg.append(shape("text", { x: 0, y: this.y(y) - 5 }, words[0]));
      }
    }
    const datesRepeat = this.visible[0].words[1] === this.visible[Math.floor(this.visible.length / 5)].words[1];
    let next = left + TICK_SPACING / 4;
    for (const { x, commit, words } of this.visible) {
      if (this.x(x) < next || this.x(x) > right - TICK_SPACING / 4) continue;
      const hash = words.slice(1).find((word) => commit.startsWith(word));
      svg.append(shape("text", { x: this.x(x), y: height - 6, "text-anchor": "middle" }, (datesRepeat && hash) || words[1]));
      next = this.x(x) + TICK_SPACING;
    }
  }

  /** The run nearest to x and, among overlaid lines, the point nearest to y. @param {number} x @param {number} y */
  nearest(x, y) {
    const distances = this.visible.map((point) => 1000 * Math.abs(this.x(point.x) - x) + Math.abs(this.y(point.y) - y));
    return distances.indexOf(Math.min(...distances));
  }

  /** @param {number} index into the visible points, or -1 for none */
  point(index) {
    this.cursor = index;
    for (const old of this.shown.querySelectorAll(".cursor")) old.remove();
    if (index < 0) return hideTip();
    const { x, y, words } = this.visible[index];
    const from = this.dragFrom ?? this.x(x);
    const band = { x: Math.min(from, this.x(x)) - 0.5, width: Math.abs(from - this.x(x)) + 1, y: 16, height: numberIn(this.shown, "height") - 38 };
    this.shown.append(shape("rect", { class: "cursor", ...band }), shape("circle", { class: "cursor", cx: this.x(x), cy: this.y(y), r: 5 }));
    const box = this.frame.getBoundingClientRect();
    showTip(words, box.left + this.x(x), box.top + this.y(y));
  }

  /** @param {number} x @param {boolean} clicked */
  release(x, clicked) {
    const from = this.dragFrom;
    this.dragFrom = undefined;
    if (from === undefined) return;
    if (Math.abs(x - from) >= LEAST_DRAG) {
      const [first, last] = [Math.min(from, x), Math.max(from, x)].map((end) => this.visible[this.nearest(end, 0)].position);
      this.zoom(first, last);
    } else if (clicked) {
      this.open();
    }
  }

  open() {
    if (this.cursor < 0) return;
    const { line, commit } = this.visible[this.cursor];
    const template = this.frame.parentElement?.querySelector(`.key .set${line}`)?.getAttribute("data-commit-url");
    if (template) location.assign(template.replace("COMMIT", encodeURIComponent(commit)));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const last = this.visible.length - 1;
    const here = this.cursor < 0 ? last : this.cursor;
    const stride = this.cursor < 0 ? 0 : event.shiftKey ? 10 : 1;
    const centre = this.visible[here].position;
    const span = this.visible[last].position - this.visible[0].position;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.point(Math.max(0, here - stride)),
      ArrowRight: () => this.point(Math.min(last, here + stride)),
      Home: () => this.point(0),
      End: () => this.point(last),
      "+": () => this.zoom(centre - span / 4, centre + span / 4),
      "-": () => this.zoom(centre - span, centre + span),
      Escape: () => this.zoom(-Infinity, Infinity),
      Enter: () => this.open(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

function startCharts() {
  for (const frame of document.querySelectorAll("div[data-history]")) {
    const svg = frame.querySelector("svg");
    if (frame instanceof HTMLElement && svg?.querySelector(".point")) new HistoryChart(frame, svg);
  }
}

addEventListener("DOMContentLoaded", startCharts);
