package memory

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"stepwatch/internal/testenv"
)

func TestTheCollectorFollowsTheHeapsSize(t *testing.T) {
	t.Setenv("GOGC", "")
	Pace()
	awaitPercent := func(want uint64) {
		testenv.Await(t, "the collector's pace to change", func() bool {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			return percent[0].Value.Uint64() == want
		})
	}
	large := make([]byte, 4*usualGarbage) // which is never touched, and so takes no memory
	awaitPercent(leastPercent)
	runtime.KeepAlive(large)
	awaitPercent(mostPercent)
}
