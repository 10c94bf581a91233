package logs

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Plain undoes what terminals add to a program's output.
func Plain(content string) string {
	if strings.Contains(content, "\r") {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
	}
	content = strings.ReplaceAll(content, "\ufeff", "") // files joined with cat
	return WithoutEscapes(content)
}

// WithoutEscapes drops colour codes and other terminal sequences. One that is cut short ends with its line.
func WithoutEscapes(content string) string {
	if !strings.Contains(content, "\x1b") {
		return content
	}
	// Buildkite ends its timestamps with a bell, which the standard allows only for an operating system command.
	content = strings.ReplaceAll(strings.ToValidUTF8(content, "\ufffd"), "\x1b_bk;", "\x1b]bk;")
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(line)
	}
	return strings.Join(lines, "\n")
}
