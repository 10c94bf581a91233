package format

import "strings"

// Names lists the formats that Options.Format takes.
func Names() []string { return []string{"go-text", formatCSV} }

func (s *sheet) readContent(content string) error {
	s.begin("go-text", "go")
	readGoText(s, plainConsole(content))
	if layout := findLayout(content, true); len(s.entries) == 0 && layout != nil {
		return s.readCSV(strings.NewReader(content), layout)
	}
	return nil
}

func (s *sheet) readFolder() error { return s.errorAt(0, "this is a folder") }
