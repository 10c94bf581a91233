package sheet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// Case names a case. Its Job, made by JobOf, joins the name only if the run has that name under several.
type Case struct{ Class, Name, Job string }

const jobSeparator = "\x00"

// JobOf lists what sets one way of running a case apart from another.
func JobOf(parts ...string) string { return JoinNames(jobSeparator, parts...) }

// Namesakes tells apart cases that a harness lets share a name, by their order.
type Namesakes map[Case]int

// Distinct numbers a case if it has been seen before.
func (n Namesakes) Distinct(id Case) Case {
	n[id]++
	return Numbered(id, n[id])
}

// Numbered names the first, second or later case of a name.
func Numbered(id Case, number int) Case {
	if number > 1 && id.Name != "" {
		id.Name += " #" + strconv.Itoa(number)
	}
	return id
}

// variant is one of the cases that share a name.
type variant struct{ name, harness, job string }

// Results names the cases so that no two share a name. A failed case has the name that it would
// have had. If it gave an impossible figure, its figures are among those discarded.
func (s *Sheet) Results() (results, discarded []bench.Result, failures []bench.Failure) {
	names := s.variantNames()
	results = make([]bench.Result, 0, s.series)
	taken := make(map[string]int, len(s.cases))
	for _, c := range s.cases {
		wanted := cmp.Or(names[variant{c.Name, c.harness, c.Job}], c.Name)
		name := wanted
		for taken[name] > 0 {
			taken[wanted]++
			name = Numbered(Case{Name: wanted}, taken[wanted]).Name
		}
		taken[name] = 1
		if c.reason != "" {
			failures = append(failures, bench.Failure{Benchmark: name, Reason: c.reason})
		}
		first := len(results)
		for _, e := range c.entries {
			results = append(results, e.result(name, c))
		}
		if c.void && !strings.HasPrefix(c.reason, "failed") {
			discarded = append(discarded, results[first:]...)
		}
		if c.void {
			results = results[:first]
		}
	}
	return results, discarded, failures
}

// variantNames adds to each name that several cases share those parts of its job and harness that not all of them have.
func (s *Sheet) variantNames() map[variant]string {
	differs := func(c *sheetCase) bool { return c.harness != s.cases[0].harness || c.Job != s.cases[0].Job }
	if !slices.ContainsFunc(s.cases, differs) {
		return nil
	}
	type part struct{ name, text string }
	parts := map[variant][]string{}
	variants := map[string]int{}
	users := map[part]int{}
	for _, c := range s.cases {
		v := variant{c.Name, c.harness, c.Job}
		if parts[v] != nil {
			continue
		}
		parts[v] = strings.Split(JobOf(v.harness, v.job), jobSeparator)
		variants[v.name]++
		for _, text := range parts[v] {
			users[part{v.name, text}]++
		}
	}
	names := map[variant]string{}
	for v, own := range parts {
		own = slices.DeleteFunc(own, func(text string) bool { return users[part{v.name, text}] >= variants[v.name] })
		job := JoinNames(", ", own...)
		if job != "" {
			names[v] = v.name + " [" + ValidText(job) + "]"
		}
	}
	return names
}

// JoinNames joins the parts that are not empty.
func JoinNames(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// WithParameters is the one way that parameters join a name: "parse(size=10, kind=json)".
func WithParameters(name string, parameters []string) string {
	if len(parameters) == 0 {
		return name
	}
	return name + "(" + strings.Join(parameters, ", ") + ")"
}
