package harness

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

var vitestHarness = harness{
	name: bench.HarnessVitest, kind: "npm", find: findNpm, driver: newVitest,
	command: "npx vitest bench --run", filter: vitestFilter,
}

const (
	oldestDrivenVitest = 3
	// vitestWithProviders runs benchmarks within tests, and reports them as it does those.
	vitestWithProviders = 5
	// vitestWarmUp lets V8 optimise a case.
	vitestWarmUp = 40 * time.Millisecond
	// vitestFolder is within the package, so that the helpers import its vitest.
	vitestFolder = ".stepwatch-vitest"
)

// vitestDriver keeps vitest alive, and in it the worker of one file at a time.
type vitestDriver struct{ *Checkout }

func newVitest(checkout *Checkout) Driver { return vitestDriver{checkout} }

func (d vitestDriver) Build(ctx context.Context) error {
	p, err := d.project()
	if err != nil {
		return err
	}
	manifest, _ := readPackage(p) // the package manager reports a broken one better
	if !d.preparesItself() {
		if err := d.install(ctx, p, manifest); err != nil {
			return err
		}
	}
	if err := checkOwnPackage(p, manifest.Name); err != nil {
		return err
	}
	folder := absolute(d.Dir, vitestFolder)
	return d.installHelpers(folder, "vitest.mjs", "vitest_worker.mjs", "vitest_probe.mjs", "vitest_profile.mjs")
}

// install fetches pnpm too, where the project needs it and the machine lacks it.
func (d vitestDriver) install(ctx context.Context, p *project, manifest npmPackage) error {
	manager, fetch, build := manifest.commands(p)
	if manager == "pnpm" {
		version, _, _ := strings.Cut(cmp.Or(manifest.PackageManager, manager), "+")
		path := "export PATH=$PATH:" + quote(d.scratchPath("node_modules", ".bin")) + "; "
		install := "npm install --no-audit --no-fund --prefix " + quote(d.Scratch) + " " + quote(version)
		fetch = path + "command -v pnpm || " + install + " && " + fetch
		build = path + build
	}
	return d.runAll(ctx, Command{Step: StepFetch, Line: fetch}, Command{Step: StepBuild, Line: build})
}

// checkOwnPackage refuses benchmarks that import their package by a name that leads to a published copy of it.
func checkOwnPackage(p *project, name string) error {
	installed := path.Join("node_modules", name)
	info, err := fs.Lstat(p.files, installed)
	if name == "" || err != nil || strings.Contains(p.read("package.json"), `"exports"`) {
		return nil // with exports, a package's own name means itself
	}
	if link, _ := fs.ReadLink(p.files, installed); info.Mode()&os.ModeSymlink != 0 && !strings.Contains(link, ".pnpm") {
		return nil
	}
	byName := regexp.MustCompile(`from\s*["']` + regexp.QuoteMeta(name) + `["'/]`)
	byPath := regexp.MustCompile(`from\s*["']\.`)
	for _, file := range p.holding("*.bench*.*", name) {
		if source := p.read(file); byName.MatchString(source) && !byPath.MatchString(source) {
			return fmt.Errorf("%s imports the published %s, so this side does not run its own code", file, installed)
		}
	}
	return nil
}

// Groups has one entry, since vitest takes longer to start than to load a file.
func (d vitestDriver) Groups(context.Context) ([]string, error) {
	return []string{d.Suite.Harness}, nil
}

func (d vitestDriver) command(Case) Command {
	start := []string{"node", absolute(d.Dir, vitestFolder+"/vitest.mjs")}
	return Command{Step: StepRun, Args: slices.Concat(start, d.Suite.Packages, d.Suite.Args)}
}

func (d vitestDriver) Open(ctx context.Context, _ int) (Layout, error) {
	layout := &served{Checkout: d.Checkout, command: d.command, results: vitestResults, warmUp: vitestWarmUp}
	return layout.open(ctx), nil
}

func (d vitestDriver) Command(c Case, iterations int) (Command, error) {
	return once(d.command(c), c, iterations), nil
}

func vitestResults(c Case, answer reply) ([]bench.Result, error) {
	at := max(strings.LastIndex(c.Name, " > "), 0)
	result := object{"name": "case", "mean": answer.value(c) / 1e6, "hz": 1e9 / answer.value(c)}
	group := object{"fullName": c.Name[:at], "benchmarks": []object{result}}
	return resultsOf("vitest", object{"files": []object{{"groups": []object{group}}}})
}

// vitestFilter matches the names of the groups and the case, which vitest joins with spaces.
func vitestFilter(cases []bench.Measure) []string {
	return []string{"-t", "(" + strings.Join(eachCase(cases, func(name, _ string) string {
		if _, inFile, ok := strings.Cut(name, " > "); ok {
			name = inFile
		}
		return regexp.QuoteMeta(strings.ReplaceAll(name, " > ", " "))
	}), "|") + ")$"}
}
