package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

var criterionHarness = harness{
	name: bench.HarnessCriterion, kind: "cargo", find: findCargo, driver: newCriterion,
	command: "cargo bench --", filter: criterionFilter,
}

func criterionFilter(cases []bench.Measure) []string { return []string{exactNames(cases)} }

// criterionDriver builds the benchmarks against a copy of their own Criterion in which a helper has the test mode.
// No option of Criterion's gives a case fixed work, or overrides the times that its code sets.
type criterionDriver struct {
	listedDriver[nativePlan]
}

func newCriterion(checkout *Checkout) Driver {
	return &criterionDriver{newListed[nativePlan](checkout)}
}

// criterionEdits hold from Criterion 0.3 to 0.8. One with no old text goes first in its file.
var criterionEdits = []struct{ file, old, replacement string }{
	{"benchmark_group.rs", "func.test(&self.criterion.measurement, input);", `
		let measurement = &self.criterion.measurement;
		let mut run = |iterations| func.bench(measurement, &[iterations], input)[0];
		crate::stepwatch::serve(id.id(), &self.throughput, measurement, &mut run);`},
	{"measurement.rs", "Instant::now()", "crate::stepwatch::start()"},
	{"measurement.rs", "i.elapsed()", "crate::stepwatch::end(i)"},
	{"lib.rs", "\nmod routine;", "\nmod routine;\nmod stepwatch;"},
	// Cargo hushes only the crates of a registry, and a project may make warnings errors.
	{"lib.rs", "", "#![allow(warnings)]\n"},
}

func (d *criterionDriver) Build(ctx context.Context) error {
	workspace, err := d.fetchCrates(ctx)
	if err != nil {
		return err
	}
	patches, err := d.patch(ctx, workspace)
	if err != nil {
		return err
	}
	plan := nativePlan{Programs: map[string]program{}}
	for _, crate := range workspace.Packages {
		if !slices.Contains(workspace.Members, crate.ID) {
			continue
		}
		for _, target := range d.targetsOf(crate) {
			group := crate.Name + "/" + target.Name
			plan.Programs[group], err = d.buildBench(ctx, workspace, crate, target, patches)
			if err != nil {
				return err
			}
			cases, err := d.list(ctx, plan.Programs[group], group)
			if err != nil {
				return err
			}
			plan.Cases = append(plan.Cases, cases...)
		}
	}
	if len(plan.Cases) == 0 {
		return errors.New("found no [[bench]] target with cases of Criterion")
	}
	tellApart(plan.Cases, func(group string) string { return strings.ReplaceAll(path.Base(group), "-", "_") })
	return d.savePlan(plan)
}

// targetsOf leaves out the targets of other harnesses.
func (d *criterionDriver) targetsOf(crate cargoPackage) []cargoTarget {
	return slices.DeleteFunc(slices.Clone(crate.Targets), func(target cargoTarget) bool {
		if !slices.Contains(target.Kind, "bench") {
			return true
		}
		if wanted := d.Suite.Packages; len(wanted) > 0 {
			return !slices.Contains(wanted, target.Name) && !slices.Contains(wanted, crate.Name+"/"+target.Name)
		}
		source, _ := d.read(target.Source)
		return !strings.Contains(strings.ToLower(string(source)), "criterion")
	})
}

// patch copies each version of Criterion that the workspace has, and gives Cargo's options that use the copies.
func (d *criterionDriver) patch(ctx context.Context, workspace cargoWorkspace) ([]string, error) {
	var options []string
	for _, crate := range workspace.Packages {
		if crate.Name != "criterion" && crate.Name != "codspeed-criterion-compat-walltime" {
			continue
		}
		if !strings.HasPrefix(crate.Source, "registry+") || !strings.Contains(crate.Source, "crates.io") {
			return nil, fmt.Errorf("only a Criterion from crates.io can be driven; %s", useCommands)
		}
		name := crate.Name + "-" + strings.ReplaceAll(crate.Version, ".", "-")
		copied := d.scratchPath(name)
		// The project says where the crate is, so only a command that is confined like its own may read there.
		duplicate := Command{Step: StepBuild, Args: []string{"cp", "-R", filepath.Dir(crate.Manifest), copied}}
		if err := cmp.Or(d.remove(copied), d.runAll(ctx, duplicate)); err != nil {
			return nil, err
		}
		if err := d.edit(filepath.Join(copied, "src")); err != nil {
			return nil, fmt.Errorf("%s %s cannot be driven (%w); %s", crate.Name, crate.Version, err, useCommands)
		}
		if err := d.backdate(copied); err != nil {
			return nil, err
		}
		options = append(options,
			fmt.Sprintf("--config=patch.crates-io.%s.package=%q", name, crate.Name),
			fmt.Sprintf("--config=patch.crates-io.%s.path=%q", name, copied))
	}
	if len(options) == 0 {
		return nil, errors.New("the project does not depend on Criterion")
	}
	return options, nil
}

func (d *criterionDriver) edit(sources string) error {
	for _, edit := range criterionEdits {
		file := filepath.Join(sources, edit.file)
		source, err := d.read(file)
		if err != nil {
			return err
		}
		if edit.old != "" && strings.Count(string(source), edit.old) != 1 {
			return fmt.Errorf("its %s is unfamiliar", edit.file)
		}
		if err := d.write(file, []byte(strings.Replace(string(source), edit.old, edit.replacement, 1))); err != nil {
			return err
		}
	}
	helper, err := helpers.ReadFile("helpers/criterion.rs")
	return cmp.Or(err, d.write(filepath.Join(sources, "stepwatch.rs"), helper))
}

// backdate lets Cargo, which judges a folder's crate by its files' times, keep what it made of the same copy before.
func (d *criterionDriver) backdate(folder string) error {
	longAgo := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	return d.within(folder, func(root *os.Root, name string) error {
		return fs.WalkDir(root.FS(), name, func(file string, _ fs.DirEntry, err error) error {
			return cmp.Or(err, root.Chtimes(file, longAgo, longAgo))
		})
	})
}

func (d *criterionDriver) command(p program) Command {
	args := slices.DeleteFunc(slices.Clone(d.Suite.Args), cargoOption.MatchString)
	// Told where its reports go, Criterion does not start Cargo to ask.
	env := append(slices.Clip(p.Env), "CRITERION_HOME="+d.scratchPath("reports"), "CARGO_TARGET_DIR="+d.Scratch)
	args = append([]string{p.Path, "--bench", "--test"}, args...)
	return Command{Step: StepRun, Args: args, Dir: p.Dir, Env: env}
}

func (d *criterionDriver) list(ctx context.Context, p program, group string) ([]Case, error) {
	command := d.command(p)
	command.Env = append(command.Env, requestVariable+"="+request{verb: verbList}.String())
	output, err := d.Run(ctx, command)
	var cases []Case
	for line := range strings.Lines(string(output.Stdout)) {
		var name string
		quoted, listed := strings.CutPrefix(line, "stepwatch case ")
		if listed && json.Unmarshal([]byte(quoted), &name) == nil {
			cases = append(cases, Case{Name: name, Group: group, ID: strings.ReplaceAll(name, "\n", " ")})
		}
	}
	return cases, err
}

func (d *criterionDriver) Open(ctx context.Context, number int) (Layout, error) {
	plan, err := d.plan()
	if err != nil {
		return nil, err
	}
	layout := &served{Checkout: d.Checkout, cases: plan.Cases, results: criterionResults, renewed: true}
	layout.open(ctx)
	programs := d.layoutOf(layout.life, plan.Programs, number)
	layout.command = func(c Case) Command {
		command := d.command(programs[c.Group]())
		command.Rotate = true
		return command
	}
	return layout, nil
}

func (d *criterionDriver) Command(c Case, iterations int) (Command, error) {
	plan, err := d.plan()
	return once(d.command(plan.Programs[c.Group]), c, iterations), err
}

func (d *criterionDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	return nativeReach(ctx, [2]nativeSide{base.(*criterionDriver).side(), d.side()}, changed, cases)
}

func (d *criterionDriver) side() nativeSide {
	plan, _ := d.plan() // Groups has reported it
	return nativeSide{Checkout: d.Checkout, driver: d, programs: plan.Programs}
}

func criterionResults(c Case, answer reply) ([]bench.Result, error) {
	var detail struct {
		Unit string
		// Throughput is Rust's enum: an amount, or several by name.
		Throughput map[string]json.RawMessage
	}
	if err := json.Unmarshal(answer.Detail, &detail); err != nil {
		return nil, err
	}
	amounts := detail.Throughput
	if several, ok := amounts["ElementsAndBytes"]; ok {
		amounts = nil
		_ = json.Unmarshal(several, &amounts) // the time stands without them
	}
	var throughput []object
	for _, unit := range slices.Sorted(maps.Keys(amounts)) {
		throughput = append(throughput, object{"unit": unit, "per_iteration": amounts[unit]})
	}
	return resultsOf("criterion-messages", object{
		"reason": "benchmark-complete", "id": c.ID, "unit": detail.Unit,
		"typical": object{"estimate": answer.value(c)}, "throughput": throughput,
	})
}
