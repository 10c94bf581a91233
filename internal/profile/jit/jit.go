// Package jit reads what runtimes say about the code that they generate:
// perf maps, jitdump files and HotSpot's log.
package jit

import (
	"bufio"
	"io"
	"sort"
	"strconv"
	"strings"

	"stepwatch/internal/profile/object"
)

const maxLine = 1 << 20

// Blob is one piece of generated code.
type Blob struct {
	Name string
	// File is the source file, if the runtime says.
	File string
	// Tier is the compiler that made the code, in its runtime's words.
	Tier        string
	Interpreted bool
	CompileID   int
	Start, End  uint64
	// Time is when it was made, in nanoseconds: since the JVM started for its
	// log, on the monotonic clock for a jitdump, and 0 for a perf map.
	Time uint64
	// Code is nil if the runtime does not give it.
	Code  []byte
	marks []mark
}

// mark describes the instructions that end at or before an address, and after the previous mark.
type mark struct {
	until     uint64
	bytecode  string
	positions []object.Position
}

// Wanted says whether samples fell between two addresses. Other code is not kept.
type Wanted func(start, end uint64) bool

// Describe gives the positions and the bytecode of the instruction that ends at an address.
func (b *Blob) Describe(end uint64) ([]object.Position, string) {
	i := sort.Search(len(b.marks), func(i int) bool { return b.marks[i].until >= end })
	if i == len(b.marks) {
		return nil, ""
	}
	return b.marks[i].positions, b.marks[i].bytecode
}

// ReadPerfMap reads lines of "START SIZE NAME". A runtime may have been cut off, so bad lines are passed over.
func ReadPerfMap(in io.Reader, wanted Wanted) []*Blob {
	var blobs []*Blob
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		fields := strings.SplitN(lines.Text(), " ", 3)
		if len(fields) < 3 {
			continue
		}
		if start, size := hexadecimal(fields[0]), hexadecimal(fields[1]); wanted(start, start+size) {
			blob := &Blob{Start: start, End: start + size}
			blob.setName(fields[2])
			blobs = append(blobs, blob)
		}
	}
	return blobs
}

func hexadecimal(digits string) uint64 {
	value, _ := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	return value
}
