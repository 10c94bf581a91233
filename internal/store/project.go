package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"stepwatch/internal/bench"
)

// DefaultProject is the project of users who name none.
const DefaultProject = "default"

// usualMainBranches are taken for the main branch of a project that has not named one.
var usualMainBranches = []string{"main", "master", "trunk"}

// Project is one project's history. It caches what it reads until the history
// changes, so treat the slices and maps in what it returns as read-only.
type Project struct {
	Name  string
	store *Store
}

type projectCache struct {
	catalog   cache[struct{}, *catalog]
	lines     cache[struct{}, []Line]
	timelines cache[lineKey, *Timeline]
}

// Project returns a handle on a project. One that has no runs reads as empty.
func (s *Store) Project(name string) *Project {
	return &Project{Name: cmp.Or(name, DefaultProject), store: s}
}

// Store is the database that the project is in.
func (p *Project) Store() *Store { return p.store }

// Projects lists the projects that have a history, by name.
func (s *Store) Projects(ctx context.Context) ([]string, error) { return projectNames(ctx, s) }

func projectNames(ctx context.Context, q Querier) ([]string, error) {
	names, err := All(ctx, q, Column[string], "SELECT name FROM projects")
	slices.Sort(names) // here, since the two databases collate differently
	return names, err
}

// FindProject picks the project that a user means. Without a name that is the
// database's only project, if it has just one. Unless the project may be new, it
// must exist where others do.
func (s *Store) FindProject(ctx context.Context, name string, mayBeNew bool) (*Project, error) {
	names, err := s.Projects(ctx)
	if err != nil {
		return nil, err
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	project := s.Project(name)
	switch {
	case len(names) == 0 || slices.Contains(names, project.Name) || mayBeNew && name != "":
		return project, nil
	case name == "":
		return nil, fmt.Errorf("%s holds several projects; choose one with --project: %s", s.name, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("project %q is %w in %s; choose one with --project: %s", name, ErrNotFound, s.name, strings.Join(names, ", "))
}

// view is a project as of one revision or later.
type view struct {
	*projectCache
	q                           Querier
	name, namedMain, repository string
	revision, measuresRevision  int64
}

func (p *Project) view(ctx context.Context, q Querier) (*view, error) {
	v := &view{q: q, name: Text(p.Name), projectCache: &projectCache{}}
	const query = "SELECT main_branch, repository, revision, measures_revision FROM projects WHERE name = ?"
	err := q.QueryRow(ctx, query, v.name).Scan(&v.namedMain, &v.repository, &v.revision, &v.measuresRevision)
	if errors.Is(err, ErrNotFound) {
		return v, nil
	}
	if _, inTransaction := q.(*Tx); !inTransaction && err == nil { // what a transaction sees may never be committed
		shared, _ := p.store.projects.LoadOrStore(v.name, v.projectCache)
		v.projectCache = shared.(*projectCache)
	}
	return v, err
}

// Revision grows whenever the history changes, and is 0 for a project without one. It suits a cache's key.
func (p *Project) Revision(ctx context.Context) (int64, error) {
	v, err := p.view(ctx, p.store)
	return v.revision, err
}

// Line is the history of one configuration on one branch.
type Line struct {
	Config bench.Config `json:"config"`
	Branch string       `json:"branch"`
	Main   bool         `json:"main"`
	// Runs leaves out hidden ones, and those of pull requests and dirty trees.
	Runs int `json:"runs"`
	// Latest is when the newest run was measured; it is zero if no run says.
	Latest time.Time `json:"latest,omitzero"`
}

// Lines lists what has a history: the main branch first, then by branch and configuration.
func (p *Project) Lines(ctx context.Context) ([]Line, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, err
	}
	return v.listLines(ctx)
}

// MainBranch is the branch whose history raises alerts. Runs without a branch,
// as imported ones are, count as its own; it is empty while there are no others.
func (p *Project) MainBranch(ctx context.Context) (string, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return "", err
	}
	return v.mainBranch(ctx)
}

// mainBranch is the named one, else one with a usual name, else the first that was recorded.
func (v *view) mainBranch(ctx context.Context) (string, error) {
	if v.namedMain != "" {
		return v.namedMain, nil
	}
	branches, err := All(ctx, v.q, Column[string], `SELECT branch FROM runs WHERE project = ? AND pull_request = 0
		AND branch <> '' AND branch <> 'HEAD' GROUP BY branch ORDER BY min(number)`, v.name)
	if err != nil || len(branches) == 0 {
		return "", err
	}
	return branches[max(0, slices.IndexFunc(branches, func(name string) bool { return slices.Contains(usualMainBranches, name) }))], nil
}

func (v *view) listLines(ctx context.Context) ([]Line, error) {
	return v.lines.get(struct{}{}, v.revision, func() ([]Line, error) {
		main, err := v.mainBranch(ctx)
		if err != nil {
			return nil, err
		}
		lines, err := All(ctx, v.q, func(row Scanner, line *Line) error {
			return row.Scan(&line.Config, &line.Branch, &line.Runs, (*Time)(&line.Latest))
		}, `SELECT config, CASE WHEN branch = '' THEN ? ELSE branch END, count(*), max(coalesce(measured, committed))
			FROM runs WHERE project = ? AND pull_request = 0 AND NOT dirty AND NOT hidden GROUP BY 1, 2`, main, v.name)
		rank := map[bool]int{true: -1}
		for i := range lines {
			lines[i].Main = lines[i].Branch == main
		}
		slices.SortFunc(lines, func(a, b Line) int {
			return cmp.Or(rank[a.Main]-rank[b.Main], cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.Config, b.Config))
		})
		return lines, err
	})
}

// cache holds values until the revision that they were read at has passed.
type cache[K comparable, V any] struct {
	mutex   sync.Mutex
	entries map[K]cached[V]
}

type cached[V any] struct {
	revision int64
	value    V
}

// maxCached keeps a server that is asked about many branches from growing for ever.
const maxCached = 256

func (c *cache[K, V]) peek(key K, revision int64) (value V, current bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry, ok := c.entries[key]
	return entry.value, ok && entry.revision == revision
}

func (c *cache[K, V]) get(key K, revision int64, read func() (V, error)) (V, error) {
	if value, current := c.peek(key, revision); current {
		return value, nil
	}
	value, err := read()
	if err != nil {
		return value, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil || len(c.entries) >= maxCached {
		c.entries = map[K]cached[V]{}
	}
	c.entries[key] = cached[V]{revision, value}
	return value, nil
}
