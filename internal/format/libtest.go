package format

import "strings"

var libtestFigures = pattern(`bench: +(\d[\d,.]*) (\S+) \(\+/- *[\d,.]+\)(?: = ([\d,.]+) (\S+))?`)

func libtestCase(name, target string) caseID {
	return caseID{name[:max(0, strings.LastIndex(name, "::"))], name, target}
}

// readLibtest also reads Criterion's imitation of it, which has no "running N tests" line.
func readLibtest(s *sheet, content string) {
	var name, target string
	announced := false
	for number, line := range lines(content) {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " "))
		if cargoTarget(line, &target) || strings.HasPrefix(line, "test result:") {
			announced = false
		} else if strings.HasPrefix(line, "running ") {
			announced = true
		}
		if test, ok := strings.CutPrefix(line, "test "); ok && strings.Contains(test, " ...") {
			name, line, _ = strings.Cut(test, " ...")
			name = strings.TrimSpace(name)
		}
		if name == "" {
			continue
		}
		if strings.TrimSpace(line) == "FAILED" {
			s.failed(number, name, "")
			name = ""
		} else if match := libtestFigures().FindStringSubmatch(line); match != nil {
			id := libtestCase(name, target)
			if s.harness = harnessLibtest; !announced && id.class == "" && strings.ContainsAny(name, " /") {
				s.harness, id = harnessCriterion, criterionCase(name, target)
			}
			s.addText(id, "", match[1]+" "+match[2])
			s.addText(id, "", match[3]+" "+match[4])
			name = ""
		}
	}
}

func isLibtestEvent(n node) bool {
	return n.text("type") == "bench" && n.has("median") || n.text("type") == "test" && n.text("event") == "failed"
}

func readLibtestEvent(s *sheet, n node) {
	id := libtestCase(n.text("name"), "")
	if n.text("event") == "failed" {
		s.failed(n.line, id.name, "")
	}
	s.add(id, "", inNanoseconds, n.number("median"))
	s.add(id, "", inMegabytesPerSecond, n.number("mib_per_second")) // millions of bytes, despite the key
}
