package format

import (
	"math"
	"path"
	"strings"

	"stepwatch/internal/bench"
)

func isVitestJSON(n node) bool {
	return n.get("files").item(0).has("groups") || n.has("testResults") && n.has("numTotalTestSuites")
}

func readVitestJSON(s *sheet, n node) {
	seen := namesakes{}
	for file := range n.get("testResults").items() {
		readVitestFile(s, seen, file)
	}
	for file := range n.get("files").items() { // before 5
		for group := range file.get("groups").items() {
			readVitestGroup(s, seen, group.text("fullName"), group.get("benchmarks"))
		}
	}
	for group, benchmarks := range n.get("testResults").fields() { // before 1.6
		readVitestGroup(s, seen, group, benchmarks)
	}
}

func readVitestGroup(s *sheet, seen namesakes, group string, benchmarks node) {
	for b := range benchmarks.items() {
		id := seen.distinct(groupedCase(group, b.text("name")))
		if !(b.number("hz") > 0) {
			s.failed(0, id.name, "")
			continue
		}
		s.add(id, bench.MetricTime, inMilliseconds, b.either("mean", "period").number(), b.get("samples").numbers())
		s.add(id, bench.MetricThroughput, perSecond, b.number("hz"))
	}
}

// vitestCase names a case of vitest 5. The JSON has a file's absolute path and
// the console its relative one, so the folders only tell namesakes apart.
func vitestCase(file, test, task string) caseID {
	folder, base := path.Split(strings.ReplaceAll(file, `\`, "/"))
	id := groupedCase(joinNames(" > ", base, test), task)
	id.job = jobOf(strings.Split(folder, "/")...)
	return id
}

// readVitestFile reads one file's tests from the ordinary report, where vitest 5 puts benchmarks.
func readVitestFile(s *sheet, seen namesakes, file node) {
	tests := file.get("assertionResults")
	if file.text("status") == "failed" && !tests.item(0).Exists() {
		s.failed(0, vitestCase(file.text("name"), "", "").name, firstLine(file.text("message")))
	}
	for test := range tests.items() {
		if test.text("status") == "failed" && test.has("benchmarks") {
			var titles []string
			for title := range test.get("ancestorTitles").items() {
				titles = append(titles, title.String())
			}
			id := vitestCase(file.text("name"), joinNames(" > ", append(titles, test.text("title"))...), "")
			s.failed(0, id.name, firstLine(test.get("failureMessages").item(0).String()))
		}
		for table := range test.get("benchmarks").items() {
			for task := range table.get("tasks").items() {
				if task.get("fromStore").Bool() {
					continue
				}
				id := seen.distinct(vitestCase(file.text("name"), table.text("name"), task.text("name")))
				samples := task.get("latency", "samples").numbers()
				s.add(id, bench.MetricTime, inMilliseconds, task.number("latency", "mean"), samples)
				s.add(id, bench.MetricThroughput, perSecond, task.number("throughput", "mean"))
			}
		}
	}
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

var (
	vitestHeading = pattern(`^( *)([✓√❯×]) (?:\|([^|]*)\| )?(.+?)(?: \(\d+(?: tests?[^)]*)?\))?(?: [\d.]+m?s)?$`)
	// vitestRow captures the dot of versions before 5, the name, the rate, the mean and any remark.
	vitestRow = pattern(`^\s*([·✓] )?(\S.*?) +(\d[\d,.]*)(?: +\d[\d,.]*){2} +(\d[\d,.]*)(?: +\d[\d,.]*){4} +\S*%? +\d+( .*)?$`)
	// vitestColouredProject is the project's name in colour, which has spaces where bars stand otherwise.
	vitestColouredProject = pattern(`^( *[✓√❯×] ) (\S+(?: \(bench\))?)  `)
)

// vitestRounding is how far the console's times may be off, in milliseconds.
const vitestRounding = 0.000051

// vitestConsole follows the tree of headings above the tables.
type vitestConsole struct {
	*sheet
	seen     namesakes
	project  string
	headings []string
}

func readVitestText(s *sheet, content string) {
	r := &vitestConsole{sheet: s, seen: namesakes{}}
	for number, line := range lines(content) {
		if strings.HasPrefix(line, " RUN ") {
			r.seen = namesakes{}
		}
		if !r.readRow(line) {
			r.readHeading(number, line)
		}
	}
}

func (r *vitestConsole) readHeading(number int, line string) {
	heading := vitestHeading().FindStringSubmatch(vitestColouredProject().ReplaceAllString(line, "$1|$2| "))
	if heading == nil {
		return
	}
	depth := min(len(heading[1])/2, len(r.headings))
	if depth == 0 {
		r.project = heading[3]
	}
	r.headings = append(r.headings[:depth], heading[4])
	if heading[2] == "×" {
		r.failed(number, r.caseOf("").name, "")
	}
}

func (r *vitestConsole) caseOf(task string) caseID {
	file, test, _ := strings.Cut(joinNames(" > ", r.headings...), " > ")
	id := vitestCase(file, test, task)
	id.job = jobOf(id.job, r.project)
	return id
}

func (r *vitestConsole) readRow(line string) bool {
	row := vitestRow().FindStringSubmatch(line)
	if row == nil {
		return false
	}
	if strings.Contains(row[5], "(baseline)") {
		return true
	}
	var id caseID
	switch {
	case row[1] != "" && len(r.headings) > 0:
		id = groupedCase(r.headings[len(r.headings)-1], row[2])
	case row[1] != "":
		id = caseID{name: row[2]}
	case strings.HasPrefix(line, " "):
		id = r.caseOf(row[2])
	default:
		return false
	}
	id = r.seen.distinct(id)
	// The rate has more digits than the mean, but in vitest 5 it is not quite the mean's inverse.
	rate, mean := groupedNumber(row[3]), groupedNumber(row[4])
	if math.Abs(1000/rate-mean) <= vitestRounding {
		mean = 1000 / rate
	}
	r.add(id, bench.MetricTime, inMilliseconds, mean)
	r.add(id, bench.MetricThroughput, perSecond, rate)
	return true
}
