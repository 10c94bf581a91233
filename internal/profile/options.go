package profile

import (
	"cmp"
	"io"
	"time"

	"stepwatch/internal/profile/disasm"
)

// DefaultThreshold is the share above which a region gets its assembly.
const DefaultThreshold = 0.10

// keptThreshold is the share down to which assembly is kept, though not shown.
const keptThreshold = 0.005

// Options shape a profile. The zero value is the default.
type Options struct {
	// Event is a perf event, one of the Event constants, or a sample type of a pprof file. The default is
	// cycles, or the CPU clock on a machine that cannot count them.
	Event string
	// Frequency is in samples a second for each busy thread.
	Frequency int
	// CallGraph is CallGraphFramePointers, CallGraphTables, or empty to suit the program.
	CallGraph string
	// Warmup is left out at the start. Duration, if set, ends the recording so long after that.
	Warmup, Duration time.Duration
	// MeasuredOnly says that the command is a harness, of which only the measured iterations count.
	MeasuredOnly bool
	// Runtime is "python", "java" or "node", where a shell or a launcher hides it.
	Runtime string
	// Raw receives a copy of the recording, which perf's own tools can read.
	Raw io.Writer

	Threshold float64
	// WholeFunctions lists all of a hot function, as a comparison needs, and not only its hot regions.
	WholeFunctions bool
	Syntax         disasm.Syntax
	// Binary is the program behind a pprof file, if it is not where the file says.
	Binary string
	// SourceRoots, if given, are the only folders from which source lines are
	// quoted. Set them for untrusted code, whose debug information can name any file.
	SourceRoots []string
}

// The ways to find a sample's callers.
const (
	CallGraphFramePointers = "fp"
	CallGraphTables        = "dwarf"
)

// ForComparison keeps the assembly that Compare may need as evidence. A guilty function can have few samples of
// its own.
func (o Options) ForComparison() Options {
	o.Threshold, o.WholeFunctions = 0.002, true
	return o
}

func (o Options) threshold() float64 { return cmp.Or(o.Threshold, DefaultThreshold) }

// needsPerf reports whether something is asked for that no other profiler has.
func (o Options) needsPerf() bool {
	return o.Event != "" || o.CallGraph != "" || o.Raw != nil || o.Warmup > 0 || o.Duration > 0
}
