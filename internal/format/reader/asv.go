package reader

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/history"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

const formatASV = "asv"

func init() {
	registerText("asv-text", bench.HarnessASV, readASVText, "%] ··· ")
	registerJSON(formatASV, bench.HarnessASV, isASVResult, readASVFile)
}

// asvCatalogue is what benchmarks.json says of each benchmark.
type asvCatalogue map[string]asvBenchmark

type asvBenchmark struct{ unit, version string }

func newASVCatalogue(n jsondoc.Node) asvCatalogue {
	catalogue := asvCatalogue{}
	for name, b := range n.Fields() {
		catalogue[name] = asvBenchmark{b.Text("unit"), b.Text("version")}
	}
	return catalogue
}

func isASVResult(n jsondoc.Node) bool { return n.Has("commit_hash") && n.Get("results").IsObject() }

func readASVFile(s *sheet.Sheet, n jsondoc.Node) {
	s.Note("environment", n.Text("env_name"))
	addASVResults(s, n, newASVCatalogue(beside(s, s.Name, filepath.Join("..", "benchmarks.json"))))
}

// addASVResults reads one commit's results in one environment, in either version of the file.
func addASVResults(s *sheet.Sheet, n jsondoc.Node, catalogue asvCatalogue) {
	var columns []string
	for column := range n.Get("result_columns").Items() {
		columns = append(columns, column.String())
	}
	versions := map[string]string{}
	for name, version := range n.Get("benchmark_version").Fields() {
		versions[name] = version.String()
	}
	s.Note(bench.ContextCPU, n.Text("params", "cpu"))
	s.Note(bench.ContextKernel, n.Text("params", "os"))
	for name, row := range n.Get("results").Fields() {
		result, parameters, samples, version := row, jsondoc.Node{}, jsondoc.Node{}, versions[name]
		if row.IsObject() {
			result, parameters, samples = row.Get("result"), row.Get("params"), row.Get("samples")
		} else if columns != nil {
			cells := slices.Collect(row.Items())
			cell := func(title string) jsondoc.Node {
				at := slices.Index(columns, title)
				if at >= 0 && at < len(cells) {
					return cells[at]
				}
				return jsondoc.Node{}
			}
			result, parameters, samples, version = cell("result"), cell("params"), cell("samples"), cell("version").String()
		}
		// Results of a benchmark's earlier code are not comparable, so they form a series of their own.
		suffix := ""
		current := catalogue[name].version
		if s.InHistory && current != "" && version != "" && version != current {
			suffix = " [version " + version[:min(len(version), 8)] + "]"
		}
		addASVCases(s, name, suffix, catalogue[name].unit, result, parameters, samples)
	}
}

func addASVCases(s *sheet.Sheet, name, suffix, stated string, result, parameters, samples jsondoc.Node) {
	metric, unit := asvUnit(name, stated)
	var axes [][]jsondoc.Node
	for axis := range parameters.Items() {
		axes = append(axes, slices.Collect(axis.Items()))
	}
	values, repeats := slices.Collect(result.Items()), slices.Collect(samples.Items())
	if !result.IsArray() {
		values, repeats, axes = []jsondoc.Node{result}, []jsondoc.Node{samples}, nil
	}
	seen := sheet.Namesakes{} // parameters may differ in nothing but their address
	for i, value := range values {
		id := seen.Distinct(sheet.Case{Class: asvClass(name), Name: sheet.WithParameters(name, asvCombination(axes, i))})
		id.Name += suffix
		var own []float64
		if i < len(repeats) {
			own = repeats[i].Numbers()
		}
		if value.Type == gjson.Null {
			s.Fail(0, id, "")
		} else if !math.IsNaN(value.Number()) { // NaN is a skipped case
			s.Add(id, metric, unit, value.Number(), own)
		}
	}
}

// asvCombination is the index-th combination of parameters, the last of which varies fastest.
func asvCombination(axes [][]jsondoc.Node, index int) []string {
	combination := make([]string, min(len(axes), table.MaxColumns))
	for i := len(combination) - 1; i >= 0; i-- {
		if len(axes[i]) > 0 {
			combination[i] = axes[i][index%len(axes[i])].String()
			index /= len(axes[i])
		}
		if strings.Contains(combination[i], " at 0x") {
			combination[i] = asvAddress().ReplaceAllString(combination[i], ">")
		}
	}
	return combination
}

// asvAddress is the part of an object's repr that differs in every process.
var asvAddress = logs.Pattern(` at 0x[0-9a-fA-F]+>`)

// asvUnit follows the prefix of the function's name, as asv does.
func asvUnit(name, stated string) (string, quantity.Unit) {
	function := strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	switch {
	case strings.HasPrefix(function, "peakmem"):
		return bench.MetricMaxRSS, quantity.InBytes
	case strings.HasPrefix(function, "mem"):
		return "", quantity.InBytes
	case stated != "" && stated != "unit":
		return "", quantity.NamedUnit(function, stated)
	case strings.HasPrefix(function, "track"):
		return "", quantity.NamedUnit(function, "")
	}
	return "", quantity.InSeconds
}

var asvLine = logs.Pattern(
	`%\] ··(?: Benchmarking (\S+)|· (\S+) +(?:([\d.e+-]+)(?:±[\d.e+-]+)?(\S*)|(failed|ok|\d+/\d+ failed)))$`,
)

// readASVText reads the rounded figures that asv run prints for benchmarks without parameters.
func readASVText(s *sheet.Sheet, content string) {
	environment := ""
	for number, line := range logs.Lines(content) {
		match := asvLine().FindStringSubmatch(line)
		switch {
		case match == nil:
		case match[1] != "":
			environment = match[1]
		case match[5] == "failed":
			s.Fail(number, sheet.Case{Class: asvClass(match[2]), Name: match[2], Job: environment}, "")
		case match[5] != "" || strings.HasPrefix(match[2], "..."):
			s.Warn(number, "left out %.300s, which the console does not show whole; read asv's result file instead", match[2])
		default:
			metric, unit := asvUnit(match[2], "")
			if unit.Base == bench.Nanoseconds {
				unit = quantity.ParseUnit(cmp.Or(match[4], "s"))
			} else {
				unit.Factor = cmp.Or(quantity.Prefix(match[4]), 1)
			}
			s.Add(
				sheet.Case{Class: asvClass(match[2]), Name: match[2], Job: environment},
				metric,
				unit,
				quantity.Ungrouped(match[3]),
			)
		}
	}
}

func asvClass(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

// asvRun describes a result file's run. The machine's name, Python and the requirements are its configuration.
func asvRun(n jsondoc.Node) (history.Key, bench.RunInfo) {
	labels := map[string]string{}
	for name, value := range n.Get("params").Fields() {
		if !slices.Contains([]string{"cpu", "os", "ram", "num_cpu"}, name) {
			labels[name] = value.String()
		}
	}
	for name, value := range n.Get("env_vars").Fields() {
		labels[name] = value.String()
	}
	commit := bench.Commit{Hash: strings.Clone(n.Text("commit_hash")), Time: unixMillis(n.Get("date"))}
	return history.Key{Config: bench.NewConfig(labels)}, bench.RunInfo{Commit: commit}
}

func unixMillis(n jsondoc.Node) time.Time {
	millis := n.Number()
	if millis > 0 && millis < 7e12 {
		return time.UnixMilli(int64(millis)).UTC()
	}
	return time.Time{}
}

// asvNewest holds the result files of a folder's newest commit, one for each environment.
type asvNewest struct{ files []jsondoc.Node }

func (a *asvNewest) see(file jsondoc.Node) {
	switch {
	case a.files == nil || file.Text("commit_hash") == a.files[0].Text("commit_hash"):
		a.files = append(a.files, file)
	case file.Number("date") > a.files[0].Number("date"):
		a.files = []jsondoc.Node{file}
	}
}

// addFailures reports what the history has only as gaps.
func (a *asvNewest) addFailures(s *sheet.Sheet) {
	for _, file := range a.files {
		alone := sheet.New(s.Name, "")
		addASVResults(alone, file, nil)
		_, _, failures := alone.Results()
		key, _ := asvRun(file)
		job := history.JobOf(bench.RunInfo{Config: key.Config})
		for _, failure := range failures {
			function, _, _ := strings.Cut(failure.Benchmark, "(")
			s.Fail(0, sheet.Case{Class: asvClass(function), Name: failure.Benchmark, Job: job}, "")
		}
	}
}

func readASVFolder(s *sheet.Sheet, paths []string) error {
	s.Begin(formatASV, bench.HarnessASV)
	var histories history.Timelines
	var newest asvNewest
	catalogues := map[string]asvCatalogue{}
	for _, path := range paths {
		n, err := loadJSON(path)
		if err != nil {
			s.Warn(0, "left out %v", err)
		}
		if !isASVResult(n) {
			continue
		}
		if catalogues[filepath.Dir(path)] == nil {
			catalogues[filepath.Dir(path)] = newASVCatalogue(beside(s, path, filepath.Join("..", "benchmarks.json")))
		}
		run := s.RunSheet(bench.HarnessASV)
		addASVResults(run, n, catalogues[filepath.Dir(path)])
		key, info := asvRun(n)
		info.Context = run.Context
		histories.Get(key).AddSheet(info, run)
		s.Err = cmp.Or(s.Err, run.Err)
		newest.see(n)
	}
	if !s.WantHistory {
		newest.addFailures(s)
	}
	if len(histories.List) == 0 {
		s.Warn(0, "a folder must be Criterion's target/criterion or asv's results; name other result files one by one")
	}
	return history.AddTo(s, &histories)
}
