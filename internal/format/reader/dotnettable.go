package reader

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	claimTable(isDotNetHeader)
	registerText("benchmarkdotnet-table", bench.HarnessDotNet, readDotNetTable, "Method")
	registerText("benchmarkdotnet-csv", bench.HarnessDotNet, readDotNetCSV, "Method")
}

var (
	// dotNetSetting matches the columns that describe a job; any other before the figures is a parameter.
	dotNetSetting = logs.Pattern(
		`^(?:AnalyzeLaunchVariance|EvaluateOverhead|Max(?:Absolute|Relative)Error|MaxStdErrRelative|` +
			`MinInvokeCount|MinIterationTime|` +
			`OutlierMode|RemoveOutliers|Affinity|EnvironmentVariables|Jit|LargeAddressAware|Platform|` +
			`PowerPlanMode|Runtime|AllowVeryLargeObjects|Concurrent|` +
			`CpuGroups|Force|HeapAffinitizeMask|HeapCount|NoAffinitize|RetainVm|Server|Arguments|` +
			`BuildConfiguration|Clock|EngineFactory|NuGetReferences|` +
			`Toolchain|IsMutator|IsBaseline|InvocationCount|(?:Max|Min)?(?:Warmup|Target)?IterationCount|` +
			`IterationTime|LaunchCount|MemoryRandomization|RunStrategy|` +
			`UnrollFactor|WarmupCount|TargetCount|JitTieringMode|ConsumeTasksSynchronously)$`,
	)
	// dotNetDerived matches the columns that only describe the time's distribution or compare rows.
	dotNetDerived = logs.Pattern(
		`^(?:Mean|Median|Error|StdDev|StdErr|Min|Max|Q1|Q3|P\d+|Rank|Place|Baseline|LogicalGroup|Iterations|` +
			`MValue|Skewness|Kurtosis|CI.*|` +
			`.*Ratio|RatioSD|Scaled.*|MannWhitney.*|Welch.*|t-test.*)$`,
	)
	dotNetReport = logs.Pattern(`(?:^|[\\/\s])((?:[\w.]+\.)?[A-Z][^\\/\s]*)-report(?:-\w+)?\.(?:csv|md|html)$`)
	dotNetCPU    = logs.Pattern(`^(.+?),? \d+ CPU, \d+ logical`)
)

// dotNetFigures is the column at which a summary's figures begin, or -1.
func dotNetFigures(titles []string) int {
	return slices.IndexFunc(titles, func(title string) bool {
		name, _ := quantity.CutUnit(title)
		return name == "Mean" || name == "Median"
	})
}

func isDotNetHeader(titles []string) bool {
	method := slices.Index(titles, "Method")
	return method >= 0 && dotNetFigures(titles) > method
}

func readDotNetCSV(s *sheet.Sheet, content string) {
	readDotNetSummaries(s, content, table.Find(content, table.CSV, "Method", isDotNetHeader))
}

func readDotNetTable(s *sheet.Sheet, content string) {
	readDotNetSummaries(s, content, table.Find(content, table.Markdown, "Method", isDotNetHeader))
}

// readDotNetSummaries takes each table's class from the report's file name, which the console prints above the table.
func readDotNetSummaries(s *sheet.Sheet, content string, tables []*table.Table) {
	class, seen := dotNetClass(filepath.Base(s.Name)), sheet.Namesakes{}
	for number, line := range logs.Lines(content) {
		if len(tables) == 0 {
			return
		}
		_, runtime, ok := strings.Cut(line, "[Host]")
		if number == tables[0].Line {
			if class != "" {
				clear(seen) // the same class again is a repeat
			}
			readDotNetSummary(s, tables[0], class, seen)
			tables, class = tables[1:], ""
		} else if strings.Contains(line, "-report") {
			class = cmp.Or(dotNetClass(line), class)
		} else if ok {
			runtime, _, _ = strings.Cut(strings.TrimLeft(runtime, " :"), " (")
			s.Note(bench.ContextToolchain, runtime)
		} else if strings.Contains(line, " logical") {
			match := dotNetCPU().FindStringSubmatch(line)
			if match != nil {
				s.Note(bench.ContextCPU, match[1])
			}
		}
	}
}

func dotNetClass(path string) string {
	match := dotNetReport().FindStringSubmatch(path)
	if match != nil && !strings.HasPrefix(match[1], "BenchmarkRun-") {
		return match[1]
	}
	return ""
}

func readDotNetSummary(s *sheet.Sheet, t *table.Table, class string, seen sheet.Namesakes) {
	first := dotNetFigures(t.Titles)
	t.Settle(func(column int) bool { return column >= first })
	t.Notation = cmp.Or(t.Notation, quantity.Point) // the default culture
	for _, row := range t.Rows {
		if t.Cell(row, "Method") == "" || row.Cell(first) == "" {
			continue
		}
		id := seen.Distinct(dotNetRowCase(t, row, first, class))
		_, stated := quantity.CutUnit(t.Titles[first])
		mean, unit, ok := quantity.ParseFigure(withUnit(row.Cell(first), stated), t.Notation, quantity.ParseBinaryUnit)
		switch {
		case quantity.Missing(row.Cell(first)):
			s.Fail(row.Line, id, "")
		case !ok || unit.Base != bench.Nanoseconds:
			s.Fail(row.Line, id, fmt.Sprintf("%.40q is not a time with a unit", row.Cell(first)))
		default:
			s.Add(id, bench.MetricTime, unit, mean)
			for i := first + 1; i < len(t.Titles); i++ {
				addDotNetColumn(s, id, t.Titles[i], row.Cell(i), t.Notation)
			}
		}
	}
}

// withUnit gives a bare number the unit from its column's title.
func withUnit(cell, stated string) string {
	number, unit := quantity.Split(cell)
	if unit == "" {
		return number + " " + stated
	}
	return cell
}

func dotNetRowCase(t *table.Table, row table.Row, first int, class string) sheet.Case {
	var parameters, settings []string
	for i, title := range t.Titles[:first] {
		switch cell := row.Cell(i); {
		case title == "Method" || title == "Type" || title == "Namespace" || title == "Job" || cell == "" || cell == "?":
		case title == "Categories" || dotNetSetting().MatchString(title):
			settings = append(settings, title+"="+cell)
		default:
			parameters = append(parameters, title+"="+cell)
		}
	}
	own := t.Cell(row, "Type")
	if own != "" {
		class = sheet.JoinNames(".", t.Cell(row, "Namespace"), own)
	}
	method := t.Cell(row, "Method")
	if len(method) > 2 && method[0] == '\'' && method[len(method)-1] == '\'' {
		method = method[1 : len(method)-1]
	}
	return sheet.Case{
		Class: class,
		Name:  sheet.WithParameters(sheet.JoinNames(".", class, method), parameters),
		Job:   dotNetJob(t.Cell(row, "Job"), settings),
	}
}

func addDotNetColumn(s *sheet.Sheet, id sheet.Case, title, cell string, notation quantity.Notation) {
	name, stated := quantity.CutUnit(title)
	if name == "" || dotNetDerived().MatchString(name) {
		return
	}
	metric := dotNetMetric(name)
	switch {
	case stated != "":
	case metric == bench.MetricAllocBytes:
		stated = "B"
	case strings.Contains(name, "/") && !strings.HasSuffix(name, "Op"):
		stated = name
	default:
		stated = "count"
	}
	if cell == "-" { // zero, where other tools mean "unknown"
		cell = "0"
	}
	value, unit, ok := quantity.ParseFigure(withUnit(cell, stated), notation, quantity.ParseBinaryUnit)
	if ok {
		if unit.Base == bench.Count {
			unit.Better = quantity.DirectionOf(name, bench.Lower)
		}
		s.Add(id, metric, unit, value)
	}
}
