package cijob

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/store"
)

const (
	// settled is how long after a commit's first run all of its jobs have recorded theirs.
	settled = 2 * time.Hour
	// costCommits is how far back the costs are looked for.
	costCommits = 200
)

// weighShards takes each benchmark's cost from the history. The shards start at different
// times while other jobs add to that, so they go by a commit whose runs were complete long before.
func (j *Job) weighShards(ctx context.Context, head string) error {
	if j.Shard.Count < 2 || j.Shard.Costs != nil {
		return nil
	}
	commit, err := j.repo.Commit(ctx, head)
	if err != nil { // a shallow clone has only the forge's merge
		commit, err = j.repo.Commit(ctx, "HEAD")
	}
	if err != nil {
		return err
	}
	return j.read(ctx, databranch.Scope{Configs: []bench.Config{j.Config}}, func(c *databranch.Copy) error {
		history, err := c.Project.History(ctx, j.Config, "", store.Selection{Last: costCommits})
		if err == nil {
			j.Shard.Costs = costsBefore(history, commit)
		}
		return err
	})
}

func costsBefore(history *bench.History, head bench.Commit) map[string]float64 {
	costs := map[string]float64{}
	if len(history.Runs) == 0 || history.Runs[0].Commit.Hash == head.Hash {
		return costs
	}
	chosen := 0 // in a young history, the oldest is the likeliest to be complete
	for at, run := range history.Runs {
		if run.Time.Before(head.Time.Add(-settled)) && run.Commit.Hash != head.Hash {
			chosen = at
		}
	}
	for i := range history.Series {
		series := &history.Series[i]
		value, measured := series.ValueAt(chosen)
		if !measured {
			continue
		}
		// A quick benchmark is repeated until it fills a slice of time.
		cost := float64(harness.SliceTime)
		if series.Unit == bench.Nanoseconds {
			cost = max(cost, value)
		}
		costs[series.Benchmark] = max(costs[series.Benchmark], cost)
	}
	return costs
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%v", values)) // fmt sorts a map's keys
	return fmt.Sprintf("%x", sum[:6])
}
