package measure

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestShardsCoverEveryBenchmarkOnceAndEvenly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, groups := range []int{0, 1, 3, 40} {
		const count, cases = 4, 200
		costs, groupOf := map[string]float64{}, map[string]string{}
		var all []string
		for i := range cases {
			group := fmt.Sprint("pkg.Benchmark", i%max(groups, 1))
			name := fmt.Sprint(group, "/size=", i)
			groupOf[name] = group
			if i < cases-5 { // the last are new
				costs[name] = 1 + 5*random.ExpFloat64()
			}
			if i < groups {
				all = append(all, group)
			}
		}
		measured, loads := map[string]int{}, make([]float64, count)
		for index := range count {
			b := &Built{groups: slices.Clone(all)}
			Shard{Index: index + 1, Count: count, Costs: costs}.narrow([]*Built{b})
			for name, group := range groupOf {
				if (groups == 0 || slices.Contains(b.groups, group)) && (b.elsewhere == nil || !b.elsewhere(name)) {
					measured[name]++
					loads[index] += costs[name]
				}
			}
			if groups == 40 && len(b.groups) > 15 {
				t.Errorf("shard %d surveys %d of 40 groups", index+1, len(b.groups))
			}
		}
		for name := range groupOf {
			if measured[name] != 1 {
				t.Errorf("%d groups: %s is measured %d times", groups, name, measured[name])
			}
		}
		if slices.Max(loads) > 1.15*slices.Min(loads) {
			t.Errorf("%d groups: the loads are %v", groups, loads)
		}
	}
}

func TestOnlyAShardParses(t *testing.T) {
	for typed, valid := range map[string]bool{
		"": true, "1/1": true, " 2/4 ": true, "0/4": false, "5/4": false, "2": false, "2/4x": false, "-1/2": false,
	} {
		if _, err := ParseShard(typed); (err == nil) != valid {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
