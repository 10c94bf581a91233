package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/store"
)

func newExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the lab as text that import restores",
		Long: `Export writes every project's runs, renames, alerts and the results of its jobs as
lines of JSON: to FILE, or else to standard output. With --project it writes only
that one. Tokens and source stay behind, unless --with-secrets asks for the whole
lab, as when it moves between SQLite and PostgreSQL.`,
		Example: `  stepwatch export lab.jsonl
  stepwatch export --with-secrets | stepwatch import - --with-secrets --db postgres://lab@localhost/lab
  stepwatch export --history-only | gzip > history.jsonl.gz`,
		Args: cobra.MaximumNArgs(1),
	}
	source, force := databaseFlags(cmd), forceFlag(cmd)
	scope := scopeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return a.withStore(ctx, source, store.Read, func(db *store.Store, _ *config.Config) error {
			scope.Project = source.project
			if scope.Project != "" {
				if _, err := db.FindProject(ctx, scope.Project, false); err != nil {
					return err
				}
			}
			if len(args) == 0 || args[0] == "-" {
				return db.Export(ctx, a.stdout, *scope)
			}
			if err := mayWrite(args[0], *force); err != nil {
				return err
			}
			defer a.busy("writing " + args[0])()
			return db.ExportFile(ctx, args[0], *scope)
		})
	}
	return cmd
}

// scopeFlags say how much of a lab travels, at both ends.
func scopeFlags(cmd *cobra.Command) *store.Scope {
	scope, flags := &store.Scope{}, cmd.Flags()
	flags.BoolVar(&scope.HistoryOnly, "history-only", false, "of the lab, only runs and renames: no alerts or jobs")
	flags.BoolVar(&scope.Secrets, "with-secrets", false,
		"of the lab, also tokens, unfinished jobs, and the commands, source, logs and artifacts of jobs")
	cmd.MarkFlagsMutuallyExclusive("history-only", "with-secrets")
	return scope
}

func newBackupCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a file, while it is in use",
		Long: `Backup writes the database as of one moment to a SQLite file, from SQLite or from
PostgreSQL. The file is a working database: name it with --db, or put it in the
place of a lost one.`,
		Example: `  stepwatch backup lab-monday.db
  stepwatch serve --db lab-monday.db`,
		Args: cobra.ExactArgs(1),
	}
	source, force := databaseFlags(cmd), forceFlag(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("project"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if source.project != "" {
			return errors.New("a backup has every project; 'stepwatch export --project' writes one")
		}
		if err := mayWrite(args[0], *force); err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		return a.withStore(ctx, source, store.Read, func(db *store.Store, _ *config.Config) error {
			done := a.busy("writing " + args[0])
			err := db.Backup(ctx, args[0])
			if done(); err == nil {
				a.note("Copied %s to %s.", db.Name(), args[0])
			}
			return err
		})
	}
	return cmd
}

func forceFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("force", false, "replace FILE if it exists")
}

func mayWrite(path string, force bool) error {
	if err := checkFolderOf(path); err != nil {
		return err
	}
	if _, err := os.Lstat(path); force || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%s exists; choose another name, or pass --force to replace it", path)
}
