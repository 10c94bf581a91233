package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

var jmhHarness = harness{
	name: bench.HarnessJMH, kind: "maven", find: findMaven, driver: newJMH,
	build: "mvn -q package -DskipTests", command: "java -jar target/benchmarks.jar", filter: jmhFilter,
}

// jmhIteration is longer than other slices, since JMH hands each iteration from thread to thread.
const jmhIteration = 2 * SliceTime

// jmhDriver gives each case a JVM of its own, as JMH does, and keeps it once it is warm.
// JMH runs for a time and counts the calls, so a run's number of iterations has no bearing.
type jmhDriver struct {
	listedDriver[jmhPlan]
}

type jmhPlan struct {
	listing
	// ClassPaths are by group, and Options, those of the JVM, are by group and ID.
	ClassPaths map[string]string
	Options    map[string]map[string][]string
}

func newJMH(checkout *Checkout) Driver { return &jmhDriver{newListed[jmhPlan](checkout)} }

func (d *jmhDriver) Build(ctx context.Context) error {
	classPaths, err := d.classPaths(ctx)
	if err != nil {
		return err
	}
	if err := d.installHelpers(d.Scratch, "StepwatchServer.java"); err != nil {
		return err
	}
	plan := jmhPlan{ClassPaths: classPaths, Options: map[string]map[string][]string{}}
	for _, group := range slices.Sorted(maps.Keys(classPaths)) {
		plan.Options[group], err = d.list(ctx, plan, group)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(plan.Options[group])) {
			plan.Cases = append(plan.Cases, Case{Name: name, Group: group, ID: name})
		}
	}
	tellApart(plan.Cases, path.Base)
	return d.savePlan(plan)
}

// classPaths are the jars that the suite's own commands made, or else those of the modules that Maven builds.
func (d *jmhDriver) classPaths(ctx context.Context) (map[string]string, error) {
	modules := d.Suite.Packages
	if d.Suite.Build != "" && len(modules) > 0 {
		return map[string]string{".": strings.Join(d.inDir(modules), string(os.PathListSeparator))}, nil
	}
	p, err := d.project()
	if err != nil {
		return nil, err
	}
	if len(modules) == 0 {
		modules = jmhModules(p)
	}
	if len(modules) == 0 {
		return nil, errors.New("no Maven module depends on JMH; give the suite a build, and name its jars in packages")
	}
	return d.buildWithMaven(ctx, p, modules)
}

// list compiles the helper against a group's own JMH, and gives the JVM's options for each case.
func (d *jmhDriver) list(ctx context.Context, plan jmhPlan, group string) (options map[string][]string, err error) {
	compile := []string{
		"javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-cp", plan.ClassPaths[group],
		"-d", d.helperFolder(group), d.scratchPath("StepwatchServer.java"),
	}
	if err := d.write(d.helperFolder(group)+"/hints", nil); err != nil {
		return nil, err
	}
	if _, err := d.Run(ctx, Command{Step: StepBuild, Args: compile}); err != nil {
		return nil, fmt.Errorf("this version of JMH cannot be driven; %s: %w", useCommands, err)
	}
	command := d.command(plan, Case{Group: group})
	command.Step, command.Env = StepBuild, []string{requestVariable + "=" + request{verb: verbList}.String()}
	output, err := d.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	_, listed, _ := strings.Cut(string(output.Stdout), "\nstepwatch cases ")
	return options, json.NewDecoder(strings.NewReader(listed)).Decode(&options)
}

func (d *jmhDriver) helperFolder(group string) string { return d.scratchPath("jmh", group) }

func (d *jmhDriver) command(plan jmhPlan, c Case) Command {
	return d.commandWith(plan, c, jmhIteration)
}

// commandWith takes the length of an iteration, and what goes before the project's own class path.
func (d *jmhDriver) commandWith(plan jmhPlan, c Case, iteration time.Duration, first ...string) Command {
	helper := d.helperFolder(c.Group)
	classPath := strings.Join(append(first, helper, plan.ClassPaths[c.Group]), string(os.PathListSeparator))
	return Command{Step: StepRun, Args: slices.Concat(
		[]string{"java", "-Djmh.ignoreLock=true"},
		[]string{"-Djmh.executor=CUSTOM", "-Djmh.executor.class=StepwatchServer$Workers"},
		plan.Options[c.Group][c.ID],
		[]string{"-cp", classPath, "StepwatchServer"},
		[]string{fmt.Sprint(iteration.Milliseconds()), helper + "/hints"}, d.Suite.Args,
	)}
}

func (d *jmhDriver) Open(ctx context.Context, _ int) (Layout, error) {
	plan, err := d.plan()
	if err != nil {
		return nil, err
	}
	layout := &served{Checkout: d.Checkout, cases: plan.Cases, results: jmhResults, isolated: true, selfPaced: true}
	layout.command = func(c Case) Command { return d.command(plan, c) }
	return layout.open(ctx), nil
}

func (d *jmhDriver) Command(c Case, iterations int) (Command, error) {
	plan, err := d.plan()
	return once(d.command(plan, c), c, iterations), err
}

// Sustain is JMH's own run, whose console says when the warm-up ends.
func (d *jmhDriver) Sustain(name string, length time.Duration) (Command, error) {
	plan, err := d.plan()
	if err != nil {
		return Command{}, err
	}
	cases := choose(plan.Cases, slices.DeleteFunc([]string{name}, func(name string) bool { return name == "" }))
	if len(cases) == 0 {
		return Command{}, fmt.Errorf("there is no benchmark %q", name)
	}
	var measures []bench.Measure
	for _, c := range inGroup(cases, cases[0].Group) {
		measures = append(measures, bench.Measure{Key: bench.Key{Benchmark: c.ID}})
	}
	const iterations = 5
	each := fmt.Sprint((length / iterations).Milliseconds(), "ms")
	return Command{Step: StepRun, Args: slices.Concat(
		[]string{"java", "-Djmh.ignoreLock=true", "-cp", plan.ClassPaths[cases[0].Group], "org.openjdk.jmh.Main"},
		[]string{"-f", "1", "-wi", "5", "-w", "1s", "-i", fmt.Sprint(iterations), "-r", each}, jmhFilter(measures),
	)}, nil
}

// jmhResults has a score for each of the case's modes.
func jmhResults(c Case, answer reply) ([]bench.Result, error) {
	var detail struct {
		Threads float64
		Modes   []string
	}
	if err := json.Unmarshal(answer.Detail, &detail); err != nil {
		return nil, err
	}
	var document []object
	for _, mode := range detail.Modes {
		score := object{"score": answer.value(c), "scoreUnit": "ns/op"}
		if mode == "thrpt" {
			score = object{"score": detail.Threads * 1e9 / answer.value(c), "scoreUnit": "ops/s"}
		}
		document = append(document, object{"benchmark": beforeParameters(c.ID), "mode": mode, "primaryMetric": score})
	}
	return resultsOf("jmh-json", document)
}

// jmhFilter also narrows each parameter that all the cases have. A console table shortens names from the left.
func jmhFilter(cases []bench.Measure) []string {
	values, users := map[string][]string{}, map[string]int{}
	var keys []string
	methods := eachCase(cases, func(name, _ string) string {
		method, parameters, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
		for parameter := range strings.SplitSeq(parameters, ", ") {
			key, value, ok := strings.Cut(parameter, "=")
			if !ok && len(keys) > 0 { // the value before had a comma, which -p cannot take
				users[keys[len(keys)-1]] = -len(cases)
			} else if ok && value != "" && !strings.Contains(value, ",") {
				keys, values[key] = append(keys, key), append(values[key], value)
				users[key]++
			}
		}
		return regexp.QuoteMeta(jmhShortened.ReplaceAllString(method, ""))
	})
	filter := []string{`(^|\.)(` + strings.Join(methods, "|") + ")$"}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if users[key] == len(cases) {
			slices.Sort(values[key])
			filter = append(filter, "-p", key+"="+strings.Join(slices.Compact(values[key]), ","))
		}
	}
	return filter
}

var jmhShortened = regexp.MustCompile(`^(?:[a-z]\.)+`)
