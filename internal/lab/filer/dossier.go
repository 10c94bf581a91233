package filer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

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
	Trials []trial `json:"trials,omitempty"`
	Posts  posts   `json:"posts,omitzero"`
}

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

// standing is a stage in an alert's life that people are told of.
type standing struct {
	State store.AlertState `json:"state"`
	Round int              `json:"round"`
}

// Rehearsal remembers the posts of a dry run. Its zero value is ready.
type Rehearsal struct{ rehearsed map[int64]rehearsed }

type rehearsed struct {
	issue int
	posts posts
}

// openCase is an alert with all that is known about it.
type openCase struct {
	*Filer
	alert  *store.Alert
	events []store.AlertEvent
	filing store.Filing
	dossier
	// stored is what the database holds of posts, which a rehearsal leaves as it is.
	stored rehearsed
	// obstacle says why no paired run can be made.
	obstacle string
}

func (f *Filer) open(ctx context.Context, number int64) (_ *openCase, err error) {
	c := &openCase{Filer: f}
	if err := c.reload(ctx, number); err != nil {
		return nil, err
	}
	if c.filing, err = f.Project.Filing(ctx, number); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(c.filing.Dossier, &c.dossier); err != nil {
		return nil, fmt.Errorf("the alert's dossier is damaged: %w", err)
	}
	c.stored = rehearsed{c.filing.Issue, c.Posts}
	if f.Rehearsal != nil {
		if earlier, found := f.Rehearsal.rehearsed[number]; found {
			c.filing.Issue, c.Posts = earlier.issue, earlier.posts
		}
	}
	return c, nil
}

func (c *openCase) reload(ctx context.Context, number int64) (err error) {
	if c.alert, err = c.Project.Alert(ctx, number); err != nil {
		return err
	}
	c.events, err = c.Project.AlertEvents(ctx, number)
	return err
}

func (c *openCase) save(ctx context.Context) (err error) {
	filing, saved := c.filing, c.dossier
	if c.Rehearsal != nil {
		if c.Rehearsal.rehearsed == nil {
			c.Rehearsal.rehearsed = map[int64]rehearsed{}
		}
		c.Rehearsal.rehearsed[c.alert.Number] = rehearsed{c.filing.Issue, c.Posts}
		filing.Issue, saved.Posts = c.stored.issue, c.stored.posts
	}
	if filing.Dossier, err = json.Marshal(saved); err != nil {
		return err
	}
	if err := c.Project.SaveFiling(ctx, &filing); err != nil {
		return err
	}
	if c.filing.Version = filing.Version; c.Saved != nil {
		return c.Saved(ctx)
	}
	return nil
}

// log adds to the alert's own log, which the dashboard shows.
func (c *openCase) log(ctx context.Context, kind, commit, note string) error {
	if _, err := c.Project.AddAlertEvent(ctx, c.alert.Number, store.AlertEvent{Kind: kind, Commit: commit, Note: note}); err != nil {
		return err
	}
	return c.reload(ctx, c.alert.Number)
}

// conclude moves an alert to another state, unless the history or a person has moved it meanwhile.
func (c *openCase) conclude(ctx context.Context, state store.AlertState, note string) error {
	was := c.standing()
	if err := c.reload(ctx, c.alert.Number); err != nil || c.standing() != was {
		return err
	}
	if _, err := c.Project.SetAlertState(ctx, c.alert.Number, state, "", note); err != nil {
		return err
	}
	if err := c.reload(ctx, c.alert.Number); err != nil {
		return err
	}
	return c.save(ctx)
}

func (c *openCase) standing() standing { return standing{c.alert.State, c.alert.Relapses} }

// digest changes whenever there may be something new to do for an alert.
func (f *Filer) digest(alert *store.Alert) string {
	return fingerprint(alert.Revision, alert.Lead, alert.Span, alert.Convincing, alert.ChangeCount, f.Forge != nil, f.wants(alert))
}

func fingerprint(values ...any) string {
	encoded, _ := json.Marshal(values) // all of them came from JSON, or are plain
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
