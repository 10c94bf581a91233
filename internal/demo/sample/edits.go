package sample

import "fmt"

// Edit is one commit's change to logscan.go.
type Edit struct {
	Subject  string
	old, new string
}

const (
	fastChecksum = "\t\tlow += uint32(line[i])\n\t\thigh += low\n"
	slowChecksum = "\t\tlow = (low + uint32(line[i])) % 65521\n\t\thigh = (high + low) % 65521\n"
)

// SlowFunction is the function that Slowdown makes slower, and SlowBenchmark the one that shows it.
const (
	SlowFunction  = "Checksum"
	SlowBenchmark = "Parse"
)

// The edits that change performance.
var (
	// Slowdown looks harmless, but puts two divisions into the hottest loop.
	Slowdown = Edit{"Keep the checksum from overflowing on long lines", fastChecksum, slowChecksum}
	// Recovery takes them out again.
	Recovery = Edit{"Reduce the checksum once, after the loop", slowChecksum, fastChecksum}
	// Speedup drops a comparison callback.
	Speedup = Edit{"Sort durations without a callback",
		"sort.Slice(scratch, func(i, j int) bool { return scratch[i] < scratch[j] })", "sort.Ints(scratch)"}
)

// Harmless is the n-th of any number of edits that change no function.
func Harmless(n int) Edit {
	status := 400 + n
	const marker = "// Entry is one parsed line.\n"
	return Edit{fmt.Sprintf("Name status %d", status), marker, fmt.Sprintf("const Status%d = \"%[1]d\"\n\n", status) + marker}
}
