package harness

import (
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// Rerun says how to run some cases again. Each part is plain argv words, not quoted for any shell.
type Rerun struct {
	// Build is the usual step before Command, if the harness has one.
	Build []string
	// Command is the usual way to start the harness, for a project with no settings.
	Command []string
	// Filter selects the cases, and perhaps a few of their siblings, when added to
	// Command or to the project's own command. It is empty if all cases run.
	Filter []string
	// Targets are the packages that hold the cases; a project's own command has its own.
	Targets []string
}

// RerunOf says how a harness runs just these cases, or all of them if none is
// given. It reports false for a harness that has no usual command or filter.
func RerunOf(name string, cases []bench.Measure) (Rerun, bool) {
	h, known := named(name)
	if !known {
		return Rerun{}, false
	}
	rerun := Rerun{Build: strings.Fields(h.build), Command: strings.Fields(h.command)}
	if h.targets != nil {
		rerun.Targets = h.targets(cases)
	}
	if len(cases) == 0 {
		rerun.Command = append(rerun.Command, strings.Fields(h.all)...)
	} else if h.filter != nil {
		rerun.Filter = h.filter(cases)
	}
	return rerun, true
}

// jobSuffix is what a reader adds to tell namesakes apart.
var jobSuffix = regexp.MustCompile(`(?: #\d+| \[[^\[\]]*\])+$`)

// eachCase maps the cases, without the job that a name may end in, and drops repeats.
func eachCase(cases []bench.Measure, convert func(name, class string) string) []string {
	var converted []string
	for _, c := range cases {
		converted = append(converted, convert(jobSuffix.ReplaceAllString(c.Benchmark, ""), c.Class))
	}
	slices.Sort(converted)
	return slices.Compact(converted)
}

func beforeParameters(name string) string {
	name, _, _ = strings.Cut(name, "(")
	return name
}

// exactNames is a regular expression for whole names, in harnesses whose own names may end in brackets.
func exactNames(cases []bench.Measure) string {
	var names []string
	for _, c := range cases {
		bare := jobSuffix.ReplaceAllString(c.Benchmark, "")
		names = append(names, regexp.QuoteMeta(c.Benchmark), regexp.QuoteMeta(bare))
	}
	slices.Sort(names)
	return "^(" + strings.Join(slices.Compact(names), "|") + ")$"
}
