package reader

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
	"stepwatch/internal/stats"
)

func init() {
	registerText("jmh-text", bench.HarnessJMH, readJMHText, "Units", "# Benchmark: ")
}

// jmhLog reads JMH's console. The closing table has every score; the blocks
// before it, where they were kept, have the full names and the iterations.
type jmhLog struct {
	*sheet.Sheet
	mode, threads, options, vm string
	blocks                     []*jmhBlock
	// unclaimed holds the blocks that no row has matched, and claimed those of this table's rows.
	unclaimed map[string][]*jmhBlock
	claimed   map[string]*jmhBlock
	columns   []jmhColumn
	inTable   bool
	measuring bool // the last iteration was no warm-up
	awaiting  bool // an iteration's line was interrupted before its score
}

type jmhBlock struct {
	jmhCase
	line  int
	unit  string
	forks map[string][][]float64 // by secondary metric
	fork  int
	// tabled is set once a table has followed the block, and matched if that has a row for it.
	tabled, matched bool
	failed          bool
}

type jmhColumn struct {
	name string
	end  int
}

var (
	jmhHeader = logs.Pattern(
		`^\s*Benchmark\s.*\bMode\s+(?:Thr\s+)?(?:(?:Cnt|Count|Samples)\s+)?(?:Sec\s+)?(?:Score|Mean)\s.*Units$`,
	)
	jmhParameter = logs.Pattern(`\((\S+)\)`)
	jmhRow       = logs.Pattern(`^\s*(\S+)\s(.*\s)?(thrpt|avgt|sample|ss)\s+([^\sA-MO-Za-z].*\s\S+)$`)
	jmhIteration = logs.Pattern(`(?:^|\s)((?:[^\s\d]+ )?\d[^\s]*) (?:\S*\(99.9%\) \S+ )?(ops/\w+|\w+/op)$`)
	jmhSecondary = logs.Pattern(`^ {10,}(\S+): +(\d[\d.,]*) \S+/\S+$`)
	jmhPair      = logs.Pattern(`(?:^\(|, )([\w$]+) = `)
)

func readJMHText(s *sheet.Sheet, content string) {
	r := &jmhLog{Sheet: s, unclaimed: map[string][]*jmhBlock{}, claimed: map[string]*jmhBlock{}}
	for number, line := range logs.Lines(content) {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, "# "):
			r.readSetting(number, trimmed)
		case strings.HasSuffix(line, "Units") && jmhHeader().MatchString(line):
			r.startTable(line)
		case r.inTable:
			r.readRow(number, line)
		case len(r.blocks) > 0:
			r.readProgress(line, r.blocks[len(r.blocks)-1])
		}
	}
	for _, block := range r.blocks {
		samples := slices.Concat(block.forks[""]...)
		if block.failed || !block.matched && len(samples) == 0 {
			s.Fail(block.line, block.id(), "")
		} else if !block.matched {
			addJMH(s, block.jmhCase, "", block.unit, stats.Mean(samples), block.forks[""]...)
		}
	}
}

func (r *jmhLog) readSetting(number int, line string) {
	key, value, _ := strings.Cut(line[len("# "):], ":")
	value = strings.TrimSpace(value)
	switch key {
	case "VM version":
		r.vm = value
		parts := strings.Split(value, ", ")
		if len(parts) == 3 {
			r.vm = parts[1] + " " + parts[2]
		}
		r.Note(bench.ContextToolchain, r.vm)
	case "VM options":
		r.options = strings.TrimPrefix(value, "<none>")
	case "Threads":
		r.threads, _ = logs.CutField(value)
	case "Benchmark mode":
		word, _ := logs.CutField(value)
		r.mode = map[string]string{"Throughput,": "thrpt", "Average": "avgt", "Sampling": "sample", "Single": "ss"}[word]
	case "Benchmark":
		if r.mode == "" {
			break // a heading in other text
		}
		job := sheet.JobOf(append([]string{"threads=" + r.threads, r.vm}, strings.Fields(r.options)...)...)
		r.blocks = append(
			r.blocks,
			&jmhBlock{jmhCase: jmhCase{value, r.mode, nil, job}, line: number, forks: map[string][][]float64{}},
		)
		r.inTable = false
	case "Parameters":
		if len(r.blocks) > 0 {
			r.blocks[len(r.blocks)-1].parameters = jmhParameters(value)
		}
	case "Fork", "Warmup Fork":
		if len(r.blocks) > 0 {
			r.blocks[len(r.blocks)-1].fork++
		}
		r.measuring = key == "Fork"
	}
	r.awaiting = false
}

// jmhParameters reads "(size = 10, text = a, b)".
func jmhParameters(list string) []string {
	list = strings.TrimSuffix(list, ")")
	pairs := jmhPair().FindAllStringSubmatchIndex(list, -1)
	parameters := make([]string, len(pairs))
	for i, end := len(pairs)-1, len(list); i >= 0; i-- {
		parameters[i], end = list[pairs[i][2]:pairs[i][3]]+"="+list[pairs[i][1]:end], pairs[i][0]
	}
	return parameters
}

func (r *jmhLog) readProgress(line string, block *jmhBlock) {
	if strings.HasSuffix(line, "<failure>") || strings.HasPrefix(line, "<forked VM failed") {
		block.failed = true
	}
	if strings.HasPrefix(strings.TrimSpace(line), "Iteration ") && (r.measuring || block.fork == 0) {
		r.awaiting = true
	}
	if r.awaiting {
		match := jmhIteration().FindStringSubmatch(line)
		if match != nil {
			block.record("", jmhNumber(match[1]))
			block.unit, r.awaiting = match[2], false
		}
	} else if strings.HasPrefix(line, "          ") && block.hasIteration() {
		match := jmhSecondary().FindStringSubmatch(line)
		if match != nil {
			_, secondary := cutJMHName(block.method + ":" + match[1])
			block.record(jmhSecondaryName(secondary), jmhNumber(match[2]))
		}
	}
}

// hasIteration reports whether the current fork is past its warm-up.
func (b *jmhBlock) hasIteration() bool { return len(b.forks[""]) > b.fork }

func (b *jmhBlock) record(secondary string, value float64) {
	const maxForks = 10_000
	b.fork = min(b.fork, maxForks)
	forks := b.forks[secondary]
	if len(forks) <= b.fork {
		if secondary != "" && len(b.forks) > table.MaxColumns {
			return
		}
		forks = append(forks, make([][]float64, b.fork+1-len(forks))...)
	}
	forks[b.fork] = append(forks[b.fork], value)
	b.forks[secondary] = forks
}
