package detect

import (
	"math"
	"slices"
)

// event is the test of whether lines stepped together at one run.
type event struct {
	candidate
	members []member
	factors factorMove
	// account is the best hypothesis, with its log odds against the rival, in which every line is on its own.
	account, rival *hypothesis
	logOdds        float64
	// beliefs has an entry for each member.
	beliefs []belief
}

// factorMove is how far the factors' means differ across a run, and the precision of that by chance alone.
type factorMove struct {
	rank            int
	move, precision vector
}

// findEvents tests each run at which lines seem to step together, and gives the lines that did a cut there.
func (w *window) findEvents() {
	candidates := w.candidates()
	w.events = nil
	if len(candidates) == 0 {
		return
	}
	w.eachLine(func(_ int, l *line) {
		l.refresh(w.factors)
		for k := range l.cuts {
			l.outdated = l.outdated || l.cuts[k].reach != alone
			l.cuts[k].reach = alone
		}
	})
	var e event
	for _, c := range candidates {
		if !w.nearEvent(c.run) {
			e.candidate = c
			w.resolve(&e)
		}
	}
	w.eachLine(func(_ int, l *line) {
		if l.outdated {
			l.prune(keepOdds)
			l.fitLevels()
		}
	})
}

func (w *window) nearEvent(run int) bool {
	return slices.ContainsFunc(w.events, func(other int) bool { return max(other-run, run-other) < shortest })
}

// resolve decides which lines, if any, stepped at an event, and where it is.
func (w *window) resolve(e *event) {
	for moves := 0; ; moves++ {
		e.factors = w.factorMove(e.run)
		e.members = w.enlist(e.run, &e.factors, e.members[:0])
		if len(e.members) < 2 {
			return
		}
		if e.explain(); e.account.reach == alone {
			w.dismiss(e)
			return
		}
		where := e.locate(w.runs)
		if where.at == e.run || moves == mostMoves || w.nearEvent(where.at) {
			w.accept(e, where)
			return
		}
		e.run = where.at
		if e.common != nil && (e.run < e.common.first || e.run > e.common.last) {
			e.common = nil
		}
	}
}

func (w *window) factorMove(run int) factorMove {
	f := factorMove{rank: w.rank}
	counts := [2]float64{float64(run), float64(w.runs - run)}
	for k := range w.rank {
		var sums [2]float64
		squares := 0.0
		for t := range w.runs {
			factor := w.factors[t][k]
			sums[index(t >= run)] += factor
			squares += factor * factor
		}
		f.move[k] = sums[1]/counts[1] - sums[0]/counts[0]
		variance := (squares - sums[0]*sums[0]/counts[0] - sums[1]*sums[1]/counts[1]) / float64(w.runs-2)
		f.precision[k] = 1 / (max(1, variance) * (1/counts[0] + 1/counts[1]))
	}
	return f
}

// locate pools the members' evidence on where the step is.
func (e *event) locate(runs int) place {
	profile := make([]float64, runs)
	start, end := max(1, e.run-moveRuns), min(runs, e.run+moveRuns+1)
	for i := range e.members {
		m, chance := &e.members[i], e.beliefs[i].chance
		if chance >= voiceChance && math.Abs(m.size) >= m.line.notable/2 {
			m.addProfile(profile, start, e.run, end, chance)
		}
	}
	best := highest(profile, start, end)
	if e.account.given && profile[best] < overrule*float64(len(e.members)) {
		return e.common.place
	}
	if profile[best] <= tie {
		best = e.run
	}
	return locate(profile, start, end, best)
}

// dismiss drops the cuts that shared noise explains.
func (w *window) dismiss(e *event) {
	dropped := false
	for i, m := range e.members {
		if m.lifted >= 0 && e.beliefs[i].chance < dropChance {
			m.line.remove(m.lifted)
			dropped = true
		}
	}
	if dropped {
		w.shiftFactors(e)
	}
}

func (w *window) accept(e *event, where place) {
	together, placed := logistic(e.logOdds), where.nearby/where.total
	for i, m := range e.members {
		l, b, ownConfidence := m.line, e.beliefs[i], 0.0
		if m.lifted >= 0 {
			ownConfidence = l.cuts[m.lifted].confidence
			l.remove(m.lifted)
		}
		if b.chance < joinChance {
			continue
		}
		// A plain step stands whether or not others share it, and wherever exactly it is.
		ownChance := e.rival.belief(&m).chance
		confidence := (together*b.chance + (1-together)*ownChance) * placed
		if ownConfidence > confidence && ownChance >= leastCredence {
			confidence = min(ownConfidence, ownChance)
		}
		l.insert(cut{
			place: place{
				at:       m.at,
				earliest: min(m.at, max(m.from+1, l.position(where.earliest))),
				latest:   max(m.at, min(m.to-1, l.position(where.latest))),
				first:    min(m.at, l.position(where.first)), last: max(m.at, l.position(where.last)),
			},
			size: b.size, spread: b.spread, logOdds: e.logOdds, confidence: confidence, reach: e.account.reach,
		})
	}
	w.shiftFactors(e)
	w.events = append(w.events, e.run)
}

// shiftFactors takes from the factors the part of their move that belongs to the lines' steps.
func (w *window) shiftFactors(e *event) {
	excess := e.factors.move
	excess.add(-1, &e.account.chance)
	later := float64(w.runs-e.run) / float64(w.runs)
	shares := [2]float64{-later, 1 - later}
	for t := range w.runs {
		w.factors[t].add(-shares[index(t >= e.run)], &excess)
	}
	for _, l := range w.lines {
		if shift := l.loading.dot(&excess); math.Abs(shift) > negligibleShift*l.scale {
			for i, run := range l.at {
				l.levels[i] += shift * shares[index(int(run) >= e.run)]
			}
			l.refresh(w.factors)
			l.outdated = true
		}
	}
}
