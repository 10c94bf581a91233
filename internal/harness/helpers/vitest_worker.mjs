// Stands in for tinybench in a worker of vitest: as its runner before version 5, and as its provider from then on.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import * as vitest from "vitest";
import { footprint, noteOf } from "./vitest_probe.mjs";
import { afterProfiledRun } from "./vitest_profile.mjs";

/** @typedef {(() => unknown) | undefined} Hook */
/** @typedef {{beforeAll?: Hook, afterAll?: Hook, beforeEach?: Hook, afterEach?: Hook}} Hooks */
/** @typedef {{name: string, fn: () => unknown, hooks: Hooks, id?: string, awaited?: boolean}} Case */

// A benchmark may install fake timers.
const now = process.hrtime.bigint;
const { cpuUsage } = process;
const clocks = { wall: () => Number(now()), cpu: () => (({ user, system }) => (user + system) * 1e3)(cpuUsage()) };

/** The thread's CPU time, its wait for a core, and how often it has blocked. */
function scheduling() {
  if (process.platform !== "linux") return undefined;
  const [cpu, queued] = readFileSync("/proc/thread-self/schedstat", "utf8").split(" ").map(Number);
  const status = readFileSync("/proc/thread-self/status", "utf8");
  return { cpu, queued, switches: Number(status.match(/\nvoluntary_ctxt_switches:\s*(\d+)/)?.[1]) };
}

/**
 * @param {() => unknown} fn
 * @param {number} count
 */
function repeat(fn, count) {
  for (let i = 0; i < count; i++) fn();
}

// A call that has seen many functions inlines none, so work whose result is unused is still done.
for (const fn of [() => 1, () => 2, () => 3, () => 4, () => 5]) repeat(fn, 1000);

/**
 * @param {() => unknown} fn
 * @param {number} count
 */
async function repeatAwaiting(fn, count) {
  for (let i = 0; i < count; i++) await fn();
}

/**
 * @param {Case} benchmark
 * @param {number} iterations
 */
async function measure(benchmark, iterations) {
  const { fn, hooks } = benchmark;
  await hooks.beforeAll?.();
  if (benchmark.awaited === undefined) {
    await hooks.beforeEach?.();
    const first = fn();
    benchmark.awaited = typeof first?.then === "function";
    await first;
    await hooks.afterEach?.();
  }
  const batch = hooks.beforeEach || hooks.afterEach ? 1 : iterations;
  const timed = { wall: 0, cpu: 0 };
  const start = { cpu: clocks.cpu(), wall: clocks.wall(), thread: scheduling() };
  for (let done = 0; done < iterations; done += batch) {
    if (hooks.beforeEach) await hooks.beforeEach();
    const cpu = clocks.cpu();
    const wall = clocks.wall();
    if (benchmark.awaited) {
      await repeatAwaiting(fn, batch);
    } else {
      repeat(fn, batch);
    }
    timed.wall += clocks.wall() - wall;
    timed.cpu += clocks.cpu() - cpu;
    if (hooks.afterEach) await hooks.afterEach();
  }
  const whole = { cpu: clocks.cpu() - start.cpu, wall: clocks.wall() - start.wall };
  const end = scheduling();
  await hooks.afterAll?.();
  if (!start.thread || !end) return { iterations, timed, whole };
  // The other threads of a function that does not wait are V8's, which compile and collect.
  const others = benchmark.awaited ? whole.cpu - (end.cpu - start.thread.cpu) : 0;
  const blocked = end.switches > start.thread.switches;
  return { iterations, timed, whole, queued: end.queued - start.thread.queued, blocked, others };
}

/**
 * @param {Case} benchmark
 * @param {number} iterations
 */
async function probe(benchmark, iterations) {
  const before = footprint();
  await measure(benchmark, iterations);
  return { footprint: { before, after: footprint(), name: benchmark.name, own: noteOf(benchmark.fn) } };
}

const answer = process.env.STEPWATCH_PROBE ? probe : measure;
let offered = 0;

/**
 * Serves the requests for some cases, until one comes for another.
 * @param {Case[]} cases
 */
async function serve(cases) {
  for (const each of cases) each.id = String(offered++);
  const channel = new BroadcastChannel("stepwatch");
  /** @type {object} */
  let message = { cases: cases.map(({ name, id }) => ({ name, id })) };
  for (;;) {
    channel.postMessage(message);
    const { data } = await new Promise((resolve) => (channel.onmessage = resolve));
    const benchmark = cases.find(({ id }) => id === data.id);
    if (!benchmark) return channel.close();
    message = { reply: await answer(benchmark, data.iterations).catch((error) => ({ error: String(error) })) };
    afterProfiledRun();
  }
}

/**
 * @param {any} suite
 * @param {string} name
 * @param {any} api
 * @returns {Case[]}
 */
function casesOf(suite, name, api) {
  return suite.tasks.flatMap((/** @type {any} */ task) => {
    if (task.mode !== "run" && task.mode !== "queued") return [];
    if (task.type === "suite") return casesOf(task, `${name} > ${task.name}`, api);
    if (!task.meta?.benchmark) return [];
    const { setup, teardown } = api.getBenchOptions(task) ?? {};
    const hooks = { beforeAll: () => setup?.(task, "run"), afterAll: () => teardown?.(task, "run") };
    return [{ name: `${name} > ${task.name}`, fn: api.getBenchFn(task), hooks }];
  });
}

/**
 * A test may go on to look at its results, so they are real, if rough.
 * @param {Case} benchmark
 * @param {string} name
 */
async function roughResult(benchmark, name) {
  const period = await measure(benchmark, 1).then(({ timed }) => timed.wall / 1e6, () => NaN);
  const spreads = ["aad", "critical", "df", "mad", "moe", "rme", "sd", "sem", "variance"];
  const statistics = (/** @type {number} */ value) => ({
    ...Object.fromEntries(["mean", "min", "max", "p50", "p75", "p99", "p995", "p999"].map((key) => [key, value])),
    ...Object.fromEntries(spreads.map((key) => [key, 0])),
    samplesCount: 1,
  });
  return { name, latency: statistics(period), throughput: statistics(1e3 / period), period, totalTime: period };
}

export default class Runner {
  /** @param {object} config */
  constructor(config) {
    this.config = config;
  }

  /** @param {string} file */
  importFile(file) {
    return this.moduleRunner ? this.moduleRunner.import(file) : this.__vitest_executor.executeId(file);
  }

  /** @param {any} file */
  async runSuite(file) {
    const before41 = "vitest/suite";
    const api = vitest.TestRunner?.getBenchOptions ? vitest.TestRunner : await import(/* @vite-ignore */ before41);
    await serve(casesOf(file, file.name, api));
  }

  /** @param {any} group */
  static async run({ test, registrations, options }) {
    const prefix = `${basename(test.file.filepath)} > ${options?.name ?? test.fullTestName}`;
    const cases = registrations.map(({ name, fn, fnOpts }) => {
      return { name: `${prefix} > ${name}`, fn, hooks: fnOpts ?? {} };
    });
    await serve(cases);
    const results = [];
    for (const [i, { name }] of registrations.entries()) results.push(await roughResult(cases[i], name));
    return results;
  }
}
