// What every page shares: the theme, menus, shortcuts, and parts that follow a job.

const LIVE_EVERY_MS = 1500;

// Firefox gives each file on disk a localStorage of its own, but they share the tab's sessionStorage.
const chosenTheme = sessionStorage.theme ?? localStorage.theme;
if (chosenTheme) document.documentElement.dataset.theme = chosenTheme;

function switchTheme() {
  const current = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const theme = current === "dark" ? "light" : "dark";
  sessionStorage.theme = localStorage.theme = document.documentElement.dataset.theme = theme;
}

/** @param {EventTarget | null} except */
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(except instanceof Node && menu.contains(except))) menu.removeAttribute("open");
  }
}

/** Each part as the server last rendered it, since the reader may have opened things in it since. @type {Map<string, string>} */
const served = new Map();

/** Finds the counterpart of a focused control in a part's fresh rendering. @param {Element} focused @param {Element} part */
function counterpart(focused, part) {
  const controls = [...part.querySelectorAll(focused.tagName)];
  return controls.find((control) => control.id === focused.id && control.textContent === focused.textContent);
}

/**
 * Replaces each element that has data-part with its fresh rendering at an address.
 * @param {string} address @param {AbortSignal} [signal]
 */
async function refreshParts(address, signal) {
  const response = await fetch(address, { signal });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-part]")) {
    const replacement = fresh.getElementById(part.id);
    if (!replacement || replacement.outerHTML === served.get(part.id)) continue;
    served.set(part.id, replacement.outerHTML);
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const following = part.scrollHeight - part.scrollTop - part.clientHeight < 8;
    const place = part.scrollTop;
    part.replaceWith(replacement);
    replacement.scrollTop = following ? replacement.scrollHeight : place;
    const heir = focused === part ? replacement : focused && counterpart(focused, replacement);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

function followLiveParts() {
  if (!document.querySelector("[data-live]")) return;
  // A failed refresh, as while the server restarts, is made up for by the next.
  setTimeout(() => (document.hidden ? followLiveParts() : refreshParts(location.href).then(followLiveParts, followLiveParts)), LIVE_EVERY_MS);
}

addEventListener("click", (event) => {
  closeMenus(event.target);
  if (event.target instanceof Element && event.target.closest("#theme")) switchTheme();
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

addEventListener("DOMContentLoaded", () => {
  document.documentElement.classList.add("scripted");
  for (const part of document.querySelectorAll("[data-part]")) served.set(part.id, part.outerHTML);
  for (const log of document.querySelectorAll(".log")) log.scrollTop = log.scrollHeight;
  followLiveParts();
});
