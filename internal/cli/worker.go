package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure/egress"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/store"
)

// workerOptions are the flags of a worker, be it a process of its own or the server's.
type workerOptions struct {
	targets, expose, passEnv, mirrors []string
	dir                               string
	memoryMiB, diskMiB                int64
	processes                         int
	unconfined                        bool
}

func workerFlags(cmd *cobra.Command) *workerOptions {
	o, flags := &workerOptions{}, cmd.Flags()
	flags.StringSliceVar(&o.targets, "target", nil, "take the jobs of these `names`, besides those for any machine")
	flags.StringVar(&o.dir, "work-dir", "", "`folder` for clones, builds and caches (default: in $STEPWATCH_CACHE, or the user's cache folder)")
	flags.StringArrayVar(&o.expose, "expose", nil, "let jobs read this `path`, such as a toolchain that is not on PATH")
	flags.StringSliceVar(&o.passEnv, "pass-env", nil, "pass the variables of these `names` on to jobs")
	flags.StringSliceVar(&o.mirrors, "mirror", nil, "let untrusted jobs fetch from these private `addresses` too")
	flags.Int64Var(&o.memoryMiB, "max-memory", 0, "the most memory for a job, in `MiB` (default: 80% of the machine's)")
	flags.Int64Var(&o.diskMiB, "max-disk", 0, "the most disk for a job, in `MiB` (default: half of what is free)")
	flags.IntVar(&o.processes, "max-processes", sandbox.DefaultProcesses, "the most processes and threads for a job")
	flags.BoolVar(&o.unconfined, "unconfined-trusted", false, "run jobs on the project's own branches outside the sandbox")
	return o
}

// executor hides the given paths from jobs, even where they lie in a folder that jobs see.
func (o *workerOptions) executor(hidden ...string) (*job.Executor, error) {
	if o.memoryMiB < 0 || o.diskMiB < 0 || o.processes < 1 {
		return nil, errors.New("--max-memory, --max-disk and --max-processes must be above 0")
	}
	executor := &job.Executor{
		Dir: o.dir, Unconfined: o.unconfined, Hidden: hidden, PassEnv: o.passEnv,
		Limits: sandbox.Limits{Memory: o.memoryMiB << 20, Disk: o.diskMiB << 20, Processes: o.processes},
	}
	for _, address := range o.mirrors {
		mirror, err := egress.ParseMirror(address)
		if err != nil {
			return nil, fmt.Errorf("--mirror: %w", err)
		}
		executor.Mirrors = append(executor.Mirrors, mirror)
	}
	for _, path := range o.expose {
		absolute, err := filepath.Abs(path)
		if err == nil {
			_, err = os.Stat(absolute)
		}
		if err != nil {
			return nil, fmt.Errorf("--expose: %w", err)
		}
		executor.Readable = append(executor.Readable, absolute)
	}
	return executor, nil
}

func newWorkerCommand(a *app) *cobra.Command {
	var location, name string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take jobs from a server's queue and measure them on this machine",
		Long: `A worker takes jobs from the server's database, one at a time, and builds and
measures them in a sandbox. It needs no token and no forge credentials.
Stopping it returns the job in progress to the queue.`,
		Example: `  # once, as the database's owner; this prints the worker's password
  stepwatch worker grant --db postgres://lab@db.internal/lab --project engine

  # on each machine
  PGPASSWORD=... stepwatch worker --db postgres://stepwatch_worker@db.internal/lab --target arm64`,
		Args: cobra.NoArgs,
	}
	options := workerFlags(cmd)
	cmd.Flags().StringVar(&name, "name", "", "the worker's `name` on the dashboard (default: the host's)")
	cmd.PersistentFlags().StringVar(&location, "db", "", "the server's database, as a postgres:// `URL` or a file (default: $STEPWATCH_DB)")
	open := func(ctx context.Context, mode store.Mode) (*store.Store, error) {
		if location == "" {
			if location = os.Getenv("STEPWATCH_DB"); location == "" {
				return nil, errors.New("name the server's database with --db or STEPWATCH_DB")
			}
		}
		if !store.IsPostgres(location) {
			mode = store.Existing
		}
		return store.Open(ctx, location, mode)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		db, err := open(ctx, store.Restricted)
		if err != nil {
			return err
		}
		return errors.Join(a.work(ctx, db, name, options), db.Close())
	}
	cmd.AddCommand(newGrantCommand(a, open))
	return cmd
}

func (a *app) work(ctx context.Context, db *store.Store, name string, options *workerOptions) error {
	executor, err := options.executor(db.Name())
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(a.stderr, nil))
	worker, err := queue.OpenWorker(db, queue.Options{Executor: executor, Targets: options.targets, Name: name, Logger: logger})
	if err != nil {
		return err
	}
	if err := worker.Start(ctx); err != nil {
		return fmt.Errorf("%w\nThe server must have run on this database, and 'stepwatch worker grant' for this role", err)
	}
	if privileged, _ := db.Jobs().Privileged(ctx); privileged {
		logger.Warn("this database role has more rights than a worker needs; see 'stepwatch worker grant'")
	}
	logger.Info("waiting for jobs", "database", db.Name(), "targets", options.targets)
	<-ctx.Done()
	return worker.Close()
}
