package detect

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// Result is what was found in one history. Its run and series numbers are
// indexes into that history's Runs and Series.
type Result struct {
	// Changes are ordered by run, then by benchmark, metric and unit.
	Changes []Change
	// Groups are ordered by run.
	Groups []Group
	// Series has an entry for each of the history's series.
	Series []Summary
}

// Kind says what sort of thing happened.
type Kind string

// The kinds of change. A bimodal series is no change: see Summary.Modes.
const (
	// Step is a lasting move of some benchmarks.
	Step Kind = "step"
	// SuiteWide is a move of nearly the whole suite, possibly by the machine or toolchain.
	SuiteWide Kind = "suite-wide"
	// Undone is a step that a later one took back.
	Undone Kind = "undone"
	// Undoing is that later step.
	Undoing Kind = "undoing"
)

// NoChange stands where a link to another change is absent.
const NoChange = -1

// Shift is a series' move to a new level.
type Shift struct {
	// Run is the likeliest first run at the new level, and Previous the series' run before it.
	Run, Previous int
	// Base is the last run that is surely at the old level, and Head the first
	// surely at the new one: the cause is a commit after Base, up to Head.
	Base, Head int
	bench.Change
	Verdict bench.Verdict
}

// Change is a shift that is worth reporting.
type Change struct {
	Series int
	Shift
	// No other change lies from run From up to Previous, or from Run up to To.
	From, To int
	// RunsBefore and RunsAfter count the series' results in those two stretches.
	RunsBefore, RunsAfter int
	Kind                  Kind
	// Confidence is the probability, under the detector's model, that the step is real.
	Confidence float64
	// Group is an index into Result.Groups.
	Group int
	// UndoneBy and Undoes are indexes into Result.Changes, or NoChange. Suite-wide changes have them too.
	UndoneBy, Undoes int
	// Edge is the auto-filer's edge detector, which gates nothing. Only its rules set it.
	Edge bool
}

// Uncertain reports whether other runs than Run could be the first at the new level.
func (c *Change) Uncertain() bool { return c.Base != c.Previous || c.Head != c.Run }

// Group is the changes with one likely cause.
type Group struct {
	// Run, Base and Head are as in Change, for the group as a whole.
	Run, Base, Head int
	// Changes are indexes into Result.Changes.
	Changes   []int
	SuiteWide bool
	// Context lists what differs between the runs before and after.
	Context []ContextChange
}

// ContextChange is a difference in the runs' context, such as a new kernel.
type ContextChange struct {
	Key    string `json:"key"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Summary describes one series.
type Summary struct {
	// Changes are indexes into Result.Changes, oldest first.
	Changes []int
	// Held are the shifts that are real but no news, oldest first. They raise no alert.
	Held []Shift
	// Levels cover the series' results, and follow them through all shifts.
	Levels []Level
	// Noise is the recent run-to-run standard deviation, as a share of the
	// level. OwnNoise is what is left once the rest of the suite has explained its part.
	Noise, OwnNoise bench.Optional
	// Detectable is the smallest relative step that would likely be reported
	// ten runs after it happened. It is never below Threshold.
	Detectable bench.Optional
	// Rule is what counts in the series.
	policy.Rule
	// Exact marks a metric without noise, for which one changed run is enough.
	Exact bool
	// Modes is set if the series flips between two levels.
	Modes *Modes
	// Missed counts the runs since its last result. Stale says that this is
	// far more than its usual gap, so that results seem to have stopped.
	Missed int
	Stale  bool

	// closest is the likeliest step that was not reported, if there is one.
	closest *nearMiss
	// logic is set under the auto-filer's rules.
	logic []trial
}

// Level is a stretch of runs, both ends included, over which a series holds steady.
type Level struct {
	From, To int
	Value    float64
}

// Modes are the two levels of a bimodal series.
type Modes struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// HighShare is the share of runs at the high level.
	HighShare float64 `json:"high_share"`
	Flips     int     `json:"flips"`
}

// nearMiss is a step that was considered and turned down.
type nearMiss struct {
	run                            int
	before, after, confidence, bar float64
	doubt                          doubt
}
