// Package alert decides what each piece of evidence does to an alert. It reads no clock and no database.
//
// Step takes an alert and one piece of evidence to its next state. The evidence is what the history
// shows (Observation, which Follow works out), what an experiment found (Measurement), or what a
// person said (Judgement, Request). Four laws hold whatever the order:
//
//  1. A person's judgement covers only the commit and the size that they saw.
//  2. Measured evidence outranks the history's estimate.
//  3. An alert is cleared only by a measurement of all that it ever blamed.
//  4. One step of one series is in one open alert (Separate).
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
	// Span is the culprit and its parent, once there is one. Until then it bounds the candidates
	// among the commits of the lead change's configuration.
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
	// Past has the changes that recovered before a relapse, or were left to another alert. Lists leave it out too.
	Past []Change `json:"past,omitempty"`

	Inquiry
	// Measurements counts the experiments that it has taken in, those before a relapse too.
	Measurements int `json:"measurements,omitempty"`
	// SplitFrom is the alert whose cause turned out not to explain these changes.
	SplitFrom int64 `json:"split_from,omitempty"`
	// MergedInto is the alert that took over the changes of this withdrawn one.
	MergedInto int64 `json:"merged_into,omitempty"`
}

// Inquiry is the search for an alert's cause. A relapse starts a new one.
type Inquiry struct {
	// Blamed has, for each configuration, a range with every commit that the history ever suspected.
	Blamed map[bench.Config]Range `json:"blamed,omitempty"`
	// Culprits are the commits that paired runs have shown to be the cause, the largest step first.
	Culprits []Culprit `json:"culprits,omitempty"`
	// Bisected says that a bisection has ended since the alert was confirmed, with a culprit or without.
	Bisected    bool `json:"bisected,omitempty"`
	BisectAsked bool `json:"bisect_asked,omitempty"`
	// Profiled is the range whose ends were last profiled.
	Profiled Range `json:"profiled,omitzero"`
	// Overruled says that a person reopened the alert, so that no paired run clears it unasked.
	Overruled bool `json:"overruled,omitempty"`
}

// Range is the commits after Good, up to Bad.
type Range struct {
	Good string `json:"good"`
	Bad  string `json:"bad"`
}

// Culprit is a commit that a paired run against its parent showed to make a step.
type Culprit struct {
	// Reading has the parent as Good, or the nearest ancestor that could be measured.
	Reading
	Series bench.Measure `json:"series"`
	// Candidates are set where commits between could not be measured: the cause is any one of these.
	Candidates []string `json:"candidates,omitempty"`
	// Merge is the commit that brought it to the first-parent line, if it came on a branch.
	Merge string `json:"merge,omitempty"`
}

// Span locates a change among measured commits.
type Span struct {
	// Commit is the likeliest first commit at the new level.
	Commit bench.Commit `json:"commit"`
	// Good is surely at the old level and Bad at the new: the cause is after Good, and no later than Bad.
	Good string `json:"good"`
	Bad  string `json:"bad"`
}

// Range is the span's ends.
func (s Span) Range() Range { return Range{s.Good, s.Bad} }

// Change is the change of one series. Its span and figures are the best that is known: a paired
// run's where there is one, and else the history's.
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
	// Stale says that its results have stopped, so that it cannot be seen to recover.
	Stale bool `json:"stale,omitempty"`
	// Unseen marks a change that joined after a person had judged the alert.
	Unseen bool `json:"unseen,omitempty"`

	// History is the history's own estimate, where a measurement has replaced it.
	History *Reading `json:"history,omitempty"`
	// Paired is the paired run that confirmed it.
	Paired *Reading `json:"paired,omitempty"`
	Tried  Tried    `json:"tried,omitzero"`
	// Asked says that a person wants it measured again.
	Asked bool `json:"asked,omitempty"`
}

// Tried is the paired runs of one range that did not show a change.
type Tried struct {
	Range
	Attempts int `json:"attempts"`
	// Unchanged says that the last ruled the change out, on the history's own kind of machine.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Reading is where a change is, and how large.
type Reading struct {
	Span
	bench.Change
}

// Estimate is the change as the history shows it.
func (c *Change) Estimate() Reading {
	if c.History != nil {
		return *c.History
	}
	return Reading{c.Span, c.Change}
}

func (c *Change) fixed() bool { return c.FixedBy.Hash != "" }

func (c *Change) sameSeries(other *Change) bool {
	return c.Config == other.Config && c.Key == other.Key
}

// Judged reports whether the alert stands by a person's word.
func (a *Alert) Judged() bool { return a.State == Accepted || a.State == Noise }

// Confirmed reports whether a paired run has shown any of the alert's changes.
func (a *Alert) Confirmed() bool { return a.Lead.Confirmed }

// Blame is the range that a paired run must measure to clear the alert in a configuration.
func (a *Alert) Blame(config bench.Config) Range {
	if blamed, known := a.Blamed[config]; known {
		return blamed
	}
	// Alerts of the first release kept only their newest estimate.
	if config == a.Lead.Config && !a.Confirmed() {
		return a.Range()
	}
	first := slices.IndexFunc(a.Changes, func(c Change) bool { return c.Config == config })
	if first < 0 {
		return Range{}
	}
	return a.Changes[first].Estimate().Range()
}

// Rename gives the changes the keys that their series have now.
func (a *Alert) Rename(current func(bench.Key) bench.Key) {
	a.Lead.Key = current(a.Lead.Key)
	for _, changes := range [][]Change{a.Changes, a.Past} {
		for i := range changes {
			changes[i].Key = current(changes[i].Key)
		}
	}
}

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
