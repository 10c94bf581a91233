package profile

import (
	"testing"

	"stepwatch/internal/bench"
)

func TestWaitingIsToldFromWork(t *testing.T) {
	type side struct{ wall, work float64 }
	for name, c := range map[string]struct {
		unit       bench.Unit
		fast, slow side
		waiting    bool
	}{
		"more work":                        {bench.Nanoseconds, side{100, 100}, side{130, 128}, false},
		"more work beside a long wait":     {bench.Nanoseconds, side{1000, 10}, side{1500, 510}, false},
		"more work on four threads":        {bench.Nanoseconds, side{100, 400}, side{130, 520}, false},
		"more cycles":                      {bench.Count, side{100, 300}, side{130, 385}, false},
		"a sleep whose waking is costly":   {bench.Nanoseconds, side{60, 60}, side{10400, 260}, true},
		"the same in cycles":               {bench.Count, side{60, 180}, side{10400, 780}, true},
		"a second sleep":                   {bench.Nanoseconds, side{10000, 200}, side{20000, 400}, true},
		"four threads that wait for locks": {bench.Nanoseconds, side{100, 400}, side{130, 412}, true},
	} {
		profileOf := func(s side) *Profile { return &Profile{Event: "cycles", Unit: c.unit, Total: s.work, Runs: 1} }
		for _, sides := range [][2]side{{c.fast, c.slow}, {c.slow, c.fast}} {
			var d Difference
			d.setCosts(profileOf(sides[0]), profileOf(sides[1]), Measured{Base: sides[0].wall, Head: sides[1].wall})
			if d.OffCPU != c.waiting {
				t.Errorf("%s, %v: off the CPU is %v", name, sides, d.OffCPU)
			}
		}
	}
}

func TestWaitingIsPerOperationWhereTheBaseNeverWaits(t *testing.T) {
	waits := func(total, score float64) *Profile {
		scores := []bench.Result{{Value: score}}
		scores[0].Metric, scores[0].Unit = bench.MetricTime, bench.Nanoseconds
		return &Profile{Resource: Waiting, Unit: bench.Nanoseconds, Total: total, Elapsed: 2e9, Scores: scores}
	}
	var d Difference
	d.setCosts(waits(0, 5e6), waits(1e9, 10e6), Measured{})
	if d.Per != "operation" || d.Base != 0 || d.Head != 5e6 {
		t.Errorf("waiting per %s went from %v to %v", d.Per, d.Base, d.Head)
	}
}
