package harness

import (
	"testing"

	"stepwatch/internal/bench"
)

const reachedModule = `
export function cost(): number { return @@; }
export function added@@() {} // a comment: @@
export const other = (): object => ({ text: "é😀" });
export const closure = () => () => @@;
let kept: number[] | undefined;
export const cached = () => (kept ??= fill());
function fill() { return new Array(@@); }
export const Sizes = (function () {
  return class { same() { return 0; } get changed() { return @@; } };
})();
`

const reachingBenchmarks = `
import { bench } from "vitest";
import { cached, closure, cost, other, Sizes } from "./library";

bench("calls", () => { cost(); });
bench("apart", () => { other(); });
bench("makesClosure", () => { closure(); });
bench("callsClosure", () => { closure()(); });
bench("fillsCache", () => { cached(); });
bench("usesCache", () => { cached(); });
bench("sameMethod", () => { new Sizes().same(); });
bench("changedGetter", () => { new Sizes().changed; });
bench("setsUp", () => { other(); }, { setup: () => { cost(); } });
bench("edited", () => { other(@@); });
`

func TestVitestTellsWhatAChangeReaches(t *testing.T) {
	needRegistry(t, "npm")
	const start = "import { bench } from 'vitest';"
	got := reachOf(t, "npm", bench.HarnessVitest, "library.ts", reachedModule, "a.bench.ts", reachingBenchmarks,
		"table.js", "export const table = [@@]; export const first = () => 0;",
		"b.bench.js", start+"import { first } from './table.js'; bench('importsTable', first);",
		"data.txt", "@@",
		"z.bench.js", start+"import { readFileSync } from 'node:fs'; bench('reads', () => { readFileSync('data.txt') });")
	if want := "unreached [apart makesClosure sameMethod sum], own [edited]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
