// Package alert decides what each piece of evidence does to an alert. It reads no clock and no database.
package alert

import (
	"slices"
	"time"

	"stepwatch/internal/bench"
)

// State is where an alert stands.
type State string

// The history moves an alert between open, recovered and withdrawn; people and
// paired runs give it the other states, which the history leaves alone.
const (
	Open State = "open"
	// Recovered: every series is back at its old level. A relapse opens it again.
	Recovered State = "recovered"
	// Withdrawn: later runs, a hidden run or a force-push left no sign of the change.
	Withdrawn State = "withdrawn"
	Accepted  State = "accepted"
	Noise     State = "noise"
	// Machine: a paired run found the code unchanged, so the machine changed.
	Machine State = "machine"
)

// Severity ranks alerts by the size and breadth of their changes.
type Severity string

// The severities.
const (
	SeverityHigh   Severity = "high"
	SeverityMedium Severity = "medium"
	SeverityLow    Severity = "low"
)

// Alert is a stored fact about one likely cause, across classes and configurations.
type Alert struct {
	// Number counts a project's alerts from 1. Neither it nor Key changes when the estimated commit moves.
	Number int64 `json:"number"`
	// Key is made of the verdict and the commit first estimated, so that
	// databases that record the same runs in the same order agree on it.
	Key   string `json:"key"`
	State State  `json:"state"`
	// Revision counts the alert's events. Figures that merely sharpen do not raise it.
	Revision int64         `json:"revision"`
	Verdict  bench.Verdict `json:"verdict"`
	Severity Severity      `json:"severity"`
	// Convincing says that the history alone is evidence enough.
	Convincing bool `json:"convincing"`
	// ConvincedBy is the commit whose recording made it so.
	ConvincedBy string `json:"convinced_by,omitempty"`
	// SuiteWide says that nearly the whole suite moved, as it would on another machine or toolchain.
	SuiteWide bool `json:"suite_wide,omitempty"`
	// Span bounds every candidate for the cause, among the commits of the lead change's configuration.
	Span
	// FixedBy is the first commit back at the old level, once the alert has recovered.
	FixedBy bench.Commit `json:"fixed_by,omitzero"`
	// Relapses counts the times that it came back. The span is that of the latest.
	Relapses int       `json:"relapses,omitempty"`
	Opened   time.Time `json:"opened"`
	Updated  time.Time `json:"updated"`

	Configs []bench.Config `json:"configs"`
	// Lead is the change that is best to measure again: the clearest that has not recovered.
	Lead        Change `json:"lead"`
	ChangeCount int    `json:"change_count"`
	// Changes has the lead first. Lists of alerts leave it out.
	Changes []Change `json:"changes,omitempty"`
	// Past has the changes that recovered before a relapse. Lists leave it out too.
	Past []Change `json:"past,omitempty"`
}

// Span locates a change among measured commits.
type Span struct {
	// Commit is the likeliest first commit at the new level.
	Commit bench.Commit `json:"commit"`
	// Good is surely at the old level and Bad at the new: the cause is after Good, and no later than Bad.
	Good string `json:"good"`
	Bad  string `json:"bad"`
}

// Change is the change of one series.
type Change struct {
	Config bench.Config `json:"config"`
	bench.Measure
	Span
	Verdict bench.Verdict `json:"verdict"`
	bench.Change
	// Noise is the series' relative spread from run to run.
	Noise      bench.Optional `json:"noise"`
	Convincing bool           `json:"convincing"`
	// Confirmed says that a paired run showed the change, so that the history can no longer withdraw it.
	Confirmed bool `json:"confirmed,omitempty"`
	// RevealedBy is the commit whose recording first showed the change.
	RevealedBy string `json:"revealed_by,omitempty"`
	// LastSeen is the newest commit at the time that the detector last reported it.
	LastSeen string `json:"last_seen,omitempty"`
	// FixedBy is the commit that undid this change, if one has.
	FixedBy bench.Commit `json:"fixed_by,omitzero"`
}

// Reading is where a change is, and how large.
type Reading struct {
	Span
	bench.Change
}

// Estimate is the change as the history shows it.
func (c *Change) Estimate() Reading { return Reading{c.Span, c.Change} }

// ChangesIn lists the changes in one configuration, the best to measure first.
func (a *Alert) ChangesIn(config bench.Config) []Change {
	return slices.DeleteFunc(slices.Clone(a.Changes), func(c Change) bool { return c.Config != config })
}

// The kinds of event that the history causes. A change of state by hand has the state as its kind.
const (
	EventOpened    = "opened"
	EventUpdated   = "updated"
	EventRecovered = string(Recovered)
	EventRelapsed  = "relapsed"
	EventWithdrawn = string(Withdrawn)
	EventReopened  = "reopened"
)

// Event is one entry in an alert's log.
type Event struct {
	// Revision is the alert's after the event.
	Revision int64     `json:"revision"`
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	// Actor is the person behind it, and empty for stepwatch itself.
	Actor  string `json:"actor,omitempty"`
	Commit string `json:"commit,omitempty"`
	Note   string `json:"note,omitempty"`
}
