// A static site keeps its search index, and on a large one its benchmarks' pages, in compressed packs.
/* global shape, startCharts */
/* exported packLoaded */

/**
 * @typedef {object} PackedLine
 * @property {number[]} positions
 * @property {number[]} runs indexes into the pack's runs
 * @property {string[]} values
 *
 * @typedef {object} PagePack
 * @property {Record<string, {html: string, lines: PackedLine[]} | undefined>} pages
 * @property {[string, string][]} runs a commit and its words
 */

const NAME_DIGITS = 8;

/** @type {Map<string, Promise<any>>} */
const loadedPacks = new Map();
/** @type {Map<string, (content: Promise<any>) => void>} */
const awaitedPacks = new Map();

/** Each pack's script calls this. @param {string} name @param {string} base64 of gzipped JSON */
function packLoaded(name, base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  awaitedPacks.get(name)?.(new Response(json).json());
}

/** A script can be loaded from a file: address, which fetch refuses. @param {string} name */
function loadPack(name) {
  const pack = loadedPacks.get(name) ?? new Promise((resolve, reject) => {
    awaitedPacks.set(name, resolve);
    const script = Object.assign(document.createElement("script"), { src: `assets/${name}.js`, onerror: reject });
    document.head.append(script);
  });
  loadedPacks.set(name, pack);
  return pack;
}

/**
 * Gives a chart's line the circles that a server draws.
 * @param {Element} trace @param {PackedLine} line @param {PagePack} pack
 */
function addPoints(trace, line, pack) {
  const places = (trace.getAttribute("points") ?? "").trim().split(" ");
  for (const [i, position] of line.positions.entries()) {
    const [cx, cy] = places[i].split(",");
    const [commit, words] = pack.runs[line.runs[i]];
    const circle = shape("circle", { class: "point", cx, cy, "data-position": position, "data-commit": commit });
    circle.append(shape("title", {}, `${line.values[i]} ${words}`));
    trace.parentElement?.append(circle);
  }
}

/** @param {HTMLElement} shell */
async function showPackedPage(shell) {
  const name = location.search.slice(1).split(/[&=]/)[0];
  const number = parseInt(name.slice(-NAME_DIGITS), 16) % Number(shell.dataset.packs);
  /** @type {PagePack} */
  const pack = await loadPack(`pages-${number || 0}`);
  const page = pack.pages[name];
  if (!page?.html) return shell.append("This site has no such benchmark.");
  const fresh = new DOMParser().parseFromString(page.html, "text/html");
  for (const [i, trace] of fresh.querySelectorAll(".history polyline").entries()) addPoints(trace, page.lines[i], pack);
  document.title = fresh.title;
  document.body.replaceChildren(...fresh.body.childNodes);
  startCharts();
}

addEventListener("DOMContentLoaded", () => {
  const shell = document.querySelector("[data-packs]");
  if (shell instanceof HTMLElement) showPackedPage(shell);
});
