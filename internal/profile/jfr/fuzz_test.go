package jfr

import (
	"encoding/binary"
	"testing"
)

// FuzzRead holds the reader to an error or to stacks with samples, on any bytes.
func FuzzRead(f *testing.F) {
	chunk := make([]byte, 2*headerSize)
	copy(chunk, Magic)
	binary.BigEndian.PutUint64(chunk[8:], uint64(len(chunk)))
	binary.BigEndian.PutUint64(chunk[24:], headerSize)
	f.Add(chunk)
	f.Fuzz(func(t *testing.T, file []byte) {
		_ = Read(file, Execution, func(stack []Frame, sum Sum) {
			if len(stack) == 0 || sum.Samples < 1 {
				t.Errorf("a stack of %d frames has %d samples", len(stack), sum.Samples)
			}
		})
	})
}
