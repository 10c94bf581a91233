package filer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/store"
)

// dossier is what has been found out and posted about an alert. It is stored
// as JSON, so fields may be added but never renamed.
type dossier struct {
	// Trials are the finished experiments, oldest first.
	Trials  []trial `json:"trials,omitempty"`
	Pending pending `json:"pending,omitzero"`
	Posts   posts   `json:"posts,omitzero"`
}

// pending is an experiment that has been started, and has not ended.
type pending struct {
	Since time.Time `json:"since"`
	Owner string    `json:"owner,omitempty"`
	// Broken says that it failed to start, or that its first owner went away, as a CI job does at its time limit.
	Broken bool `json:"broken,omitempty"`
}

// longestFailing is how long an issue waits for an experiment that keeps breaking off.
const longestFailing = time.Hour

func (p pending) overdue() bool { return p.Broken && time.Since(p.Since) > longestFailing }

type purpose string

const (
	confirming purpose = "confirm"
	bisecting  purpose = "bisect"
	profiling  purpose = "profile"
)

// trial is one finished experiment.
type trial struct {
	Purpose purpose `json:"purpose"`
	// Round is the alert's count of relapses, and Asked how often people had asked for this experiment.
	Round  int          `json:"round"`
	Asked  int          `json:"asked"`
	Config bench.Config `json:"config"`
	Base   string       `json:"base"`
	Head   string       `json:"head"`
	Job    int64        `json:"job,omitempty"`
	// Verdict is that of a confirmation on the alert's own series. Doubt says why an experiment settled nothing.
	Verdict bench.Verdict `json:"verdict,omitempty"`
	Doubt   string        `json:"doubt,omitempty"`

	Machine     job.Machine          `json:"machine,omitzero"`
	Failure     *job.Failure         `json:"failure,omitempty"`
	Comparisons []compare.Comparison `json:"comparisons,omitempty"`
	Steps       []measure.Change     `json:"steps,omitempty"`
	Profile     *profile.Difference  `json:"profile,omitempty"`
	Artifacts   []string             `json:"artifacts,omitempty"`
	// Files is the page that holds the artifacts, where no server does.
	Files string `json:"files,omitempty"`
}

// posts is the record of what the forge and the webhook have been told.
type posts struct {
	// Claimant is about to file the issue, or was when it crashed.
	Claimant  string    `json:"claimant,omitempty"`
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	IssueURL  string    `json:"issue_url,omitempty"`
	// Deleted says that a person deleted the issue, which is as good as closing it.
	Deleted bool `json:"deleted,omitempty"`
	// Shown is a digest of what the issue shows, in its body and Parts-1 comments.
	Shown string `json:"shown,omitempty"`
	Parts int    `json:"parts,omitempty"`
	// Images maps a chart's name to its address.
	Images map[string]string `json:"images,omitempty"`
	// Announced is the standing that the issue last told of, and Announcements how many it has told.
	Announced     standing `json:"announced,omitzero"`
	Announcements int      `json:"announcements,omitempty"`
	Notified      standing `json:"notified,omitzero"`
	// Blamed are the culprits whose pull requests have been looked up and told.
	Blamed []string `json:"blamed,omitempty"`
}

// openCase is an alert with all that is known about it.
type openCase struct {
	*Filer
	alert  *alert.Alert
	events []alert.Event
	filing store.Filing
	dossier
	// stored is the alert's standing in the database, which a rehearsal leaves as it is.
	stored   standing
	progress progress
	// obstacle says why the next experiment cannot be made.
	obstacle string
}

func (f *Filer) open(ctx context.Context, number int64) (*openCase, error) {
	stored, err := f.Project.Alert(ctx, number)
	if err != nil {
		return nil, err
	}
	return f.caseOf(ctx, stored)
}

func (f *Filer) caseOf(ctx context.Context, stored *alert.Alert) (*openCase, error) {
	filing, err := f.Project.Filing(ctx, stored.Number)
	if err != nil {
		return nil, err
	}
	c := &openCase{Filer: f, filing: f.Rehearsal.filing(filing)}
	if err := json.Unmarshal(c.filing.Dossier, &c.dossier); err != nil {
		return nil, fmt.Errorf("the alert's dossier is damaged: %w", err)
	}
	return c, c.take(ctx, stored)
}

func (c *openCase) take(ctx context.Context, stored *alert.Alert) (err error) {
	c.alert = stored
	c.stored = c.standing()
	c.events, err = c.Project.AlertEvents(ctx, stored.Number)
	c.Rehearsal.apply(c)
	return err
}

func (c *openCase) reload(ctx context.Context) error {
	stored, err := c.Project.Alert(ctx, c.alert.Number)
	if err != nil {
		return err
	}
	return c.take(ctx, stored)
}

func (c *openCase) save(ctx context.Context) (err error) {
	if c.filing.Dossier, err = json.Marshal(c.dossier); err != nil {
		return err
	}
	if c.Rehearsal != nil {
		c.Rehearsal.save(c.filing)
		return nil
	}
	if err := c.Project.SaveFiling(ctx, &c.filing); err != nil || c.Saved == nil {
		return err
	}
	return c.Saved(ctx)
}

// log adds to the alert's own log, which the dashboard shows.
func (c *openCase) log(ctx context.Context, kind, commit, note string) error {
	if c.Rehearsal == nil {
		if _, err := c.Project.AddAlertEvent(ctx, c.alert.Number, alert.Event{Kind: kind, Commit: commit, Note: note}); err != nil {
			return err
		}
	}
	return c.reload(ctx)
}

// conclude moves an alert to another state, unless the history or a person has moved it meanwhile.
func (c *openCase) conclude(ctx context.Context, state alert.State, note string) error {
	was := c.standing()
	if err := c.reload(ctx); err != nil || c.standing() != was {
		return err
	}
	if c.Rehearsal != nil {
		c.Rehearsal.conclude(c, state, note)
	} else if _, err := c.Project.SetAlertState(ctx, c.alert.Number, state, "", note); err != nil {
		return err
	}
	if err := c.reload(ctx); err != nil {
		return err
	}
	return c.save(ctx)
}

// digest changes whenever there may be something new to do for an alert.
func (f *Filer) digest(stored *alert.Alert) string {
	return fingerprint(stored.Revision, stored.Lead, stored.Span, stored.Convincing, stored.ChangeCount, f.Forge != nil, f.wants(stored))
}

func fingerprint(values ...any) string {
	encoded, _ := json.Marshal(values) // all of them came from JSON, or are plain
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
