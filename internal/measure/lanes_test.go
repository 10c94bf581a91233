package measure

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
)

// overlapping is a layout that notes whether two of its runs were ever under way at once.
type overlapping struct {
	harness.Layout
	running atomic.Int32
	seen    atomic.Bool
}

func (o *overlapping) Run(context.Context, harness.Case, int, harness.Core) ([]bench.Result, error) {
	if o.running.Add(1) > 1 {
		o.seen.Store(true)
	}
	time.Sleep(time.Second)
	o.running.Add(-1)
	return nil, nil
}

func TestSidesRunAtOnceOnlyIfNeitherWaitsOrCollides(t *testing.T) {
	busy, waiting := harness.Case{Busy: true}, harness.Case{}
	for name, c := range map[string]struct {
		station *station
		want    bool
	}{
		"both busy":  {&station{cases: [2]harness.Case{busy, busy}}, true},
		"head waits": {&station{cases: [2]harness.Case{busy, waiting}}, false},
		"collided":   {&station{cases: [2]harness.Case{busy, busy}, alone: true}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			side, layout := &Built{engine: &Engine{}}, &overlapping{}
			x := &experiment{sides: [2]*Built{side, side}}
			x.runPair(t.Context(), layouts{sides: [2]harness.Layout{layout, layout}}, &pair{station: c.station}, 1)
			if layout.seen.Load() != c.want {
				t.Errorf("%s: at once is %t", name, !c.want)
			}
		})
	}
}
