package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
)

// span is a stretch of work, in nanoseconds.
type span struct{ Wall, CPU float64 }

// usage is what one run of a case took.
type usage struct {
	Iterations float64
	// Timed is the part that the harness would time, and Whole adds the set-up around it.
	Timed, Whole span
	// The rest are of the whole. Queued is the wait for a core, and nil where the system does not tell.
	Queued *float64
	// Blocked says that the benchmark's thread gave up its core, as for a sleep, a lock or I/O.
	Blocked bool
	// Others is the CPU time of other threads and processes that worked for it.
	Others float64
}

// time is one iteration's, without the wait for a core. The CPU time of a thread that never blocked is all
// that it took, and also leaves out what a hypervisor gave to other machines.
func (u usage) time(parallel bool) float64 {
	if parallel || u.Queued == nil {
		return u.Timed.Wall / u.Iterations
	}
	total := min(u.Timed.CPU, u.Timed.Wall)
	if away := u.Whole.Wall - u.Whole.CPU; u.Blocked && away > *u.Queued {
		total += (u.Timed.Wall - total) * (1 - *u.Queued/away)
	}
	return total / u.Iterations
}

// parallelShare is the least part of the work that other threads do in a parallel case. A collector does less.
const parallelShare = 0.4

func (u usage) parallel() bool { return u.Others > parallelShare*u.Whole.CPU }

// object is part of a harness's own JSON.
type object = map[string]any

// resultsOf reads a document in a harness's own format, so that names, metrics and units are those of its files.
func resultsOf(formatName string, document any) ([]bench.Result, error) {
	content, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	file, err := format.Read("the result", bytes.NewReader(content), format.Options{Format: formatName})
	if err != nil {
		return nil, err
	}
	return file.Results, nil
}

// renamed gives results their case's name, which may tell it from a namesake that one run does not see.
func renamed(results []bench.Result, name string) []bench.Result {
	for i := range results {
		results[i].Benchmark = name
	}
	return results
}

// choose keeps the cases that the user named. A name that is no case's own stands for those that it is whole parts
// of, such as a file's tests or a function's parameters.
func choose(cases []Case, chosen []string) []Case {
	if len(chosen) == 0 {
		return cases
	}
	var partial []string
	for _, name := range chosen {
		if !slices.ContainsFunc(cases, func(c Case) bool { return c.Name == name }) {
			partial = append(partial, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		// A file that failed to load is listed in place of its cases.
		holds := func(name string) bool { return hasParts(c.Name, name) || c.Err != nil && hasParts(name, c.Name) }
		return !slices.Contains(chosen, c.Name) && !slices.ContainsFunc(partial, holds)
	})
}

func hasParts(name, parts string) bool {
	for _, before := range []string{"::", "/", ".", " > "} {
		for _, after := range []string{"::", "/", ".", " > ", "[", " [", "("} {
			if strings.Contains(before+name+after, before+parts+after) {
				return true
			}
		}
	}
	return false
}

// tellApart adds its group to each name that several groups have, as the readers of a whole log do.
func tellApart(cases []Case, label func(group string) string) {
	count := map[string]int{}
	for _, c := range cases {
		count[c.Name]++
	}
	for i, c := range cases {
		if count[c.Name] > 1 {
			cases[i].Name += " [" + label(c.Group) + "]"
		}
	}
}

// groupsOf lists the groups of some cases, each once.
func groupsOf(cases []Case) []string {
	var groups []string
	for _, c := range cases {
		groups = append(groups, c.Group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func inGroup(cases []Case, group string) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.Group != group })
}

// numberNamesakes tells apart the cases that a harness lets share a name, by their order, as its reader does.
func numberNamesakes(cases []Case) []Case {
	seen := map[string]int{}
	for i, c := range cases {
		if seen[c.Name]++; seen[c.Name] > 1 {
			cases[i].Name = fmt.Sprint(c.Name, " #", seen[c.Name])
		}
	}
	return cases
}
