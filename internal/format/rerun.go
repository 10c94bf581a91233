package format

import (
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// The values of Measure.Harness that can run chosen cases.
const (
	harnessGo        = "go"
	harnessJMH       = "jmh"
	harnessDotNet    = "benchmarkdotnet"
	harnessGoogle    = "google-benchmark"
	harnessCatch2    = "catch2"
	harnessCriterion = "criterion"
	harnessLibtest   = "libtest"
	harnessIai       = "iai-callgrind"
	harnessPytest    = "pytest-benchmark"
	harnessASV       = "asv"
	harnessVitest    = "vitest"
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
func RerunOf(harness string, cases []bench.Measure) (Rerun, bool) {
	words := strings.Fields
	var rerun Rerun
	var filter func([]bench.Measure) []string
	switch harness {
	case harnessGo:
		rerun, filter = Rerun{Command: words("go test -run=^$ -benchmem"), Targets: goPackages(cases)}, goFilter
		if len(cases) == 0 {
			rerun.Command = append(rerun.Command, "-bench=.")
		}
	case harnessJMH:
		rerun, filter = Rerun{Build: words("mvn -q package -DskipTests"), Command: words("java -jar target/benchmarks.jar")}, jmhFilter
	case harnessDotNet:
		rerun, filter = Rerun{Command: words("dotnet run -c Release --")}, dotNetFilter
		if len(cases) == 0 {
			rerun.Command = append(rerun.Command, "--filter", "*")
		}
	case harnessGoogle:
		rerun, filter = Rerun{Build: words("cmake --build build --config Release"), Command: words("build/benchmarks")}, googleFilter
	case harnessCatch2:
		rerun, filter = Rerun{Build: words("cmake --build build --config Release"), Command: words("build/benchmarks")}, catch2Filter
	case harnessCriterion:
		rerun, filter = Rerun{Command: words("cargo bench --")}, criterionFilter
	case harnessLibtest:
		rerun, filter = Rerun{Command: words("cargo bench --")}, libtestFilter
	case harnessIai:
		rerun = Rerun{Command: words("cargo bench")}
	case harnessPytest:
		rerun, filter = Rerun{Command: words("python -m pytest --benchmark-only --benchmark-json=bench.json")}, pytestFilter
	case harnessASV:
		rerun, filter = Rerun{Command: words("asv run --python=same --set-commit-hash=HEAD")}, asvFilter
	case harnessVitest:
		rerun, filter = Rerun{Command: words("npx vitest bench --run --outputJson=bench.json")}, vitestFilter
	default:
		return Rerun{}, false
	}
	if len(cases) > 0 && filter != nil {
		rerun.Filter = filter(cases)
	}
	return rerun, true
}

// jobSuffix is what results adds to tell namesakes apart.
var jobSuffix = pattern(`(?: #\d+| \[[^\[\]]*\])+$`)

// eachCase maps the cases, without the job that a name may end in, and drops repeats.
func eachCase(cases []bench.Measure, convert func(name, class string) string) []string {
	var converted []string
	for _, c := range cases {
		converted = append(converted, convert(jobSuffix().ReplaceAllString(c.Benchmark, ""), c.Class))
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
		names = append(names, regexp.QuoteMeta(c.Benchmark), regexp.QuoteMeta(jobSuffix().ReplaceAllString(c.Benchmark, "")))
	}
	slices.Sort(names)
	return "^(" + strings.Join(slices.Compact(names), "|") + ")$"
}

// cutGoName separates the package, which class holds if it is known.
func cutGoName(name, class string) (pkg, benchmark string) {
	if class != "" || isGoBenchmark(name) && !strings.Contains(name, ".Benchmark") {
		return class, strings.TrimPrefix(name, class+".")
	}
	if at := strings.Index(name, ".Benchmark"); at >= 0 {
		return name[:at], name[at+1:]
	}
	return "", name
}

func goPackages(cases []bench.Measure) []string {
	packages := eachCase(cases, func(name, class string) string {
		pkg, _ := cutGoName(name, class)
		return pkg
	})
	if len(packages) == 0 || slices.ContainsFunc(packages, func(p string) bool {
		return p == "" || p == "command-line-arguments" || p[0] == '-' || p[0] == '_'
	}) {
		return []string{"./..."}
	}
	return packages
}

// goFilter has a pattern for each level of a name. A suffix such as -8 may be a CPU count, which -bench does not see.
func goFilter(cases []bench.Measure) []string {
	return []string{"-bench=" + strings.Join(eachCase(cases, func(name, class string) string {
		_, name = cutGoName(name, class)
		suffix := cpuSuffix(name)
		levels := strings.Split(strings.TrimSuffix(name, suffix), "/")
		for i := range levels {
			levels[i] = regexp.QuoteMeta(levels[i])
		}
		if suffix != "" && len(levels) > 1 {
			levels[len(levels)-1] += "(" + suffix + ")?"
		}
		return "^" + strings.Join(levels, "$/^") + "$"
	}), "|")}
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
		return regexp.QuoteMeta(jmhShortened().ReplaceAllString(method, ""))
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

var jmhShortened = pattern(`^(?:[a-z]\.)+`)

func dotNetFilter(cases []bench.Measure) []string {
	return append([]string{"--filter"}, eachCase(cases, func(name, class string) string {
		method := strings.TrimPrefix(beforeParameters(name), class+".")
		if strings.ContainsAny(method, " '") { // a description, which --filter does not see
			method = "*"
		}
		if class == "" && strings.Contains(method, ".") {
			return "*" + method
		}
		return "*" + class + "." + method
	})...)
}

func googleFilter(cases []bench.Measure) []string {
	return []string{"--benchmark_filter=" + exactNames(cases)}
}

func criterionFilter(cases []bench.Measure) []string { return []string{exactNames(cases)} }

func libtestFilter(cases []bench.Measure) []string {
	return append([]string{"--exact"}, eachCase(cases, func(name, _ string) string { return strings.TrimLeft(name, "-") })...)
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

// pytestFilter drops parameters that hold characters which -k cannot take.
func pytestFilter(cases []bench.Measure) []string {
	keyword := regexp.MustCompile(`^[\w:+.\[\]-]+$`)
	return []string{"-k", strings.Join(eachCase(cases, func(name, _ string) string {
		path, parameters, parametrized := strings.Cut(name, "[")
		function := path[strings.LastIndex(path, ":")+1:]
		if parametrized && keyword.MatchString(parameters) {
			return function + "[" + parameters
		}
		return function
	}), " or ")}
}

func asvFilter(cases []bench.Measure) []string {
	return eachCase(cases, func(name, _ string) string {
		return "--bench=^" + regexp.QuoteMeta(beforeParameters(name)) + `($|\()`
	})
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
