package filer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
)

// subject is what an experiment measures: some series of one configuration, the clearest first, across a range of commits.
type subject struct {
	config     bench.Config
	harness    string
	keys       []bench.Key
	base, head string
}

// configs lists the alert's configurations, the lead change's first.
func (c *openCase) configs() []bench.Config {
	others := slices.DeleteFunc(slices.Clone(c.alert.Configs), func(config bench.Config) bool { return config == c.alert.Lead.Config })
	return append([]bench.Config{c.alert.Lead.Config}, others...)
}

func (c *openCase) subjectIn(config bench.Config) subject {
	s := subject{config: config}
	for _, change := range c.alert.Changes {
		if change.Config != config {
			continue
		}
		if len(s.keys) == 0 {
			s.harness, s.base, s.head = change.Harness, change.Good, change.Bad
		}
		s.keys = append(s.keys, change.Key)
	}
	if config == c.alert.Lead.Config {
		s.base, s.head = c.alert.Good, c.alert.Bad
	}
	return s
}

// subjectOf is what a confirmation found changed.
func (c *openCase) subjectOf(confirmed *trial) subject {
	s := c.subjectIn(confirmed.Config)
	s.base, s.head, s.keys = confirmed.Base, confirmed.Head, nil
	for _, comparison := range confirmed.Comparisons {
		if comparison.Verdict == confirmed.Verdict {
			s.keys = append(s.keys, comparison.Key)
		}
	}
	return s
}

// mostCases is how many cases a job names; for more, it runs the whole suite.
const mostCases = 40

// describe completes a job's description, or says why there can be no such job.
func (c *openCase) describe(ctx context.Context, s subject, spec *job.Spec) (obstacle string) {
	labels := s.config.Labels()
	name, suite, err := c.Settings.Suite(cmp.Or(cmp.Or(c.Share, &Share{}).Suite, labels[LabelSuite], c.Settings.SuiteNameOf(s.harness)))
	if err != nil {
		return "the settings have no suite for these benchmarks"
	}
	if c.Runner == nil {
		return "there is no worker"
	}
	places, err := c.Runner.Places(ctx)
	if err != nil {
		return "the workers could not be listed"
	}
	place, found := c.choosePlace(ctx, s, places)
	if !found {
		return strings.TrimSuffix("there is no worker for "+s.config.Platform(), " for ")
	}
	spec.Project, spec.Target, spec.Trusted = c.Project.Name, place.Target, true
	spec.Base, spec.Head, spec.Dir, spec.SuiteName, spec.Suite = s.base, s.head, c.Dir, name, suite
	spec.Variants, _ = VariantsOf(c.Settings, labels)
	spec.Budget = c.Settings.Alerts.Budget.Duration
	spec.Policy = policy.Of(c.Settings)
	for _, key := range s.keys {
		if !slices.Contains(spec.Cases, key.Benchmark) && len(spec.Cases) <= mostCases {
			spec.Cases = append(spec.Cases, key.Benchmark)
		}
	}
	if len(spec.Cases) > mostCases {
		spec.Cases = nil
	}
	return ""
}

// Labels whose meaning a job can honour.
const (
	LabelSuite   = "suite"
	labelVariant = "variant"
)

// choosePlace prefers the target that a label names, and then the same model of CPU.
func (c *openCase) choosePlace(ctx context.Context, s subject, places []Place) (Place, bool) {
	labels, cpu := s.config.Labels(), c.cpuOf(ctx, s)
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
	return cmp.Or(labels[bench.LabelOS], machine.OS) == machine.OS && cmp.Or(labels[bench.LabelArch], machine.Arch) == machine.Arch
}

// cpuOf is the model of CPU on which the change was seen, or "" if that was not recorded.
func (c *openCase) cpuOf(ctx context.Context, s subject) string {
	runs, _ := c.Project.Runs(ctx, store.RunFilter{Commit: s.head, Config: &s.config}) // unknown is the cautious answer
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

// VariantsOf finds the variants that a configuration names, and reports whether the settings have them all.
func VariantsOf(settings *config.Config, labels map[string]string) (variants []config.Variant, known bool) {
	for _, name := range strings.FieldsFunc(labels[labelVariant], func(r rune) bool { return r == ',' || r == '+' }) {
		variant, err := settings.Variant(name)
		if err != nil {
			return variants, false
		}
		variants = append(variants, variant)
	}
	return variants, true
}

// foreign says how a paired run differed from the runs that raised the alert, or "" if it did not.
// A change can be real on one kind of machine alone, so only its own kind can clear it.
func (c *openCase) foreign(ctx context.Context, s subject, machine job.Machine) string {
	labels := s.config.Labels()
	switch cpu := c.cpuOf(ctx, s); {
	case cpu == "":
		return "the history does not say what CPU it was measured on"
	case !onPlatform(labels, machine) || !sameCPU(cpu, machine.CPU):
		return fmt.Sprintf("it ran on %s, and the history on %s", cmp.Or(machine.CPU, "another machine"), cpu)
	}
	if c.Share != nil { // the labels describe this very job
		return ""
	}
	if _, known := VariantsOf(c.Settings, labels); !known {
		return fmt.Sprintf("the settings lack the variant %q", labels[labelVariant])
	}
	for _, label := range s.config.Extras() {
		name, _, _ := strings.Cut(label, "=")
		if !slices.Contains([]string{LabelSuite, labelVariant, "target", "pool", "queue", "machine"}, name) {
			return fmt.Sprintf("it could not reproduce the label %s", label)
		}
	}
	return ""
}
