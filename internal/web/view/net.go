package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

const (
	// keptNets bounds how many starting points a snapshot remembers the answer for.
	keptNets = 16
	// keptMoves bounds the series that each answer names.
	keptMoves = 10
)

// NetChange is how a suite has moved since some run.
type NetChange struct {
	// Cost is the geometric mean of the ratios, each turned so that above 1 is worse.
	Cost bench.Optional
	// Worse and Better count series.
	Worse, Better int
	// Moved are the series that got most worse or better, the largest move first.
	Moved []detect.Net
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
	change := &NetChange{}
	logSum, logCount := 0.0, 0.0
	for _, net := range nets {
		if s.Found.Series[net.Series].Stale {
			continue
		}
		cost := net.Cost(s.Series[net.Series].Better)
		if net.Ratio.Known() && bench.Optional(cost).Known() {
			logSum, logCount = logSum+cost, logCount+1
		}
		switch net.Verdict {
		case bench.Regression:
			change.Worse++
		case bench.Improvement:
			change.Better++
		default:
			continue
		}
		change.Moved = append(change.Moved, net)
	}
	change.Cost = bench.Optional(math.Exp(logSum / logCount))
	slices.SortStableFunc(change.Moved, func(a, b detect.Net) int { return cmp.Compare(b.Size(), a.Size()) })
	change.Moved = slices.Clone(change.Moved[:min(len(change.Moved), keptMoves)])
	return change
}
