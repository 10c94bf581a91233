package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

const (
	// certainty is how many standard errors a change must exceed to be named; there are many functions to pick from.
	certainty = 3
	// leadingPart is how much of the whole change a function must account for to be named as its cause.
	leadingPart = 0.35
	// A function gets its code shown if it accounts for shownPart of the change, up to shownFunctions of them.
	shownPart      = 0.15
	shownFunctions = 3
	// waitingPart is the part of a change in wall time that must show in CPU time, or else the program is waiting.
	waitingPart = 0.25
	// vagueTiming is the width from which an interval says less than the profiles' own totals.
	vagueTiming = 1.1
)

// Timing is the time of one operation on each side, in nanoseconds, from runs
// without the profiler. If it is zero, the profiles' own figures are used.
type Timing struct {
	Base, Head float64
	// Low and High, if set, bound the ratio of Head to Base.
	Low, High float64
}

// Difference is what changed between two profiles. Its costs are for one operation.
type Difference struct {
	Title string `json:"title"`
	// Headline is one sentence, with functions between backquotes.
	Headline string `json:"headline"`
	// Culprit is the function that the headline names, or empty if the evidence supports none.
	Culprit string     `json:"culprit"`
	Event   string     `json:"event"`
	Unit    bench.Unit `json:"unit"`
	// Per is what one operation is: "operation", "run" or "recording".
	Per  string  `json:"per"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
	// Functions are ranked by how much they moved the way that the whole did.
	Functions []FunctionChange `json:"functions"`
	Code      []CodeChange     `json:"code"`
	// Stacks has both sides' stacks with the head's costs, and BaseSelf is the base's column.
	Stacks   Stacks    `json:"stacks"`
	BaseSelf []float64 `json:"base_self"`
	Notes    []string  `json:"notes"`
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
	// Reason, if the evidence gives one, continues the name: "is no longer inlined".
	Reason string `json:"reason,omitempty"`
}

// side is one profile in a comparison.
type side struct {
	*Profile
	cost     float64
	accounts map[string]*account
	// hosts says into which function another was inlined, for those that are compiled apart on the other side.
	hosts map[string]string
}

// Compare accounts for the change in cost between two profiles, which are best made with Options.ForComparison.
func Compare(base, head *Profile, timing Timing) *Difference {
	d := &Difference{Title: head.Title, Event: head.Event, Functions: []FunctionChange{}, Code: []CodeChange{}, Notes: []string{}}
	if base.Title != head.Title {
		d.Title = base.Title + " → " + head.Title
	}
	for _, note := range slices.Concat(base.Notes, head.Notes) {
		if !slices.Contains(d.Notes, note) {
			d.Notes = append(d.Notes, note)
		}
	}
	d.setCosts(base, head, timing)
	if base.Total == 0 || head.Total == 0 {
		d.Headline = "One side has no samples, so the change cannot be traced to a function."
		return d
	}
	waiting := d.isWaiting(base, head)
	// An error in the ratio would be charged to the largest function.
	if own := head.work() / base.work(); !waiting && head.followsTime() && timing.High > vagueTiming*timing.Low && bench.Optional(own).Known() && own > 0 {
		d.Head = d.Base * min(max(own, timing.Low), timing.High)
	}
	before := &side{Profile: base, cost: d.Base, accounts: base.accounts(), hosts: map[string]string{}}
	after := &side{Profile: head, cost: d.Head, accounts: head.accounts(), hosts: map[string]string{}}
	before.separateInlined(after)
	after.separateInlined(before)
	after.chargeCalls(before)
	before.chargeCalls(after)
	if d.rank(before, after); d.Functions[0].Certain && narrowToInlined(d.Functions[0], before, after) {
		d.rank(before, after)
	}
	d.explain(before, after)
	d.mergeStacks(before, after)
	d.setHeadline(waiting)
	return d
}

func (s *side) share(name string) float64 {
	if account := s.accounts[name]; account != nil {
		return account.share
	}
	return 0
}

// variance is that of a function's cost, from the binomial spread of its samples.
func (s *side) variance(name string) float64 {
	samples := float64(max(s.Samples, 1))
	share := (min(s.share(name), 1)*samples + 1) / (samples + 2) // never quite 0 or 1
	return s.cost * s.cost * share * (1 - share) / samples
}

func (d *Difference) rank(before, after *side) {
	listed := map[string]bool{}
	d.Functions = nil
	for _, accounts := range []map[string]*account{before.accounts, after.accounts} {
		for name := range accounts {
			if listed[name] {
				continue
			}
			listed[name] = true
			f := FunctionChange{Name: name, Base: before.cost * before.share(name), Head: after.cost * after.share(name)}
			f.Change = f.Head - f.Base
			if before.hosts[name] != "" {
				f.InlinedIn = after.hosts[name]
			}
			f.Part = bench.Optional(f.Change / (d.Head - d.Base))
			f.Certain = math.Abs(f.Change) > certainty*math.Sqrt(before.variance(name)+after.variance(name))
			d.Functions = append(d.Functions, f)
		}
	}
	hottestFirst(d.Functions, func(f FunctionChange) (float64, string) { return math.Abs(f.Change), f.Name })
	d.Functions = slices.Clone(d.Functions[:min(len(d.Functions), maxListed)])
	direction := math.Copysign(1, d.Head-d.Base)
	hottestFirst(d.Functions, func(f FunctionChange) (float64, string) { return direction * f.Change, f.Name })
}

func (d *Difference) explain(before, after *side) {
	for i := range d.Functions[:min(len(d.Functions), shownFunctions)] {
		f := &d.Functions[i]
		if i > 0 && !(f.Certain && f.Part >= shownPart) {
			return
		}
		baseCode, headCode := before.code(f.Name), after.code(f.Name)
		code := CodeChange{Function: f.Name, BaseMethod: baseCode.Method, HeadMethod: headCode.Method, Rows: align(baseCode.Instructions, headCode.Instructions)}
		if f.Certain {
			f.Reason = evidence{f, before, after, baseCode.Instructions, headCode.Instructions, code.Rows}.reason()
		}
		if code.Rows = nearHotRows(code.Rows); len(code.Rows) > 0 {
			d.Code = append(d.Code, code)
		}
	}
}

// code is the hottest region of a function, or of the one that it was inlined into.
func (s *side) code(name string) Region {
	for _, region := range s.Regions {
		if method := baseName(region.Method); method == name && s.hosts[name] == "" || method == s.hosts[name] {
			return region
		}
	}
	return Region{}
}

func (d *Difference) mergeStacks(before, after *side) {
	merged := newTree()
	// The two builds' files may have different names, and a method may be in another tier.
	alike := func(f Frame) Frame { return Frame{Name: baseName(f.Name)} }
	headNodes, baseNodes := merged.graft(&after.Stacks, alike), merged.graft(&before.Stacks, alike)
	d.Stacks, d.BaseSelf = merged.Stacks, make([]float64, len(merged.Self))
	for node, target := range headNodes {
		d.Stacks.Self[target] += after.Stacks.Self[node] / after.Total * after.cost
	}
	for node, target := range baseNodes {
		d.BaseSelf[target] += before.Stacks.Self[node] / before.Total * before.cost
	}
}

func (d *Difference) setHeadline(waiting bool) {
	word, top, ratio := "slowdown", d.Functions[0], d.Head/d.Base
	switch {
	case d.Unit != bench.Nanoseconds && ratio > 1:
		word = "increase"
	case d.Unit != bench.Nanoseconds:
		word = "decrease"
	case ratio < 1:
		word = "speed-up"
	}
	switch {
	case math.Abs(ratio-1) < bench.DefaultThreshold:
		d.Headline = "The two sides cost about the same."
	case waiting:
		d.Headline = fmt.Sprintf("The %s is not in work on the CPU: look at waiting, such as sleeps, locks and I/O.", word)
		d.Notes = append(d.Notes, "The functions' figures spread the waiting over the code that ran, so they point to no cause.")
	case !top.Certain || top.Part < leadingPart || strings.HasPrefix(top.Name, unknownName):
		d.Headline = fmt.Sprintf("No single function accounts for the %s.", word)
	default:
		part := fmt.Sprintf("%.0f%%", 100*top.Part)
		if top.Part >= 0.995 {
			part = "All"
		}
		d.Culprit, d.Headline = top.Name, fmt.Sprintf("%s of the %s is in `%s`", part, word, top.Name)
		if top.InlinedIn != "" {
			d.Headline += fmt.Sprintf(" (inlined in `%s`)", top.InlinedIn)
		}
		if top.Reason != "" {
			d.Headline += ", which " + top.Reason
		}
		d.Headline += "."
	}
}
