package reader

import (
	"iter"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSONStream("go-json", bench.HarnessGo, isGoEvent, readGoJSON)
}

func isGoEvent(n jsondoc.Node) bool {
	return n.Has("Action") && (n.Has("Package") || n.Has("Output") || n.Has("Time"))
}

// readGoJSON puts each package's output together again: go test -json splits
// lines over events, mixes packages, and in older versions names the wrong test.
func readGoJSON(s *sheet.Sheet, events iter.Seq[jsondoc.Node]) {
	outputs := map[string]*strings.Builder{}
	var packages []string
	for event := range events {
		output := event.Text("Output")
		if output == "" {
			continue
		}
		pkg := event.Text("Package")
		if outputs[pkg] == nil {
			outputs[pkg], packages = &strings.Builder{}, append(packages, pkg)
		}
		outputs[pkg].WriteString(output)
	}
	var all strings.Builder
	for _, pkg := range packages {
		all.WriteString("pkg: " + pkg + "\n" + outputs[pkg].String() + "\n")
	}
	s.WithoutLines = true // they would be those of the output, not of the file
	readGoText(s, logs.Plain(all.String()))
	s.WithoutLines = false
}
