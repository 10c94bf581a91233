package report

import (
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/document"
	"stepwatch/internal/profile"
)

// sourceSections bounds the functions whose lines a page lists.
const sourceSections = 30

// pageAnchors has the ids of a page's sections by function, so that frames and rows can lead to them.
// A report that is not a page has none, and passes nil.
type pageAnchors struct {
	Source   map[string]string `json:"source"`
	Assembly map[string]string `json:"assembly"`
	count    int
}

func newPageAnchors() *pageAnchors {
	return &pageAnchors{Source: map[string]string{}, Assembly: map[string]string{}}
}

// mark writes an anchor for functions that have none of that kind yet.
func (a *pageAnchors) mark(out *strings.Builder, kind map[string]string, functions ...string) {
	a.count++
	id := fmt.Sprintf("part-%d", a.count)
	fmt.Fprintf(out, `<div id="%s"></div>`+"\n", id)
	for _, function := range functions {
		if kind[function] == "" {
			kind[function] = id
		}
	}
}

// cell is a function's name, linked to its source and to its assembly.
func (a *pageAnchors) cell(function string) document.Text {
	name := functionCell(function)
	if a == nil {
		return name
	}
	if id := a.Source[function]; id != "" {
		name = name.Link("#" + id)
	}
	if id := a.Assembly[function]; id != "" {
		name = document.Join(name, " ", document.Plain("(assembly)").Link("#"+id))
	}
	return name
}

// writeSources writes a section for each function, in the order in which they first appear, with its lines in theirs.
func writeSources[L any](
	out *strings.Builder,
	a *pageAnchors,
	lines []L,
	place func(L) (function string, line int),
	table func([]L) document.Table,
) {
	var functions []string
	byFunction := map[string][]L{}
	for _, line := range lines {
		function, _ := place(line)
		if byFunction[function] == nil {
			functions = append(functions, function)
		}
		byFunction[function] = append(byFunction[function], line)
	}
	for _, function := range functions[:min(len(functions), sourceSections)] {
		slices.SortStableFunc(byFunction[function], func(a, b L) int {
			_, lineA := place(a)
			_, lineB := place(b)
			return lineA - lineB
		})
		a.mark(out, a.Source, function)
		heading := document.Heading{Level: 1, Text: document.Join("Lines of ", functionCell(function))}
		document.WriteHTML(out, []document.Block{heading, table(byFunction[function])})
	}
}

// functionsIn lists a region's method and all that was inlined into it.
func functionsIn(region profile.Region) []string {
	functions := []string{region.Method}
	for _, instruction := range region.Instructions {
		for _, frame := range instruction.Frames {
			functions = append(functions, frame.Function)
		}
	}
	return functions
}
