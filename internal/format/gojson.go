package format

import (
	"iter"
	"strings"
)

func isGoEvent(n node) bool {
	return n.has("Action") && (n.has("Package") || n.has("Output") || n.has("Time"))
}

// readGoJSON puts each package's output together again: go test -json splits
// lines over events, mixes packages, and in older versions names the wrong test.
func readGoJSON(s *sheet, events iter.Seq[node]) {
	outputs := map[string]*strings.Builder{}
	var packages []string
	for event := range events {
		output := event.text("Output")
		if output == "" {
			continue
		}
		pkg := event.text("Package")
		if outputs[pkg] == nil {
			outputs[pkg], packages = &strings.Builder{}, append(packages, pkg)
		}
		outputs[pkg].WriteString(output)
	}
	var all strings.Builder
	for _, pkg := range packages {
		all.WriteString("pkg: " + pkg + "\n" + outputs[pkg].String() + "\n")
	}
	s.withoutLines = true // they would be those of the output, not of the file
	readGoText(s, withoutEscapes(strings.ReplaceAll(all.String(), "\r", "")))
	s.withoutLines = false
}
