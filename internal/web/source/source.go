// Package source answers the questions that pages and the API have in common,
// from the store, the queue and the histories that it keeps in memory.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/view"
)

// Options say where the answers come from. Only Store is required.
type Options struct {
	Store *store.Store
	// Queue is nil where there are no jobs.
	Queue *queue.Queue
	// Connected are the projects that have a forge, by name.
	Connected map[string]*connect.Project
	// Home is the project that is shown first, and Repo its checkout, whose tags are releases.
	Home string
	Repo *git.Repo
	// Settings gives a project's settings, or nil for the defaults. It is called often.
	Settings func(project string) *config.Config
	Room     view.Room
}

// Source must be closed.
type Source struct {
	Options
	snapshots   *view.Cache[lineKey]
	tags        tagCache
	checks      memo[Check]
	comparisons memo[*lab.Comparison]
	// warmed is the revision of each project at which Warm had nothing left to do.
	warmed map[string]int64
}

// New makes a Source.
func New(options Options) *Source {
	s := &Source{Options: options, warmed: map[string]int64{}}
	s.checks.room, s.comparisons.room = keptChecks, keptComparisons
	s.snapshots = view.NewCache(options.Room, s.analyse, s.occupy)
	return s
}

// Close waits for work in the background. It leaves the store and the queue open.
func (s *Source) Close() { s.snapshots.Close() }

// Recording says that an upload is under way, until done is called.
func (s *Source) Recording() (done func()) { return s.snapshots.Hold() }

// SettingsOf never returns nil.
func (s *Source) SettingsOf(project string) *config.Config {
	if s.Settings == nil {
		return &config.Config{}
	}
	return cmp.Or(s.Settings(project), &config.Config{})
}

// Policy says what counts in a project.
func (s *Source) Policy(project string) policy.Policy {
	return policy.Of(s.SettingsOf(project))
}

// Projects lists the projects that the asker may read.
func (s *Source) Projects(ctx context.Context) ([]string, error) {
	names, err := s.Store.Projects(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return !auth.From(ctx).May(store.ScopeRead, name) }), err
}

// Project opens a project for reading. Without a name it is the asker's own, else Home, else the first.
func (s *Source) Project(ctx context.Context, name string) (*store.Project, error) {
	names, err := s.Projects(ctx)
	if err != nil {
		return nil, err
	}
	own := auth.From(ctx).Project
	switch {
	case slices.Contains(names, name), s.Connected[name] != nil && auth.From(ctx).May(store.ScopeRead, name):
	case name == "" && slices.Contains(names, cmp.Or(own, s.Home)), name == "" && len(names) == 0:
		name = cmp.Or(own, s.Home)
	case name == "":
		name = names[0]
	case name != cmp.Or(own, s.Home, store.DefaultProject): // which may have no history yet
		return nil, Missing("the project %q", name)
	}
	project := s.Store.Project(name)
	return project, Require(ctx, store.ScopeRead, project.Name)
}

// Line picks one of a project's lines. A branch or configuration that is not given is chosen
// for the reader: the main branch, and the configuration with the most runs.
func Line(lines []store.Line, branch string, config *bench.Config) (store.Line, error) {
	fitting := slices.DeleteFunc(slices.Clone(lines), func(line store.Line) bool {
		return branch != "" && line.Branch != branch || config != nil && line.Config != *config
	})
	if len(fitting) == 0 {
		return store.Line{}, Missing("a history of that branch and configuration")
	}
	best := fitting[0] // the main branch comes first
	for _, line := range fitting {
		if line.Branch == best.Branch && line.Runs > best.Runs {
			best = line
		}
	}
	return best, nil
}

// Errors of the asker's making, beside the store's ErrNotFound and ErrInvalid.
var (
	ErrStranger  = errors.New("this needs a token")
	ErrForbidden = errors.New("this is not allowed")
	ErrRequest   = errors.New("this cannot be done")
)

// Missing says that something does not exist, or that the asker may not know of it.
func Missing(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), store.ErrNotFound)
}

// Require fails unless the asker has a scope in a project.
func Require(ctx context.Context, scope store.TokenScope, project string) error {
	switch who := auth.From(ctx); {
	case who.May(scope, project):
		return nil
	case who.Scope == "":
		return ErrStranger
	}
	return fmt.Errorf("%w without the scope %q in the project %q", ErrForbidden, scope, project)
}

// Status is the HTTP status of an error. From 500 on, its text is for the log and not for the asker.
func Status(err error) int {
	switch {
	case errors.Is(err, ErrStranger), errors.Is(err, auth.ErrBadToken):
		return http.StatusUnauthorized
	case errors.Is(err, ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, store.ErrInvalid), errors.Is(err, ErrRequest):
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}
