package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
)

const formatJSON = "json"

// formatFlag adds --format to a command that prints a report.
func formatFlag(cmd *cobra.Command, format *string) {
	*format = document.FormatText
	choiceFlag(cmd, format, "format", "what to print",
		document.FormatText, document.FormatMarkdown, document.FormatHTML, formatJSON)
}

// checkFolderOf finds a mistake in an output's path before the work, and not after it.
func checkFolderOf(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s cannot be written: there is no folder %s", path, filepath.Dir(path))
	}
	return nil
}

// print writes the value as JSON, or else its document, which is built only when it is needed.
func (a *app) print(format string, value any, doc func() *document.Document) error {
	if format == formatJSON {
		return a.writeJSON(value)
	}
	built := doc()
	if a.showAsides {
		built.ShowAsides()
	}
	return built.Write(a.stdout, format, a.colour())
}
