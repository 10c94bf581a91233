package source

import (
	"context"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

const (
	// leastSilence lets a suite rest over a long weekend.
	leastSilence = 4 * 24 * time.Hour
	// silenceFactor times the longest of the last recentGaps gaps is a silence that means something.
	silenceFactor = 2
	recentGaps    = 20
)

// Stopped lists the main branch's lines that have been silent for far longer than is their habit.
func Stopped(ctx context.Context, project *store.Project, lines []store.Line, now time.Time) ([]store.Line, error) {
	var stopped []store.Line
	for _, line := range lines {
		if !line.Main || line.Latest.IsZero() || now.Sub(line.Latest) < leastSilence {
			continue
		}
		timeline, err := project.Timeline(ctx, line.Config, line.Branch)
		if err != nil {
			return nil, err
		}
		if now.Sub(line.Latest) > silenceFactor*longestGap(timeline.Commits[max(0, len(timeline.Commits)-recentGaps):]) {
			stopped = append(stopped, line)
		}
	}
	return stopped, nil
}

func longestGap(runs []bench.RunInfo) (longest time.Duration) {
	for i := 1; i < len(runs); i++ {
		if !runs[i-1].Date().IsZero() {
			longest = max(longest, runs[i].Date().Sub(runs[i-1].Date()))
		}
	}
	return longest
}
