/**
 * The call tree. A node's parent comes before it, and its weights include its callees.
 * @typedef {object} FlameData
 * @property {string} unit
 * @property {Record<"source" | "assembly", Record<string, string>>} anchors the ids of the page's sections, by function
 * @property {{name: string, source: string, kind: string, inlined?: boolean}[]} frames
 * @property {number[]} parent -1 for a root
 * @property {number[]} frame
 * @property {number[]} head
 * @property {number[]} [base] only in a comparison
 */

const ROOT = -1;
const ROW_PIXELS = 20;
const LEAST_PIXELS = 2;
const LEAST_LABELLED_PIXELS = 28;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`#${id} is missing`);
  return found;
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}

class FlameGraph {
  /** @param {FlameData} data */
  constructor(data) {
    this.data = data;
    this.area = element("flame", HTMLDivElement);
    this.widths = data.head;
    this.zoomed = ROOT;
    /** @type {boolean[]} for each frame */
    this.matches = [];
    /** @type {boolean[]} for each node: whether it or anything that it calls matches */
    this.leadsToMatch = [];
    /** @type {number[][]} at a node's number plus one, so that the roots have a place */
    this.children = Array.from({ length: data.parent.length + 1 }, () => []);
    const names = data.frame.map((frame) => data.frames[frame].name);
    data.parent.forEach((parent, node) => this.children[parent + 1].push(node));
    for (const siblings of this.children) siblings.sort((a, b) => (names[a] < names[b] ? -1 : 1));
  }

  /**
   * @param {number[]} column
   * @param {number} node
   * @returns {number}
   */
  weight(column, node) {
    return node === ROOT ? this.children[0].reduce((sum, root) => sum + column[root], 0) : column[node];
  }

  /** @param {number} node */
  name(node) {
    return node === ROOT ? "all" : this.data.frames[this.data.frame[node]].name;
  }

  /** @param {number} value */
  amount(value) {
    if (this.data.unit !== "ns") return `${Number(value.toPrecision(4))} ${this.data.unit === "count" ? "" : this.data.unit}`.trim();
    const step = Math.max(0, Math.min(3, Math.floor(Math.log10(value) / 3)));
    return `${Number((value / 1000 ** step).toPrecision(3))} ${["ns", "µs", "ms", "s"][step]}`;
  }

  /** @param {number} node */
  describe(node) {
    const { base, head, frames, frame } = this.data;
    const after = this.weight(head, node);
    if (base) {
      const before = this.weight(base, node);
      const change = before === 0 ? "new" : `${after >= before ? "+" : ""}${percent(after / before - 1)}`;
      return `${this.amount(before)} → ${this.amount(after)} (${change}) · ${this.name(node)}`;
    }
    const source = node === ROOT ? "" : ` · ${frames[frame[node]].source}`;
    return `${percent(after / this.weight(head, ROOT))} (${this.amount(after)}) · ${this.name(node)}${source}`;
  }

  /**
   * @param {HTMLElement} box
   * @param {number} node
   */
  colour(box, node) {
    const { base, head, frames, frame } = this.data;
    if (base) {
      const [before, after] = [this.weight(base, node), this.weight(head, node)];
      const change = (after - before) / Math.max(before, after);
      if (Math.abs(change) > 0.03) box.classList.add(change > 0 ? "slower" : "faster");
      box.style.setProperty("--strength", `${14 + 46 * Math.abs(change)}%`);
    } else if (node !== ROOT) {
      box.className = frames[frame[node]].kind;
      box.classList.toggle("inlined", frames[frame[node]].inlined === true);
      box.style.setProperty("--strength", `${26 + ((frame[node] * 7) % 5) * 4}%`);
    }
    box.classList.toggle("match", node !== ROOT && this.matches[frame[node]] === true);
  }

  /**
   * Left and width are fractions of the graph, which is so many pixels wide.
   * @param {{node: number, depth: number, left: number, width: number}} place
   * @param {number} pixels
   */
  box({ node, depth, left, width }, pixels) {
    const box = document.createElement("button");
    box.dataset.node = String(node);
    box.style.cssText = `top:${depth * ROW_PIXELS}px;left:${100 * left}%;width:${100 * width}%`;
    if (width * pixels >= LEAST_LABELLED_PIXELS) {
      box.textContent = this.name(node);
    } else {
      box.tabIndex = -1;
      box.ariaLabel = this.name(node);
    }
    this.colour(box, node);
    return box;
  }

  /** Draws only the frames that are wide enough to see, so a large profile stays quick. */
  draw() {
    const pixels = this.area.clientWidth;
    const boxes = document.createDocumentFragment();
    const ancestors = [];
    for (let node = this.zoomed; node !== ROOT; node = this.data.parent[node]) ancestors.unshift(this.data.parent[node]);
    ancestors.forEach((node, depth) => boxes.appendChild(this.box({ node, depth, left: 0, width: 1 }, pixels)).classList.add("ancestor"));
    const whole = this.weight(this.widths, this.zoomed);
    const places = [{ node: this.zoomed, depth: ancestors.length, left: 0, width: 1 }];
    for (const place of places) {
      const box = boxes.appendChild(this.box(place, pixels));
      let left = place.left;
      for (const node of this.children[place.node + 1]) {
        const width = this.widths[node] / whole;
        if (width * pixels >= LEAST_PIXELS) places.push({ node, depth: place.depth + 1, left, width });
        else if (width > 0 && this.leadsToMatch[node]) box.classList.add("hides-match");
        left += width;
      }
    }
    this.area.style.height = `${(places[places.length - 1].depth + 1) * ROW_PIXELS}px`;
    this.area.replaceChildren(boxes);
    element("flame-reset", HTMLButtonElement).disabled = this.zoomed === ROOT;
    this.showLinks();
  }

  showLinks() {
    const name = this.name(this.zoomed);
    const links = [];
    for (const [kind, ids] of Object.entries(this.data.anchors)) {
      if (this.zoomed === ROOT || !Object.hasOwn(ids, name)) continue;
      links.push(Object.assign(document.createElement("a"), { href: `#${ids[name]}`, textContent: kind }));
    }
    element("flame-links", HTMLSpanElement).replaceChildren(...links);
  }

  /** Scrolls the graph to the widest match, which may lie deep. */
  reveal() {
    const boxes = [...this.area.querySelectorAll("button")];
    const lit = boxes.filter((box) => box.matches(".match, .hides-match"));
    /** @param {HTMLElement} box */
    const rank = (box) => parseFloat(box.style.width) + (box.matches(".match") ? 100 : 0);
    const widest = lit.reduce((best, box) => (rank(box) > rank(best) ? box : best), lit[0]);
    if (!widest) return;
    this.area.scrollTop = widest.offsetTop - this.area.clientHeight / 2;
    if (widest.getBoundingClientRect().bottom > window.innerHeight) widest.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} node */
  zoom(node) {
    this.zoomed = node;
    this.draw();
    /** @type {HTMLElement | null} */ (this.area.querySelector(`[data-node="${node}"]`))?.focus({ preventScroll: true });
  }

  /** Marks the frames whose names hold the typed text, and counts each stack once. */
  search() {
    const { frames, frame, parent } = this.data;
    const wanted = element("flame-search", HTMLInputElement).value.trim().toLowerCase();
    this.matches = frames.map(({ name }) => wanted !== "" && name.toLowerCase().includes(wanted));
    /** @type {boolean[]} */
    const counted = [];
    let matched = 0;
    parent.forEach((caller, node) => {
      const above = caller !== ROOT && counted[caller];
      counted[node] = above || this.matches[frame[node]];
      if (counted[node] && !above) matched += this.widths[node];
    });
    element("flame-matches", HTMLOutputElement).value = wanted === "" ? "" : `${percent(matched / this.weight(this.widths, ROOT))} matched`;
    this.leadsToMatch = frame.map((id) => this.matches[id]);
    for (let node = parent.length - 1; node >= 0; node--) {
      if (this.leadsToMatch[node] && parent[node] !== ROOT) this.leadsToMatch[parent[node]] = true;
    }
    // The figure is for the whole graph, so a zoom that hides every match is undone.
    if (matched > 0 && !this.leadsToMatch[this.zoomed]) this.zoomed = ROOT;
    this.draw();
    this.reveal();
  }

  /** @param {string} side */
  showSide(side) {
    this.widths = side === "base" && this.data.base ? this.data.base : this.data.head;
    if (this.weight(this.widths, this.zoomed) === 0) this.zoomed = ROOT;
    this.search();
  }
}

/** @param {FlameGraph} graph */
function listen(graph) {
  /** @param {(node: number) => void} act */
  const onFrame = (act) => (/** @type {Event} */ event) => {
    if (event.target instanceof HTMLButtonElement) act(Number(event.target.dataset.node));
  };
  const describe = onFrame((node) => {
    element("flame-detail", HTMLParagraphElement).textContent = graph.describe(node);
  });
  graph.area.addEventListener("click", onFrame((node) => graph.zoom(node)));
  graph.area.addEventListener("mouseover", describe);
  graph.area.addEventListener("focusin", describe);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") graph.zoom(ROOT);
  });
  element("flame-reset", HTMLButtonElement).addEventListener("click", () => graph.zoom(ROOT));
  element("flame-search", HTMLInputElement).addEventListener("input", () => graph.search());
  const side = document.getElementById("flame-side");
  if (side instanceof HTMLSelectElement) side.addEventListener("change", () => graph.showSide(side.value));
  window.addEventListener("resize", () => graph.draw());
}

const source = document.getElementById("flame-data");
if (source) {
  const graph = new FlameGraph(JSON.parse(source.textContent ?? ""));
  listen(graph);
  graph.draw();
}

export {};
