package main

import (
	"testing"

	"stepwatch/internal/demo/sample"
)

// Not parallel, since the demo's history needs a machine that stays about the same.
func TestTheDemoFindsTheCommitAndTheFunction(t *testing.T) {
	got := expect(t, 0, t.TempDir(), "demo", "--serve-for", "100ms")
	mentions(t, got.stdout, "Confirmed by paired runs", "Culprit:", sample.Slowdown.Subject, sample.SlowFunction, "Run Information", "5. The dashboard")
}
