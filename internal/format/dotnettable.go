package format

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

var (
	// dotNetSetting matches the columns that describe a job; any other before the figures is a parameter.
	dotNetSetting = pattern(`^(?:AnalyzeLaunchVariance|EvaluateOverhead|Max(?:Absolute|Relative)Error|MaxStdErrRelative|MinInvokeCount|MinIterationTime|` +
		`OutlierMode|RemoveOutliers|Affinity|EnvironmentVariables|Jit|LargeAddressAware|Platform|PowerPlanMode|Runtime|AllowVeryLargeObjects|Concurrent|` +
		`CpuGroups|Force|HeapAffinitizeMask|HeapCount|NoAffinitize|RetainVm|Server|Arguments|BuildConfiguration|Clock|EngineFactory|NuGetReferences|` +
		`Toolchain|IsMutator|IsBaseline|InvocationCount|(?:Max|Min)?(?:Warmup|Target)?IterationCount|IterationTime|LaunchCount|MemoryRandomization|RunStrategy|` +
		`UnrollFactor|WarmupCount|TargetCount|JitTieringMode|ConsumeTasksSynchronously)$`)
	// dotNetDerived matches the columns that only describe the time's distribution or compare rows.
	dotNetDerived = pattern(`^(?:Mean|Median|Error|StdDev|StdErr|Min|Max|Q1|Q3|P\d+|Rank|Place|Baseline|LogicalGroup|Iterations|MValue|Skewness|Kurtosis|CI.*|` +
		`.*Ratio|RatioSD|Scaled.*|MannWhitney.*|Welch.*|t-test.*)$`)
	dotNetReport = pattern(`(?:^|[\\/\s])((?:[\w.]+\.)?[A-Z][^\\/\s]*)-report(?:-\w+)?\.(?:csv|md|html)$`)
	dotNetCPU    = pattern(`^(.+?),? \d+ CPU, \d+ logical`)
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

func readDotNetCSV(s *sheet, content string) {
	readDotNetSummaries(s, content, findTables(content, csvSeparators, "Method", isDotNetHeader))
}

func readDotNetTable(s *sheet, content string) {
	readDotNetSummaries(s, content, findTables(content, markdownSeparators, "Method", isDotNetHeader))
}

// readDotNetSummaries takes each table's class from the report's file name, which the console prints above the table.
func readDotNetSummaries(s *sheet, content string, tables []*table) {
	class, seen := dotNetClass(filepath.Base(s.name)), namesakes{}
	for number, line := range lines(content) {
		if len(tables) == 0 {
			return
		}
		if number == tables[0].line {
			if class != "" {
				clear(seen) // the same class again is a repeat
			}
			readDotNetSummary(s, tables[0], class, seen)
			tables, class = tables[1:], ""
		} else if strings.Contains(line, "-report") {
			class = cmp.Or(dotNetClass(line), class)
		} else if _, runtime, ok := strings.Cut(line, "[Host]"); ok {
			runtime, _, _ = strings.Cut(strings.TrimLeft(runtime, " :"), " (")
			s.note(bench.ContextToolchain, runtime)
		} else if strings.Contains(line, " logical") {
			if match := dotNetCPU().FindStringSubmatch(line); match != nil {
				s.note(bench.ContextCPU, match[1])
			}
		}
	}
}

func dotNetClass(path string) string {
	if match := dotNetReport().FindStringSubmatch(path); match != nil && !strings.HasPrefix(match[1], "BenchmarkRun-") {
		return match[1]
	}
	return ""
}

func readDotNetSummary(s *sheet, t *table, class string, seen namesakes) {
	first := dotNetFigures(t.titles)
	t.settle(func(column int) bool { return column >= first })
	t.notation = cmp.Or(t.notation, quantity.Point) // the default culture
	for _, row := range t.rows {
		if t.cell(row, "Method") == "" || row.cell(first) == "" {
			continue
		}
		id := seen.distinct(dotNetRowCase(t, row, first, class))
		_, stated := quantity.CutUnit(t.titles[first])
		mean, unit, ok := parseFigure(withUnit(row.cell(first), stated), t.notation, quantity.ParseBinaryUnit)
		switch {
		case quantity.Missing(row.cell(first)):
			s.failed(row.line, id.name, "")
		case !ok || unit.Base != bench.Nanoseconds:
			s.warn(row.line, "left out %.300s: %.40q is not a time with a unit", id.name, row.cell(first))
		default:
			s.add(id, bench.MetricTime, unit, mean)
			for i := first + 1; i < len(t.titles); i++ {
				addDotNetColumn(s, id, t.titles[i], row.cell(i), t.notation)
			}
		}
	}
}

// withUnit gives a bare number the unit from its column's title.
func withUnit(cell, stated string) string {
	if number, unit := quantity.Split(cell); unit == "" {
		return number + " " + stated
	}
	return cell
}

func dotNetRowCase(t *table, row tableRow, first int, class string) caseID {
	var parameters, settings []string
	for i, title := range t.titles[:first] {
		switch cell := row.cell(i); {
		case title == "Method" || title == "Type" || title == "Namespace" || title == "Job" || cell == "" || cell == "?":
		case title == "Categories" || dotNetSetting().MatchString(title):
			settings = append(settings, title+"="+cell)
		default:
			parameters = append(parameters, title+"="+cell)
		}
	}
	if own := t.cell(row, "Type"); own != "" {
		class = joinNames(".", t.cell(row, "Namespace"), own)
	}
	method := t.cell(row, "Method")
	if len(method) > 2 && method[0] == '\'' && method[len(method)-1] == '\'' {
		method = method[1 : len(method)-1]
	}
	return caseID{class, withParameters(joinNames(".", class, method), parameters), dotNetJob(t.cell(row, "Job"), settings)}
}

func addDotNetColumn(s *sheet, id caseID, title, cell string, notation quantity.Notation) {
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
	if value, unit, ok := parseFigure(withUnit(cell, stated), notation, quantity.ParseBinaryUnit); ok {
		if unit.Base == bench.Count {
			unit.Better = quantity.DirectionOf(name, bench.Lower)
		}
		s.add(id, metric, unit, value)
	}
}
