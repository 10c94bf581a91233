// Package profile turns samples into methods, regions of annotated assembly
// and stacks, and two profiles into an account of what changed.
package profile

import (
	"fmt"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/object"
)

// formatVersion marks a saved Profile, so that later releases can open it.
const formatVersion = 1

// Profile is everything that a report shows. It needs neither the recording
// nor the binaries, and survives JSON. Shares are of Total, from 0 to 1, and
// lists are hottest first.
type Profile struct {
	Version int    `json:"stepwatch_profile"`
	Title   string `json:"title"`
	// Resource is what the samples weigh.
	Resource Resource `json:"resource,omitempty"`
	Event    string   `json:"event"`
	Samples  int64    `json:"samples"`
	// Total is the weight of all samples: CPU time, or a count of events.
	Total float64    `json:"total"`
	Unit  bench.Unit `json:"unit"`
	// Elapsed is the wall time that the samples cover, in nanoseconds, or 0 if unknown.
	Elapsed float64 `json:"elapsed,omitempty"`
	// Runs is how many whole runs of a command the samples cover, or 0 if unknown.
	Runs int `json:"runs,omitempty"`
	// Operations is how many of a benchmark's operations the samples cover, or 0 if unknown.
	Operations int `json:"operations,omitempty"`
	// Failure says how the command failed, if it did.
	Failure string `json:"failure,omitempty"`
	// Scores are the benchmark's own results under the profiler.
	Scores []bench.Result `json:"scores,omitempty"`

	Methods []Method `json:"methods"`
	// OwnCode charges the time in libraries, runtimes and the kernel to the program's function that called them.
	OwnCode []Charge `json:"own_code"`
	// Lines does the same for the program's source lines.
	Lines []Line `json:"lines"`
	// Regions have assembly. OtherRegions are below the threshold, or their code is out of reach;
	// they keep their assembly down to keptThreshold, so that a saved profile can be shown with a lower one.
	Regions      []Region `json:"regions"`
	OtherRegions []Region `json:"other_regions"`
	Sources      []Source `json:"sources"`
	Stacks       Stacks   `json:"stacks"`
	// Notes say what limits this profile, and how to lift the limit.
	Notes []string `json:"notes"`
}

// Resource is what a program spends.
type Resource string

// Time is work on the CPU, or any perf event.
const (
	Time    Resource = ""
	Memory  Resource = "memory"
	Waiting Resource = "waiting"
)

// Kind is the sort of code that a sample fell in.
type Kind string

// The kinds of code. A Library is the system's or a runtime's; a project's own shared objects count as its Program.
const (
	Program     Kind = "program"
	Library     Kind = "library"
	JIT         Kind = "jit"
	Interpreter Kind = "interpreter"
	Kernel      Kind = "kernel"
	Unknown     Kind = "unknown"
)

// Source is one origin of code: a file, a JIT tier, the interpreter or the kernel.
type Source struct {
	Name  string  `json:"name"`
	Kind  Kind    `json:"kind"`
	Share float64 `json:"share"`
}

// Method is a function as compiled: its share covers what was inlined into it, and not what it calls.
type Method struct {
	Name   string  `json:"name"`
	Source string  `json:"source"`
	Share  float64 `json:"share"`
	// WithCallees is the share of the stacks that the method is on.
	WithCallees float64 `json:"with_callees"`
}

// Charge is a function's share with all the foreign code that it calls.
type Charge struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
	// Callee is the foreign function that took most of that, if any, and CalleeShare its part of Total.
	Callee      string  `json:"callee,omitempty"`
	CalleeShare float64 `json:"callee_share,omitempty"`
}

// Line is a source line's share with all the foreign code that it calls.
type Line struct {
	Function string  `json:"function"`
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Code     string  `json:"code,omitempty"`
	Share    float64 `json:"share"`
}

// Place is "file:line", without the folder.
func (l Line) Place() string { return shortPlace(l.File, l.Line) }

// Region is a stretch of one method's machine code that samples fell in.
type Region struct {
	Method string  `json:"method"`
	Source string  `json:"source"`
	Share  float64 `json:"share"`
	// Start and End are addresses as objdump gives them, or run-time addresses for JIT code.
	Start        Address       `json:"start"`
	End          Address       `json:"end"`
	CompileID    int           `json:"compile_id,omitempty"`
	Instructions []Instruction `json:"instructions,omitempty"`
}

// Instruction is one line of annotated assembly.
type Instruction struct {
	Address Address `json:"address"`
	Text    string  `json:"text"`
	Share   float64 `json:"share"`
	// Source is "file:line" of the innermost frame, or empty without debug information.
	Source string `json:"source"`
	// Code is the text of that line, where the file is at hand.
	Code string `json:"code,omitempty"`
	// Frames lead from the innermost inlined function out to the method.
	Frames   []Position `json:"frames,omitempty"`
	Bytecode string     `json:"bytecode,omitempty"`
	// Target is where a jump within the method goes, and Callee the function that a call enters.
	Target Address `json:"target,omitempty"`
	Callee string  `json:"callee,omitempty"`
	// Shape is Text without the addresses that differ from build to build, if it has any.
	Shape string `json:"shape,omitempty"`
}

// Position is a place in a function's source.
type Position = object.Position

// Address is written in hexadecimal, since JSON's numbers cannot hold 64 bits.
type Address uint64

func (a Address) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// MarshalText writes "0x" and the digits.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (a *Address) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 0, 64)
	*a = Address(value)
	return err
}

func (p *Profile) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}
