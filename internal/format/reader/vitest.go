package reader

import (
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("vitest-text", bench.HarnessVitest, readVitestText, "p995")
	registerJSON("vitest", bench.HarnessVitest, isVitestJSON, readVitestJSON)
}

func isVitestJSON(n jsondoc.Node) bool {
	return n.Get("files").Item(0).Has("groups") || n.Has("testResults") && n.Has("numTotalTestSuites")
}

func readVitestJSON(s *sheet.Sheet, n jsondoc.Node) {
	seen := sheet.Namesakes{}
	for file := range n.Get("testResults").Items() {
		readVitestFile(s, seen, file)
	}
	for file := range n.Get("files").Items() { // before 5
		for group := range file.Get("groups").Items() {
			readVitestGroup(s, seen, group.Text("fullName"), group.Get("benchmarks"))
		}
	}
	for group, benchmarks := range n.Get("testResults").Fields() { // before 1.6
		readVitestGroup(s, seen, group, benchmarks)
	}
}

func readVitestGroup(s *sheet.Sheet, seen sheet.Namesakes, group string, benchmarks jsondoc.Node) {
	for b := range benchmarks.Items() {
		id := seen.Distinct(groupedCase(group, b.Text("name")))
		if !(b.Number("hz") > 0) {
			s.Fail(0, id, "")
			continue
		}
		s.Add(id, bench.MetricTime, quantity.InMilliseconds, b.Either("mean", "period").Number(), b.Get("samples").Numbers())
		s.Add(id, bench.MetricThroughput, quantity.PerSecond, b.Number("hz"))
	}
}

// readVitestFile reads one file's tests from the ordinary report, where vitest 5 puts benchmarks.
func readVitestFile(s *sheet.Sheet, seen sheet.Namesakes, file jsondoc.Node) {
	tests := file.Get("assertionResults")
	if file.Text("status") == "failed" && !tests.Item(0).Exists() {
		s.Fail(0, fileCase(file.Text("name"), "", ""), logs.FirstLine(file.Text("message")))
	}
	for test := range tests.Items() {
		if test.Text("status") == "failed" && test.Has("benchmarks") {
			var titles []string
			for title := range test.Get("ancestorTitles").Items() {
				titles = append(titles, title.String())
			}
			id := fileCase(file.Text("name"), sheet.JoinNames(" > ", append(titles, test.Text("title"))...), "")
			s.Fail(0, id, logs.FirstLine(test.Get("failureMessages").Item(0).String()))
		}
		for table := range test.Get("benchmarks").Items() {
			for task := range table.Get("tasks").Items() {
				if task.Get("fromStore").Bool() {
					continue
				}
				id := seen.Distinct(fileCase(file.Text("name"), table.Text("name"), task.Text("name")))
				samples := task.Get("latency", "samples").Numbers()
				s.Add(id, bench.MetricTime, quantity.InMilliseconds, task.Number("latency", "mean"), samples)
				s.Add(id, bench.MetricThroughput, quantity.PerSecond, task.Number("throughput", "mean"))
			}
		}
	}
}

var (
	vitestHeading = logs.Pattern(`^( *)([✓√❯×]) (?:\|([^|]*)\| )?(.+?)(?: \(\d+(?: tests?[^)]*)?\))?(?: [\d.]+m?s)?$`)
	// vitestRow captures the dot of versions before 5, the name, the rate, the mean and any remark.
	vitestRow = logs.Pattern(
		`^\s*([·✓] )?(\S.*?) +(\d[\d,.]*)(?: +\d[\d,.]*){2} +(\d[\d,.]*)(?: +\d[\d,.]*){4} +\S*%? +\d+( .*)?$`,
	)
	// vitestColouredProject is the project's name in colour, which has spaces where bars stand otherwise.
	vitestColouredProject = logs.Pattern(`^( *[✓√❯×] ) (\S+(?: \(bench\))?)  `)
)

// vitestRounding is how far the console's times may be off, in milliseconds.
const vitestRounding = 0.000051

// vitestConsole follows the tree of headings above the tables.
type vitestConsole struct {
	*sheet.Sheet
	seen     sheet.Namesakes
	project  string
	headings []string
}

func readVitestText(s *sheet.Sheet, content string) {
	r := &vitestConsole{Sheet: s, seen: sheet.Namesakes{}}
	for number, line := range logs.Lines(content) {
		if strings.HasPrefix(line, " RUN ") {
			r.seen = sheet.Namesakes{}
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
		r.Fail(number, r.caseOf(""), "")
	}
}

func (r *vitestConsole) caseOf(task string) sheet.Case {
	file, test, _ := strings.Cut(sheet.JoinNames(" > ", r.headings...), " > ")
	id := fileCase(file, test, task)
	id.Job = sheet.JobOf(id.Job, r.project)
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
	var id sheet.Case
	switch {
	case row[1] != "" && len(r.headings) > 0:
		id = groupedCase(r.headings[len(r.headings)-1], row[2])
	case row[1] != "":
		id = sheet.Case{Name: row[2]}
	case strings.HasPrefix(line, " "):
		id = r.caseOf(row[2])
	default:
		return false
	}
	id = r.seen.Distinct(id)
	// The rate has more digits than the mean, but in vitest 5 it is not quite the mean's inverse.
	rate, mean := quantity.Grouped(row[3]), quantity.Grouped(row[4])
	if math.Abs(1000/rate-mean) <= vitestRounding {
		mean = 1000 / rate
	}
	r.Add(id, bench.MetricTime, quantity.InMilliseconds, mean)
	r.Add(id, bench.MetricThroughput, quantity.PerSecond, rate)
	return true
}
