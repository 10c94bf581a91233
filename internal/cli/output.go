package cli

import (
	"github.com/spf13/cobra"

	"stepwatch/internal/report"
)

const formatJSON = "json"

// formatFlag adds --format to a command that prints a report.
func formatFlag(cmd *cobra.Command, format *string) {
	*format = report.FormatText
	choiceFlag(cmd, format, "format", "what to print", report.FormatText, report.FormatMarkdown, report.FormatHTML, formatJSON)
}

// print writes the value as JSON, or else its document, which is built only when it is needed.
func (a *app) print(format string, value any, document func() *report.Document) error {
	if format == formatJSON {
		return a.writeJSON(value)
	}
	return document().Write(a.stdout, format, a.colour())
}
