package format

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

func isDotNetJSON(n node) bool {
	return n.has("Benchmarks") && (n.has("HostEnvironmentInfo") || n.get("Benchmarks").item(0).has("Statistics"))
}

func readDotNetJSON(s *sheet, n node) {
	cpu := n.get("HostEnvironmentInfo", "ProcessorName")
	s.note(bench.ContextCPU, cmp.Or(cpu.text("Value"), cpu.Str))
	s.note(bench.ContextToolchain, n.text("HostEnvironmentInfo", "RuntimeVersion"))
	seen := namesakes{}
	for b := range n.get("Benchmarks").items() {
		id := seen.distinct(dotNetCase(b))
		statistics := b.get("Statistics").indexed()
		if !finite(statistics.number("Mean")) {
			s.failed(0, id.name, "")
			continue
		}
		s.add(id, bench.MetricTime, inNanoseconds, statistics.number("Mean"), dotNetLaunches(b, statistics.get("OriginalValues").numbers())...)
		allocated := b.number("Memory", "BytesAllocatedPerOperation")
		for metric := range b.get("Metrics").items() {
			descriptor := metric.get("Descriptor").indexed()
			if descriptor.text("Id") == "Allocated Memory" {
				allocated = metric.number("Value")
			} else {
				s.add(id, dotNetMetric(descriptor.text("DisplayName")), dotNetUnit(descriptor), metric.number("Value"))
			}
		}
		s.add(id, bench.MetricAllocBytes, inBytes, allocated)
	}
}

func dotNetCase(b node) caseID {
	class := joinNames(".", b.text("Namespace"), b.text("Type"))
	name, parameters := b.text("FullName"), b.text("Parameters")
	if parameters != "" && !strings.HasSuffix(name, ")") {
		name = withParameters(joinNames(".", class, b.text("Method")), strings.Split(parameters, "&"))
	}
	// DisplayInfo is "Type.Title: Job(Setting=Value, ...) [Parameter=Value, ...]".
	display := b.text("DisplayInfo")
	_, job, found := strings.Cut(display, b.text("MethodTitle")+": ")
	if !found {
		_, job, _ = strings.Cut(display, ": ")
	}
	if key, _, _ := strings.Cut(parameters, "="); key != "" {
		job, _, _ = strings.Cut(job, " ["+key+"=")
	}
	job, settings, _ := strings.Cut(strings.TrimSuffix(job, ")"), "(")
	return caseID{class, cmp.Or(name, joinNames(".", class, b.text("Method"))), dotNetJob(job, strings.Split(settings, ", "))}
}

var dotNetRandomJob = pattern(`^Job-[A-Z]{6}$`)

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
	return jobOf(parts...)
}

// dotNetLaunches groups the results by process, if the report has the measurements to tell.
func dotNetLaunches(b node, values []float64) [][]float64 {
	var launches [][]float64
	launch := 0.0
	for m := range b.get("Measurements").items() {
		if m.text("IterationStage") != "Result" && m.text("IterationMode") != "Result" {
			continue
		}
		if launches == nil || m.number("LaunchIndex") > launch {
			launches, launch = append(launches, nil), m.number("LaunchIndex")
		}
		launches[len(launches)-1] = append(launches[len(launches)-1], m.number("Nanoseconds")/m.number("Operations"))
	}
	if len(launches) > 1 || len(values) == 0 {
		return launches
	}
	return [][]float64{values}
}

func dotNetUnit(descriptor node) quantity.Unit {
	unit := inCounts
	switch descriptor.text("UnitType") {
	case "1", "Time":
		unit = inNanoseconds
	case "2", "3", "Size", "CodeSize":
		unit = inBytes
	}
	if descriptor.get("TheGreaterTheBetter").Bool() {
		unit.Better = bench.Higher
	}
	return unit
}

var dotNetGeneration = pattern(`^Gen ?(\d)`)

// dotNetMetric gives a column the same name in every version and report.
func dotNetMetric(title string) string {
	if match := dotNetGeneration().FindStringSubmatch(title); match != nil {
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
	return labelName(title)
}
