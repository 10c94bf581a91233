package databranch

import (
	"cmp"
	"slices"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab/filer"
)

// Scope is the part of a history that one job needs: the newest commits of some configurations.
// Reading only those keeps the job's cost from growing with the branch.
type Scope struct {
	Configs []bench.Config
	// Branches are wanted beside the main one.
	Branches []string
	// Commits are wanted however old they are, with a window before them and all that came after.
	Commits []string
}

const (
	// runsPerIndex is how many runs a file of the index describes. Runs that are in none yet are always read.
	runsPerIndex = 50
	// windowCommits covers what lab.Record looks at, and recentCommits has enough more to show that it is not all.
	windowCommits = 205
	recentCommits = 240
)

// indexEntry says where in the history a run's file belongs.
type indexEntry struct {
	File int `json:"file"`
	// Run is its number in the database.
	Run    int64        `json:"run"`
	Config bench.Config `json:"config,omitempty"`
	// Branch is empty for what was then the main branch.
	Branch string    `json:"branch,omitempty"`
	Commit string    `json:"commit"`
	Date   time.Time `json:"date,omitzero"`
	// Aside marks a run that is in no branch's history, and Repeat one that an earlier file has too.
	Aside  bool `json:"aside,omitempty"`
	Repeat bool `json:"repeat,omitempty"`
}

func entryOf(file int, number int64, run *runFile) indexEntry {
	entry := indexEntry{
		File: file, Run: number, Config: run.Config, Commit: run.Commit.Hash,
		Date: run.Date().UTC(), Aside: run.Aside(),
	}
	if run.Branch != run.MainBranch {
		entry.Branch = run.Branch
	}
	return entry
}

// choose picks the indexed files that the branch's scope needs.
func (c *Copy) choose() map[int]bool {
	scope := c.branch.Scope
	chosen := map[int]bool{}
	type line struct {
		config bench.Config
		branch string
	}
	lines := map[line][]indexEntry{}
	var last indexEntry
	for _, entry := range c.index {
		at := line{cmp.Or(entry.Config, c.marks.Labelled[entry.Run]), entry.Branch}
		if at.branch == c.branch.MainBranch {
			at.branch = ""
		}
		switch {
		case scope == nil:
			chosen[entry.File] = true
		case entry.Repeat:
			continue
		case !entry.Aside && slices.Contains(scope.Configs, at.config) &&
			(at.branch == "" || slices.Contains(scope.Branches, at.branch)):
			lines[at] = append(lines[at], entry)
		}
		last = entry
	}
	chosen[last.File] = true // the next run's number follows from it
	hidden := map[int64]bool{}
	for _, number := range c.marks.Hidden {
		hidden[number] = true
	}
	for _, entries := range lines {
		recent := recentIn(entries, scope.Commits, hidden)
		for _, entry := range entries {
			chosen[entry.File] = recent[entry.Commit] || c.blamed[entry.Commit] || entry.File == last.File
		}
	}
	return chosen
}

// recentIn gives the newest commits of one line, whose runs are given as they arrived.
func recentIn(entries []indexEntry, reaching []string, hidden map[int64]bool) map[string]bool {
	// An undated commit follows all that arrived before it, as in bench.Order.
	entries = slices.Clone(entries)
	var latest time.Time
	for i := range entries {
		if entries[i].Date.IsZero() {
			entries[i].Date = latest
		} else if entries[i].Date.After(latest) {
			latest = entries[i].Date
		}
	}
	slices.SortStableFunc(entries, func(a, b indexEntry) int { return a.Date.Compare(b.Date) })
	place, wanted := map[string]int{}, recentCommits
	for _, entry := range slices.Backward(entries) {
		if _, seen := place[entry.Commit]; !seen && !hidden[entry.Run] {
			newer := len(place)
			place[entry.Commit] = newer
		}
	}
	for _, commit := range reaching {
		wanted = max(wanted, place[commit]+windowCommits)
	}
	// Hidden runs in the stretch come along, since they link its commits.
	recent := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		if at, shown := place[entry.Commit]; shown && at >= wanted && !hidden[entry.Run] {
			break
		}
		recent[entry.Commit] = true
	}
	return recent
}

// Require widens the scope. If the copy lacks any of that, it fails with filer.ErrStale, so that Update starts again.
func (c *Copy) Require(more Scope) error {
	scope := c.branch.Scope
	if scope == nil {
		return nil
	}
	scope.Configs = append(scope.Configs, more.Configs...)
	scope.Branches = append(scope.Branches, more.Branches...)
	scope.Commits = append(scope.Commits, more.Commits...)
	for number, needed := range c.choose() {
		if needed && !c.chosen[number] {
			return filer.ErrStale
		}
	}
	return nil
}
