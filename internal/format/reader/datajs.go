package reader

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/history"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerJSON("gab-datajs", "", isDataJS, readDataJS)
}

func isDataJS(n jsondoc.Node) bool {
	return n.Get("entries").IsObject() && (n.Has("lastUpdate") || n.Has("repoUrl"))
}

// readDataJS reads github-action-benchmark's history. Where it has several suites, each is a configuration.
func readDataJS(s *sheet.Sheet, n jsondoc.Node) {
	var histories history.Timelines
	suites := n.Get("entries").Indexed()
	repository := bench.WebAddress(n.Text("repoUrl"))
	for suite, entries := range suites.Fields() {
		var key history.Key
		if len(suites.Members) > 1 {
			key.Config = bench.NewConfig(map[string]string{"suite": suite})
		}
		var newest jsondoc.Node
		commits := map[string]bool{}
		for entry := range entries.Items() {
			commit := entry.Text("commit", "id")
			newest, commits[commit] = entry, true
			if s.WantHistory && commit != "" {
				run := s.RunSheet("")
				addDataJSEntry(run, entry, "")
				histories.Get(key).AddSheet(dataJSRun(entry), run)
			} else if s.WantHistory {
				s.Warn(0, "left out an entry of %.100q that names no commit", suite)
			}
		}
		repository = cmp.Or(repository, repositoryOf(newest))
		s.Commits = max(s.Commits, len(commits))
		if !s.WantHistory {
			addDataJSEntry(s, newest, suite)
		}
	}
	histories.Repository = repository
	s.Err = cmp.Or(s.Err, history.AddTo(s, &histories))
}

// repositoryOf serves the action's first versions, which wrote only the address of each commit.
func repositoryOf(entry jsondoc.Node) string {
	address, isCommit := strings.CutSuffix(entry.Text("commit", "url"), "/commit/"+entry.Text("commit", "id"))
	if !isCommit {
		return ""
	}
	return bench.WebAddress(address)
}

func dataJSRun(entry jsondoc.Node) bench.RunInfo {
	commit := entry.Get("commit").Indexed()
	subject, _, _ := strings.Cut(commit.Text("message"), "\n")
	date, _ := time.Parse(time.RFC3339, commit.Text("timestamp")) // without it, the run's own time orders it
	return bench.RunInfo{
		Commit: bench.Commit{Hash: commit.Text("id"), Subject: strings.TrimSpace(subject), Time: date.UTC()},
		Time:   unixMillis(entry.Get("date")),
	}
}

var dataJSHarnesses = map[string]string{
	"go": bench.HarnessGo, "cargo": bench.HarnessLibtest, "googlecpp": bench.HarnessGoogle, "pytest": bench.HarnessPytest,
	"jmh": bench.HarnessJMH, "benchmarkdotnet": bench.HarnessDotNet, "catch2": bench.HarnessCatch2,
}

// addDataJSEntry gives each result the name and the metric that it has when its harness's own file is read.
func addDataJSEntry(s *sheet.Sheet, entry jsondoc.Node, suite string) {
	tool, benches := entry.Text("tool"), slices.Collect(entry.Get("benches").Items())
	s.Harness = dataJSHarnesses[tool]
	switch tool {
	case "go":
		addDataJSGo(s, benches, suite)
	case "googlecpp":
		addDataJSGoogle(s, benches, suite)
	default:
		seen := map[[3]string]int{}
		for _, b := range benches {
			id := sheet.Case{Name: dataJSName(tool, b.Text("name")), Job: suite}
			unit, value := dataJSFigure(tool, b)
			_, threads, ok := strings.Cut(b.Text("extra"), "\nthreads: ")
			if ok && tool == "jmh" {
				id.Job = sheet.JobOf(suite, "threads="+threads)
			}
			key := [3]string{id.Name, id.Job, unit.Metric + string(unit.Base)}
			seen[key]++
			s.Add(sheet.Numbered(id, seen[key]), "", unit, value)
		}
	}
}

func dataJSFigure(tool string, b jsondoc.Node) (quantity.Unit, float64) {
	unit, value := quantity.NamedUnit(b.Text("name"), b.Text("unit")), b.Number("value")
	if tool == "pytest" && unit.Base == bench.OpsPerSecond { // the inverse of the mean
		return quantity.InSeconds, 1 / unit.Scale(value)
	}
	// The action has one direction for a whole suite, which is wrong for a time among its rates.
	better, stated := table.ParseDirection(strings.TrimPrefix(tool, "custom"))
	if stated && (unit.Assumed || unit.Base == bench.Bytes) {
		unit = unit.Toward(better)
	}
	return unit, value
}

func addDataJSGoogle(s *sheet.Sheet, benches []jsondoc.Node, suite string) {
	var rows []googleRow
	for _, b := range benches {
		if !isGoogleFit(b.Text("name")) {
			figures := []figure{{bench.MetricTime, quantity.ParseUnit(b.Text("unit")), b.Number("value")}}
			rows = append(rows, googleRow{name: b.Text("name"), iterations: logs.FirstLine(b.Text("extra")), figures: figures})
		}
	}
	addGoogleRows(s, rows, suite)
}

// dataJSName gives a JMH case the name that it has when its own file is read.
func dataJSName(tool, name string) string {
	method, parameters, ok := strings.Cut(name, " ( {")
	parameters = "{" + strings.TrimSuffix(parameters, " )")
	if tool != "jmh" || !ok || !gjson.Valid(parameters) {
		return strings.TrimSpace(name)
	}
	c := jmhCase{method: method}
	for key, value := range jsondoc.Parse(jsondoc.Document{Text: parameters}).Fields() {
		c.parameters = append(c.parameters, key+"="+value.String())
	}
	return c.id().Name
}

var dataJSPackage = logs.Pattern(`^(\S+) \((\S+)\)$`)

// addDataJSGo joins the three ways in which versions of the action hold Go's
// metrics: all in the unit's text, one entry each as "Name - unit", or both.
func addDataJSGo(s *sheet.Sheet, benches []jsondoc.Node, suite string) {
	type turn struct{ name, procs string }
	split := map[string]bool{}
	for _, b := range benches {
		name, ok := strings.CutSuffix(b.Text("name"), " - "+b.Text("unit"))
		if ok {
			split[name] = true
		}
	}
	var id sheet.Case
	var previous turn
	seen := sheet.Namesakes{}
	for _, b := range benches {
		name, isSplit := strings.CutSuffix(b.Text("name"), " - "+b.Text("unit"))
		// The repeats of -count are neighbours; a name that comes back later is another package's.
		_, procs, _ := strings.Cut(b.Text("extra"), "\n")
		current := (turn{name, procs})
		if current != previous {
			id, previous = sheet.Case{Name: name, Job: sheet.JobOf(suite, procs)}, current
			match := dataJSPackage().FindStringSubmatch(name)
			if match != nil {
				id.Class, id.Name = match[2], match[2]+"."+match[1]
			}
			id = seen.Distinct(id)
		}
		if split[name] && !isSplit {
			continue
		}
		words := append([]string{b.Text("value")}, strings.Fields(b.Text("unit"))...)
		for i := 0; i+1 < len(words); i += 2 {
			metric, unit := goUnit(words[i+1])
			s.Add(id, metric, unit, quantity.Ungrouped(words[i]))
		}
	}
}
