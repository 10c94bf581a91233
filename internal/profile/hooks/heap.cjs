// Loaded by --require: samples all that V8 allocates, and writes it as folded stacks beside itself.
const fs = require("node:fs");
const inspector = require("node:inspector");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { threadId } = require("node:worker_threads");

const BYTES_FOR_SAMPLE = 1024;

/** @type {Map<string, string>} for the scripts that have ended and been collected, whose lines are lost */
const scripts = new Map();

/** @param {inspector.Runtime.CallFrame} frame */
function label({ functionName, scriptId, lineNumber }) {
  const url = scripts.get(scriptId) ?? "";
  const name = functionName || "anonymous";
  const file = url.startsWith("file:") ? fileURLToPath(url) : url;
  return (file ? `${name} (${file}:${lineNumber + 1})` : name).replace(/[;\n]/g, " ");
}

/**
 * @param {inspector.HeapProfiler.SamplingHeapProfileNode} node
 * @param {string} callers
 * @returns {string}
 */
function fold(node, callers) {
  const stack = callers + label(node.callFrame);
  const own = node.selfSize > 0 ? `${stack} ${node.selfSize}\n` : "";
  return own + node.children.map((child) => fold(child, `${stack};`)).join("");
}

const session = new inspector.Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params.url));
session.post("Debugger.enable");
session.post("Debugger.setSkipAllPauses", { skip: true });
session.post("HeapProfiler.startSampling", {
  samplingInterval: BYTES_FOR_SAMPLE,
  includeObjectsCollectedByMajorGC: true,
  includeObjectsCollectedByMinorGC: true,
});
process.on("exit", () => {
  session.post("HeapProfiler.stopSampling", (error, result) => {
    if (error) return;
    const stacks = result.profile.head.children.map((root) => fold(root, "")).join("");
    fs.writeFileSync(path.join(__dirname, `${process.pid}-${threadId}.folded`), stacks);
  });
});
