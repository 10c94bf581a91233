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
		"noted.js", "/* @@ */ export const big = () => 1n; // @@",
		"c.bench.js", start+"import { big } from './noted.js'; bench('onlyComments', big);",
		"data.txt", "@@",
		"z.bench.js", start+"import { readFileSync } from 'node:fs'; bench('reads', () => { readFileSync('data.txt') });")
	if want := "unreached [apart makesClosure onlyComments sameMethod sum], own [edited]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestVitest5TellsWhatAChangeReaches(t *testing.T) {
	manifest := needVitest5(t)
	const benchmarks = `import { test } from "vitest"; import { cost, other } from "./library";
		test("t", ({ bench }) => bench.compare(bench("apart", other), bench("calls", cost)));`
	got := reachOf(t, "npm", bench.HarnessVitest,
		"package.json", manifest, "library.ts", reachedModule, "sums.bench.js", benchmarks)
	if want := "unreached [apart], own []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEditedFileThatLeftNoNotesIsMeasured(t *testing.T) {
	blank := footprint{Name: "case"}
	if reachByFootprints(blank, blank, true) != Reached || reachByFootprints(blank, blank, false) != Unreached {
		t.Error("equal footprints without notes speak only for a file that is the same on both sides")
	}
}
