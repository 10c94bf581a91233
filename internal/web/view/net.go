package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// keptNets bounds how many starting points a snapshot remembers the answer for.
const keptNets = 16

// NetChange is how a suite has moved since some run.
type NetChange struct {
	// Cost is the geometric mean of the ratios, each turned so that above 1 is worse.
	Cost bench.Optional
	// Moved has the series that got worse and those that got better, the largest move first and without their steps.
	Moved map[bench.Verdict][]detect.Net
}

// Since is the net change from a run to the newest one.
func (s *Snapshot) Since(ctx context.Context, run int) (*NetChange, error) {
	s.netMutex.Lock()
	defer s.netMutex.Unlock()
	if s.nets[run] != nil {
		return s.nets[run], nil
	}
	whole, err := s.With(ctx, s.orders[ByName]...)
	if err != nil {
		return nil, err
	}
	if len(s.nets) >= keptNets {
		clear(s.nets)
	}
	s.nets[run] = s.sumUp(detect.Since(whole.History, s.Found, run))
	return s.nets[run], nil
}

func (s *Snapshot) sumUp(nets []detect.Net) *NetChange {
	change := &NetChange{Moved: map[bench.Verdict][]detect.Net{}}
	logSum, logCount := 0.0, 0.0
	for _, net := range nets {
		if s.Found.Series[net.Series].Stale {
			continue
		}
		cost := net.Cost(s.Series[net.Series].Better)
		if net.Ratio.Known() && bench.Optional(cost).Known() {
			logSum, logCount = logSum+cost, logCount+1
		}
		if net.Verdict == bench.Regression || net.Verdict == bench.Improvement {
			net.Steps, net.Held = nil, nil
			change.Moved[net.Verdict] = append(change.Moved[net.Verdict], net)
		}
	}
	change.Cost = bench.Optional(math.Exp(logSum / logCount))
	for _, moved := range change.Moved {
		slices.SortStableFunc(moved, func(a, b detect.Net) int { return cmp.Compare(b.Size(), a.Size()) })
	}
	return change
}
