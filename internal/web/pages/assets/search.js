// Search as one types. A server filters for itself; a static site has an index beside the page.
/* global refreshParts */

/**
 * @typedef {object} IndexEntry
 * @property {string} text the name, in lower case
 * @property {string} metric
 * @property {string[]} states
 * @property {Record<string, number>} ranks its place in each order
 * @property {string} row markup from the same template as the page's rows
 */

const MOST_MATCHES = 200;

/** @type {Promise<IndexEntry[]> | undefined} */
let loadedIndex;

/** A script can be loaded from a file: address, which fetch refuses. @param {string} address */
function loadIndex(address) {
  loadedIndex ??= new Promise((resolve, reject) => {
    const onload = () => resolve(Reflect.get(globalThis, "benchmarkIndex"));
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror: reject }));
  });
  return loadedIndex;
}

/** @param {IndexEntry[]} index @param {URLSearchParams} query */
function showMatches(index, query) {
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/);
  const [metric, state, order] = [query.get("metric"), query.get("show"), query.get("sort") || "name"];
  const matches = index
    .filter((entry) => words.every((word) => entry.text.includes(word)) && (!metric || entry.metric === metric) && (!state || entry.states.includes(state)))
    .sort((a, b) => a.ranks[order] - b.ranks[order]);
  const rows = document.querySelector("#results tbody");
  if (rows) rows.innerHTML = matches.slice(0, MOST_MATCHES).map((entry) => entry.row).join("");
  document.querySelector("#results .pager")?.replaceChildren(`${Math.min(matches.length, MOST_MATCHES)} of ${matches.length} matches`);
}

/** @param {HTMLFormElement} form */
function searchLive(form) {
  let pending = new AbortController();
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"));
  const search = async () => {
    const query = new URLSearchParams([...fields].filter((field) => field.value).map((field) => [field.name, field.value]));
    history.replaceState(null, "", `?${query}`);
    if (form.dataset.index) return showMatches(await loadIndex(form.dataset.index), query);
    pending.abort();
    pending = new AbortController();
    await refreshParts(location.href, pending.signal).catch((error) => error.name === "AbortError" || location.reload());
  };
  form.addEventListener("input", search);
  form.addEventListener("submit", (event) => event.preventDefault());
  if (form.dataset.index && location.search) {
    for (const field of fields) field.value = new URLSearchParams(location.search).get(field.name) ?? "";
    search();
  }
}

addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form[role=search]");
  if (form instanceof HTMLFormElement) searchLive(form);
});
