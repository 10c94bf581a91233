package format

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
)

func isDataJS(n node) bool {
	return n.get("entries").IsObject() && (n.has("lastUpdate") || n.has("repoUrl"))
}

// readDataJS reads github-action-benchmark's history. Where it has several suites, each is a configuration.
func readDataJS(s *sheet, n node) {
	var histories timelines
	rates := firstRates{}
	suites := n.get("entries").indexed()
	for suite, entries := range suites.fields() {
		var key timelineKey
		if len(suites.members) > 1 {
			key.config = bench.NewConfig(map[string]string{"suite": suite})
		}
		var newest node
		commits := map[string]bool{}
		for entry := range entries.items() {
			commits[entry.text("commit", "id")] = true
			if newest = entry; s.wantHistory && entry.text("commit", "id") != "" {
				run := s.runSheet("")
				run.addDataJSEntry(entry, "", rates)
				histories.get(key).addResults(dataJSRun(entry), run.results())
			} else if s.wantHistory {
				s.warn(0, "left out an entry of %.100q that names no commit", suite)
			}
		}
		if s.commits = max(s.commits, len(commits)); !s.wantHistory {
			s.addDataJSEntry(newest, suite, rates)
		}
	}
	s.err = cmp.Or(s.err, s.addHistories(&histories))
}

func dataJSRun(entry node) bench.RunInfo {
	commit := entry.get("commit").indexed()
	subject, _, _ := strings.Cut(commit.text("message"), "\n")
	date, _ := time.Parse(time.RFC3339, commit.text("timestamp")) // without it, the run's own time orders it
	return bench.RunInfo{Commit: bench.Commit{Hash: commit.text("id"), Subject: strings.TrimSpace(subject), Time: date.UTC()}, Time: unixMillis(entry.get("date"))}
}

func (s *sheet) addDataJSEntry(entry node, suite string, rates firstRates) {
	tool, benches := entry.text("tool"), slices.Collect(entry.get("benches").items())
	s.harness = map[string]string{"go": harnessGo, "cargo": harnessLibtest, "googlecpp": harnessGoogle, "pytest": harnessPytest,
		"jmh": harnessJMH, "benchmarkdotnet": harnessDotNet}[tool]
	switch tool {
	case "go":
		s.addDataJSGo(benches, suite)
	case "googlecpp":
		var rows []googleRow
		for _, b := range benches {
			if iterations, _, _ := strings.Cut(b.text("extra"), "\n"); !isGoogleFit(b.text("name")) {
				figures := []figure{{bench.MetricTime, namedUnit("", b.text("unit")), b.number("value")}}
				rows = append(rows, googleRow{name: b.text("name"), iterations: iterations, figures: figures})
			}
		}
		s.addGoogleRows(rows, suite)
	default:
		seen := map[string]int{}
		for _, b := range benches {
			name, unit := dataJSName(tool, b.text("name")), namedUnit(b.text("name"), b.text("unit"))
			// The action has one direction for a whole suite, which is wrong for a time among its rates.
			if better, ok := parseDirection(strings.TrimPrefix(tool, "custom")); ok && unit.Base != bench.Nanoseconds && unit.Base != bench.OpsPerSecond {
				unit.Better = better
			}
			unit = rates.steady(name, "", unit)
			key := name + "\x00" + unit.Metric + string(unit.Base)
			seen[key]++
			s.add(numbered(caseID{name: name, job: suite}, seen[key]), "", unit, b.number("value"))
		}
	}
}

// dataJSName gives a JMH case the name that it has when its own file is read.
func dataJSName(tool, name string) string {
	method, parameters, ok := strings.Cut(name, " ( {")
	if parameters = "{" + strings.TrimSuffix(parameters, " )"); tool != "jmh" || !ok || !gjson.Valid(parameters) {
		return strings.TrimSpace(name)
	}
	c := jmhCase{method: method}
	for key, value := range parseNode(document{text: parameters}).fields() {
		c.parameters = append(c.parameters, key+"="+value.String())
	}
	return c.id().name
}

var dataJSPackage = pattern(`^(\S+) \((\S+)\)$`)

// addDataJSGo joins the three ways in which versions of the action hold Go's
// metrics: all in the unit's text, one entry each as "Name - unit", or both.
func (s *sheet) addDataJSGo(benches []node, suite string) {
	type turn struct{ name, procs string }
	split := map[string]bool{}
	for _, b := range benches {
		if name, ok := strings.CutSuffix(b.text("name"), " - "+b.text("unit")); ok {
			split[name] = true
		}
	}
	var id caseID
	var previous turn
	seen := namesakes{}
	for _, b := range benches {
		name, isSplit := strings.CutSuffix(b.text("name"), " - "+b.text("unit"))
		// The repeats of -count are neighbours; a name that comes back later is another package's.
		_, procs, _ := strings.Cut(b.text("extra"), "\n")
		if current := (turn{name, procs}); current != previous {
			id, previous = caseID{name: name, job: jobOf(suite, procs)}, current
			if match := dataJSPackage().FindStringSubmatch(name); match != nil {
				id.class, id.name = match[2], match[2]+"."+match[1]
			}
			id = seen.distinct(id)
		}
		if split[name] && !isSplit {
			continue
		}
		words := append([]string{b.text("value")}, strings.Fields(b.text("unit"))...)
		for i := 0; i+1 < len(words); i += 2 {
			metric, unit := goUnit(words[i+1])
			s.add(id, metric, unit, ungrouped(words[i]))
		}
	}
}
