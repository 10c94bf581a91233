package reader

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerJSON("benchmarkdotnet-json", bench.HarnessDotNet, isDotNetJSON, readDotNetJSON)
}

func isDotNetJSON(n jsondoc.Node) bool {
	return n.Has("Benchmarks") && (n.Has("HostEnvironmentInfo") || n.Get("Benchmarks").Item(0).Has("Statistics"))
}

func readDotNetJSON(s *sheet.Sheet, n jsondoc.Node) {
	cpu := n.Get("HostEnvironmentInfo", "ProcessorName")
	s.Note(bench.ContextCPU, cmp.Or(cpu.Text("Value"), cpu.Str))
	s.Note(bench.ContextToolchain, n.Text("HostEnvironmentInfo", "RuntimeVersion"))
	seen := sheet.Namesakes{}
	for b := range n.Get("Benchmarks").Items() {
		id := seen.Distinct(dotNetCase(b))
		statistics := b.Get("Statistics").Indexed()
		if !quantity.Finite(statistics.Number("Mean")) {
			s.Fail(0, id, "")
			continue
		}
		s.Add(
			id,
			bench.MetricTime,
			quantity.InNanoseconds,
			statistics.Number("Mean"),
			dotNetLaunches(b, statistics.Get("OriginalValues").Numbers())...)
		allocated := b.Number("Memory", "BytesAllocatedPerOperation")
		for metric := range b.Get("Metrics").Items() {
			descriptor := metric.Get("Descriptor").Indexed()
			if descriptor.Text("Id") == "Allocated Memory" {
				allocated = metric.Number("Value")
			} else {
				s.Add(id, dotNetMetric(descriptor.Text("DisplayName")), dotNetUnit(descriptor), metric.Number("Value"))
			}
		}
		s.Add(id, bench.MetricAllocBytes, quantity.InBytes, allocated)
	}
}

func dotNetCase(b jsondoc.Node) sheet.Case {
	class := sheet.JoinNames(".", b.Text("Namespace"), b.Text("Type"))
	name, parameters := b.Text("FullName"), b.Text("Parameters")
	if parameters != "" && !strings.HasSuffix(name, ")") {
		name = sheet.WithParameters(sheet.JoinNames(".", class, b.Text("Method")), strings.Split(parameters, "&"))
	}
	// DisplayInfo is "Type.Title: Job(Setting=Value, ...) [Parameter=Value, ...]".
	display := b.Text("DisplayInfo")
	_, job, found := strings.Cut(display, b.Text("MethodTitle")+": ")
	if !found {
		_, job, _ = strings.Cut(display, ": ")
	}
	key, _, _ := strings.Cut(parameters, "=")
	if key != "" {
		job, _, _ = strings.Cut(job, " ["+key+"=")
	}
	job, settings, _ := strings.Cut(strings.TrimSuffix(job, ")"), "(")
	return sheet.Case{
		Class: class,
		Name:  cmp.Or(name, sheet.JoinNames(".", class, b.Text("Method"))),
		Job:   dotNetJob(job, strings.Split(settings, ", ")),
	}
}

var dotNetRandomJob = logs.Pattern(`^Job-[A-Z]{6}$`)

// dotNetJob leaves out a generated job name, which differs from run to run.
func dotNetJob(name string, settings []string) string {
	var parts []string
	if len(settings) == 0 || !dotNetRandomJob().MatchString(name) {
		parts = append(parts, name)
	}
	for _, setting := range settings {
		if !strings.HasSuffix(setting, "="+name) {
			parts = append(parts, setting)
		}
	}
	return sheet.JobOf(parts...)
}

// dotNetLaunches groups the results by process, if the report has the measurements to tell.
func dotNetLaunches(b jsondoc.Node, values []float64) [][]float64 {
	var launches [][]float64
	launch := 0.0
	for m := range b.Get("Measurements").Items() {
		if m.Text("IterationStage") != "Result" && m.Text("IterationMode") != "Result" {
			continue
		}
		if launches == nil || m.Number("LaunchIndex") > launch {
			launches, launch = append(launches, nil), m.Number("LaunchIndex")
		}
		launches[len(launches)-1] = append(launches[len(launches)-1], m.Number("Nanoseconds")/m.Number("Operations"))
	}
	if len(launches) > 1 || len(values) == 0 {
		return launches
	}
	return [][]float64{values}
}

func dotNetUnit(descriptor jsondoc.Node) quantity.Unit {
	unit := quantity.InCounts
	switch descriptor.Text("UnitType") {
	case "1", "Time":
		unit = quantity.InNanoseconds
	case "2", "3", "Size", "CodeSize":
		unit = quantity.InBytes
	}
	if descriptor.Get("TheGreaterTheBetter").Bool() {
		unit.Better = bench.Higher
	}
	return unit
}

var dotNetGeneration = logs.Pattern(`^Gen ?(\d)`)

// dotNetMetric gives a column the same name in every version and report.
func dotNetMetric(title string) string {
	match := dotNetGeneration().FindStringSubmatch(title)
	if match != nil {
		return "gen" + match[1] + "_per_1000_ops"
	}
	switch title {
	case "Allocated", "Allocated Memory/Op", "Bytes Allocated/Op":
		return bench.MetricAllocBytes
	case "Op/s":
		return bench.MetricThroughput
	case "InstructionRetired/Op":
		return bench.MetricInstructions
	}
	return table.LabelName(title)
}
