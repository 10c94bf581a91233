package jit

import (
	"strings"
	"testing"

	"stepwatch/internal/profile/object"
)

func TestCompiledLinesBecomeSourceLines(t *testing.T) {
	blobAt := func(file string, line int) *Blob {
		positions := []object.Position{{File: file, Line: line}}
		return &Blob{Name: "anonymous (a.ts:1)", File: file, marks: []mark{{until: 9, positions: positions}}}
	}
	blobs := []*Blob{blobAt("/a.ts", 2), blobAt("/a.ts", 3), blobAt("/b.js", 2)}
	MapLines(blobs, strings.NewReader(`{"/a.ts": [0, 5, 7]}`))
	for i, want := range []int{7, 0, 2} {
		if positions, _ := blobs[i].Describe(1); positions[0].Line != want {
			t.Errorf("blob %d is at line %d, not %d", i, positions[0].Line, want)
		}
	}
	if blobs[0].Name != "anonymous (a.ts:5)" {
		t.Error(blobs[0].Name)
	}
}
