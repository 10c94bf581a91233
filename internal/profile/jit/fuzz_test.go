package jit

import (
	"slices"
	"strings"
	"testing"
)

// smallDump is a jitdump with one function of four bytes, and its lines as V8 writes them.
func smallDump() string {
	words := func(values ...uint64) (data []byte) {
		for _, value := range values {
			data = le.AppendUint64(data, value)
		}
		return data
	}
	record := func(kind uint64, body []byte) []byte {
		return append(words(uint64(dumpRecordStart+len(body))<<32|kind, 1), body...)
	}
	return string(slices.Concat(
		words(dumpMagic, dumpHeaderSize, 0, 0, 0),
		record(dumpLines, append(words(0x1000, 1, 0x1040, 2), "/a.ts\x00"...)),
		record(dumpLoad, append(words(0, 0x1000, 0x1000, 4, 7), "JS:* /a.ts:1:2\x00\x48\x89\xe5\xc3"...)),
	))
}

// FuzzRuntimeFiles holds the readers of perf maps, jitdumps, HotSpot's log and line tables to no panic on any bytes.
func FuzzRuntimeFiles(f *testing.F) {
	const lineTables = `{"/a.ts": [0, 5, 7]}`
	f.Add("7f00 20 long Hot.sum(int)\n0x7f20 0x10 JS:*hot a.js:1:2\n", "")
	f.Add("7f00 20 int32 [app] Shop.Cart::Total(int32[])[OptimizedTier1]\n7f20 8 py::total:/cart.py\n", "")
	f.Add(smallDump(), lineTables)
	f.Add("Compiled method (c2) 120 7 4 Hot::sum (20 bytes)\n main code [0x0000000000001000,0x0000000000001004] = 4\n"+
		"[MachCode]\n  0x0000000000001000: 4889 e5c3\n  0x0000000000001004: ;*iadd\n  ; - Hot::sum@5 (line 3)\n[/MachCode]\n"+
		"iadd  96 iadd  [0x2000, 0x2060]  96 bytes\n", "")
	f.Fuzz(func(_ *testing.T, content, tables string) {
		blobs := slices.Concat(
			ReadPerfMap(strings.NewReader(content), everything),
			ReadDump(strings.NewReader(content), everything),
			ReadHotSpotLog(strings.NewReader(content), everything),
		)
		MapLines(blobs, strings.NewReader(tables))
		for _, blob := range blobs {
			blob.Describe(blob.End)
		}
	})
}
