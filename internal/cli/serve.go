package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/server"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
)

type serveFlags struct {
	listen, url, logFormat, logLevel string
	noWorker                         bool
	web                              web.Options
	queue                            queue.Options
	database                         *database
	worker                           *workerOptions
	connect                          []string
	dryRun                           *bool
	oidc                             *auth.OIDC
}

func newServeCommand(a *app) *cobra.Command {
	f := &serveFlags{logFormat: "text", logLevel: "info"}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the dashboard, the API, the job queue and a worker",
		Long: `Serve is the whole lab in one process. On its default address only this machine
can reach it, and it prints a link that signs you in. Everyone else needs a token,
but for reading if --public-read is given.`,
		Example: `  stepwatch serve
  stepwatch serve --url https://perf.example.org --public-read
  stepwatch serve --db postgres://lab@db.internal/lab --listen :8470 --no-worker`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.serve(ctx, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8470", "the `address` to listen on")
	flags.StringVar(&f.url, "url", "", "the `address` that users reach the server at, as behind a proxy")
	flags.BoolVar(&f.web.PublicRead, "public-read", false, "let anyone who can reach the server read every project")
	flags.IntVar(&f.web.RateLimit, "rate-limit", web.DefaultRateLimit, "the most `requests` a second from one client")
	flags.BoolVar(&f.noWorker, "no-worker", false, "measure nothing on this machine")
	flags.DurationVar(&f.queue.Retention, "artifact-retention", queue.DefaultRetention, "how long a job's artifacts and log are kept")
	flags.DurationVar(&f.queue.Patience, "worker-patience", queue.DefaultPatience, "how long a worker may be silent before its job goes to another")
	choiceFlag(cmd, &f.logFormat, "log-format", "the form of the log", "text", "json")
	choiceFlag(cmd, &f.logLevel, "log-level", "the least that is logged", "debug", "info", "warn", "error")
	f.database, f.worker = databaseFlags(cmd), workerFlags(cmd)
	flags.StringArrayVar(&f.connect, "connect", nil, "a settings `file` that names a further project and its forge")
	f.dryRun, f.oidc = dryRunFlag(cmd), oidcFlags(cmd)
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w\nChoose another address with --listen, such as 127.0.0.1:9000", err)
	}
	defer listener.Close()
	db, err := f.database.open(ctx, settings, store.Create)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	options := server.Options{
		Web: f.web, Queue: f.queue, Settings: settings, Root: projectRoot(settings), Connect: f.connect, Out: a.stdout,
	}
	options.Web.Options = sourceOptions(ctx, db, f.database, settings)
	options.Web.Logger = f.logger(a)
	options.Web.CommandFlags = f.commandFlags(db)
	options.Queue.CacheDir, options.Queue.Targets = f.worker.dir, f.worker.targets
	if *f.dryRun {
		options.Rehearsal = a.stdout
	}
	if !f.noWorker {
		options.Queue.Executor, err = f.worker.executor(db.Name())
		if err != nil {
			return err
		}
	}
	return server.Run(ctx, listener, options)
}

func (f *serveFlags) check() (err error) {
	if f.web.RateLimit < 1 || f.queue.Retention <= 0 || f.queue.Patience <= 0 {
		return errors.New("--rate-limit, --artifact-retention and --worker-patience must be above 0")
	}
	f.web.OIDC, err = chosenProvider(f.oidc)
	if err != nil || f.url == "" {
		return err
	}
	address, err := url.Parse(strings.TrimRight(f.url, "/"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.String() != address.Scheme+"://"+address.Host {
		return errors.New("--url must be like https://perf.example.org, with no path")
	}
	f.web.URL = address
	return nil
}

func (f *serveFlags) logger(a *app) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.logLevel)) // the flag takes only slog's names
	if f.logFormat == formatJSON {
		return slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}

// commandFlags repeats the flags that name the database, without its password.
func (f *serveFlags) commandFlags(db *store.Store) (flags string) {
	if f.database.location != "" {
		flags = " --db " + text.QuotePOSIX(db.Name())
	}
	if f.database.project != "" {
		flags += " --project " + text.QuotePOSIX(f.database.project)
	}
	return flags
}

// sourceOptions give the settings and the checkout at hand to the project that any other command would pick.
func sourceOptions(ctx context.Context, db *store.Store, flags *database, settings *config.Config) source.Options {
	options := source.Options{Store: db, Home: store.DefaultProject}
	if project, err := db.FindProject(ctx, flags.projectName(settings), true); err == nil {
		options.Home = project.Name
		linkProjectToOrigin(ctx, settings, project)
	}
	options.Repo, _ = git.Open(ctx, projectRoot(settings)) // a server needs none
	options.Settings = func(project string) *config.Config {
		if project == options.Home {
			return settings
		}
		return nil
	}
	return options
}
