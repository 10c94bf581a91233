package format

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// role is what a CSV column holds.
type role int

const (
	roleLabel role = iota // any column that is none of the others is part of the configuration
	roleBenchmark
	roleValue
	roleUnit
	roleMetric
	roleBetter
	roleClass
	roleHarness
	roleBranch
	rolePullRequest
	roleCommit
	roleParent
	roleSubject
	roleTime
	roleContext
	roleIgnored
	roles
)

// roleTitles lists each role's titles as plainTitle gives them, the most apt first.
var roleTitles = [roles]string{
	roleBenchmark:   "benchmark benchmarkname bench name test testname case testcase",
	roleValue:       "value result measurement score",
	roleUnit:        "unit units",
	roleMetric:      "metric metricname measure",
	roleBetter:      "better direction",
	roleClass:       "class package pkg",
	roleHarness:     "harness",
	roleBranch:      "branch gitbranch",
	rolePullRequest: "pullrequest pr",
	roleCommit:      "commit commithash commitsha commitid gitcommit gitsha githash sha hash revision rev",
	roleParent:      "parent parentcommit parenthash parentsha",
	roleSubject:     "subject commitsubject commitmessage message",
	roleTime:        "time committime commitdate timestamp datetime date",
	roleContext:     "host hostname cpu cpumodel kernel toolchain",
	roleIgnored: "id index row run runid runnumber buildid buildnumber iteration iterations sample samples repeat repetition trial pair " +
		"author committer url link note notes remark remarks comment comments description stddev stdev stderr sd sem error range variance min max low high cilow cihigh lowerbound upperbound unnamed0",
}

func plainTitle(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// csvLayout is what the header of a CSV says.
type csvLayout struct {
	separator, newline byte
	headerLine         int
	titles             []string
	roles              []role
	// column holds the column of each role that has one, and -1 for the rest.
	column [roles]int
	values []valueColumn
	// wide is set if there is a column for each benchmark or metric, as Otava has it.
	wide bool
	// ignored lists the titles that were left out for what is under them.
	ignored []string
}

type valueColumn struct {
	index      int
	name, unit string // from the title
}

// maxTitleLines is how far down a header may stand.
const maxTitleLines = 50

// findLayout looks for a header. Unless loose is set it must be beyond doubt, since
// other formats have not been tried yet; otherwise it may just head columns of numbers.
func findLayout(head string, loose bool) *csvLayout {
	newline := byte('\n')
	if !strings.Contains(head, "\n") {
		newline = '\r'
	}
	rows := strings.SplitN(head, string(newline), 4*maxTitleLines)
	for i, row := range rows[:min(len(rows), maxTitleLines)] {
		if len(row) > MaxLineBytes || strings.HasPrefix(row, "{") || strings.HasPrefix(row, "[") {
			continue
		}
		for _, separator := range []byte(",;\t|") {
			if strings.IndexByte(row, separator) < 0 {
				continue
			}
			layout := newLayout(cellsOf(row, separator))
			layout.separator, layout.newline, layout.headerLine = separator, newline, i+1
			below := rows[i+1 : min(len(rows), 4*maxTitleLines-1)]
			if layout.isLong() && (loose || separator != '|' && (layout.has(roleUnit) || layout.has(roleCommit))) {
				layout.ignoreMeasurements(below)
				return layout
			}
			if loose && layout.findValueColumns(below) {
				return layout
			}
		}
	}
	return nil
}

func newLayout(titles []string) *csvLayout {
	layout := &csvLayout{titles: titles, roles: make([]role, len(titles))}
	plain := make([]string, len(titles))
	for i, title := range titles {
		name, unit := quantity.CutUnit(title)
		if plain[i] = plainTitle(title); unit != "" && (plainTitle(name) == "value" || slices.Contains(strings.Fields(roleTitles[roleIgnored]), plainTitle(name))) {
			plain[i] = plainTitle(name)
		} else if plain[i] == "" {
			layout.roles[i] = roleIgnored
		}
	}
	for r, titles := range roleTitles {
		layout.column[r] = -1
		for title := range strings.FieldsSeq(titles) {
			switch i := slices.Index(plain, title); {
			case i < 0:
			case layout.column[r] < 0 || role(r) == roleContext:
				layout.roles[i], layout.column[r] = role(r), i
			case role(r) >= roleCommit:
				layout.roles[i] = roleIgnored
			}
		}
	}
	return layout
}

func (l *csvLayout) has(r role) bool { return l.column[r] >= 0 }

func (l *csvLayout) isLong() bool {
	if !l.has(roleValue) || !l.has(roleBenchmark) && (!l.has(roleMetric) || !l.has(roleCommit)) || isJMHHeader(l.titles) || isDotNetHeader(l.titles) {
		return false
	}
	_, unit := quantity.CutUnit(l.titles[l.column[roleValue]])
	l.values = []valueColumn{{index: l.column[roleValue], unit: unit}}
	return true
}

// ignoreMeasurements finds columns of fractions that differ from row to row, which cannot describe a configuration.
func (l *csvLayout) ignoreMeasurements(rows []string) {
	fractions := make([]map[string]bool, len(l.titles))
	for _, row := range rows {
		for i, cell := range cellsOf(row, l.separator) {
			if i < len(l.titles) && l.roles[i] == roleLabel && !allDigits(cell) && finite(ungrouped(cell)) {
				if fractions[i] == nil {
					fractions[i] = map[string]bool{}
				}
				fractions[i][cell] = true
			}
		}
	}
	const mostVersions = 8 // of something like Python, whose versions look like fractions
	for i, distinct := range fractions {
		if len(distinct) > max(mostVersions, len(rows)/4) {
			l.roles[i], l.ignored = roleIgnored, append(l.ignored, l.titles[i])
		}
	}
}

// findValueColumns takes the columns that hold mostly numbers in the first rows.
func (l *csvLayout) findValueColumns(rows []string) bool {
	if !l.has(roleBenchmark) && !l.has(roleCommit) && !l.has(roleTime) {
		return false
	}
	if slices.ContainsFunc(l.titles, isTimeFigure) {
		return false // a row of some other table, whose first cell happens to be "Benchmark"
	}
	lead, found := l.numberLead(rows), false
	if at := l.column[roleTime]; l.has(roleBenchmark) && !l.has(roleCommit) && at >= 0 && lead[at] > 0 && plainTitle(l.titles[at]) == "time" {
		l.roles[at], l.column[roleTime] = roleLabel, -1 // a duration, in a table of results
	}
	for i, title := range l.titles {
		if l.roles[i] != roleLabel && l.roles[i] != roleValue && (l.roles[i] != roleContext || lead[i] <= 0) {
			continue
		}
		name, unit := quantity.CutUnit(kept(title))
		if unit == "" && len(title) > 1 && quantity.ParseUnit(title).Known() {
			unit = name
		}
		switch {
		case l.isParameter(i, rows):
		case lead[i] >= 0:
			l.values = append(l.values, valueColumn{i, name, unit})
			l.roles[i], found = roleValue, found || lead[i] > 0
		case !l.has(roleBenchmark) && labelName(title) != bench.LabelOS && labelName(title) != bench.LabelArch:
			l.roles[i] = roleIgnored // one of Otava's attributes
		}
	}
	l.wide = true
	return found
}

func isTimeFigure(cell string) bool {
	_, unit, ok := parseFigure(cell, quantity.Point, quantity.ParseUnit)
	return ok && unit.Base == bench.Nanoseconds && strings.Contains(cell, ".")
}

// isParameter recognises a column of numbers, such as size, that tells apart rows of one name in a table of results.
func (l *csvLayout) isParameter(column int, rows []string) bool {
	const titles = "n size inputsize batch batchsize length threads workers concurrency connections clients param parameter arg input"
	if !l.has(roleBenchmark) || l.has(roleCommit) || !slices.Contains(strings.Fields(titles), plainTitle(l.titles[column])) {
		return false
	}
	first := map[string]string{}
	for _, row := range rows {
		if cells := cellsOf(row, l.separator); len(cells) == len(l.titles) {
			name := cells[l.column[roleBenchmark]]
			if first[name] = cmp.Or(first[name], cells[column]); first[name] != cells[column] {
				return true
			}
		}
	}
	return false
}

// numberLead counts, for each column, how many more of its cells hold a figure than other text.
func (l *csvLayout) numberLead(rows []string) []int {
	lead := make([]int, len(l.titles))
	for _, row := range rows {
		cells := cellsOf(row, l.separator)
		if len(cells) != len(l.titles) {
			continue
		}
		for i, cell := range cells {
			_, unit, ok := parseFigure(cell, quantity.Point, quantity.ParseUnit)
			if ok && (unit.Known() || unit.Base == "" || unit.Base == "%") {
				lead[i]++
			} else if !quantity.Missing(cell) {
				lead[i]--
			}
		}
	}
	return lead
}

// labelName is the name of the label or context key that a column stands for.
func labelName(title string) string {
	switch plainTitle(title) {
	case "goos", "operatingsystem":
		return bench.LabelOS
	case "goarch", "architecture":
		return bench.LabelArch
	case "hostname":
		return bench.ContextHost
	case "cpumodel":
		return bench.ContextCPU
	}
	return strings.ToLower(strings.Join(strings.Fields(title), "_"))
}
