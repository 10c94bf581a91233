package filer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// mostCases is how many cases a job names; for more, it runs the whole suite.
const mostCases = 40

// describe says what an experiment's job is to measure and where, or why there can be no such job.
func (c *openCase) describe(ctx context.Context, e alert.Experiment) (spec job.Spec, obstacle string) {
	spec = job.Spec{
		Kind: job.Compare, Title: fmt.Sprintf("Alert %d: %s", c.alert.Number, e.Purpose), Base: e.Good, Head: e.Bad,
		Labels: e.Config.Labels(), Cases: casesOf(e.Keys), Profiler: e.Purpose == alert.Profile,
		Budget: c.Settings.Alerts.Budget.Duration << e.Attempts,
	}
	if e.Purpose == alert.Bisect {
		spec.Kind, spec.Key = job.Bisect, e.Keys[0]
	}
	share := cmp.Or(c.Share, &Share{})
	spec.SuiteName = cmp.Or(share.Suite, spec.Labels[job.LabelSuite], c.Settings.SuiteNameOf(e.Harness))
	if _, _, err := c.Settings.Suite(spec.SuiteName); err != nil {
		return spec, "the settings have no suite for these benchmarks"
	}
	if c.Runner == nil {
		return spec, "there is no worker"
	}
	places, err := c.Runner.Places(ctx)
	if err != nil {
		return spec, "the workers could not be listed"
	}
	place, found := c.choosePlace(ctx, e.Config, places)
	if !found {
		return spec, strings.TrimSuffix("there is no worker for "+e.Config.Platform(), " for ")
	}
	spec.Target = place.Target
	return spec, ""
}

func casesOf(keys []bench.Key) []string {
	var cases []string
	for _, key := range keys {
		if !slices.Contains(cases, key.Benchmark) {
			cases = append(cases, key.Benchmark)
		}
		if len(cases) > mostCases {
			return nil
		}
	}
	return cases
}

// choosePlace prefers the target that a label names, and then the same model of CPU.
func (c *openCase) choosePlace(ctx context.Context, config bench.Config, places []Place) (Place, bool) {
	labels, cpu := config.Labels(), c.cpuOf(ctx, config)
	places = slices.DeleteFunc(places, func(place Place) bool { return !onPlatform(labels, place.Machine) })
	if len(places) == 0 {
		return Place{}, false
	}
	fit := func(place Place) (points int) {
		for _, value := range labels {
			if strings.EqualFold(value, place.Target) {
				points += 2
			}
		}
		if sameCPU(cpu, place.Machine.CPU) {
			points++
		}
		return points
	}
	return slices.MaxFunc(places, func(a, b Place) int { return cmp.Compare(fit(a), fit(b)) }), true
}

func onPlatform(labels map[string]string, machine job.Machine) bool {
	sameOS := cmp.Or(labels[bench.LabelOS], machine.OS) == machine.OS
	return sameOS && cmp.Or(labels[bench.LabelArch], machine.Arch) == machine.Arch
}

// cpuOf is the model of CPU on which the change was seen, or "" if that was not recorded.
func (c *openCase) cpuOf(ctx context.Context, config bench.Config) string {
	changes := c.alert.ChangesIn(config)
	if len(changes) == 0 {
		return ""
	}
	filter := store.RunFilter{Commit: changes[0].Estimate().Bad, Config: &config}
	runs, _ := c.Project.Runs(ctx, filter) // unknown is the cautious answer
	for _, run := range runs {
		if cpu := run.Context[bench.ContextCPU]; cpu != "" && !run.Hidden && !run.Aside() {
			return cpu
		}
	}
	return ""
}

func sameCPU(a, b string) bool {
	return a != "" && slices.Equal(strings.Fields(a), strings.Fields(b))
}

// foreign says how a paired run differed from the runs that raised the alert, or "" if it did not.
// A change can be real on one kind of machine alone, so only its own kind can clear it.
func (c *openCase) foreign(ctx context.Context, config bench.Config, machine job.Machine) string {
	labels, cpu := config.Labels(), c.cpuOf(ctx, config)
	switch {
	case cpu == "":
		return "the history does not say what CPU it was measured on"
	case !onPlatform(labels, machine) || !sameCPU(cpu, machine.CPU):
		return fmt.Sprintf("it ran on %s, and the history on %s", cmp.Or(machine.CPU, "another machine"), cpu)
	case c.Share != nil: // the labels describe this very job
		return ""
	}
	if _, known := job.VariantsOf(c.Settings, labels); !known {
		return fmt.Sprintf("the settings lack the variant %q", labels[job.LabelVariant])
	}
	for _, label := range config.Extras() {
		name, _, _ := strings.Cut(label, "=")
		if !slices.Contains([]string{job.LabelSuite, job.LabelVariant, "target", "pool", "queue", "machine"}, name) {
			return fmt.Sprintf("it could not reproduce the label %s", label)
		}
	}
	return ""
}
