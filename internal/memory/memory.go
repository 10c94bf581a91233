// Package memory paces the garbage collector for a heap that may hold very large histories.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// usualGarbage is how much may pile up between collections, within the shares of the live heap below.
	usualGarbage = 160 << 20
	leastPercent = 30
	mostPercent  = 100
)

// Pace keeps a large heap from doubling between collections, as Go would let it,
// and leaves a small one as quick as usual. GOGC, if set, decides instead.
func Pace() {
	if os.Getenv("GOGC") == "" {
		adjustAfterNextCollection()
	}
}

func adjustAfterNextCollection() {
	// An object with a pointer is never batched with others, so it is collected at once.
	runtime.AddCleanup(new(*int), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
		adjustAfterNextCollection()
	}, struct{}{})
}

func percentFor(live uint64) int {
	return int(min(mostPercent, max(leastPercent, 100*usualGarbage/max(live, 1))))
}
