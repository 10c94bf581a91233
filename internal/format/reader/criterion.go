package reader

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
	"stepwatch/internal/stats"
)

// formatCriterion is the folder target/criterion.
const formatCriterion = "criterion"

func init() {
	registerText("criterion-text", bench.HarnessCriterion, readCriterionText, "time: ")
	registerText("criterion-csv", bench.HarnessCriterion, readCriterionCSV, "iteration_count")
	registerJSON("criterion-messages", bench.HarnessCriterion, isCriterionMessage, readCriterionMessage)
	registerJSON("criterion-estimates", bench.HarnessCriterion, isCriterionEstimates, readCriterionEstimates)
	registerJSON("criterion-sample", bench.HarnessCriterion, isCriterionSample, readCriterionSample)
}

func criterionCase(id, target string) sheet.Case {
	group, _, grouped := strings.Cut(id, "/")
	if !grouped {
		group = ""
	}
	return sheet.Case{Class: group, Name: id, Job: target}
}

var (
	// criterionInterval captures the middle of three figures, each of which has its own unit.
	criterionInterval = logs.Pattern(`^(.*?)\s*(time|thrpt):\s+\[\S+ +\S+ +((?:\d\S*|NaN|inf) +\S+) +\S+ +\S+\]`)
	cargoRunning      = logs.Pattern(`^\s*Running (?:.*\()?\S*[\\/]([^\\/]+)-[0-9a-f]{16}`)
)

// cargoTarget notes the program that cargo starts, which tells apart namesakes in two of them.
func cargoTarget(line string, target *string) bool {
	if !strings.Contains(line, "Running ") {
		return false
	}
	match := cargoRunning().FindStringSubmatch(line)
	if match != nil {
		*target = match[1]
	}
	return match != nil
}

var criterionProgress = logs.Pattern(
	`^Benchmarking (.+?)(?:: (?:Warming up for|Collecting \d+ samples|Analyzing$).*)?$`,
)

// readCriterionText finds a long name on a line above its time. Progress goes to the
// other stream, so in a CI log it may come early or late; it only vouches for a name.
func readCriterionText(s *sheet.Sheet, content string) {
	var id sheet.Case
	var above, running, target string
	started := map[string]bool{}
	for number, line := range logs.Lines(content) {
		var match []string
		if strings.Contains(line, "time: ") || strings.Contains(line, "thrpt: ") {
			match = criterionInterval().FindStringSubmatch(line)
		}
		switch line = strings.TrimSpace(line); {
		case match != nil && match[2] == "thrpt":
			if id.Name != "" {
				s.AddText(id, "", match[3])
			}
		case match != nil:
			name := cmp.Or(strings.TrimSpace(match[1]), above, running)
			if !started[name] && running != "" && strings.HasSuffix(name, running) {
				name = running // after text with no line end
			}
			id, above, running = criterionCase(name, target), "", ""
			s.AddText(id, "", match[3])
		case strings.HasPrefix(line, "Benchmarking "):
			progress := criterionProgress().FindStringSubmatch(line)
			if progress != nil {
				running, started[progress[1]] = progress[1], true
			}
		case running != "" && strings.Contains(line, "panicked at"):
			s.Fail(number, criterionCase(running, target), line)
		case line == "" || cargoTarget(line, &target) || strings.HasPrefix(line, "Warning: Unable to complete"):
		case started[line] || !started[above]:
			above = line
		}
	}
}

func isCriterionMessage(n jsondoc.Node) bool { return n.Text("reason") == "benchmark-complete" }

func readCriterionMessage(s *sheet.Sheet, n jsondoc.Node) {
	id, unit := criterionCase(n.Text("id"), ""), quantity.ParseUnit(n.Text("unit"))
	typical := n.Either("typical", "slope", "mean").Number("estimate")
	s.Add(id, "", unit, typical, perIteration(n.Get("measured_values").Numbers(), n.Get("iteration_count").Numbers()))
	for throughput := range n.Get("throughput").Items() {
		addCriterionRate(s, id, throughput.Text("unit"), throughput.Number("per_iteration"), unit, typical)
	}
}

func addCriterionRate(s *sheet.Sheet, id sheet.Case, of string, amount float64, unit quantity.Unit, typical float64) {
	rates := map[string]string{"bytes": "B/s", "bytesdecimal": "B/s", "bits": "bit/s", "elements": "ops/s"}
	rate, known := rates[strings.ToLower(of)]
	if known && unit.Base == bench.Nanoseconds {
		s.Add(id, "", quantity.ParseUnit(rate), amount/unit.Scale(typical)*1e9)
	}
}

func perIteration(totals, iterations []float64) []float64 {
	each := make([]float64, min(len(totals), len(iterations)))
	for i := range each {
		each[i] = totals[i] / iterations[i]
	}
	return each
}

func isCriterionEstimates(n jsondoc.Node) bool { return n.Has("mean", "point_estimate") }

// isCriterionChange recognises change/estimates.json, which has the same shape but only two statistics.
func isCriterionChange(n jsondoc.Node) bool {
	return n.Has("median") && !n.Has("std_dev") && !n.Has("StdDev") && !n.Has("slope")
}

func isCriterionSample(n jsondoc.Node) bool { return n.Has("iters") && n.Has("times") }

func readCriterionEstimates(s *sheet.Sheet, estimates jsondoc.Node) {
	if isCriterionChange(estimates) {
		s.Warn(0, "these are Criterion's relative changes, not times; read new/estimates.json")
		return
	}
	addCriterionFiles(s, s.Name, estimates, beside(s, s.Name, "sample.json"))
}

func readCriterionSample(s *sheet.Sheet, sample jsondoc.Node) {
	addCriterionFiles(s, s.Name, jsondoc.Node{}, sample)
}

// addCriterionFiles adds the case whose files lie in one folder. Only benchmark.json names it.
func addCriterionFiles(s *sheet.Sheet, path string, estimates, sample jsondoc.Node) {
	about := beside(s, path, "benchmark.json")
	id := criterionCase(cmp.Or(about.Text("full_id"), criterionFolderName(path)), "")
	samples := perIteration(sample.Get("times").Numbers(), sample.Get("iters").Numbers())
	if sample.IsArray() { // before 0.3.4
		samples = perIteration(sample.Item(1).Numbers(), sample.Item(0).Numbers())
	}
	typical := estimates.Either("slope", "mean").Number("point_estimate")
	if !estimates.Exists() {
		typical = stats.Mean(samples)
	}
	s.Add(id, "", quantity.InNanoseconds, typical, samples)
	throughput := about.Get("throughput")
	if throughput.Has("ElementsAndBytes") {
		throughput = throughput.Get("ElementsAndBytes")
	}
	for of, amount := range throughput.Fields() {
		addCriterionRate(s, id, of, amount.Number(), quantity.InNanoseconds, typical)
	}
}

// criterionFolderName is the part of a path between "criterion" and the baseline's folder.
func criterionFolderName(path string) string {
	parts := strings.Split(filepath.ToSlash(path), "/")
	at := slices.Index(parts, "criterion")
	if at >= 0 && at+1 < len(parts)-2 {
		return strings.Join(parts[at+1:len(parts)-2], "/")
	}
	return "criterion"
}

// readCriterionCSV reads raw.csv, which has a row for each sample.
func readCriterionCSV(s *sheet.Sheet, content string) {
	accept := func(titles []string) bool { return titles[0] == "group" && slices.Contains(titles, "iteration_count") }
	for _, t := range table.Find(content, table.CSV, "iteration_count", accept) {
		var samples []float64
		name := func(row table.Row) string { return sheet.JoinNames("/", row.Cell(0), row.Cell(1), row.Cell(2)) }
		for i, row := range t.Rows {
			total := cmp.Or(t.Cell(row, "sample_measured_value"), t.Cell(row, "sample_time_nanos"))
			samples = append(samples, quantity.Ungrouped(total)/quantity.Ungrouped(t.Cell(row, "iteration_count")))
			if i+1 == len(t.Rows) || name(t.Rows[i+1]) != name(row) {
				id, mean := criterionCase(name(row), ""), stats.Mean(samples)
				unit := quantity.ParseUnit(cmp.Or(t.Cell(row, "unit"), "ns"))
				s.Add(id, "", unit, mean, samples)
				if of := t.Cell(row, "throughput_type"); of != "" {
					addCriterionRate(s, id, of, quantity.Ungrouped(t.Cell(row, "throughput_num")), unit, mean)
				}
				samples = nil
			}
		}
	}
}

// readCriterionFolder takes each case's latest run, which is in "new"; the other folders are baselines and changes.
func readCriterionFolder(s *sheet.Sheet, estimates []string) error {
	s.Begin(formatCriterion, bench.HarnessCriterion)
	for _, baseline := range []string{"new", "base"} {
		for _, path := range estimates {
			if filepath.Base(filepath.Dir(path)) != baseline && len(estimates) > 1 {
				continue
			}
			n, err := loadJSON(path)
			if err != nil {
				return err
			}
			if !isCriterionChange(n) {
				addCriterionFiles(s, path, n, beside(s, path, "sample.json"))
			}
		}
		if s.HasCases() {
			break
		}
	}
	return nil
}
