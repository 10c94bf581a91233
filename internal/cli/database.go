package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/store"
)

const (
	stateFolder  = ".stepwatch"
	databaseFile = "history.db"
)

// database holds the flags that say which history a command works on.
type database struct{ location, project string }

// databaseFlags adds --db and --project to a command.
func databaseFlags(cmd *cobra.Command) *database {
	d := &database{}
	cmd.Flags().StringVar(&d.location, "db", "",
		"database: a `path` or a postgres:// URL "+
			"(default: $STEPWATCH_DB, or .stepwatch/history.db at the project's root)")
	cmd.Flags().StringVar(&d.project, "project", "",
		"`name` of the project in the database (default: project.name in the settings)")
	return d
}

// open opens the database, which the caller closes. Only store.Create makes one.
func (d *database) open(ctx context.Context, settings *config.Config, mode store.Mode) (*store.Store, error) {
	location := cmp.Or(d.location, os.Getenv("STEPWATCH_DB"))
	if location == "" {
		folder := filepath.Join(projectRoot(settings), stateFolder)
		if mode == store.Create {
			if err := makeIgnoredFolder(folder); err != nil {
				return nil, err
			}
		}
		location = filepath.Join(folder, databaseFile)
	}
	db, err := store.Open(ctx, location, mode)
	if errors.Is(err, store.ErrNoDatabase) {
		return nil, fmt.Errorf("%w\nStart a history with 'stepwatch run', 'record' or 'import', or name one with --db. "+
			"For the history that CI keeps, put 'data' before the command", err)
	}
	return db, err
}

// withStore does work on the database that the flags and the settings name.
func (a *app) withStore(ctx context.Context, d *database, mode store.Mode,
	work func(*store.Store, *config.Config) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	db, err := d.open(ctx, settings, mode)
	if err != nil {
		return err
	}
	return errors.Join(work(db, settings), db.Close())
}

// openProject opens the database and picks the project; close project.Store() afterwards.
func (d *database) openProject(ctx context.Context, settings *config.Config, mode store.Mode) (*store.Project, error) {
	db, err := d.open(ctx, settings, mode)
	if err != nil {
		return nil, err
	}
	project, err := db.FindProject(ctx, d.projectName(settings), mode == store.Create)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if mode != store.Create {
		linkProjectToOrigin(ctx, settings, project)
	}
	return project, nil
}

// projectName is empty if neither the flag nor the settings give one.
func (d *database) projectName(settings *config.Config) string {
	return cmp.Or(d.project, settings.Project.Name)
}

// projectRoot is the folder of the settings file, else the nearest with a repository or a history, else the
// working folder.
func projectRoot(settings *config.Config) string {
	if settings.Dir != "" {
		return settings.Dir
	}
	start, _ := filepath.Abs(".")
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, mark := range []string{filepath.Join(stateFolder, databaseFile), ".git"} {
			if _, err := os.Stat(filepath.Join(dir, mark)); err == nil {
				return dir
			}
		}
	}
	return start
}

// makeIgnoredFolder makes a folder that git ignores, without touching the project's own files.
func makeIgnoredFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	path := filepath.Join(folder, ".gitignore")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte("*\n"), 0o644)
}

// rootedSettings have a folder even where there is no file, so that a Go module's implicit suite is found.
func rootedSettings(settings *config.Config) *config.Config {
	rooted := *settings
	rooted.Dir = projectRoot(settings)
	return &rooted
}
