package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// caseID names a case. Its job, made by jobOf, joins the name only if the file has that name under several.
type caseID struct{ class, name, job string }

const jobSeparator = "\x00"

// jobOf lists what sets one way of running a case apart from another.
func jobOf(parts ...string) string { return joinNames(jobSeparator, parts...) }

// namesakes tells apart cases that a harness lets share a name, by their order.
type namesakes map[caseID]int

func (n namesakes) distinct(id caseID) caseID {
	n[id]++
	return numbered(id, n[id])
}

func numbered(id caseID, number int) caseID {
	if number > 1 {
		id.name += " #" + strconv.Itoa(number)
	}
	return id
}

// variant is one of the cases that share a name.
type variant struct{ name, harness, job string }

// results names the cases so that no two share a name.
func (s *sheet) results() []bench.Result {
	names := s.variantNames()
	results := make([]bench.Result, 0, s.series)
	taken := make(map[string]bool, len(s.cases))
	for i, c := range s.cases {
		name := cmp.Or(names[variant{c.name, c.harness, c.job}], c.name)
		for taken[name] {
			name += " #" + strconv.Itoa(i+1)
		}
		taken[name] = true
		for _, e := range c.entries {
			results = append(results, e.result(name, c))
		}
	}
	return results
}

// variantNames adds to each name that several cases share those parts of its job and harness that not all of them have.
func (s *sheet) variantNames() map[variant]string {
	if !slices.ContainsFunc(s.cases, func(c *sheetCase) bool { return c.harness != s.cases[0].harness || c.job != s.cases[0].job }) {
		return nil
	}
	type part struct{ name, text string }
	parts, variants, users := map[variant][]string{}, map[string]int{}, map[part]int{}
	for _, c := range s.cases {
		if v := (variant{c.name, c.harness, c.job}); parts[v] == nil {
			parts[v] = strings.Split(jobOf(v.harness, v.job), jobSeparator)
			variants[v.name]++
			for _, text := range parts[v] {
				users[part{v.name, text}]++
			}
		}
	}
	names := map[variant]string{}
	for v, own := range parts {
		own = slices.DeleteFunc(own, func(text string) bool { return users[part{v.name, text}] >= variants[v.name] })
		if job := joinNames(", ", own...); job != "" {
			names[v] = v.name + " [" + validText(job) + "]"
		}
	}
	return names
}

// joinNames joins the parts that are not empty.
func joinNames(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// withParameters is the one way that parameters join a name: "parse(size=10, kind=json)".
func withParameters(name string, parameters []string) string {
	if len(parameters) == 0 {
		return name
	}
	return name + "(" + strings.Join(parameters, ", ") + ")"
}
