package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/format"
	"stepwatch/internal/report"
)

// fileResult is a result with the file that it came from.
type fileResult struct {
	bench.Result
	File string `json:"file"`
}

// fileSummary is what a file says besides its results.
type fileSummary struct {
	File     string        `json:"file"`
	Format   string        `json:"format"`
	Context  bench.Context `json:"context,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	// Failures are the cases that gave no usable result.
	Failures []bench.Failure `json:"failures,omitempty"`
}

func newReadCommand(a *app) *cobra.Command {
	var output string
	var options format.Options
	cmd := &cobra.Command{
		Use:   "read [FILE...]",
		Short: "Show what result files hold",
		Long: `Show the results in files, and any failures. Nothing is stored.

The format is recognised from the content. A FILE may also be a CI log, Criterion's
or asv's folder, or a history, of which the newest run is shown. With no FILE, or
with -, standard input is read.

Formats:
` + wrapWords(format.Names(), 80) + `

Any other table is read only if the role of each column is certain. To name the roles:
  --input-format 'csv:label=benchmark,elapsed=value:ms,threads=label,*=ignore'`,
		Example: `  go test -bench=. -benchmem | stepwatch read
  stepwatch read jmh-result.json target/criterion
  stepwatch read --format json build.log`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 && isTerminal(a.stdin) {
				return cmd.Help()
			} else if len(paths) == 0 {
				paths = []string{"-"}
			}
			return a.showResultFiles(paths, options, output)
		},
	}
	formatFlag(cmd, &output)
	inputFormatFlag(cmd, &options.Format)
	return cmd
}

// inputFormatFlag adds --input-format to a command that reads results.
func inputFormatFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "input-format", "", "read only the `format` of this name, as 'stepwatch read --help' lists them (default: by the content)")
	complete(cmd, "input-format", format.Names()...)
}

func (a *app) showResultFiles(paths []string, options format.Options, output string) error {
	var doc struct {
		Results []fileResult  `json:"results"`
		Files   []fileSummary `json:"files"`
	}
	var files []*format.File
	for _, path := range paths {
		file, err := a.openResultFile(path, options)
		failed, allFailed := errors.AsType[*format.FailedError](err)
		if allFailed && len(failed.Discarded) > 0 {
			a.warnAll(failed.Warnings)
			file, err = failed.File, nil
		}
		if err != nil {
			return err
		}
		file.Results = append(file.Results, file.Discarded...)
		if file.Commits > 1 {
			a.note("%s is a history of %d commits, and this is its newest run. 'stepwatch detect' reports on all of it.", path, file.Commits)
		}
		files = append(files, file)
		doc.Files = append(doc.Files, fileSummary{path, file.Format, file.Context, file.Warnings, file.Failures})
		for _, result := range file.Results {
			if result.Samples == nil {
				result.Samples = []float64{}
			}
			doc.Results = append(doc.Results, fileResult{result, path})
		}
	}
	return a.print(output, doc, func() *document.Document { return report.ResultFiles(paths, files) })
}

// openResultFile reads a file, a folder or, for "-", standard input, and prints the warnings.
func (a *app) openResultFile(path string, options format.Options) (file *format.File, err error) {
	if path == "-" {
		file, err = format.Read("standard input", a.stdin, options)
	} else {
		file, err = format.ReadPath(path, options)
	}
	if err != nil {
		return nil, err
	}
	a.warnAll(file.Warnings)
	return file, nil
}

// wrapWords lists words in indented lines.
func wrapWords(words []string, width int) string {
	lines := []string{" "}
	for _, word := range words {
		if len(lines[len(lines)-1])+1+len(word) > width {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}
