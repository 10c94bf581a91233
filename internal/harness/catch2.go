package harness

import (
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

var catch2Harness = harness{
	name:    bench.HarnessCatch2,
	build:   "cmake --build build --config Release",
	command: "build/benchmarks", filter: catch2Filter,
}

// catch2Benchmarks lists the tags of each test case that holds a benchmark.
func catch2Benchmarks(p *project) [][]string {
	testCase := regexp.MustCompile(`\b\w*(?:TEST_CASE|SCENARIO)\w*\s*\(`)
	benchmark := regexp.MustCompile(`\bBENCHMARK(?:_ADVANCED\s*\(|\s*\(\s*")`)
	tagList := regexp.MustCompile(`,\s*"((?:\s*\[[^\]"]+\])+)`)
	tag := regexp.MustCompile(`\[[^\]]+\]`)
	var tests [][]string
	for _, pattern := range []string{"*.cpp", "*.cc", "*.cxx"} {
		for _, name := range p.holding(pattern, "BENCHMARK") {
			for _, test := range testCase.Split(p.read(name), -1) {
				if benchmark.MatchString(test) {
					heading, _, _ := strings.Cut(test, "{")
					tests = append(tests, tag.FindAllString(tagList.FindString(heading), -1))
				}
			}
		}
	}
	return tests
}

// catch2Selection is the argument, if one is needed, that reaches benchmarks in hidden test cases.
// A tag that they share also leaves the unit tests out. Catch2 narrows either by a later filter.
func catch2Selection(tests [][]string) string {
	for _, tag := range tests[0] {
		lacking := slices.ContainsFunc(tests, func(tags []string) bool { return !slices.Contains(tags, tag) })
		if !lacking && strings.Contains(strings.ToLower(tag), "bench") {
			return " " + word(tag)
		}
	}
	hides := func(tag string) bool { return tag == "[!benchmark]" || tag == "[!hide]" || tag[1] == '.' }
	if slices.ContainsFunc(slices.Concat(tests...), hides) {
		return " " + word("*")
	}
	return ""
}

// catch2Filter selects test cases, since Catch2 cannot select a benchmark within one.
func catch2Filter(cases []bench.Measure) []string {
	special := regexp.MustCompile(`^[-~]|[\\,\[\]*"]`)
	tests := eachCase(cases, func(name, class string) string {
		if test, _, ok := strings.Cut(name, " / "); ok && class == "" {
			class = test
		}
		return special.ReplaceAllString(class, `\$0`)
	})
	if tests[0] == "" {
		return nil
	}
	return []string{strings.Join(tests, ",")}
}
