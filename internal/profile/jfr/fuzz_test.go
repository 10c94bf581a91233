package jfr

import "testing"

// FuzzRead holds the reader to an error or to stacks with samples, on any bytes.
func FuzzRead(f *testing.F) {
	f.Add(smallRecording())
	f.Fuzz(func(t *testing.T, file []byte) {
		_ = Read(file, Execution, func(stack []Frame, sum Sum) {
			if len(stack) == 0 || sum.Samples < 1 {
				t.Errorf("a stack of %d frames has %d samples", len(stack), sum.Samples)
			}
		})
	})
}
