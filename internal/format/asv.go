package format

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// asvCatalogue is what benchmarks.json says of each benchmark.
type asvCatalogue map[string]asvBenchmark

type asvBenchmark struct{ unit, version string }

func newASVCatalogue(n node) asvCatalogue {
	catalogue := asvCatalogue{}
	for name, b := range n.fields() {
		catalogue[name] = asvBenchmark{b.text("unit"), b.text("version")}
	}
	return catalogue
}

func isASVResult(n node) bool { return n.has("commit_hash") && n.get("results").IsObject() }

func readASVFile(s *sheet, n node) {
	s.addASVResults(n, newASVCatalogue(s.beside(s.name, filepath.Join("..", "benchmarks.json"))))
}

// addASVResults reads one commit's results in one environment, in either version of the file.
func (s *sheet) addASVResults(n node, catalogue asvCatalogue) {
	var columns []string
	for column := range n.get("result_columns").items() {
		columns = append(columns, column.String())
	}
	versions := map[string]string{}
	for name, version := range n.get("benchmark_version").fields() {
		versions[name] = version.String()
	}
	s.note(bench.ContextCPU, n.text("params", "cpu"))
	s.note(bench.ContextKernel, n.text("params", "os"))
	for name, row := range n.get("results").fields() {
		result, parameters, samples, version := row, node{}, node{}, versions[name]
		if row.IsObject() {
			result, parameters, samples = row.get("result"), row.get("params"), row.get("samples")
		} else if columns != nil {
			cells := slices.Collect(row.items())
			cell := func(title string) node {
				if at := slices.Index(columns, title); at >= 0 && at < len(cells) {
					return cells[at]
				}
				return node{}
			}
			result, parameters, samples, version = cell("result"), cell("params"), cell("samples"), cell("version").String()
		}
		// Results of a benchmark's earlier code are not comparable, so they form a series of their own.
		suffix := ""
		if current := catalogue[name].version; s.inHistory && current != "" && version != "" && version != current {
			suffix = " [version " + version[:min(len(version), 8)] + "]"
		}
		s.addASVCases(name, suffix, catalogue[name].unit, result, parameters, samples)
	}
}

func (s *sheet) addASVCases(name, suffix, stated string, result, parameters, samples node) {
	metric, unit := asvUnit(name, stated)
	var axes [][]node
	for axis := range parameters.items() {
		axes = append(axes, slices.Collect(axis.items()))
	}
	values, repeats := slices.Collect(result.items()), slices.Collect(samples.items())
	if !result.IsArray() {
		values, repeats, axes = []node{result}, []node{samples}, nil
	}
	seen := namesakes{} // parameters may differ in nothing but their address
	for i, value := range values {
		id := seen.distinct(caseID{class: asvClass(name), name: withParameters(name, asvCombination(axes, i))})
		id.name += suffix
		var own []float64
		if i < len(repeats) {
			own = repeats[i].numbers()
		}
		if value.Type == gjson.Null && !s.inHistory { // NaN is a skipped case
			s.failed(0, id.name, "")
		}
		s.add(id, metric, unit, value.number(), own)
	}
}

// asvCombination is the index-th combination of parameters, the last of which varies fastest.
func asvCombination(axes [][]node, index int) []string {
	combination := make([]string, min(len(axes), maxColumns))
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
var asvAddress = pattern(` at 0x[0-9a-fA-F]+>`)

// asvUnit follows the prefix of the function's name, as asv does.
func asvUnit(name, stated string) (string, quantity.Unit) {
	function := strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
	switch {
	case strings.HasPrefix(function, "peakmem"):
		return bench.MetricMaxRSS, inBytes
	case strings.HasPrefix(function, "mem"):
		return "", inBytes
	case stated != "" && stated != "unit":
		return "", namedUnit(function, stated)
	case strings.HasPrefix(function, "track"):
		return "", namedUnit(function, "")
	}
	return "", inSeconds
}

var asvLine = pattern(`%\] ··(?: Benchmarking (\S+)|· (\S+) +(?:([\d.e+-]+)(?:±[\d.e+-]+)?(\S*)|(failed|ok|\d+/\d+ failed)))$`)

// readASVText reads the rounded figures that asv run prints for benchmarks without parameters.
func readASVText(s *sheet, content string) {
	environment := ""
	for number, line := range lines(content) {
		match := asvLine().FindStringSubmatch(line)
		switch {
		case match == nil:
		case match[1] != "":
			environment = match[1]
		case match[5] == "failed":
			s.failed(number, match[2], "")
		case match[5] != "" || strings.HasPrefix(match[2], "..."):
			s.warn(number, "left out %.300s, which the console does not show whole; read asv's result file instead", match[2])
		default:
			metric, unit := asvUnit(match[2], "")
			if unit.Base == bench.Nanoseconds {
				unit = quantity.ParseUnit(cmp.Or(match[4], "s"))
			} else {
				unit.Factor = cmp.Or(quantity.Prefix(match[4]), 1)
			}
			s.add(caseID{asvClass(match[2]), match[2], environment}, metric, unit, ungrouped(match[3]))
		}
	}
}

func asvClass(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

// asvRun describes a result file's run. The machine's name, Python and the requirements are its configuration.
func asvRun(n node) (timelineKey, bench.RunInfo) {
	labels := map[string]string{}
	for name, value := range n.get("params").fields() {
		if !slices.Contains([]string{"cpu", "os", "ram", "num_cpu"}, name) {
			labels[name] = value.String()
		}
	}
	for name, value := range n.get("env_vars").fields() {
		labels[name] = value.String()
	}
	return timelineKey{config: bench.NewConfig(labels)}, bench.RunInfo{Commit: bench.Commit{Hash: strings.Clone(n.text("commit_hash")), Time: unixMillis(n.get("date"))}}
}

func unixMillis(n node) time.Time {
	if millis := n.number(); millis > 0 && millis < 7e12 {
		return time.UnixMilli(int64(millis)).UTC()
	}
	return time.Time{}
}
