package profile

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"stepwatch/internal/profile/patch"
)

const (
	hunkContext = 2
	// maxHunkLines bounds each side of the hunk that is shown.
	maxHunkLines = 20
)

// Cause is the hunk that led to a change in cost.
type Cause struct {
	Function string `json:"function"`
	// File is a path in the repository. Line is in the head, and is the next one if lines were only removed.
	File string `json:"file"`
	Line int    `json:"line"`
	// Declares is set if the hunk is not in the function, but changes a declaration of this name that it uses.
	Declares string     `json:"declares,omitempty"`
	Hunk     []HunkLine `json:"hunk"`
}

// Place is "file:line", without the folder.
func (c *Cause) Place() string { return shortPlace(c.File, c.Line) }

// HunkLine is a line of a hunk or of its context. Its costs include all that it calls.
type HunkLine struct {
	// Mark is "-", "+" or " ". Line is in the base for the first, and otherwise in the head.
	Mark string  `json:"mark"`
	Line int     `json:"line"`
	Code string  `json:"code"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// LineChange is the cost of a line of the head, with the foreign code that it calls.
type LineChange struct {
	Function string  `json:"function"`
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Code     string  `json:"code,omitempty"`
	Base     float64 `json:"base"`
	Head     float64 `json:"head"`
	// Changed says that the line is in a hunk. The cost of the lines that a hunk removed is on its first line.
	Changed bool `json:"changed,omitempty"`
}

// Place is "file:line", without the folder.
func (l LineChange) Place() string { return shortPlace(l.File, l.Line) }

func shortPlace(file string, line int) string { return fmt.Sprintf("%s:%d", path.Base(file), line) }

func sameLanguage(a, b string) bool {
	isC := func(file string) bool {
		return slices.Contains(strings.Fields(".c .cc .cpp .cxx .h .hh .hpp .inl"), path.Ext(file))
	}
	return path.Ext(a) == path.Ext(b) || isC(a) && isC(b)
}

// lineCosts gives the cost of the stacks that pass through each line that number gives a number to.
func (s *side) lineCosts(number func(frame int32) int) map[int]float64 {
	costs := map[int]float64{}
	var counted []int
	s.stacks.each(func(frames []int32, weight float64) {
		counted = counted[:0]
		for _, frame := range frames {
			if line := number(frame); line > 0 && !slices.Contains(counted, line) { // recursion counts once
				counted = append(counted, line)
				costs[line] += s.costOf(weight)
			}
		}
	})
	return costs
}

func (q *inquiry) newCause(function string, hunk *patch.Hunk) *Cause {
	file := cmp.Or(hunk.File.HeadPath, hunk.File.BasePath)
	inFile := func(s *side, removed bool) map[int]float64 {
		return s.lineCosts(func(frame int32) int {
			at := s.places[frame]
			switch {
			case at.file != file || s.stacks.Frames[frame].Line == 0 || s == q.before && removed != (at.hunk != nil):
				return 0
			case removed:
				return s.stacks.Frames[frame].Line
			}
			return at.line
		})
	}
	removed, kept, head := inFile(q.before, true), inFile(q.before, false), inFile(q.after, false)
	cause := &Cause{Function: function, File: file, Line: hunk.HeadStart}
	end, source := hunk.HeadStart+len(hunk.Added), q.source(file)
	for line := hunk.HeadStart; line < end; line++ {
		if head[line] > head[cause.Line] {
			cause.Line = line
		}
	}
	addHead := func(from, to int) {
		for line := max(from, 1); line < min(to, len(source)+1); line++ {
			mark := pick(hunk.File.Adding(line) != nil, "+", " ")
			cause.Hunk = append(cause.Hunk, HunkLine{mark, line, shorten(source.Line(line)), kept[line], head[line]})
		}
	}
	addHead(hunk.HeadStart-hunkContext, hunk.HeadStart)
	for i, code := range hunk.Removed[:min(len(hunk.Removed), maxHunkLines)] {
		line := hunk.BaseStart + i
		cause.Hunk = append(cause.Hunk, HunkLine{Mark: "-", Line: line, Code: shorten(code), Base: removed[line]})
	}
	first := max(hunk.HeadStart, min(cause.Line-maxHunkLines/2, end-maxHunkLines))
	addHead(first, min(end, first+maxHunkLines)+hunkContext)
	return cause
}

// lineChanges lists the lines of the program's own functions, those that moved most the way of the whole first.
func (p pair) lineChanges(only string) []LineChange {
	costs := map[LineChange][2]float64{}
	for i, s := range []*side{p.before, p.after} {
		for name, account := range s.accounts {
			if !account.own || only != "" && name != only {
				continue
			}
			for at, share := range account.calls {
				if s.stacks.Frames[at.frame].Line == 0 {
					continue
				}
				where := s.places[at.frame]
				key := LineChange{Function: name, File: where.file, Line: where.line, Changed: where.hunk != nil}
				both := costs[key]
				both[i] += share * s.cost
				costs[key] = both
			}
		}
	}
	var lines []LineChange
	for line, both := range costs {
		line.Base, line.Head = both[0], both[1]
		lines = append(lines, line)
	}
	hottestFirst(lines, func(l LineChange) (float64, string) { return math.Abs(l.Head - l.Base), l.Place() })
	lines = slices.Clone(lines[:min(len(lines), maxListed)])
	hottestFirst(lines, func(l LineChange) (float64, string) { return p.direction() * (l.Head - l.Base), l.Place() })
	return lines
}

// costliestPlace is the line of a function that gained most, or failing lines its file.
func (p pair) costliestPlace(function string) place {
	if lines := p.lineChanges(function); len(lines) > 0 {
		return place{file: lines[0].File, line: lines[0].Line}
	}
	for at := range p.after.of(function).calls {
		return p.after.places[at.frame]
	}
	return place{}
}
