package reader

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/table"
)

func (r *jmhLog) startTable(header string) {
	r.inTable, r.columns = true, nil
	for _, at := range jmhParameter().FindAllStringSubmatchIndex(header, table.MaxColumns) {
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
	return c.mode + " " + strings.Join(strings.Fields(c.id().Name), "")
}

func (r *jmhLog) readRow(number int, line string) {
	match := jmhRow().FindStringSubmatchIndex(line)
	if match == nil || len(strings.Fields(line[match[8]:])) < 2 {
		return
	}
	part := func(i int) string { return line[match[2*i]:match[2*i+1]] }
	method, secondary := cutJMHName(part(1))
	c := jmhCase{method: method, mode: part(3)}
	for i, value := range r.parameterCells(line[:match[6]], match[3]) {
		if value != "N/A" {
			c.parameters = append(c.parameters, r.columns[i].name+"="+value)
		}
	}
	var forks [][]float64
	block := r.claim(c)
	if block != nil {
		c, forks = block.jmhCase, block.forks[jmhSecondaryName(secondary)]
	}
	cells, unit := cutJMHUnit(strings.Fields(part(4)))
	score := jmhScore(cells)
	if math.IsNaN(score) && secondary == "" {
		r.Fail(number, c.id(), "it has no score that can be read")
	}
	if secondary != "" && isJMHTotal(unit) {
		forks = nil
	}
	addJMH(r.Sheet, c, secondary, unit, score, forks...)
}

// cutJMHUnit finds the unit after a row's figures. People add remarks after it.
func cutJMHUnit(words []string) (figures []string, unit string) {
	at := 1
	isOfUnit := func(r rune) bool { return r == '#' || r == '%' || r >= 'a' && r <= 'z' }
	for at < len(words)-1 && (words[at] == "NaN" || !strings.ContainsFunc(words[at], isOfUnit)) {
		at++
	}
	return words[:at], words[at]
}

// jmhScore picks the score from a row's count, score and error, of which the first and the last may be blank.
func jmhScore(cells []string) float64 {
	for len(cells) > 1 && logs.AllDigits(cells[0]) && !strings.HasPrefix(cells[1], "±") {
		cells = cells[1:]
	}
	if len(cells) > 1 && !strings.ContainsAny(cells[0], "0123456789N") { // the sign for "about"
		cells = cells[1:]
	}
	score, _, _ := strings.Cut(cells[0], "±")
	return jmhNumber(score)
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
	block, ok := r.claimed[c.method+key]
	if ok {
		return block
	}
	blocks := r.unclaimed[key]
	for i := len(blocks) - 1; i >= max(0, len(blocks)-100); i-- {
		block := blocks[i]
		if shortens(c.method, block.method) {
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
		return quantity.Ungrouped(s)
	}
	power, err := strconv.Atoi(
		strings.Map(func(r rune) rune { return '0' + rune(slices.Index([]rune("⁰¹²³⁴⁵⁶⁷⁸⁹"), r)) }, exponent),
	)
	if err != nil {
		return math.NaN()
	}
	return math.Pow10(-power)
}
