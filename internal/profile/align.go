package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// CodeChange is one function's hot code, side by side.
type CodeChange struct {
	Function string `json:"function"`
	// The methods hold the code; one is a caller where the function was inlined, and empty where there is no code.
	BaseMethod string    `json:"base_method"`
	HeadMethod string    `json:"head_method"`
	Rows       []CodeRow `json:"rows"`
}

// CodeRow pairs two instructions, or holds one that the other side lacks.
type CodeRow struct {
	Status RowStatus `json:"status"`
	Base   *CodeLine `json:"base,omitempty"`
	Head   *CodeLine `json:"head,omitempty"`
}

// RowStatus says how the two sides of a row differ.
type RowStatus string

// RowRenamed differs only in registers, stack slots or labels. RowSkipped stands for cold rows that are left out.
const (
	RowSame    RowStatus = "same"
	RowRenamed RowStatus = "renamed"
	RowChanged RowStatus = "changed"
	RowSkipped RowStatus = "skipped"
)

// CodeLine is an instruction without its addresses.
type CodeLine struct {
	// Label is set where a jump lands.
	Label  string  `json:"label,omitempty"`
	Text   string  `json:"text"`
	Share  float64 `json:"share"`
	Source string  `json:"source,omitempty"`

	address, target Address
	key             string
}

const (
	maxAligned = 2000
	// A row is hot if it has hotRow of its side's samples, and brings rowContext rows on each side with it.
	hotRow     = 0.005
	rowContext = 6
)

// storage matches what the register allocator chooses: registers and stack slots.
var storage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`\[(r[sb]p[+-]|sp,#)\w+\]|-?\w+\(%r[sb]p\)|\b([re]?([abcd]x|[sd]i|bp)|[abcd]l|[sd]il|bpl|r\d+[dwb]?|[xw]\d+)\b`,
	)
})

var vectorNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b([xyz]mm|v)\d+`) })

func codeLines(code []Instruction) []*CodeLine {
	var lines []*CodeLine
	for _, instruction := range code[:min(len(code), maxAligned)] {
		shape := cmp.Or(instruction.Shape, instruction.Text)
		// Padding moves with the addresses; a line is kept for it only if samples or jumps need one.
		isTarget := func(other Instruction) bool { return other.Target == instruction.Address }
		if isPadding(shape) && instruction.Share == 0 && !slices.ContainsFunc(code, isTarget) {
			continue
		}
		key := vectorNumber().ReplaceAllString(storage().ReplaceAllString(shape, "r"), "$1")
		lines = append(
			lines,
			&CodeLine{
				Text:    shape,
				Share:   instruction.Share,
				Source:  instruction.Source,
				address: instruction.Address,
				target:  instruction.Target,
				key:     key,
			},
		)
	}
	return lines
}

func isPadding(text string) bool { return strings.Contains(text, "nop") || text == "int3" }

// align pairs two listings by their longest common subsequence.
func align(baseCode, headCode []Instruction) []CodeRow {
	base, head := codeLines(baseCode), codeLines(headCode)
	common := make([][]uint16, len(base)+1)
	for i := len(base); i >= 0; i-- {
		common[i] = make([]uint16, len(head)+1)
		for j := len(head) - 1; j >= 0 && i < len(base); j-- {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if base[i].key == head[j].key {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var rows []CodeRow
	for i, j := 0, 0; i < len(base) || j < len(head); {
		both := i < len(base) && j < len(head)
		switch {
		case both && (base[i].key == head[j].key || common[i+1][j+1] == common[i][j]):
			rows = append(rows, CodeRow{Base: base[i], Head: head[j]})
			i, j = i+1, j+1
		case j == len(head) || both && common[i+1][j] >= common[i][j+1]:
			rows = append(rows, CodeRow{Base: base[i]})
			i++
		default:
			rows = append(rows, CodeRow{Head: head[j]})
			j++
		}
	}
	label(rows, base, head)
	for i := range rows {
		rows[i].Status = rows[i].status()
	}
	return rows
}

// label numbers the rows that jumps land on, so that one place has one label on both sides.
func label(rows []CodeRow, base, head []*CodeLine) {
	jumps := map[*CodeLine][]*CodeLine{}
	for _, lines := range [][]*CodeLine{base, head} {
		for _, jump := range lines {
			if i, found := slices.BinarySearchFunc(
				lines,
				jump.target,
				func(l *CodeLine, a Address) int { return cmp.Compare(l.address, a) },
			); found &&
				jump.target != 0 {
				jumps[lines[i]] = append(jumps[lines[i]], jump)
			}
		}
	}
	count := 0
	for _, row := range rows {
		if len(jumps[row.Base])+len(jumps[row.Head]) > 0 {
			count++
		}
		for _, target := range []*CodeLine{row.Base, row.Head} {
			for _, jump := range jumps[target] {
				target.Label = fmt.Sprintf("L%d", count)
				jump.Text = strings.Replace(jump.Text, "…", target.Label, 1)
			}
		}
	}
}

func (r CodeRow) status() RowStatus {
	blank := func(line *CodeLine) bool { return line == nil || isPadding(line.Text) }
	switch {
	case r.Base != nil && r.Head != nil && r.Base.Text == r.Head.Text:
		return RowSame
	case r.Base != nil && r.Head != nil && r.Base.key == r.Head.key || blank(r.Base) && blank(r.Head):
		return RowRenamed
	}
	return RowChanged
}

// nearHotRows leaves out the long stretches that neither side spends time in.
func nearHotRows(rows []CodeRow) []CodeRow {
	share := func(line *CodeLine) float64 {
		if line == nil {
			return 0
		}
		return line.Share
	}
	var baseTotal, headTotal float64
	for _, row := range rows {
		baseTotal, headTotal = baseTotal+share(row.Base), headTotal+share(row.Head)
	}
	hot := func(row CodeRow) bool {
		// A new call's samples fall in its callee.
		newCall := row.Status == RowChanged && row.Head != nil && strings.HasPrefix(row.Head.Text, "call")
		return newCall || share(row.Base) > hotRow*baseTotal || share(row.Head) > hotRow*headTotal
	}
	var kept []CodeRow
	for i, row := range rows {
		if slices.ContainsFunc(rows[max(i-rowContext, 0):min(i+rowContext+1, len(rows))], hot) {
			kept = append(kept, row)
		} else if len(kept) == 0 || kept[len(kept)-1].Status != RowSkipped {
			kept = append(kept, CodeRow{Status: RowSkipped})
		}
	}
	return kept
}
