// Search as one types. A server filters for itself; a static site has an index beside the page.
/* global refreshParts, loadPack */

/**
 * @typedef {object} SearchIndex
 * @property {{text: string, metric: string, states: string[]}[]} entries by name; text is in lower case
 * @property {Record<string, number[] | undefined>} orders the entries in each other order
 * @property {number} pageSize also how many rows each pack has
 */

/** @param {SearchIndex} index @param {URLSearchParams} query */
function findMatches(index, query) {
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/);
  const [metric, state] = [query.get("metric"), query.get("show")];
  const ordered = index.orders[query.get("sort") ?? ""] ?? [...index.entries.keys()];
  return ordered.filter((number) => {
    const entry = index.entries[number];
    const picked = (!metric || entry.metric === metric) && (!state || entry.states.includes(state));
    return picked && words.every((word) => entry.text.includes(word));
  });
}

/** @param {URLSearchParams} query @param {number} page @param {string} words */
function pageLink(query, page, words) {
  const turned = new URLSearchParams(query);
  turned.set("page", String(page));
  return Object.assign(document.createElement("a"), { className: "button", href: `?${turned}`, textContent: words });
}

/** @param {string} name of the index's pack @param {URLSearchParams} query @param {AbortSignal} signal */
async function showMatches(name, query, signal) {
  /** @type {SearchIndex} */
  const index = await loadPack(name);
  const matches = findMatches(index, query);
  const size = index.pageSize;
  const page = Math.max(1, Math.min(Number(query.get("page")) || 1, Math.ceil(matches.length / size)));
  const [first, end] = [(page - 1) * size, Math.min(page * size, matches.length)];
  const rows = await Promise.all(matches.slice(first, end).map(async (entry) => {
    const pack = await loadPack(`${name}-${Math.floor(entry / size)}`);
    return pack[entry % size];
  }));
  const [table, count, turns] = document.querySelectorAll("#results tbody, #results .pager > span");
  if (signal.aborted) return;
  table.innerHTML = rows.join("");
  count.textContent = matches.length > 0 ? `${first + 1}–${end} of ${matches.length}` : "No benchmark matches.";
  turns.replaceChildren();
  if (page > 1) turns.append(pageLink(query, page - 1, "Previous"));
  if (end < matches.length) turns.append(pageLink(query, page + 1, "Next"));
}

/** What the form would send. An empty field counts: it can name the configuration without labels. @param {HTMLFormElement} form */
function queryOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/** Has the links to other branches and configurations keep the search. @param {HTMLFormElement} form */
function carrySearch(form) {
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]:not([type=hidden])"));
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".heading .menu a"))) {
    const query = new URLSearchParams(link.search);
    for (const field of fields) query.set(field.name, field.value);
    link.search = String(query);
  }
}

/** A static page has not seen its own query. @param {HTMLFormElement} form @param {URLSearchParams} query */
function fillIn(form, query) {
  for (const field of /** @type {NodeListOf<HTMLInputElement | HTMLSelectElement>} */ (form.querySelectorAll("[name]"))) {
    field.value = query.get(field.name) ?? field.value;
    if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

/** @param {HTMLFormElement} form */
function searchLive(form) {
  let pending = new AbortController();
  const search = async (page = "") => {
    const query = queryOf(form);
    if (page) query.set("page", page);
    history.replaceState(null, "", `?${query}`);
    carrySearch(form);
    pending.abort();
    pending = new AbortController();
    if (form.dataset.index) return showMatches(form.dataset.index, query, pending.signal);
    await refreshParts(location.href, pending.signal).catch((error) => error.name === "AbortError" || location.reload());
  };
  form.addEventListener("input", () => search());
  form.addEventListener("submit", (event) => event.preventDefault());
  if (form.dataset.index && location.search) {
    const asked = new URLSearchParams(location.search);
    fillIn(form, asked);
    search(asked.get("page") ?? "");
  }
}

addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form[role=search]");
  if (form instanceof HTMLFormElement) searchLive(form);
});
