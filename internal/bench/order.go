package bench

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// clockSlack is how long after its own measurement a commit may be dated before its date is taken for wrong.
const clockSlack = 24 * time.Hour

// place sorts a commit: by time, then arrival, then distance along its line.
type place struct {
	time           int64
	arrival, depth int32
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.arrival, b.arrival), cmp.Compare(a.depth, b.depth))
}

// node is one measured commit.
type node struct {
	info     RunInfo
	place    place
	previous int32 // nearest measured ancestor, or -1
	removed  bool
}

// Order arranges runs, given as they arrived, into a timeline with one entry
// for each commit: along the first-parent line where that is known, else by
// time, then by arrival. position holds each run's index in the timeline, or
// -1 if its commit is known to have left the line in a force-push.
func Order(runs []RunInfo) (timeline []RunInfo, position []int32) {
	nodes, byHash, position := measuredCommits(runs)
	if link(nodes, byHash, runs) {
		followLines(nodes)
	}
	order := make([]int32, 0, len(nodes))
	rank := make([]int32, len(nodes))
	for i := range nodes {
		rank[i] = -1
		if !nodes[i].removed {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return nodes[a].place.compare(nodes[b].place) })
	timeline = make([]RunInfo, len(order))
	for at, i := range order {
		timeline[at], rank[i] = nodes[i].info, int32(at)
	}
	for run, i := range position {
		position[run] = rank[i]
	}
	return timeline, position
}

// measuredCommits makes a node for each commit; nodeOf maps runs to nodes.
func measuredCommits(runs []RunInfo) (nodes []node, byHash map[string]int32, nodeOf []int32) {
	nodes, nodeOf = make([]node, 0, len(runs)), make([]int32, len(runs))
	byHash = make(map[string]int32, len(runs))
	for run, info := range runs {
		i, seen := byHash[info.Commit.Hash]
		if seen {
			known := &nodes[i].info.Commit
			known.Parent = cmp.Or(known.Parent, info.Commit.Parent)
			known.Subject = cmp.Or(known.Subject, info.Commit.Subject)
			known.Time = cmp.Or(known.Time, info.Commit.Time)
		} else {
			i = int32(len(nodes))
			byHash[info.Commit.Hash] = i
			nodes = append(nodes, node{info: info, previous: -1})
		}
		nodeOf[run] = i
	}
	latest := int64(math.MinInt64) // an undated commit follows all that arrived before it
	for i := range nodes {
		info, when := &nodes[i].info, latest
		if date := info.Date(); !info.Time.IsZero() && date.Sub(info.Time) > clockSlack {
			when = info.Time.UnixMicro()
		} else if !date.IsZero() {
			when = date.UnixMicro()
		}
		nodes[i].place, latest = place{time: when, arrival: int32(i)}, max(latest, when)
	}
	return nodes, byHash, nodeOf
}

// link finds each commit's nearest measured ancestor, and reports whether any has one.
func link(nodes []node, byHash map[string]int32, runs []RunInfo) (linked bool) {
	parents := map[string]string{}
	for i := range runs {
		child := runs[i].Commit.Parent
		if child == "" {
			continue
		}
		parents[runs[i].Commit.Hash] = child
		for _, parent := range runs[i].Ancestors {
			parents[child], child = parent, parent
		}
	}
	for i := 0; i < len(nodes) && len(parents) > 0; i++ {
		hash := parents[nodes[i].info.Commit.Hash]
		for steps := 0; hash != "" && steps <= len(parents); steps++ { // parents given by hand can form a loop
			if previous, measured := byHash[hash]; measured {
				nodes[i].previous, linked = previous, true
				break
			}
			hash = parents[hash]
		}
	}
	return linked
}

// followLines keeps, of each tree of commits, the line that ends in its newest
// tip, and moves every commit on that line behind its ancestors.
func followLines(nodes []node) {
	hasChild := make([]bool, len(nodes))
	for i := range nodes {
		if previous := nodes[i].previous; previous >= 0 {
			hasChild[previous] = true
		}
	}
	var tips []int32
	for i := range nodes {
		if !hasChild[i] {
			tips = append(tips, int32(i))
		}
	}
	slices.SortFunc(tips, func(a, b int32) int { return nodes[b].place.compare(nodes[a].place) })
	reachedFrom := make([]int32, len(nodes)) // a tip plus one
	var line []int32
	for _, tip := range tips {
		line = line[:0]
		at := tip
		for ; at >= 0 && reachedFrom[at] == 0; at = nodes[at].previous {
			reachedFrom[at], line = tip+1, append(line, at)
		}
		forked := at >= 0 && reachedFrom[at] != tip+1
		for i := len(line) - 1; i >= 0; i-- {
			current := &nodes[line[i]]
			current.removed = forked
			if i+1 < len(line) && current.place.compare(nodes[line[i+1]].place) < 0 {
				current.place = nodes[line[i+1]].place
				current.place.depth++
			}
		}
	}
}
