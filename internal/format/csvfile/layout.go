package csvfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
	"stepwatch/internal/text"
)

// Layout is what the header of a table says.
type Layout struct {
	Titles []string

	separator, newline byte
	headerLine         int
	roles              []role
	// column holds the first column of each role that has one, and -1 for the rest.
	column [roles]int
	values []valueColumn
	// wide is set if there is a column for each benchmark or metric, as Otava has it.
	wide bool
	// valuesNamed is set if the user said which columns hold results.
	valuesNamed bool
	// doubt says why the table cannot be read, if it cannot.
	doubt string
}

type valueColumn struct {
	index      int
	name, unit string // from the title
	better     *bench.Direction
}

const (
	// maxTitleLines is how far down a header may stand.
	maxTitleLines = 50
	// sampleRows is how many rows show what a column holds.
	sampleRows = 200
)

// Find looks for a header at the start of a file. Without a certain one, it returns the first
// line that heads columns of numbers, so that Read can say what is in doubt; else nil.
func Find(head string, named Columns) *Layout {
	newline := byte('\n')
	if !strings.Contains(head, "\n") {
		newline = '\r'
	}
	rows := strings.SplitN(head, string(newline), sampleRows+1)
	rows = rows[:min(len(rows), sampleRows)]
	var doubtful *Layout
	cellsBy := map[byte][][]string{} // many lines may be tried as the header, so each is split only once
	for i, row := range rows[:min(len(rows), maxTitleLines)] {
		if len(row) > logs.MaxLineBytes || strings.HasPrefix(row, "{") || strings.HasPrefix(row, "[") {
			continue
		}
		for _, separator := range []byte(",;\t|") {
			if strings.IndexByte(row, separator) < 0 {
				continue
			}
			if cellsBy[separator] == nil {
				cellsBy[separator] = splitRows(rows, separator)
			}
			cells := cellsBy[separator]
			layout := &Layout{Titles: cells[i], separator: separator, newline: newline, headerLine: i + 1}
			if !layout.understand(cells[i+1:], named) {
				continue
			}
			if layout.doubt == "" || layout.IsOwn() {
				return layout
			}
			doubtful = cmp.Or(doubtful, layout)
		}
	}
	return doubtful
}

// IsOwn reports whether the table is in stepwatch's own layout, which no log has by chance.
func (l *Layout) IsOwn() bool {
	return !l.wide && l.separator != '|' && l.has(roleValue) && l.hasNames() && (l.has(roleUnit) || l.has(roleCommit))
}

func (l *Layout) has(r role) bool { return l.column[r] >= 0 }

// hasNames reports whether rows name their benchmark.
func (l *Layout) hasNames() bool {
	return l.has(roleBenchmark) || l.has(roleMetric) && l.has(roleCommit)
}

func (l *Layout) assign(column int, r role) {
	l.roles[column] = r
	if !l.has(r) {
		l.column[r] = column
	}
}

// understand gives each column its role, and reports whether the line is a header at all.
func (l *Layout) understand(below [][]string, named Columns) bool {
	if len(l.Titles) < 2 || len(l.Titles) > sheet.MaxSeries || slices.ContainsFunc(l.Titles, isTimeFigure) {
		return false
	}
	l.roles = make([]role, len(l.Titles))
	for r := range l.column {
		l.column[r] = -1
	}
	samples := sampleColumns(below, len(l.Titles))
	absent := l.assignNamed(named)
	l.assignByTitle(samples)
	others := named[otherColumns].role
	l.wide = len(l.values) != 1 || !l.hasNames() || !l.has(roleMetric) && !isValueTitle(l.values[0].name)
	for i := range l.Titles {
		if l.roles[i] == roleUnknown {
			l.assignByContent(i, samples[i], others)
		}
	}
	l.doubt = cmp.Or(absent, l.findDoubt(samples))
	hasNumbers := slices.ContainsFunc(samples, sample.holdsNumbers)
	headsThem := !slices.ContainsFunc(l.Titles, isNumber) || l.hasNames()
	return l.has(roleValue) && !l.wide || hasNumbers && headsThem
}

func isValueTitle(name string) bool {
	return slices.Contains(roleTitles[roleValue], table.PlainTitle(name))
}

// assignNamed follows the user's word, and says if that names a column that is not there.
func (l *Layout) assignNamed(named Columns) (absent string) {
	found := map[string]bool{otherColumns: true}
	for i, title := range l.Titles {
		key := cmp.Or(table.PlainTitle(title), title)
		column, ok := named[key]
		if !ok {
			continue
		}
		found[key] = true
		if column.role == roleValue {
			l.addValue(i, column.unit, column.better)
			l.valuesNamed = true
		} else {
			l.assign(i, column.role)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		if !found[key] {
			return fmt.Sprintf("there is no column %q", named[key].title)
		}
	}
	return ""
}

func (l *Layout) addValue(column int, unit string, better *bench.Direction) {
	title := kept(l.Titles[column])
	name, stated := quantity.CutUnit(title)
	if stated == "" && len(title) > 1 && title != "count" && quantity.IsUnit(title) {
		stated = title
	}
	l.assign(column, roleValue)
	l.values = append(l.values, valueColumn{column, cmp.Or(name, title), cmp.Or(unit, stated), better})
}

// assignByTitle finds the columns whose title alone gives their role.
func (l *Layout) assignByTitle(samples []sample) {
	plain := make([]string, len(l.Titles))
	for i, title := range l.Titles {
		name, unit := quantity.CutUnit(title)
		plain[i] = table.PlainTitle(title)
		if unit != "" && (isValueTitle(name) || slices.Contains(roleTitles[roleIgnored], table.PlainTitle(name))) {
			plain[i] = table.PlainTitle(name)
		}
		if l.roles[i] == roleUnknown && plain[i] == "" {
			l.assign(i, roleDetail)
		}
	}
	for r, titles := range roleTitles {
		for _, title := range titles {
			for i := range plain {
				if plain[i] == title && l.roles[i] == roleUnknown {
					l.assignTitled(i, title, role(r), samples[i])
				}
			}
		}
	}
}

func (l *Layout) assignTitled(column int, title string, r role, cells sample) {
	switch {
	case title == "hash" && !cells.all(isHash): // may as well be an algorithm
	case title == "cpu" && cells.holdsNumbers():
	case title == "time" && !l.has(roleCommit) && !l.has(roleValue) && cells.holdsNumbers(): // a duration
	case r == roleValue && !l.has(r):
		l.addValue(column, "", nil)
	case !l.has(r) || r >= roleContext:
		l.assign(column, r)
	case r >= roleCommit:
		l.assign(column, roleDetail)
	}
}

// assignByContent places a column whose title is none of the known ones. It stays unknown unless its role is certain.
func (l *Layout) assignByContent(column int, cells sample, others role) {
	name, unit := quantity.CutUnit(l.Titles[column])
	words := quantity.Words(name)
	isOtava := l.wide && l.has(roleCommit) && !l.hasNames()
	isSetting := hasAny(words, settingWords)
	isResult := quantity.HasDirection(name) && (!isSetting || quantity.HasDirection(words[len(words)-1]))
	isBareAmount := len(words) == 1 && hasAny(words, amountWords)
	hasUnit := unit != "" || len(name) > 1 && quantity.IsUnit(name) || cells.all(isFigure) ||
		l.has(roleUnit) && hasAny(words, statisticWords)
	isCertain := l.wide && hasUnit && !isBareAmount
	mayBeInput := quantity.ParseUnit(cmp.Or(unit, name)).Base == bench.Bytes && !isResult && !hasAny(words, memoryWords)
	switch {
	case hasAny(words, spreadWords) && !cells.holdsText():
		l.assign(column, roleIgnored)
	case isSetting && (!isResult || slices.Contains(settingWords, words[len(words)-1])):
		l.assign(column, roleLabel)
	case isBareAmount && (words[0] == "size" || words[0] == "length") && l.tellsNamesApart(column, cells):
		l.assign(column, roleLabel)
	case others != roleUnknown && (cells.holdsNumbers() || others != roleValue) && !isCertain:
		l.assignOther(column, others)
	case cells.holdsText() && isOtava:
		l.assign(column, roleDetail) // one of Otava's attributes
	case cells.holdsText() || !l.wide || isBareAmount:
	case mayBeInput && l.tellsNamesApart(column, cells):
	case hasUnit, isResult && l.has(roleCommit), isOtava && !hasAny(words, amountWords):
		l.addValue(column, "", nil)
	case isResult && !hasAny(words, statisticWords) && !hasAny(words, amountWords):
		l.addValue(column, "", nil)
	}
}

func (l *Layout) assignOther(column int, r role) {
	if r == roleValue && l.wide {
		l.addValue(column, "", nil)
	} else if r != roleValue {
		l.assign(column, r)
	}
}

// tellsNamesApart reports whether a column differs between rows of one benchmark and commit.
func (l *Layout) tellsNamesApart(column int, cells sample) bool {
	if !l.has(roleBenchmark) {
		return false
	}
	first := map[[2]string]string{}
	for _, row := range cells.rows {
		key := [2]string{row[l.column[roleBenchmark]], l.cell(row, roleCommit)}
		first[key] = cmp.Or(first[key], row[column])
		if first[key] != row[column] {
			return true
		}
	}
	return false
}

func (l *Layout) cell(cells []string, r role) string {
	if !l.has(r) {
		return ""
	}
	return cells[l.column[r]]
}

func (l *Layout) findDoubt(samples []sample) string {
	var unsure []string
	for i, title := range l.Titles {
		if l.wide && l.roles[i] == roleUnknown && samples[i].holdsNumbers() {
			unsure = append(unsure, fmt.Sprintf("%.40q", title))
		}
	}
	switch {
	case len(unsure) > 0:
		return "it is not certain what these columns hold: " + text.FirstFew(unsure)
	case len(l.values) == 0:
		return "no column is known to hold the results"
	case !l.hasNames() && !l.has(roleCommit) && !l.valuesNamed:
		return "no column is known to name the benchmark or the commit"
	}
	return ""
}

// advice shows the columns, and how to name their roles.
func (l *Layout) advice() string {
	return fmt.Sprintf(
		"\n  The columns are: %.1000s\n  Name their roles with --input-format, or with format in a [[suite]], "+
			"as in 'csv:NAME=benchmark,FIGURE=value:ms,SETTING=label,*=ignore'",
		kept(sheet.JoinNames(", ", l.Titles...)),
	)
}
