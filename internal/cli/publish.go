package cli

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"

	"github.com/spf13/cobra"

	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/pages"
	"stepwatch/internal/web/source"
)

func newPublishCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish DIR",
		Short: "Write the dashboard as a static site",
		Long: `Publish writes the read-only pages of a project's main branch into a folder, for
any static host or for opening from disk. Publishing again replaces the pages of
the last time, and leaves other files in the folder alone.`,
		Example: `  stepwatch publish public
  stepwatch publish --db lab.db --project engine /srv/www/perf`,
		Args: cobra.ExactArgs(1),
	}
	database := databaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return a.publish(ctx, database, args[0])
	}
	return cmd
}

func (a *app) publish(ctx context.Context, database *database, dir string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	project, err := database.openProject(ctx, settings, store.Read)
	if err != nil {
		return err
	}
	from := source.New(sourceOptions(ctx, project.Store(), database, settings))
	var written atomic.Int64
	progress := a.progress()
	files, err := pages.Publish(ctx, from, project.Name, dir, func() {
		progress.update(text.Counted(int(written.Add(1)), "page"))
	})
	progress.clear()
	from.Close()
	if err == nil {
		a.note("Wrote %s. Open %s", text.Counted(files, "file"), filepath.Join(dir, "index.html"))
	}
	return errors.Join(err, project.Store().Close())
}
