package reader

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

const harnessHyperfine = "hyperfine"

func init() {
	claimTable(isHyperfineCSV)
	registerText("hyperfine-text", harnessHyperfine, readHyperfineText,
		"Time (mean ", "Time (abs ", " runs)", "(1 run)", "'--show-output'")
	registerText("hyperfine-table", harnessHyperfine, readHyperfineTables,
		append(anyCase("stddev"), "| Mean ", "Mean [")...)
	registerJSON("hyperfine", harnessHyperfine, isHyperfineJSON, readHyperfineJSON)
}

// The two parts of a process's CPU time.
const (
	metricUserTime   = "user_time"
	metricSystemTime = "system_time"
)

// hyperfineMetric is a metric of version 2, which has a key in JSON and CSV and a label elsewhere.
// Those that version 1 has too keep its names, so that their histories continue.
type hyperfineMetric struct {
	key, label, name string
	base             quantity.Unit
}

var hyperfineMetrics = []hyperfineMetric{
	{"time_wall_clock", "Wall Time", bench.MetricTime, quantity.InSeconds},
	{"time_user", "User time", metricUserTime, quantity.InSeconds},
	{"time_system", "System time", metricSystemTime, quantity.InSeconds},
	{"time_cpu", "CPU time", bench.MetricCPUTime, quantity.InSeconds},
	{"memory_peak_resident", "Memory", bench.MetricMaxRSS, quantity.InBytes},
	{"cpu_cycles", "CPU cycles", "cycles", quantity.InCounts},
	{"instructions", "Instructions", bench.MetricInstructions, quantity.InCounts},
	{"cache_references", "Cache references", "cache-references", quantity.InCounts},
	{"cache_misses", "Cache misses", "cache-misses", quantity.InCounts},
	{"branch_misses", "Branch misses", "branch-misses", quantity.InCounts},
}

// hyperfineMultiples are the units of counters, where B is a billion.
var hyperfineMultiples = map[string]float64{"": 1, "count": 1, "k": 1e3, "M": 1e6, "B": 1e9}

// add records a figure, unless its unit is none that the metric can have.
func (m hyperfineMetric) add(s *sheet.Sheet, id sheet.Case, value float64, symbol string) {
	unit := quantity.ParseUnit(symbol)
	if m.base.Base == bench.Count {
		unit = m.base
		unit.Factor = hyperfineMultiples[symbol]
	}
	if unit.Base == m.base.Base && unit.Factor > 0 {
		s.Add(id, m.name, unit, value)
	}
}

func hyperfineLabelled(label string) (hyperfineMetric, bool) {
	at := slices.IndexFunc(hyperfineMetrics, func(m hyperfineMetric) bool { return m.label == label })
	return hyperfineMetrics[max(at, 0)], at >= 0
}

func isHyperfineJSON(n jsondoc.Node) bool {
	first := n.Get("results").Item(0)
	return first.Has("command") || first.Has("times") && first.Has("user")
}

func readHyperfineJSON(s *sheet.Sheet, n jsondoc.Node) {
	seen := sheet.Namesakes{}
	for result := range n.Get("results").Items() {
		id := seen.Distinct(hyperfineCase(result))
		if result.Has("measurements") {
			addHyperfineMeasurements(s, id, result)
		} else {
			addHyperfineTimes(s, id, result)
		}
	}
}

// hyperfineCase keeps settings as the job: they are part of the command's text, unless it was given a name.
func hyperfineCase(result jsondoc.Node) sheet.Case {
	var settings []string
	for _, kind := range []string{"parameters", "environment"} {
		for name, value := range result.Get(kind).Fields() {
			if value.IsObject() {
				value = value.Get("value")
			}
			settings = append(settings, name+"="+value.String())
		}
	}
	return sheet.Case{Name: result.Either("name", "command").String(), Job: sheet.JobOf(settings...)}
}

func checkExitCode(s *sheet.Sheet, id sheet.Case, code jsondoc.Node) {
	if code.Number() != 0 {
		s.Fail(0, id, "exit status "+cmp.Or(code.String(), "unknown"))
	}
}

// addHyperfineTimes reads a result of version 1.
func addHyperfineTimes(s *sheet.Sheet, id sheet.Case, result jsondoc.Node) {
	for code := range result.Get("exit_codes").Items() {
		checkExitCode(s, id, code)
	}
	s.Add(id, bench.MetricTime, quantity.InSeconds, result.Number("mean"), result.Get("times").Numbers())
	s.Add(id, metricUserTime, quantity.InSeconds, result.Number("user"))
	s.Add(id, metricSystemTime, quantity.InSeconds, result.Number("system"))
	peaks := result.Get("memory_usage_byte").Numbers()
	s.Add(id, bench.MetricMaxRSS, quantity.InBytes, sheet.Median(peaks), peaks)
}

// addHyperfineMeasurements reads a result of version 2.
func addHyperfineMeasurements(s *sheet.Sheet, id sheet.Case, result jsondoc.Node) {
	runs := slices.Collect(result.Get("measurements").Items())
	for _, run := range runs {
		checkExitCode(s, id, run.Get("exit_code"))
	}
	summary := result.Get("summary").Indexed()
	for _, m := range hyperfineMetrics {
		samples := make([]float64, len(runs))
		for i, run := range runs {
			samples[i] = run.Number(m.key, "value")
		}
		s.Add(id, m.name, m.base, summary.Number(m.key, "mean"), samples)
	}
}

var (
	hyperfineCommand = logs.Pattern(`^\s*Benchmark #?(\d+): (.+?)( \(\d+ runs?\))?$`)
	hyperfineTimes   = logs.Pattern(`Time \((?:mean|abs) [^)]*\): +(\S+ \S+)(?:.*\[User: (\S+ \S+), System: (\S+ \S+)\])?`)
	// hyperfineAbort is version 2's, which prints no heading for a command that fails.
	hyperfineAbort = logs.Pattern(`^Error: Command '(.+)' (?:was )?terminated .*'--show-output'`)
	// hyperfineRow has its unit after the mean or, in a narrow terminal, after the label.
	hyperfineRow = logs.Pattern(`^\s*([A-Z][A-Za-z ]*?)(?: \[(\S+)\])?  +(\d[\d.]*)(?: ([\pL?]+))?(?: |$)`)
)

func readHyperfineText(s *sheet.Sheet, content string) {
	var id sheet.Case
	seen := sheet.Namesakes{}
	ordinal := ""
	inTable := false // of version 2
	for number, line := range logs.Lines(content) {
		command := hyperfineCommand().FindStringSubmatch(line)
		times := hyperfineTimes().FindStringSubmatch(line)
		abort := hyperfineAbort().FindStringSubmatch(line)
		switch {
		case command != nil:
			if command[1] == "1" {
				seen, ordinal = sheet.Namesakes{}, ""
			}
			if command[1] != ordinal { // a terminal gets the heading again with each step of the progress bar
				id = seen.Distinct(sheet.Case{Name: command[2]})
			}
			ordinal = command[1]
			inTable = command[3] != ""
		case abort != nil:
			s.Fail(number, seen.Distinct(sheet.Case{Name: abort[1]}), "its exit status was not 0")
		case times != nil:
			for i, metric := range []string{bench.MetricTime, metricUserTime, metricSystemTime} {
				s.AddText(id, metric, times[i+1])
			}
		case strings.HasPrefix(line, "Error: Command terminated") || strings.Contains(line, "Ignoring non-zero exit code"):
			s.Fail(number, id, "its exit status was not 0")
		case strings.TrimSpace(line) == "":
			inTable = false
		case inTable:
			addHyperfineRow(s, id, line)
		}
	}
}

func addHyperfineRow(s *sheet.Sheet, id sheet.Case, line string) {
	row := hyperfineRow().FindStringSubmatch(line)
	if row == nil {
		return
	}
	if m, known := hyperfineLabelled(row[1]); known {
		m.add(s, id, quantity.Ungrouped(row[3]), cmp.Or(row[2], row[4]))
	}
}

// isHyperfine1CSV wants all of version 1's titles, unless the first ones are in their own order.
func isHyperfine1CSV(titles []string) bool {
	return slices.Equal(titles[:min(3, len(titles))], []string{"command", "mean", "stddev"}) ||
		table.HasTitles("command", "mean", "stddev", "user", "system")(titles)
}

func isHyperfineCSV(titles []string) bool {
	hasMetric := func(m hyperfineMetric) bool { return table.HasTitles(m.key+"_unit", m.key+"_mean")(titles) }
	return table.Column(titles, "command") >= 0 &&
		(isHyperfine1CSV(titles) || slices.ContainsFunc(hyperfineMetrics, hasMetric))
}

// hyperfineMean is the title of a Markdown export's figures. Version 1 names no metric in it.
var hyperfineMean = logs.Pattern(`^Mean (?:(.+) )?\[(\S+)\]$`)

func isHyperfineMarkdown(titles []string) bool {
	return len(titles) > 2 && titles[0] == "Command" && hyperfineMean().MatchString(titles[1])
}

func readHyperfineTables(s *sheet.Sheet, content string) {
	for _, marker := range []string{"ommand", "OMMAND"} {
		for _, t := range table.Find(content, table.CSV, marker, isHyperfineCSV) {
			readHyperfineCSV(s, t)
		}
	}
	for _, t := range table.Find(content, table.Markdown, "Command", isHyperfineMarkdown) {
		readHyperfineMarkdown(s, t)
	}
}

func readHyperfineCSV(s *sheet.Sheet, t *table.Table) {
	t.Respell("command", "mean", "user", "system")
	for _, m := range hyperfineMetrics {
		t.Respell(m.key+"_unit", m.key+"_mean")
	}
	isVersion1 := isHyperfine1CSV(t.Titles)
	seen := sheet.Namesakes{}
	for _, row := range t.Rows {
		number := func(title string) float64 { return quantity.Ungrouped(t.Cell(row, title)) }
		id := sheet.Case{Name: t.Cell(row, "command")}
		if isVersion1 {
			id = seen.Distinct(id)
			s.Add(id, bench.MetricTime, quantity.InSeconds, number("mean"))
			s.Add(id, metricUserTime, quantity.InSeconds, number("user"))
			s.Add(id, metricSystemTime, quantity.InSeconds, number("system"))
			continue
		}
		id.Job = hyperfineParameters(t, row)
		id = seen.Distinct(id)
		for _, m := range hyperfineMetrics {
			m.add(s, id, number(m.key+"_mean"), t.Cell(row, m.key+"_unit"))
		}
	}
}

func hyperfineParameters(t *table.Table, row table.Row) string {
	var parameters []string
	for column, title := range t.Titles {
		if name, isParameter := strings.CutPrefix(title, "parameter_"); isParameter {
			parameters = append(parameters, name+"="+row.Cell(column))
		}
	}
	return sheet.JobOf(parameters...)
}

func readHyperfineMarkdown(s *sheet.Sheet, t *table.Table) {
	title := hyperfineMean().FindStringSubmatch(t.Titles[1])
	m, known := hyperfineLabelled(cmp.Or(title[1], "Wall Time"))
	if !known {
		return
	}
	seen := sheet.Namesakes{}
	for _, row := range t.Rows {
		id := seen.Distinct(sheet.Case{Name: strings.Trim(row.Cell(0), "`")})
		mean, _ := logs.CutField(row.Cell(1))
		m.add(s, id, quantity.Ungrouped(mean), title[2])
	}
}
