// The one tooltip of a page, and the heat map's use of it.
/* exported showTip, hideTip */

/** @param {string[]} lines @param {number} x @param {number} y in the viewport */
function showTip(lines, x, y) {
  const tip = document.getElementById("tip");
  if (!tip) return;
  tip.replaceChildren(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
  tip.classList.add("shown");
  const gap = 14;
  const fitsRight = x + gap + tip.offsetWidth < document.documentElement.clientWidth;
  tip.style.left = `${scrollX + Math.max(0, fitsRight ? x + gap : x - gap - tip.offsetWidth)}px`;
  tip.style.top = `${scrollY + y + gap}px`;
}

function hideTip() {
  document.getElementById("tip")?.classList.remove("shown");
}

addEventListener("DOMContentLoaded", () => {
  const map = document.querySelector("div[data-runs]");
  if (!(map instanceof HTMLElement)) return;
  const runs = (map.dataset.runs ?? "").split("\n");
  map.addEventListener("pointerleave", hideTip);
  map.addEventListener("pointermove", (event) => {
    const strip = event.target instanceof Element ? event.target.closest("svg[data-changes]") : null;
    if (!(strip instanceof SVGElement)) return hideTip();
    const box = strip.getBoundingClientRect();
    const column = Math.min(runs.length - 1, Math.max(0, Math.floor(((event.clientX - box.left) / box.width) * runs.length)));
    const change = (strip.dataset.changes ?? "").split(" ")[column];
    showTip([change || "no result", ...runs[column].split(" · ")], event.clientX, event.clientY);
  });
});
