package format

import (
	"iter"
	"slices"
	"strings"
)

// textFormat reads console output or a table. A log may hold several, so each
// format whose marker is in the content gets to read it.
type textFormat struct {
	name, harness string
	markers       []string
	read          func(*sheet, string)
}

// jsonFormat reads all the JSON documents of an input that it recognises.
type jsonFormat struct {
	name, harness string
	recognise     func(node) bool
	read          func(*sheet, iter.Seq[node])
}

const (
	formatGoText    = "go-text"
	formatCatch2XML = "catch2-xml"
	formatASV       = "asv"
	// formatCriterion is the folder target/criterion.
	formatCriterion = "criterion"
	formatDataJS    = "gab-datajs"
)

func textFormats() []textFormat {
	return []textFormat{
		{"jmh-text", harnessJMH, []string{"Units", "# Benchmark: "}, readJMHText},
		{"jmh-csv", harnessJMH, []string{"Threads", "THREADS", "threads"}, readJMHCSV},
		{"benchmarkdotnet-table", harnessDotNet, []string{"Method"}, readDotNetTable},
		{"benchmarkdotnet-csv", harnessDotNet, []string{"Method"}, readDotNetCSV},
		{"google-benchmark-text", harnessGoogle, []string{"Iterations", " ns  ", " us  ", " ms  "}, readGoogleText},
		{"google-benchmark-csv", harnessGoogle, []string{"real_time", "REAL_TIME", "Real Time"}, readGoogleCSV},
		{"catch2-text", harnessCatch2, []string{"benchmark name  "}, readCatch2Text},
		{formatCatch2XML, harnessCatch2, []string{"<BenchmarkResults"}, readCatch2XML},
		{"criterion-text", harnessCriterion, []string{"time: "}, readCriterionText},
		{"criterion-csv", harnessCriterion, []string{"iteration_count"}, readCriterionCSV},
		{"libtest", harnessLibtest, []string{"bench: ", "bench:\t"}, readLibtest},
		{"iai-callgrind", harnessIai, []string{"Instructions: ", "|N/A", "(No change)", "x]"}, readIai},
		{"pytest-benchmark-text", harnessPytest, []string{"Name (time in "}, readPytestText},
		{"pyperf-text", "pyperf", []string{"Mean +- std dev: "}, readPyperfText},
		{"asv-text", harnessASV, []string{"%] ··· "}, readASVText},
		{"benchmarkjs", "benchmarkjs", []string{" ops/sec"}, readBenchmarkJS},
		{"tinybench", "tinybench", tinybenchMeans, readTinybench},
		{"mitata", "mitata", []string{"(min … max)"}, readMitata},
		{"vitest-text", harnessVitest, []string{"p995"}, readVitestText},
		{"hyperfine-text", "hyperfine", []string{"Time (mean ", "Time (abs "}, readHyperfineText},
		{"hyperfine-table", "hyperfine", []string{"stddev", "Mean ["}, readHyperfineTable},
		{"perf-stat-text", "perf-stat", []string{"Performance counter stats for"}, readPerfText},
		{"perf-stat-csv", "perf-stat", []string{",,", ";;", "\t\t", "msec"}, readPerfCSV},
		{"wrk", "wrk", []string{"Requests/sec:"}, readWrk},
		{"vegeta-text", "vegeta", []string{"[total, rate"}, readVegetaText},
		{"k6-text", "k6", []string{": avg="}, readK6Text},
		{"hyperfoil-text", "hyperfoil", []string{"PHASE  "}, readHyperfoilText},
	}
}

// jsonFormats lists those with the loosest shape last.
func jsonFormats() []jsonFormat {
	return []jsonFormat{
		{"go-json", harnessGo, isGoEvent, readGoJSON},
		{"jmh-json", harnessJMH, isJMHJSON, each(readJMHJSON)},
		{"benchmarkdotnet-json", harnessDotNet, isDotNetJSON, each(readDotNetJSON)},
		{"google-benchmark-json", harnessGoogle, isGoogleJSON, each(readGoogleJSON)},
		{"criterion-messages", harnessCriterion, isCriterionMessage, each(readCriterionMessage)},
		{"criterion-estimates", harnessCriterion, isCriterionEstimates, each(readCriterionEstimates)},
		{"criterion-sample", harnessCriterion, isCriterionSample, each(readCriterionSample)},
		{"libtest-json", harnessLibtest, isLibtestEvent, each(readLibtestEvent)},
		{"iai-callgrind-json", harnessIai, isIaiJSON, each(readIaiJSON)},
		{"pytest-benchmark", harnessPytest, isPytestJSON, each(readPytestJSON)},
		{"pyperf", "pyperf", isPyperfJSON, each(readPyperfJSON)},
		{formatASV, harnessASV, isASVResult, each(readASVFile)},
		{"vitest", harnessVitest, isVitestJSON, each(readVitestJSON)},
		{"julia", "julia", isJuliaJSON, each(readJuliaJSON)},
		{"hyperfine", "hyperfine", isHyperfineJSON, each(readHyperfineJSON)},
		{"perf-stat-json", "perf-stat", isPerfJSON, each(readPerfJSON)},
		{"vegeta-json", "vegeta", isVegetaJSON, readVegetaJSON},
		{"k6", "k6", isK6JSON, each(readK6JSON)},
		{"hyperfoil-json", "hyperfoil", isHyperfoilJSON, each(readHyperfoilJSON)},
		{formatDataJS, "", isDataJS, each(readDataJS)},
		{formatCustom, "", isCustomJSON, each(readCustomJSON)},
		{formatCustomBigger, "", isCustomJSON, each(readCustomJSON)},
		{formatCustomSmaller, "", isCustomJSON, each(readCustomJSON)},
		{"bencher-bmf", "", isBMF, each(readBMF)},
	}
}

func each(read func(*sheet, node)) func(*sheet, iter.Seq[node]) {
	return func(s *sheet, documents iter.Seq[node]) {
		for document := range documents {
			read(s, document)
		}
	}
}

// Names lists the formats that Options.Format takes.
func Names() []string {
	names := []string{formatGoText, formatCSV, formatCriterion}
	for _, format := range textFormats() {
		names = append(names, format.name)
	}
	for _, format := range jsonFormats() {
		names = append(names, format.name)
	}
	slices.Sort(names)
	return names
}

// readContent tries JSON, then console output and the harnesses' tables, and last a CSV with a column for each benchmark.
func (s *sheet) readContent(content string) error {
	rest, malformed := s.readDocuments(plainConsole(content))
	if malformed != nil && malformed.certain {
		return s.errorAt(malformed.line, "%s", malformed.cause)
	}
	s.readText(rest)
	if line := longLine(rest); line > 0 && malformed == nil && !slices.Contains(s.formats, formatCatch2XML) {
		s.warn(line, "left out lines longer than the limit of %d MiB", MaxLineBytes>>20)
	}
	if len(s.cases) > 0 || len(s.histories) > 0 || len(s.warnings) > 0 {
		return nil
	}
	if layout := findLayout(content[:min(len(content), 16*MaxLineBytes)], true); layout != nil && s.allows(formatCSV) {
		return s.readCSV(strings.NewReader(content), layout)
	}
	if malformed != nil {
		return s.errorAt(malformed.line, "%s", malformed.cause)
	}
	s.explainNothing(content)
	return nil
}

func (s *sheet) readText(content string) {
	if s.allows(formatGoText) && strings.Contains(content, "Benchmark") {
		s.begin(formatGoText, harnessGo)
		content = readGoText(s, content)
	}
	for _, format := range textFormats() {
		if s.allows(format.name) && slices.ContainsFunc(format.markers, func(marker string) bool { return strings.Contains(content, marker) }) {
			s.begin(format.name, format.harness)
			format.read(s, content)
		}
	}
}

// explainNothing names the cause where an input with no result has an evident one.
func (s *sheet) explainNothing(content string) {
	head := content[:min(len(content), headBytes)]
	first, _, _ := strings.Cut(strings.TrimSpace(head), "\n")
	switch {
	case strings.TrimSpace(content) == "":
		s.warn(0, "the file is empty")
	case strings.Contains(head, "\x00"):
		s.warn(0, "this is binary data, or UTF-16 with no byte-order mark; save it as UTF-8")
	case strings.HasPrefix(head, "version https://git-lfs"):
		s.warn(0, "this is a Git LFS pointer; fetch the file with 'git lfs pull'")
	case strings.Contains(first, `"type":"Metric"`):
		s.warn(0, "this is the stream of k6's --out json; save the summary with --summary-export")
	case strings.Contains(head, "task-clock") || strings.Contains(head, ",,cycles") || strings.Contains(head, ",,instructions"):
		s.warn(0, "this looks like perf stat's counts for each interval, CPU or thread; only its totals are read")
	case s.only == formatCSV || s.only == "" && strings.HasSuffix(strings.ToLower(s.name), ".csv"):
		s.warn(1, "a CSV needs a header with the columns benchmark and value, and commit for a history; found %.100q", strings.TrimSpace(first))
	}
}
