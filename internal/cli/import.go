package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/format"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

type importer struct {
	*app
	database       *database
	labels         namedValues
	input          format.Options
	format, branch string
	scope          *store.Scope
	settings       *config.Config
	status         *progress
}

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add whole histories, or restore an export",
		Long: `Import adds a history CSV, Otava's CSV, github-action-benchmark's data.js or an asv
results folder, or restores what 'stepwatch export' wrote. FILE may be - for
standard input.

It adds all or nothing, and nothing twice, so a file that has grown can be imported
again. Imported history raises no alerts. To continue it with 'stepwatch record',
give it the labels that recorded runs will have.`,
		Example: `  stepwatch import history.csv
  stepwatch import dev/bench/data.js --label os=linux --label arch=amd64
  stepwatch export | stepwatch import - --db postgres://lab@localhost/lab`,
		Args: cobra.MinimumNArgs(1),
	}
	i := &importer{app: a, database: databaseFlags(cmd), labels: labelFlag(cmd)}
	formatFlag(cmd, &i.format)
	inputFormatFlag(cmd, &i.input.Format)
	cmd.Flags().StringVar(&i.branch, "branch", "", "`name` of the branch, where the file names none (default: the main one)")
	i.scope = scopeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if i.settings, err = a.settings(); err != nil {
			return err
		}
		i.status = a.progress()
		defer i.status.clear()
		return i.run(cmd.Context(), paths)
	}
	return cmd
}

func (i *importer) run(ctx context.Context, paths []string) error {
	var histories []*bench.History
	for _, path := range paths {
		name, stream, err := i.openStream(path)
		if err != nil {
			return err
		}
		read := func() (*format.HistoryFile, error) { return format.ReadHistory(path, i.input) }
		if stream != nil {
			defer stream.Close()
			buffered := bufio.NewReader(stream)
			if head, _ := buffered.Peek(exportHead); store.IsExport(head) {
				return i.restore(ctx, name, buffered, len(paths))
			}
			read = func() (*format.HistoryFile, error) { return format.ReadHistoryFrom(name, buffered, i.input) }
		}
		done := i.busy("reading " + name)
		file, err := read()
		if done(); err != nil {
			return err
		}
		i.warnAll(file.Warnings)
		if err := i.relabel(name, file.Histories); err != nil {
			return err
		}
		histories = append(histories, file.Histories...)
	}
	return i.add(ctx, histories)
}

// exportHead is enough of a file to tell an export by.
const exportHead = 256

// openStream opens a file or standard input; a folder gives no stream.
func (i *importer) openStream(path string) (name string, stream io.ReadCloser, err error) {
	if path == "-" {
		return "standard input", io.NopCloser(i.stdin), nil
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return path, nil, err
	}
	stream, err = os.Open(path)
	return path, stream, err
}

func (i *importer) relabel(name string, histories []*bench.History) error {
	sources := map[bench.Config]bench.Config{}
	for _, history := range histories {
		labels := i.labels.over(history.Config)
		if other, taken := sources[labels]; taken && other != history.Config {
			return fmt.Errorf("%s: --label would merge the configurations %q and %q", name, other.Title(), history.Config.Title())
		}
		sources[labels], history.Config = history.Config, labels
		for run := range history.Runs {
			history.Runs[run].Config, history.Runs[run].Branch = labels, cmp.Or(history.Runs[run].Branch, i.branch)
		}
	}
	return nil
}

func (i *importer) add(ctx context.Context, histories []*bench.History) error {
	project, err := i.database.openProject(ctx, i.settings, store.Create)
	if err != nil {
		return err
	}
	defer project.Store().Close()
	imported, err := project.Import(ctx, histories, i.settings.Project.Branch, i.showProgress)
	if err != nil {
		return err
	}
	lines, err := project.Lines(ctx)
	if err != nil {
		return err
	}
	i.status.clear()
	return i.print(i.format, imported, func() *document.Document {
		doc := &document.Document{Blocks: []document.Block{report.Imported(imported), report.Lines(lines)}}
		if imported.Runs > 0 && slices.ContainsFunc(histories, func(h *bench.History) bool { return h.Config == "" }) {
			doc.Add(document.Say("This history has no labels, so 'stepwatch record' would start another. ",
				"To continue it, import it again with the platform that it was measured on:"),
				document.Listing{Language: "sh", Content: fmt.Sprintf("--label os=%s --label arch=%s", runtime.GOOS, runtime.GOARCH)})
		}
		return doc
	})
}

func (i *importer) showProgress(imported store.Imported) {
	i.status.update("storing: " + text.Counted(imported.Runs+imported.Known, "run"))
}

func (i *importer) restore(ctx context.Context, name string, stream io.Reader, files int) error {
	if files > 1 || len(i.labels) > 0 || i.branch != "" {
		return errors.New(name + " is an export, which is imported on its own and as it is: without other files, --label or --branch")
	}
	db, err := i.database.open(ctx, i.settings, store.Create)
	if err != nil {
		return err
	}
	defer db.Close()
	i.scope.Project = i.database.project
	restored, err := db.Restore(ctx, name, stream, *i.scope, i.showProgress)
	if err != nil {
		return err
	}
	i.status.clear()
	if len(restored.Withheld) > 0 {
		i.warn("the export has tokens, source or jobs still to run, which were left out; " +
			"if it is your own lab's, import it into an empty database with --with-secrets")
	}
	if len(restored.LeftOut) > 0 {
		i.warn("the database already had history, and keeps its own %s; to restore those too, import into an empty one",
			text.FirstFew(slices.Sorted(maps.Keys(restored.LeftOut))))
	}
	return i.print(i.format, restored, func() *document.Document { return report.Restored(restored) })
}
