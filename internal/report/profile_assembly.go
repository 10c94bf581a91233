package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"stepwatch/internal/profile"
	"stepwatch/internal/text"
)

// maxArrowLanes keeps the margin narrow; the longest jumps go without an arrow.
const maxArrowLanes = 8

// assemblyLine is an instruction, or a comment on the instructions below it.
type assemblyLine struct {
	share           float64
	arrows, content string
	comment         bool
}

func (l assemblyLine) String() string {
	share := ""
	if l.share > 0 {
		share = profileShare(l.share)
	}
	return fmt.Sprintf("%7s  %s %s", share, l.arrows, text.Line(l.content))
}

func assemblyText(lines []assemblyLine) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line.String() + "\n")
	}
	return out.String()
}

func assemblyLines(region profile.Region) (lines []assemblyLine) {
	lanes := arrowLanes(region.Instructions)
	var previous []string
	for i, instruction := range region.Instructions {
		comments := positionComments(instruction)
		// The outer frames are left out for as long as they stay the same.
		fresh := comments
		if len(comments) > 1 && len(previous) > 1 && slices.Equal(comments[1:], previous[1:]) {
			fresh = comments[:1]
		}
		if !slices.Equal(comments, previous) {
			for _, comment := range fresh {
				lines = append(lines, assemblyLine{arrows: drawArrows(lanes, i, true), content: comment, comment: true})
			}
		}
		previous = comments
		lines = append(
			lines,
			assemblyLine{
				share:   instruction.Share,
				arrows:  drawArrows(lanes, i, false),
				content: fmt.Sprintf("%s:  %s", instruction.Address, instruction.Text),
			},
		)
	}
	return lines
}

func positionComments(instruction profile.Instruction) (comments []string) {
	for i, frame := range instruction.Frames {
		place := frame.Function
		if frame.BytecodeIndex != nil {
			place += fmt.Sprintf("@%d", *frame.BytecodeIndex)
		}
		if frame.Line > 0 {
			place += fmt.Sprintf(" (%s:%d)", path.Base(frame.File), frame.Line)
		}
		if i > 0 {
			comments = append(comments, ";   inlined into "+place)
			continue
		}
		for _, detail := range []string{instruction.Bytecode, instruction.Code} {
			if detail != "" {
				place += "  " + detail
			}
		}
		comments = append(comments, "; "+place)
	}
	return comments
}

// arrow is a jump, by the indexes of its two instructions.
type arrow struct{ from, to int }

func (a arrow) top() int    { return min(a.from, a.to) }
func (a arrow) bottom() int { return max(a.from, a.to) }

// arrowLanes puts the jumps into columns in which none overlap, the shortest nearest to the code.
func arrowLanes(code []profile.Instruction) (lanes [][]arrow) {
	var arrows []arrow
	for from, jump := range code {
		to, found := slices.BinarySearchFunc(
			code,
			jump.Target,
			func(i profile.Instruction, a profile.Address) int { return cmp.Compare(i.Address, a) },
		)
		if found && jump.Target != 0 && to != from {
			arrows = append(arrows, arrow{from, to})
		}
	}
	slices.SortStableFunc(arrows, func(a, b arrow) int { return (a.bottom() - a.top()) - (b.bottom() - b.top()) })
	for _, next := range arrows {
		free := slices.IndexFunc(lanes, func(lane []arrow) bool {
			return !slices.ContainsFunc(lane, func(a arrow) bool { return a.top() <= next.bottom() && next.top() <= a.bottom() })
		})
		if free >= 0 {
			lanes[free] = append(lanes[free], next)
		} else if len(lanes) < maxArrowLanes {
			lanes = append(lanes, []arrow{next})
		}
	}
	return lanes
}

// drawArrows draws the margin of an instruction, or of a comment above it.
func drawArrows(lanes [][]arrow, at int, above bool) string {
	var margin strings.Builder
	for _, lane := range slices.Backward(lanes) {
		mark := ' '
		for _, a := range lane {
			switch {
			case at < a.top() || at > a.bottom() || above && at == a.top():
			case above || at != a.from && at != a.to:
				mark = '│'
			case at == a.from && a.to > a.from:
				mark = '╭'
			case at == a.from:
				mark = '╰'
			case a.to > a.from:
				mark = '↘'
			default:
				mark = '↗'
			}
		}
		margin.WriteRune(mark)
	}
	return margin.String()
}
