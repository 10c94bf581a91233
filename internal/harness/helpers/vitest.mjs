// Keeps vitest alive, and passes stepwatch's requests to the worker that has loaded the benchmark's file.
import { createReadStream, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { footprint, probePlugin } from "./vitest_probe.mjs";

const REQUESTS = 3;
const REPLIES = 4;

/** @typedef {{name: string, id: string, error?: string}} Case */
/** @typedef {{cases?: Case[], reply?: {footprint?: {after: string}}, ended?: true}} Message */

const own = createRequire(join(process.cwd(), "package.json"));
const { createVitest, parseCLI } = await import(pathToFileURL(own.resolve("vitest/node")).href);
const hasProviders = parseInt(own("vitest/package.json").version) >= 5;
const worker = fileURLToPath(new URL("vitest_worker.mjs", import.meta.url));
const { filter, options } = parseCLI(["vitest", ...process.argv.slice(2)]);

process.env.VITEST = "true";
process.env.NODE_ENV ??= "test";
const settings = { ...options, watch: false, pool: "threads", reporters: [{}], coverage: { enabled: false } };
const probe = process.env.STEPWATCH_PROBE;
const plugins = probe ? [probePlugin(probe)] : [];
// The cache of modules would open the changed files, and might hold them without the probe's notes.
if (probe) Object.assign(settings, hasProviders ? { fsModuleCache: false } : { experimental: { fsModuleCache: false } });
const vitest = await createVitest("benchmark", { ...settings, benchmarkOnly: true }, { plugins });
for (const config of new Set([vitest.config, ...vitest.projects.map((project) => project.config)])) {
  // From version 5, scripts hold their source maps only for a debugger.
  if (process.env.STEPWATCH_LINE_TABLES) config.inspector = { ...config.inspector, openInMainProcess: true };
}
for (const { config } of vitest.projects) {
  // A thread, unlike a fork, shares this process's clocks and channels.
  Object.assign(config, { pool: "threads", testTimeout: 0, isolate: true });
  if (hasProviders) {
    config.benchmark.provider = worker;
  } else {
    config.runner = worker;
  }
}
await (vitest.standalone ?? vitest.init).call(vitest);
/** @type {Map<string, object>} */
const files = new Map();
for (const specification of await vitest.globTestSpecifications(filter)) {
  files.set(relative(vitest.config.root, specification.moduleId), specification);
}

/** One run of a file. Its worker offers one set of cases after another, and serves each until told to go on. */
class Run {
  /** @param {string} file */
  constructor(file) {
    this.file = file;
    /** @type {Case[] | undefined} */
    this.cases = undefined;
    this.failure = "";
    this.channel = new BroadcastChannel("stepwatch");
    this.ended = vitest.runTestSpecifications([files.get(file)]).then(() => {
      const errors = vitest.state.getFiles([files.get(file).moduleId]).flatMap(errorsOf);
      this.failure = [...errors, ...vitest.state.getUnhandledErrors()][0]?.message ?? "";
      this.channel.close();
      return { ended: true };
    });
  }

  /**
   * @param {object} [message]
   * @returns {Promise<Message>}
   */
  exchange(message) {
    const heard = new Promise((resolve) => (this.channel.onmessage = (event) => resolve(event.data)));
    if (message) this.channel.postMessage(message);
    return Promise.race([heard, this.ended]);
  }

  /** Moves to the next set of cases, and reports whether there is one. */
  async advance() {
    const { cases } = await this.exchange(this.cases && { leave: true });
    this.cases = cases;
    return Boolean(cases);
  }

  /** Passes over the rest of the file, and gives its cases. */
  async finish() {
    const all = [];
    while (await this.advance()) all.push(...(this.cases ?? []));
    return all;
  }

  /** @param {string} id */
  async reach(id) {
    while (!this.cases?.some((each) => each.id === id)) {
      if (!(await this.advance())) return false;
    }
    return true;
  }
}

/**
 * @param {{result?: {errors?: Error[]}, tasks?: object[]}} task
 * @returns {Error[]}
 */
function errorsOf(task) {
  return [...(task.result?.errors ?? []), ...(task.tasks ?? []).flatMap(errorsOf)];
}

async function list() {
  const cases = [];
  for (const file of [...files.keys()].sort()) {
    const listing = new Run(file);
    const found = await listing.finish();
    cases.push(...found.map(({ name, id }) => ({ name, id: `${file}\t${id}` })));
    if (listing.failure && found.length === 0) cases.push({ name: file, error: listing.failure });
  }
  return { cases };
}

/** @type {Run | undefined} */
let run;

async function leave() {
  if (run?.cases) await run.finish();
  run = undefined;
}

/**
 * @param {string} file
 * @param {string} id
 * @param {number} iterations
 */
async function measure(file, id, iterations) {
  if (run?.file !== file || !(await run.reach(id))) {
    await leave();
    run = new Run(file);
    if (!(await run.reach(id))) return { error: run.failure || "vitest did not come to this benchmark again" };
  }
  const { reply } = await run.exchange({ id, iterations });
  if (!reply) run.cases = undefined;
  if (reply?.footprint) reply.footprint.after += footprint(); // a global set-up runs in this thread
  return reply ?? { error: run.failure || "vitest's worker ended" };
}

const once = process.env.STEPWATCH_REQUEST;
for await (const line of once ? [once] : createInterface({ input: createReadStream("", { fd: REQUESTS }) })) {
  const [, verb, iterations, file, id] = line.match(/^(\w+) (\d+) ([^\t]*)\t?(.*)$/s) ?? [];
  let reply = {};
  if (verb === "list") {
    reply = await list();
  } else if (verb !== "end") {
    reply = await measure(file, id, Number(iterations));
  } else if (probe) {
    await leave();
  }
  if (!once) {
    for (let rest = Buffer.from(JSON.stringify(reply) + "\n"); rest.length > 0; ) {
      rest = rest.subarray(writeSync(REPLIES, rest));
    }
  } else if ("error" in reply) {
    throw new Error(String(reply.error));
  }
}
process.exit(0);
