// Has each function of the changed files note that it was entered, so that the sides' runs of a case can be compared.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

/** @typedef {{type: string, start: number, end: number, [field: string]: any}} Node */
/** @typedef {{at: number, text: string}} Insertion */

const ENTERED = "(globalThis.__stepwatch_entered__ ??= new Set())";
const POSITIONS = ["start", "end", "loc", "range"];
const FUNCTIONS = ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"];

/** @param {string} text */
const digestOf = (text) => createHash("sha256").update(text).digest("base64url").slice(0, 22);

/** Stands for all the code of changed files that this thread has run. */
export function footprint() {
  return digestOf([...(globalThis.__stepwatch_entered__ ?? [])].sort().join());
}

/**
 * Stands for a function's own code, if that is in a changed file.
 * @param {() => unknown} fn
 */
export const noteOf = (fn) => String(fn).match(/__stepwatch_entered__.*?"(.*?)"/s)?.[1];

/**
 * Yields the functions that lie within no other, each with the statement or expression that it makes up.
 * @param {Node} parent
 * @returns {Generator<{whole: Node, definition: Node}>}
 */
function* functionsIn(parent) {
  const children = Object.values(parent).flat().filter((child) => typeof child?.type === "string");
  for (const child of children.sort((a, b) => a.start - b.start)) {
    const isExported = child.type === "ExportNamedDeclaration" && child.declaration?.type === "FunctionDeclaration";
    const definition = isExported ? child.declaration : child;
    if (FUNCTIONS.includes(definition.type)) {
      yield { whole: child, definition };
    } else {
      yield* functionsIn(child);
    }
  }
}

/**
 * Spells out a tree without some of its parts. Positions are left out, and so layout and comments make no difference.
 * @param {Node} tree
 * @param {Set<Node>} without
 */
function spell(tree, without) {
  return JSON.stringify(tree, (field, value) => {
    if (POSITIONS.includes(field) || without.has(value)) return undefined;
    if (Array.isArray(value)) return value.filter((item) => !without.has(item));
    return typeof value === "bigint" ? String(value) : value;
  });
}

/**
 * Gives the insertions that make a module or a function, and all within it, note their place and their own code.
 * @param {Node} scope
 * @param {string} place
 * @returns {Insertion[]}
 */
function notesFor(scope, place) {
  const within = [];
  const apart = new Set();
  let unnamed = 0;
  for (const { whole, definition } of functionsIn(scope)) {
    // A declaration matters only once it is called. Of any other function, the head is part of what surrounds it.
    const name = definition.type === "FunctionDeclaration" && definition.id?.name;
    apart.add(name ? whole : definition.body);
    within.push(...notesFor(definition, `${place}/${name || unnamed++}`));
  }
  const note = `${ENTERED}.add("${digestOf(place + spell(scope, apart))}")`;
  const { body } = scope;
  if (scope.type === "Program") return [...within, { at: Infinity, text: `\n;${note};` }];
  if (body.type === "BlockStatement") return [{ at: body.start + 1, text: `${note};` }, ...within];
  return [{ at: body.start, text: `(${note}, ` }, ...within, { at: body.end, text: ")" }];
}

/**
 * Vite gets the changed files from the plan, since stepwatch takes an opening for a use that no note would show.
 * @param {string} plan
 */
export function probePlugin(plan) {
  /** @type {Map<string, {name: string, source: string}>} */
  const files = new Map(Object.entries(JSON.parse(readFileSync(plan, "utf8"))));
  return {
    name: "stepwatch-probe",
    enforce: "post",
    load: (/** @type {string} */ id) => files.get(id)?.source,
    /**
     * @this {{parse(code: string): Node}}
     * @param {string} code
     * @param {string} id
     */
    transform(code, id) {
      const file = files.get(id);
      if (!file) return undefined;
      const place = file.name + file.source.match(/@(vitest|jest)-environment.*/g);
      const pieces = [];
      let from = 0;
      for (const { at, text } of notesFor(this.parse(code), place).sort((a, b) => a.at - b.at)) {
        pieces.push(code.slice(from, at), text);
        from = at;
      }
      return { code: pieces.join("") + code.slice(from), map: { mappings: "" } };
    },
  };
}
