package measure

import (
	"cmp"
	"time"

	"stepwatch/internal/compare"
)

const (
	// Under the default budget, an undecided case gets caseAllowance, or its share of suiteAllowance if that is more,
	// and at least leastAllowedPairs. A suspect gets suspectFactor times both.
	caseAllowance     = 2 * time.Second
	suiteAllowance    = 12 * time.Second
	leastAllowedPairs = 20
	suspectFactor     = 3
	// allowedLayouts is the allowance of a contender. Within a budget that was given, it may have fullLayouts.
	allowedLayouts, fullLayouts = 8, 32
	// contenderPatience is how long a contender waits for the cases that only lack precision.
	// Those that join it meanwhile share its layouts.
	contenderPatience = 15 * time.Second
	// maxBarrenPairs is how often a station may run without the cases that it once had.
	maxBarrenPairs = 3
	// A lane stays with a resident station for stayFactor times as long as the first pair took, which set it up,
	// and for at most maxStay pairs.
	stayFactor, maxStay = 8, 60
)

// turns picks the station to run next among those that are not running, or nil when it is time to stop.
// It is told the one that the lane ran last, if any.
type turns func(last *station) *station

// firstLayoutTurns serves the greatest need first, and among equals the station that has had the least time.
func (x *experiment) firstLayoutTurns() turns {
	var waitingSince time.Time
	return func(last *station) *station {
		if last.invitesStay() && !last.stay.isOver() {
			if need, _ := x.needOf(last); need > compare.NeedsLayouts && x.mayGoOn(last, need) {
				return last
			}
		}
		var next *station
		var greatest compare.Need
		for _, s := range x.stations {
			need, _ := x.needOf(s)
			if need == compare.NeedsLayouts && waitingSince.IsZero() {
				waitingSince = time.Now()
			}
			if s.running || need <= compare.NeedsLayouts || !x.mayGoOn(s, need) {
				continue
			}
			need = min(need, compare.NeedsSettling) // a case too noisy to screen must not starve the suspects
			if need > greatest || need == greatest && s.spent < next.spent {
				next, greatest = s, need
			}
		}
		kept := !waitingSince.IsZero() && time.Since(waitingSince) > min(contenderPatience, x.budget/4)
		if kept && (greatest == compare.NeedsPrecision || next != nil && next.pairs >= leastAllowedPairs) {
			return nil
		}
		if x.foundEnough() {
			return nil
		}
		if next != nil {
			next.stay = stay{}
		}
		return next
	}
}

// stay is the pairs that a lane has given one station in a row.
type stay struct {
	pairs        int
	first, spent time.Duration
}

// charge counts a pair's time, but not against the allowance if the pair set a resident station up.
// That may have started the lane's processes, which serve the other stations too.
func (s *station) charge(took time.Duration) {
	if s.stay.pairs > 0 || !s.cases[1].Resident {
		s.spent += took
	}
	s.stay.first = cmp.Or(s.stay.first, took)
	s.stay.spent += took
	s.stay.pairs++
}

func (s *stay) isOver() bool { return s.pairs >= maxStay || s.spent >= stayFactor*s.first }

func (x *experiment) mayGoOn(s *station, need compare.Need) bool {
	if s.failed || x.maxPairs > 0 && s.pairs >= x.maxPairs {
		return false
	}
	if !x.rationed || need == compare.NeedsScreening {
		return true
	}
	allowance := max(caseAllowance*time.Duration(len(s.names)), suiteAllowance/time.Duration(len(x.stations)))
	if need == compare.NeedsSettling {
		return s.pairs < suspectFactor*leastAllowedPairs || s.spent < suspectFactor*allowance
	}
	return s.pairs < leastAllowedPairs || s.spent < allowance
}

func (x *experiment) mostLayouts() int {
	if x.rationed {
		return allowedLayouts
	}
	return fullLayouts
}

// foundEnough reports whether an experiment that looks for any change has one, and has given the rest as long again.
func (x *experiment) foundEnough() bool {
	if !x.anyChange {
		return false
	}
	standing := x.judge.Standing()
	if standing.Regressed+standing.Improved == 0 {
		x.unsure = x.pairs
		return false
	}
	return x.pairs > 2*x.unsure && (standing.Regressed > 0 || !standing.WorsePending)
}

// furtherLayoutTurns gives each contender its quota.
func (x *experiment) furtherLayoutTurns(contenders []*station) turns {
	left := map[*station]int{}
	for _, s := range contenders {
		left[s] = x.judge.PairsInLayout(s.cases[1].Name)
	}
	return func(last *station) *station {
		if last.invitesStay() && left[last] > 0 {
			left[last]--
			return last
		}
		var next *station
		for _, s := range contenders {
			if !s.running && !s.failed && left[s] > left[next] {
				next = s
			}
		}
		if next != nil {
			left[next]--
		}
		return next
	}
}

// invitesStay reports whether the lane that has just run a station, if any, has it set up and may run it again.
func (s *station) invitesStay() bool {
	return s != nil && s.cases[1].Resident && !s.running && !s.failed
}
