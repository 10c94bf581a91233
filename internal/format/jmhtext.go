package format

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// jmhLog reads JMH's console. The closing table has every score; the blocks
// before it, where they were kept, have the full names and the iterations.
type jmhLog struct {
	*sheet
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
}

type jmhColumn struct {
	name string
	end  int
}

var (
	jmhHeader    = pattern(`^\s*Benchmark\s.*\bMode\s+(?:Thr\s+)?(?:(?:Cnt|Samples)\s+)?(?:Score|Mean)\s.*Units$`)
	jmhParameter = pattern(`\((\S+)\)`)
	jmhRow       = pattern(`^\s*(\S+)\s(.*?)\b(thrpt|avgt|sample|ss)\s+(?:\d+\s+){0,2}?((?:[^\s\d]+ )?[^\s±]+)\s+(?:(?:[^\s\d]+\s*)?(?:\d*[.,]\d+|NaN)\s+)?(\S+)$`)
	jmhIteration = pattern(`(?:^|\s)((?:[^\s\d]+ )?\d[^\s]*) (?:\S*\(99.9%\) \S+ )?(ops/\w+|\w+/op)$`)
	jmhSecondary = pattern(`^ {10,}(\S+): +(\d[\d.,]*) \S+/\S+$`)
	jmhPair      = pattern(`(?:^\(|, )([\w$]+) = `)
)

func readJMHText(s *sheet, content string) {
	r := &jmhLog{sheet: s, unclaimed: map[string][]*jmhBlock{}, claimed: map[string]*jmhBlock{}}
	for number, line := range lines(content) {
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
		if samples := slices.Concat(block.forks[""]...); !block.matched && len(samples) > 0 {
			s.addJMH(block.jmhCase, "", block.unit, stats.Mean(samples), block.forks[""]...)
		} else if !block.matched {
			s.failed(block.line, block.id().name, "")
		}
	}
}

func (r *jmhLog) readSetting(number int, line string) {
	key, value, _ := strings.Cut(line[len("# "):], ":")
	value = strings.TrimSpace(value)
	switch key {
	case "VM version":
		r.vm = value
		if parts := strings.Split(value, ", "); len(parts) == 3 {
			r.vm = parts[1] + " " + parts[2]
		}
		r.note(bench.ContextToolchain, r.vm)
	case "VM options":
		r.options = strings.TrimPrefix(value, "<none>")
	case "Threads":
		r.threads, _ = cutField(value)
	case "Benchmark mode":
		word, _ := cutField(value)
		r.mode = map[string]string{"Throughput,": "thrpt", "Average": "avgt", "Sampling": "sample", "Single": "ss"}[word]
	case "Benchmark":
		job := jobOf(append([]string{"threads=" + r.threads, r.vm}, strings.Fields(r.options)...)...)
		r.blocks = append(r.blocks, &jmhBlock{jmhCase: jmhCase{value, r.mode, nil, job}, line: number, forks: map[string][][]float64{}})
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
	if strings.HasPrefix(strings.TrimSpace(line), "Iteration ") && (r.measuring || block.fork == 0) {
		r.awaiting = true
	}
	if r.awaiting {
		if match := jmhIteration().FindStringSubmatch(line); match != nil {
			block.record("", jmhNumber(match[1]))
			block.unit, r.awaiting = match[2], false
		}
	} else if strings.HasPrefix(line, "          ") && block.hasIteration() {
		if match := jmhSecondary().FindStringSubmatch(line); match != nil {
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
		if secondary != "" && len(b.forks) > maxColumns {
			return
		}
		forks = append(forks, make([][]float64, b.fork+1-len(forks))...)
	}
	forks[b.fork] = append(forks[b.fork], value)
	b.forks[secondary] = forks
}

func (r *jmhLog) startTable(header string) {
	r.inTable, r.columns = true, nil
	for _, at := range jmhParameter().FindAllStringSubmatchIndex(header, maxColumns) {
		r.columns = append(r.columns, jmhColumn{header[at[2]:at[3]], len([]rune(header[:at[1]]))})
	}
	clear(r.claimed)
	clear(r.unclaimed)
	for i := len(r.blocks) - 1; i >= 0 && !r.blocks[i].tabled; i-- {
		block := r.blocks[i]
		block.tabled = true
		r.unclaimed[block.matchKey()] = append(r.unclaimed[block.matchKey()], block)
	}
}

// matchKey is what a block and its row have in common, however the table shortened the package.
func (c jmhCase) matchKey() string {
	parts := strings.Split(c.method, ".")
	c.method = strings.Join(parts[max(0, len(parts)-2):], ".")
	return c.mode + " " + strings.Join(strings.Fields(c.id().name), "")
}

func (r *jmhLog) readRow(number int, line string) {
	match := jmhRow().FindStringSubmatchIndex(line)
	if match == nil {
		return
	}
	part := func(i int) string { return line[match[2*i]:match[2*i+1]] }
	method, secondary := cutJMHName(part(1))
	c := jmhCase{method: method, mode: part(3)}
	for i, value := range r.parameterCells(line[:match[5]], match[3]) {
		if value != "N/A" {
			c.parameters = append(c.parameters, r.columns[i].name+"="+value)
		}
	}
	var forks [][]float64
	if block := r.claim(c); block != nil {
		c, forks = block.jmhCase, block.forks[jmhSecondaryName(secondary)]
	}
	score := jmhNumber(part(4))
	if math.IsNaN(score) && secondary == "" {
		r.warn(number, "%.300s has no score that can be read", c.id().name)
	}
	r.addJMH(c, secondary, part(5), score, forks...)
}

// parameterCells cuts by the columns' right edges where a value has spaces.
func (r *jmhLog) parameterCells(line string, from int) []string {
	cells := strings.Fields(line[from:])
	if len(cells) == len(r.columns) {
		return cells
	}
	cells = nil
	runes, start := []rune(line), len([]rune(line[:from]))
	for _, column := range r.columns {
		end := min(max(column.end, start), len(runes))
		cells, start = append(cells, strings.TrimSpace(string(runes[start:end]))), end
	}
	return cells
}

// claim finds the block of a row. Namesakes in several packages come in the same order in both.
func (r *jmhLog) claim(c jmhCase) *jmhBlock {
	key := c.matchKey()
	if block, ok := r.claimed[c.method+key]; ok {
		return block
	}
	blocks := r.unclaimed[key]
	for i := len(blocks) - 1; i >= max(0, len(blocks)-100); i-- {
		if block := blocks[i]; shortens(c.method, block.method) {
			block.matched, r.claimed[c.method+key], r.unclaimed[key] = true, block, slices.Delete(blocks, i, i+1)
			return block
		}
	}
	return nil
}

// shortens reports whether short is full with its packages dropped or cut to initials.
func shortens(short, full string) bool {
	shortParts, fullParts := strings.Split(short, "."), strings.Split(full, ".")
	dropped := len(fullParts) - len(shortParts)
	return dropped >= 0 && slices.EqualFunc(fullParts[dropped:], shortParts, strings.HasPrefix)
}

// jmhNumber also reads "≈ 10⁻⁴" and "≈ 0", which stand for scores too small for the table.
func jmhNumber(s string) float64 {
	s = s[strings.LastIndexByte(s, ' ')+1:]
	exponent, tiny := strings.CutPrefix(s, "10⁻")
	if !tiny {
		return ungrouped(s)
	}
	power, err := strconv.Atoi(strings.Map(func(r rune) rune { return '0' + rune(slices.Index([]rune("⁰¹²³⁴⁵⁶⁷⁸⁹"), r)) }, exponent))
	if err != nil {
		return math.NaN()
	}
	return math.Pow10(-power)
}
