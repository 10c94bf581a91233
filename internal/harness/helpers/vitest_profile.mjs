// Under stepwatch's profiler, makes the code that vitest runs traceable to its source.
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { SourceMap } from "node:module";
import { setFlagsFromString } from "node:v8";

const tablesFile = process.env.STEPWATCH_LINE_TABLES;

// V8 does not say what it has inlined, and chooses differently in each process.
if (tablesFile) setFlagsFromString("--no-turbo-inlining --no-maglev-inlining");

/**
 * Gives the source line of each compiled line, both counted from 1, and 0 where there is none.
 * @param {string} dataURL
 * @param {number} lastLine
 */
function lineTable(dataURL, lastLine) {
  const map = new SourceMap(JSON.parse(Buffer.from(dataURL.split("base64,")[1], "base64").toString()));
  const table = [0];
  for (let line = 0; line <= lastLine; line++) {
    const { originalLine = -1 } = /** @type {{originalLine?: number}} */ (map.findEntry(line, 2 ** 30));
    table.push(originalLine + 1);
  }
  return table;
}

/** Writes down the lines of all scripts that were compiled from others, as TypeScript is. */
export function afterProfiledRun() {
  if (!tablesFile) return;
  /** @type {Record<string, number[]>} */
  const tables = {};
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url, sourceMapURL, endLine } }) => {
    if (sourceMapURL?.startsWith("data:") && sourceMapURL.includes("base64,")) {
      tables[url.replace("file://", "")] = lineTable(sourceMapURL, endLine);
    }
  });
  session.post("Debugger.enable"); // which announces every script that is loaded
  session.disconnect();
  writeFileSync(tablesFile, JSON.stringify(tables));
}
