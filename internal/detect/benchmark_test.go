package detect

import "testing"

func BenchmarkDetect(b *testing.B) {
	history := newSuite(1, 20, 100, 0.02).step(60, 1.2, 3, 4)
	for b.Loop() {
		if len(history.detect().Changes) == 0 {
			b.Fatal("the step was missed")
		}
	}
}
