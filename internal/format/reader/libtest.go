package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("libtest", bench.HarnessLibtest, readLibtest, "bench: ", "bench:\t")
	registerJSON("libtest-json", bench.HarnessLibtest, isLibtestEvent, readLibtestEvent)
}

var libtestFigures = logs.Pattern(
	`bench: +(\d[\d,.]*|NaN|inf) (\S+) \(\+/- *(?:[\d,.]+|NaN|inf)\)(?: = ([\d,.]+) (\S+))?`,
)

func libtestCase(name, target string) sheet.Case {
	return sheet.Case{Class: name[:max(0, strings.LastIndex(name, "::"))], Name: name, Job: target}
}

// readLibtest also reads Criterion's imitation of it, which has no "running N tests" line.
func readLibtest(s *sheet.Sheet, content string) {
	var name, target string
	announced := false
	for number, line := range logs.Lines(content) {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " "))
		if cargoTarget(line, &target) || strings.HasPrefix(line, "test result:") {
			announced = false
		} else if strings.HasPrefix(line, "running ") {
			announced = true
		}
		test, ok := strings.CutPrefix(line, "test ")
		if ok && strings.Contains(test, " ...") {
			name, line, _ = strings.Cut(test, " ...")
			name = strings.TrimSpace(name)
		}
		if name == "" {
			continue
		}
		match := libtestFigures().FindStringSubmatch(line)
		if strings.TrimSpace(line) == "FAILED" {
			s.Fail(number, libtestCase(name, target), "")
			name = ""
		} else if match != nil {
			id := libtestCase(name, target)
			s.Harness = bench.HarnessLibtest
			if !announced && id.Class == "" && strings.ContainsAny(name, " /") {
				s.Harness, id = bench.HarnessCriterion, criterionCase(name, target)
			}
			s.AddText(id, "", match[1]+" "+match[2])
			s.AddText(id, "", match[3]+" "+match[4])
			name = ""
		}
	}
}

func isLibtestEvent(n jsondoc.Node) bool {
	return n.Text("type") == "bench" && n.Has("median") || n.Text("type") == "test" && n.Text("event") == "failed"
}

func readLibtestEvent(s *sheet.Sheet, n jsondoc.Node) {
	id := libtestCase(n.Text("name"), "")
	if n.Text("event") == "failed" {
		s.Fail(n.Line, id, "")
	}
	s.Add(id, "", quantity.InNanoseconds, n.Number("median"))
	s.Add(id, "", quantity.InMegabytesPerSecond, n.Number("mib_per_second")) // millions of bytes, despite the key
}
