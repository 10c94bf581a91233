package jit

import (
	"slices"
	"strings"
	"testing"
)

// FuzzRuntimeFiles holds the readers of perf maps, jitdumps and HotSpot's log to no panic on any bytes.
func FuzzRuntimeFiles(f *testing.F) {
	f.Add("7f00 20 long Hot.sum(int)\n0x7f20 0x10 JS:*hot a.js:1:2\n")
	f.Add("DTiJ\x01\x00\x00\x00\x28" + strings.Repeat("\x00", 35) + "\x40" + strings.Repeat("\x00", 64))
	f.Add("Compiled method (c2) 120 7 4 Hot::sum (20 bytes)\n main code [0x0000000000001000,0x0000000000001004] = 4\n" +
		"[MachCode]\n  0x0000000000001000: 4889 e5c3\n  0x0000000000001004: ;*iadd\n ; - Hot::sum@5 (line 3)\n[/MachCode]\n")
	all := func(uint64, uint64) bool { return true }
	f.Fuzz(func(_ *testing.T, content string) {
		for _, blob := range slices.Concat(
			ReadPerfMap(strings.NewReader(content), all),
			ReadDump(strings.NewReader(content), all),
			ReadHotSpotLog(strings.NewReader(content), all),
		) {
			blob.Describe(blob.End)
		}
	})
}
