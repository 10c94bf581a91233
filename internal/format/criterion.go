package format

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/format/quantity"
	"stepwatch/internal/stats"
)

func criterionCase(id, target string) caseID {
	group, _, grouped := strings.Cut(id, "/")
	if !grouped {
		group = ""
	}
	return caseID{group, id, target}
}

var (
	// criterionInterval captures the middle of three figures, each of which has its own unit.
	criterionInterval = pattern(`^(.*?)\s*(time|thrpt):\s+\[\S+ +\S+ +(\d\S* +\S+) +\S+ +\S+\]`)
	cargoRunning      = pattern(`^\s*Running (?:.*\()?\S*[\\/]([^\\/]+)-[0-9a-f]{16}`)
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

var criterionProgress = pattern(`^Benchmarking (.+?)(?:: (?:Warming up for|Collecting \d+ samples|Analyzing$).*)?$`)

// readCriterionText finds a long name on a line above its time. Progress goes to the
// other stream, so in a CI log it may come early or late; it only vouches for a name.
func readCriterionText(s *sheet, content string) {
	var id caseID
	var above, running, target string
	started := map[string]bool{}
	for number, line := range lines(content) {
		var match []string
		if strings.Contains(line, "time: ") || strings.Contains(line, "thrpt: ") {
			match = criterionInterval().FindStringSubmatch(line)
		}
		switch line = strings.TrimSpace(line); {
		case match != nil && match[2] == "thrpt":
			if id.name != "" {
				s.addText(id, "", match[3])
			}
		case match != nil:
			name := cmp.Or(strings.TrimSpace(match[1]), above, running)
			if !started[name] && running != "" && strings.HasSuffix(name, running) {
				name = running // after text with no line end
			}
			id, above, running = criterionCase(name, target), "", ""
			s.addText(id, "", match[3])
		case strings.HasPrefix(line, "Benchmarking "):
			if progress := criterionProgress().FindStringSubmatch(line); progress != nil {
				running, started[progress[1]] = progress[1], true
			}
		case running != "" && strings.Contains(line, "panicked at"):
			s.failed(number, running, line)
		case line == "" || cargoTarget(line, &target) || strings.HasPrefix(line, "Warning: Unable to complete"):
		case started[line] || !started[above]:
			above = line
		}
	}
}

func isCriterionMessage(n node) bool { return n.text("reason") == "benchmark-complete" }

func readCriterionMessage(s *sheet, n node) {
	id, unit := criterionCase(n.text("id"), ""), quantity.ParseUnit(n.text("unit"))
	typical := n.either("typical", "slope", "mean").number("estimate")
	s.add(id, "", unit, typical, perIteration(n.get("measured_values").numbers(), n.get("iteration_count").numbers()))
	for throughput := range n.get("throughput").items() {
		s.addCriterionRate(id, throughput.text("unit"), throughput.number("per_iteration"), unit, typical)
	}
}

func (s *sheet) addCriterionRate(id caseID, of string, amount float64, unit quantity.Unit, typical float64) {
	rate := perSecond
	if strings.HasPrefix(strings.ToLower(of), "bytes") {
		rate = bytesPerSecond
	} else if !strings.EqualFold(of, "elements") {
		return
	}
	if unit.Base == inNanoseconds.Base {
		s.add(id, "", rate, amount/unit.Scale(typical)*1e9)
	}
}

func perIteration(totals, iterations []float64) []float64 {
	each := make([]float64, min(len(totals), len(iterations)))
	for i := range each {
		each[i] = totals[i] / iterations[i]
	}
	return each
}

func isCriterionEstimates(n node) bool { return n.has("mean", "point_estimate") }

// isCriterionChange recognises change/estimates.json, which has the same shape but only two statistics.
func isCriterionChange(n node) bool {
	return n.has("median") && !n.has("std_dev") && !n.has("StdDev") && !n.has("slope")
}

func isCriterionSample(n node) bool { return n.has("iters") && n.has("times") }

func readCriterionEstimates(s *sheet, estimates node) {
	if isCriterionChange(estimates) {
		s.warn(0, "these are Criterion's relative changes, not times; read new/estimates.json")
		return
	}
	s.addCriterionFiles(s.name, estimates, s.beside(s.name, "sample.json"))
}

func readCriterionSample(s *sheet, sample node) { s.addCriterionFiles(s.name, node{}, sample) }

// addCriterionFiles adds the case whose files lie in one folder. Only benchmark.json names it.
func (s *sheet) addCriterionFiles(path string, estimates, sample node) {
	about := s.beside(path, "benchmark.json")
	id := criterionCase(cmp.Or(about.text("full_id"), criterionFolderName(path)), "")
	samples := perIteration(sample.get("times").numbers(), sample.get("iters").numbers())
	if sample.IsArray() { // before 0.3.4
		samples = perIteration(sample.item(1).numbers(), sample.item(0).numbers())
	}
	typical := estimates.either("slope", "mean").number("point_estimate")
	if !estimates.Exists() {
		typical = stats.Mean(samples)
	}
	s.add(id, "", inNanoseconds, typical, samples)
	for of, amount := range about.get("throughput").fields() {
		s.addCriterionRate(id, of, amount.number(), inNanoseconds, typical)
	}
}

// criterionFolderName is the part of a path between "criterion" and the baseline's folder.
func criterionFolderName(path string) string {
	parts := strings.Split(filepath.ToSlash(path), "/")
	if at := slices.Index(parts, "criterion"); at >= 0 && at+1 < len(parts)-2 {
		return strings.Join(parts[at+1:len(parts)-2], "/")
	}
	return "criterion"
}

// readCriterionCSV reads raw.csv, which has a row for each sample.
func readCriterionCSV(s *sheet, content string) {
	accept := func(titles []string) bool { return titles[0] == "group" && slices.Contains(titles, "iteration_count") }
	for _, t := range findTables(content, csvSeparators, "iteration_count", accept) {
		var samples []float64
		name := func(row tableRow) string { return joinNames("/", row.cell(0), row.cell(1), row.cell(2)) }
		for i, row := range t.rows {
			total := cmp.Or(t.cell(row, "sample_measured_value"), t.cell(row, "sample_time_nanos"))
			samples = append(samples, ungrouped(total)/ungrouped(t.cell(row, "iteration_count")))
			if i+1 == len(t.rows) || name(t.rows[i+1]) != name(row) {
				s.add(criterionCase(name(row), ""), "", quantity.ParseUnit(cmp.Or(t.cell(row, "unit"), "ns")), stats.Mean(samples), samples)
				samples = nil
			}
		}
	}
}
