package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

const (
	// certainty is how many standard errors a change must exceed to be named; there are many functions to pick from.
	certainty = 3
	// leadingPart is how much of the whole change a function must account for to be named as its cause.
	leadingPart = 0.35
	// A function gets its code shown if it accounts for shownPart of the change, up to shownFunctions of them.
	shownPart      = 0.15
	shownFunctions = 3
	// ownPart is how much of a changed function's gain must be outside the program's other functions to list it
	// without them.
	ownPart = 0.8
	// leastSamples is the fewest on a side from which shares are worth giving.
	leastSamples = 30
	// waitingPart is the part of a change in wall time that must show in CPU time, or else the program is waiting.
	waitingPart = 0.25
)

// Measured is the cost of one operation on each side, from runs without the profiler: nanoseconds for
// a profile of time, and otherwise in the profiles' unit. If it is zero, the profiles' own figures are used.
type Measured struct {
	Base, Head float64
	// Low and High, if set, bound the ratio of Head to Base.
	Low, High float64
	// Differs says that those runs were judged to differ, however little.
	Differs bool
}

// Difference is what changed between two profiles. Its costs are for one operation.
type Difference struct {
	Title string `json:"title"`
	// Headline is the finding in a sentence or two, with functions between backquotes.
	Headline string `json:"headline"`
	// Culprit is the function that the headline names, or empty if the evidence supports none.
	Culprit string `json:"culprit"`
	// Cause is nil unless a changed line leads to the change.
	Cause *Cause `json:"cause,omitempty"`
	// The commits are empty for profiles of commands or from files.
	BaseCommit Revision `json:"base_commit,omitzero"`
	HeadCommit Revision `json:"head_commit,omitzero"`
	// Address is that of the repository's pages, if known.
	Address string `json:"address,omitempty"`
	// OffCPU says that wall time changed and CPU time did not.
	OffCPU   bool       `json:"off_cpu,omitempty"`
	Resource Resource   `json:"resource,omitempty"`
	Event    string     `json:"event"`
	Unit     bench.Unit `json:"unit"`
	// Per is what one operation is: "operation", "run" or "recording".
	Per  string  `json:"per"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
	// Functions and Lines are ranked by how much they moved the way that the whole did, the cause's function first.
	Functions []FunctionChange `json:"functions"`
	Lines     []LineChange     `json:"lines,omitempty"`
	Code      []CodeChange     `json:"code"`
	// Stacks has both sides' stacks with the head's costs, and BaseSelf is the base's column.
	Stacks   Stacks    `json:"stacks"`
	BaseSelf []float64 `json:"base_self"`
	Notes    []string  `json:"notes"`
}

// Revision names one side's sources.
type Revision struct {
	bench.Commit
	// Uncommitted says that it had changes on top of the commit.
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// FunctionChange is one function's cost on both sides, with the library, runtime and kernel code that it calls.
type FunctionChange struct {
	Name   string  `json:"name"`
	Base   float64 `json:"base"`
	Head   float64 `json:"head"`
	Change float64 `json:"change"`
	// Part is Change over the whole change; it exceeds 1 where other functions moved the other way.
	Part bench.Optional `json:"part"`
	// Certain says that the change is beyond the chance of sampling.
	Certain bool `json:"certain"`
	// InlinedIn is the function that holds its code on both sides, if another does.
	InlinedIn string `json:"inlined_in,omitempty"`
	// WithCallees says that the figures include the program's other functions, where this one calls them.
	WithCallees bool `json:"with_callees,omitempty"`
	// Reason, if the evidence gives one, continues the name: "is no longer inlined".
	Reason string `json:"reason,omitempty"`
}

// Compare accounts for the change in cost between two profiles, which are best made with Options.ForComparison.
// Given the commits, it looks for the changed line that caused it.
func Compare(base, head *Profile, measured Measured, commits *Commits) *Difference {
	d := newDifference(base, head)
	d.setCosts(base, head, measured)
	if d.Base == 0 && d.Head == 0 || d.lacksSamples(base, d.Base) || d.lacksSamples(head, d.Head) {
		d.Headline = fmt.Sprintf("With %d and %d samples, the change cannot be traced to a "+
			"function.", base.Samples, head.Samples)
		return d
	}
	base, head = d.withUnattributed(base, d.Base), d.withUnattributed(head, d.Head)
	sides, sources := newPair(newSide(base, d.Base), newSide(head, d.Head), commits)
	sides.charge("")
	sides.settleCost(measured)
	d.rank(sides, "")
	top := d.Functions[0].Name
	if !sides.leads(sides.shares(top)) || strings.HasPrefix(top, unknownName) || top == unattributedName {
		top = ""
	}
	same := !measured.Differs && !policy.Policy{}.Default().Counts(bench.NewChange(d.Base, d.Head).Size())
	var search *inquiry
	if sources != nil {
		d.setLines(sides, sources)
		search = newInquiry(sides, sources)
	}
	if search != nil && !same {
		d.setCause(sides, search.trace(top, d.OffCPU))
	}
	d.explain(sides)
	d.mergeStacks(sides)
	switch {
	case same:
		d.Headline = "The two sides cost about the same."
	case d.Cause != nil:
		d.OffCPU = false
		d.nameCause()
	case d.OffCPU:
		d.nameWaiting(search)
	case top == "":
		d.Headline = fmt.Sprintf("No single function accounts for the %s.", d.noun())
	default:
		d.nameFunction()
	}
	return d
}

// Brief is a copy for storing beside other results: without the stacks, the code and the lesser functions.
func (d *Difference) Brief() *Difference {
	const keptFunctions = 10
	brief := *d
	brief.Functions = d.Functions[:min(len(d.Functions), keptFunctions)]
	brief.Lines, brief.Code, brief.Stacks, brief.BaseSelf = nil, nil, Stacks{}, nil
	return &brief
}

func newDifference(base, head *Profile) *Difference {
	d := &Difference{
		Title: head.Title, Resource: head.Resource, Event: head.Event,
		Functions: []FunctionChange{}, Code: []CodeChange{}, Notes: []string{},
	}
	if base.Title != head.Title {
		d.Title = base.Title + " → " + head.Title
	}
	for _, note := range slices.Concat(base.Notes, head.Notes) {
		if !slices.Contains(d.Notes, note) {
			d.Notes = append(d.Notes, note)
		}
	}
	return d
}

// lacksSamples allows for a side that allocates nothing or never waits.
func (d *Difference) lacksSamples(p *Profile, cost float64) bool {
	if d.Resource != Time {
		return p.Total == 0 && cost > 0
	}
	return p.Samples < leastSamples && !d.OffCPU || p.Total == 0
}

func (d *Difference) rank(sides pair, first string) {
	d.Functions = nil
	for _, name := range sides.functions() {
		before, after := sides.shares(name)
		f := FunctionChange{Name: name, Base: d.Base * before, Head: d.Head * after}
		f.Change = f.Head - f.Base
		f.Part = bench.Optional(f.Change / (d.Head - d.Base))
		if sides.before.of(name).inlinedIn() != "" {
			f.InlinedIn = sides.after.of(name).inlinedIn()
		}
		gain, deviation := sides.gain(before, after)
		f.Certain = math.Abs(gain) > certainty*deviation
		d.Functions = append(d.Functions, f)
	}
	gain := func(f FunctionChange) float64 {
		if f.Name == first {
			return math.Inf(1)
		}
		gain, _ := sides.gain(sides.shares(f.Name))
		return gain
	}
	hottestFirst(d.Functions, func(f FunctionChange) (float64, string) { return math.Abs(gain(f)), f.Name })
	d.Functions = slices.Clone(d.Functions[:min(len(d.Functions), maxListed)])
	hottestFirst(d.Functions, func(f FunctionChange) (float64, string) {
		if f.Name == unattributedName { // the first is the one to look at
			return math.Inf(-1), f.Name
		}
		return gain(f), f.Name
	})
}

func (d *Difference) setLines(sides pair, sources *repository) {
	d.Lines = sides.lineChanges("")
	for i, line := range d.Lines {
		d.Lines[i].Code = sources.text.line(line.File, line.Line)
	}
}

// setCause puts the cause's function first. If the cost lies in what that calls, it is charged with all of it.
func (d *Difference) setCause(sides pair, cause *Cause) {
	if cause == nil {
		return
	}
	d.Cause = cause
	direct, _ := sides.gain(sides.shares(cause.Function))
	sides.charge(cause.Function)
	whole, _ := sides.gain(sides.shares(cause.Function))
	withCallees := direct < ownPart*whole
	if !withCallees {
		sides.charge("")
	}
	d.rank(sides, cause.Function)
	d.Functions[0].WithCallees = withCallees
	d.Functions[0].Certain = true // by its changed lines, if not as a whole
}

func (d *Difference) explain(sides pair) {
	for i := range d.Functions[:min(len(d.Functions), shownFunctions)] {
		f := &d.Functions[i]
		if f.Name == unattributedName || i > 0 && !(f.Certain && f.Part >= shownPart) {
			return
		}
		baseCode, headCode := sides.before.code(f.Name), sides.after.code(f.Name)
		rows := align(baseCode.Instructions, headCode.Instructions)
		if f.Certain {
			f.Reason = evidence{sides, f, baseCode.Instructions, headCode.Instructions, rows}.reason()
		}
		rows = nearHotRows(rows)
		if len(rows) > 0 {
			d.Code = append(d.Code, CodeChange{f.Name, baseCode.Method, headCode.Method, rows})
		}
	}
}

func (d *Difference) mergeStacks(sides pair) {
	merged := newTree()
	// The two builds' files may have different names, and a method may be in another tier or inlined.
	alike := func(f Frame) Frame { return Frame{Name: f.Name} }
	headNodes, baseNodes := merged.graft(&sides.after.stacks, alike), merged.graft(&sides.before.stacks, alike)
	d.Stacks, d.BaseSelf = merged.Stacks, make([]float64, len(merged.Self))
	for node, target := range headNodes {
		d.Stacks.Self[target] += sides.after.costOf(sides.after.stacks.Self[node])
	}
	for node, target := range baseNodes {
		d.BaseSelf[target] += sides.before.costOf(sides.before.stacks.Self[node])
	}
}
