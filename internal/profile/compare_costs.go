package profile

import (
	"cmp"
	"math"
	"strings"

	"stepwatch/internal/bench"
)

func (d *Difference) setCosts(base, head *Profile, measured Measured) {
	if head.Resource == Time && (measured.Base == 0 || measured.Head == 0) {
		measured = Measured{Base: base.scoreTime(), Head: head.scoreTime()}
	}
	switch {
	case head.Resource != Time && measured.Base+measured.Head > 0:
		d.Base, d.Head, d.Unit, d.Per = measured.Base, measured.Head, head.Unit, "operation"
	case measured.Base > 0 && measured.Head > 0 && head.followsTime():
		d.Base, d.Head, d.Unit, d.Per = measured.Base, measured.Head, bench.Nanoseconds, "operation"
		d.OffCPU = d.isWaiting(base, head)
	case base.knowsOperations() && head.knowsOperations():
		d.Base, d.Head, d.Unit, d.Per = base.workPerOperation(), head.workPerOperation(), head.Unit, "operation"
	case base.Runs > 0 && head.Runs > 0:
		d.Base, d.Head, d.Unit, d.Per = base.Total/float64(base.Runs), head.Total/float64(head.Runs), head.Unit, "run"
	default:
		d.Base, d.Head, d.Unit, d.Per = base.Total, head.Total, head.Unit, "recording"
		d.Notes = append(d.Notes, "The profiles do not say how much work they cover, so both are taken to cover the same.")
	}
}

// followsTime reports whether the event's shares are shares of time, as those of cache misses are not.
func (p *Profile) followsTime() bool {
	return p.Unit == bench.Nanoseconds || strings.Contains(p.Event, "cycles") || strings.HasSuffix(p.Event, "samples")
}

// workPerOperation is the weight of the samples during one of the benchmark's operations, or 0 if unknown.
func (p *Profile) workPerOperation() float64 {
	if !p.knowsOperations() {
		return 0
	}
	if p.Operations > 0 {
		return p.Total / float64(p.Operations)
	}
	return p.scoreTime() * p.Total / p.Elapsed
}

// knowsOperations allows for a side that never waits or allocates, whose work is 0 for any number of operations.
func (p *Profile) knowsOperations() bool {
	return p.Elapsed > 0 && (p.Operations > 0 || p.scoreTime() > 0)
}

// work is the weight of the samples for one operation or run, and not finite if neither is known.
func (p *Profile) work() float64 { return cmp.Or(p.workPerOperation(), p.Total/float64(p.Runs)) }

// scoreTime is the time of an operation by the benchmark's own score, or 0 unless there is exactly one benchmark.
func (p *Profile) scoreTime() float64 {
	var total, count float64
	for _, score := range p.Scores {
		if score.Benchmark != p.Scores[0].Benchmark {
			return 0
		}
		time := OperationTime(score.Unit, score.Value)
		if time > 0 && (score.Metric == bench.MetricTime || score.Metric == bench.MetricThroughput) {
			total, count = total+time, count+1
		}
	}
	return total / max(count, 1)
}

// OperationTime turns a time or a rate into nanoseconds for one operation, and any other figure into 0.
func OperationTime(unit bench.Unit, value float64) float64 {
	switch {
	case unit == bench.Nanoseconds:
		return value
	case unit == bench.OpsPerSecond && value > 0:
		return 1e9 / value
	}
	return 0
}

// isWaiting reports whether the change in work on the CPU is too small to fill a clear change in wall time.
// It compares differences and not ratios, since going to sleep and waking can multiply a short operation's work.
func (d *Difference) isWaiting(base, head *Profile) bool {
	const clearChange = 0.1
	// Cycles become time as if the faster side never waited.
	timePerWork := d.Base / base.work()
	if d.Head < d.Base {
		timePerWork = d.Head / head.work()
	}
	if head.Unit == bench.Nanoseconds {
		timePerWork = min(timePerWork, 1) // less than 1 where threads work side by side
	}
	busyPart := (head.work() - base.work()) * timePerWork / (d.Head - d.Base)
	return math.Abs(math.Log(d.Head/d.Base)) > clearChange && bench.Optional(busyPart).Known() && busyPart < waitingPart
}
