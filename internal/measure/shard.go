package measure

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// Shard is one of several jobs that share a suite. Each works out the whole plan, so all need the same Costs.
type Shard struct {
	// Index counts from 1. The zero Shard is the whole suite.
	Index int `json:"index"`
	Count int `json:"count"`
	// Costs weighs the benchmarks that are known, by name.
	Costs map[string]float64 `json:"costs,omitempty"`
}

// String is "2/4", or empty for the whole suite.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// ParseShard reads what String writes.
func ParseShard(typed string) (Shard, error) {
	var shard Shard
	typed = strings.TrimSpace(typed)
	_, _ = fmt.Sscanf(typed, "%d/%d", &shard.Index, &shard.Count)
	if typed != "" && (shard.String() != typed || shard.Index < 1 || shard.Index > shard.Count) {
		return Shard{}, fmt.Errorf("%q is not a shard such as 2/4, which counts from 1", typed)
	}
	return shard, nil
}

// unevenness is how far above an even share the fullest shard may be before groups are split into their cases.
const unevenness = 1.3

// narrow leaves the sides with the shard's own groups, so that the others are not even surveyed. Where
// groups are too few or too unequal, or the suite has a run command, it leaves them with its own cases.
func (s Shard) narrow(sides []*Built) {
	if s.Count < 2 {
		return
	}
	var groups []string
	for _, b := range sides {
		groups = append(groups, b.groups...)
	}
	byGroup, load := s.deal(s.costsOf(groups))
	if len(groups) > 0 && load <= unevenness {
		for _, b := range sides {
			b.groups = slices.DeleteFunc(b.groups, func(group string) bool { return byGroup[group] != s.Index })
		}
		return
	}
	byCase, _ := s.deal(s.Costs)
	for _, b := range sides {
		b.elsewhere = func(benchmark string) bool {
			byChance := 1 + int(crc32.ChecksumIEEE([]byte(benchmark))%uint32(s.Count))
			return cmp.Or(byCase[benchmark], byChance) != s.Index
		}
	}
}

// costsOf adds up the benchmarks whose names start with each group's. A group with none counts as an average one.
func (s Shard) costsOf(groups []string) map[string]float64 {
	costs := map[string]float64{}
	for _, group := range groups {
		costs[group] = 0
	}
	total, known := 0.0, map[string]bool{}
	for _, benchmark := range slices.Sorted(maps.Keys(s.Costs)) { // in order, since sums are rounded
		for name := benchmark; name != ""; name = name[:max(0, strings.LastIndexAny(name, "/.:[ "))] {
			if _, isGroup := costs[name]; isGroup {
				costs[name] += s.Costs[benchmark]
				total += s.Costs[benchmark]
				known[name] = true
				break
			}
		}
	}
	for group := range costs {
		if !known[group] {
			costs[group] = cmp.Or(total/float64(max(1, len(known))), 1)
		}
	}
	return costs
}

// deal gives each item, the dearest first, to the shard with the least so far.
// Load is the fullest shard's cost over an even share.
func (s Shard) deal(costs map[string]float64) (shardOf map[string]int, load float64) {
	names := slices.SortedFunc(maps.Keys(costs), func(a, b string) int {
		return cmp.Or(cmp.Compare(costs[b], costs[a]), cmp.Compare(a, b))
	})
	shardOf = map[string]int{}
	loads, total := make([]float64, max(1, min(s.Count, len(names)))), 0.0
	for _, name := range names {
		lightest := slices.Index(loads, slices.Min(loads))
		shardOf[name] = lightest + 1
		loads[lightest] += costs[name]
		total += costs[name]
	}
	return shardOf, slices.Max(loads) * float64(s.Count) / total
}
