package profile

import (
	"maps"
	"math"
	"slices"

	"stepwatch/internal/profile/patch"
)

const (
	// directPart is how much of a function's gain must lie on changed lines for these to carry it.
	directPart = 0.4
	// unevenPart is how much of a function's gain must exceed what running it more often would give.
	unevenPart = 0.25
	// sharedPart is how much of the change several suspects must have together for the largest to be named.
	sharedPart = 0.5
	// maxOutward bounds the search for a changed caller.
	maxOutward = 4
)

// suspect is a changed function, charged with all the unchanged code that it calls.
type suspect struct {
	name string
	gain float64
	// gains has the gain of each of its places, and hunks all that change it.
	gains map[place]float64
	hunks []*patch.Hunk
	// direct says that changed lines carry the gain. uneven says that some lines grew more
	// than others, which is not so when a function is merely called more often.
	direct, uneven bool
}

// inquiry looks for the hunk that caused a change in cost.
type inquiry struct {
	pair
	*repository
	// hunks has, for each side and frame, the hunks that change the frame's function.
	hunks map[*side][][]*patch.Hunk
}

func newInquiry(sides pair, r *repository) *inquiry {
	q := &inquiry{pair: sides, repository: r, hunks: map[*side][][]*patch.Hunk{}}
	for _, s := range []*side{q.before, q.after} {
		q.hunks[s] = make([][]*patch.Hunk, len(s.places))
		for id, at := range s.places {
			if s.own[id] {
				q.hunks[s][id] = r.hunksIn(s.stacks.Frames[id].Name, at)
			}
		}
	}
	return q
}

// guilty returns the changed function that leads to the change in cost, or nil. That is the innermost one
// that gained, unless it only runs more often and the changed line of a caller carries the gain.
func (q *inquiry) guilty() *suspect {
	cleared := map[string]bool{}
	first := q.leading(cleared)
	for inner := first; inner != nil && !inner.uneven && len(cleared) < maxOutward; {
		cleared[inner.name] = true
		inner = q.leading(cleared)
		if inner != nil && inner.direct && (!first.direct || len(q.hunkOf(inner).Removed) == 0) {
			return inner
		}
	}
	return first
}

// leading is the suspect that gained most, preferring one whose own work changed.
// Such suspects may also share the change between them, as when one edit was made in two places.
func (q *inquiry) leading(cleared map[string]bool) *suspect {
	changed := pair{before: q.byChange(q.before, q.after, cleared), after: q.byChange(q.after, q.before, cleared)}
	var uneven, even *suspect
	var together float64
	for _, name := range changed.functions() {
		gain, deviation := q.gain(q.telling(changed, name))
		if gain <= certainty*deviation || gain < shownPart*q.ownGain() {
			continue
		}
		next := q.examine(name, changed.before.of(name), changed.after.of(name))
		next.gain = gain
		if next.uneven {
			together += gain
			uneven = larger(uneven, next)
		} else if q.leads(q.telling(changed, name)) {
			even = larger(even, next)
		}
	}
	if uneven != nil && (q.leads(q.telling(changed, uneven.name)) || together >= sharedPart*q.ownGain()) {
		return uneven
	}
	return even
}

// telling gives a function's shares. If the noise of all its lines leaves its gain in doubt, those of its changed
// lines stand in, provided that the function may have gained as much: otherwise the work has only moved.
func (q *inquiry) telling(changed pair, name string) (before, after float64) {
	before, after = changed.shares(name)
	gain, deviation := q.gain(before, after)
	linesBefore := q.before.onHunks(changed.before.of(name))
	linesAfter := q.after.onHunks(changed.after.of(name))
	onLines, _ := q.gain(linesBefore, linesAfter)
	if gain > 0 && gain <= certainty*deviation && onLines <= gain+2*deviation {
		return linesBefore, linesAfter
	}
	return before, after
}

// onHunks is the part of an account's share that lies on changed lines.
func (s *side) onHunks(of *account) (share float64) {
	for at, part := range of.calls {
		if s.places[at.frame].hunk != nil {
			share += part
		}
	}
	return share
}

func larger(best, next *suspect) *suspect {
	if best == nil || next.gain > best.gain {
		return next
	}
	return best
}

// byChange gives a copy of a side in which each stack is charged to its innermost changed function.
// Code that only this side has counts for the changed line that calls it, so that moving code costs nothing.
func (q *inquiry) byChange(s, other *side, cleared map[string]bool) *side {
	shared, charged := other.names(), *s
	charged.accounts, _ = s.stacks.accounts(s.Total, func(frame, outer int32) bool {
		name := s.stacks.Frames[frame].Name
		if len(q.hunks[s][frame]) == 0 || cleared[name] {
			return false
		}
		return shared[name] || s.places[frame].hunk == nil || outer < 0 || s.places[outer].hunk == nil
	})
	return &charged
}

func (q *inquiry) examine(name string, base, head *account) *suspect {
	found := &suspect{name: name, gains: map[place]float64{}}
	found.gain, _ = q.gain(base.share, head.share)
	type work struct {
		place
		callee string
	}
	shares := map[work][2]float64{}
	for i, s := range []*side{q.before, q.after} {
		for at, share := range []*account{base, head}[i].calls {
			key := work{s.places[at.frame], at.callee}
			if key.hunk != nil {
				key.line = key.hunk.HeadStart
			}
			both := shares[key]
			both[i] += share
			shares[key] = both
			found.addHunks(q.hunks[s][at.frame])
		}
	}
	// Were the function only run more or less often, all of its lines would change by one factor.
	factor := head.share * q.headCost / (base.share * q.before.cost)
	scaleBase, scaleHead := max(factor, 1), max(1/factor, 1)
	var onHunks, excess float64
	for key, both := range shares {
		gain, _ := q.gain(both[0], both[1])
		found.gains[key.place] += gain
		if slices.Contains(found.hunks, key.hunk) {
			onHunks += gain
		}
		beyond, _ := q.gain(both[0]*scaleBase, both[1]*scaleHead)
		noise := scaleBase*scaleBase*q.before.variance(both[0]) + scaleHead*scaleHead*q.after.variance(both[1])
		excess += max(beyond-2*math.Sqrt(noise), 0)
	}
	found.direct = onHunks >= directPart*found.gain
	found.uneven = excess >= unevenPart*found.gain || found.direct && math.IsInf(scaleBase+scaleHead, 0)
	return found
}

func (s *suspect) addHunks(hunks []*patch.Hunk) {
	for _, hunk := range hunks {
		if !slices.Contains(s.hunks, hunk) {
			s.hunks = append(s.hunks, hunk)
		}
	}
}

// hunkOf picks among a suspect's hunks: the one that carries its gain, or else the one that has
// most names in common with the line that does, or else the nearest to that line, best above it.
func (q *inquiry) hunkOf(s *suspect) *patch.Hunk {
	var costliest place
	most := math.Inf(-1)
	for at, gain := range s.gains {
		if slices.Contains(s.hunks, at.hunk) == s.direct && (gain > most || gain == most && at.line < costliest.line) {
			costliest, most = at, gain
		}
	}
	if s.direct {
		return costliest.hunk
	}
	used := patch.Identifiers(q.source(costliest.file).Line(costliest.line))
	hunks := slices.Clone(s.hunks)
	hottestFirst(hunks, func(h *patch.Hunk) (float64, string) {
		const below = 3 // how much further away a later line seems
		distance := max(costliest.line-h.HeadStart, below*(h.HeadStart-costliest.line))
		score := 1 / float64(2+distance)
		for _, name := range patch.Identifiers(slices.Concat(h.Removed, h.Added)...) {
			if len(name) > len("for") && slices.Contains(used, name) {
				return score + 1, h.File.HeadPath
			}
		}
		return score, h.File.HeadPath
	})
	return hunks[0]
}

// declarationIn finds a changed constant, variable or type that a function uses, best on the line that gained
// most. A field that is set differently counts only if it is on that line, and so does a changed
// function that has no samples, as one that ends in a tail call may not.
func (q *inquiry) declarationIn(function string) (found *Cause, onCostliestLine bool) {
	at := q.costliestPlace(function)
	used := patch.Identifiers(q.source(at.file).Text(q.extent(function, at))...)
	onLine := patch.Identifiers(q.source(at.file).Line(at.line))
	unsampled := slices.Clone(onLine)
	for name := range q.after.names() {
		bare := bareName(name)
		unsampled = slices.DeleteFunc(unsampled, func(word string) bool { return word == bare })
	}
	for _, file := range q.Diff {
		for _, hunk := range file.Hunks {
			if !sameLanguage(file.HeadPath, at.file) || hunk.Cosmetic() {
				continue
			}
			names := q.source(file.HeadPath).Redeclared(hunk)
			for field, line := range hunk.Reassigned() {
				if slices.Contains(onLine, field) && !q.isHarmless(hunk) {
					names[field] = line
				}
			}
			for _, name := range unsampled {
				source := q.source(file.HeadPath)
				if called := source.Function(name, hunk.HeadStart); called.First < called.Last && source.Touches(hunk, called) {
					names[name] = hunk.HeadStart
				}
			}
			for _, name := range slices.Sorted(maps.Keys(names)) {
				if slices.Contains(used, name) && (found == nil || !onCostliestLine && slices.Contains(onLine, name)) {
					found, onCostliestLine = q.newCause(function, hunk), slices.Contains(onLine, name)
					found.Declares, found.Line = name, names[name]
				}
			}
		}
	}
	return found, onCostliestLine
}

// isHarmless reports whether a hunk was run, and found to be no change to its function.
func (q *inquiry) isHarmless(hunk *patch.Hunk) bool {
	id := slices.IndexFunc(q.after.places, func(at place) bool { return at.hunk == hunk })
	return id >= 0 && !slices.Contains(q.hunks[q.after][id], hunk)
}

// trace finds the cause of the change, given the function in which most of it is spent, if there is one.
func (q *inquiry) trace(top string, waiting bool) *Cause {
	found := q.guilty()
	if waiting && (found == nil || !found.uneven || !found.direct) {
		return nil // the waiting is spread evenly over all that ran
	}
	if found == nil && top != "" {
		// What a function's callers lose with its inlining is not in its own stacks.
		found = q.examine(top, q.before.of(top), q.after.of(top))
	}
	if found != nil && len(found.hunks) == 0 {
		found = nil
	}
	// What a function uses cannot explain why a changed line has begun to call it.
	explained := found != nil && found.direct && (found.name == top || q.before.of(top).share == 0)
	if top != "" && !explained {
		cause, onCostliestLine := q.declarationIn(top)
		if cause != nil && (found == nil || found.name != top && !found.direct || onCostliestLine) {
			return cause
		}
	}
	if found == nil {
		return nil
	}
	return q.newCause(found.name, q.hunkOf(found))
}

// newWait finds a changed line that now calls something that is known to wait. Its costs are left out,
// since the samples hold only the work of going to sleep and waking.
func (q *inquiry) newWait() (cause *Cause, callee string) {
	var most float64
	for _, name := range q.functions() {
		before := q.before.of(name).callees()
		for at, share := range q.after.of(name).calls {
			hunk := q.after.places[at.frame].hunk
			if hunk != nil && share > most && before[at.callee] == 0 && waiter().MatchString(at.callee) {
				cause, callee, most = q.newCause(name, hunk), at.callee, share
			}
		}
	}
	if cause != nil {
		for i := range cause.Hunk {
			cause.Hunk[i].Base, cause.Hunk[i].Head = 0, 0
		}
	}
	return cause, callee
}
