package measure

import (
	"context"
	"fmt"
	"math"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile"
)

func TestTinyAllocationsAreBlamedOnNoUnchangedFunction(t *testing.T) {
	repo, engine := newEngine(t)
	const source = `package m
import "testing"
var large *[64]byte
var tiny *[2]byte
//go:noinline
func split() {
	for range 4 { large = new([64]byte) }
}
//go:noinline
func number() {
	%s
}
func BenchmarkA(b *testing.B) { for range b.N { split(); number() } }
`
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	repo.Write("m_test.go", fmt.Sprintf(source, "tiny = nil"))
	repo.Commit("first")
	repo.Write("m_test.go", fmt.Sprintf(source, "for range 8 { tiny = new([2]byte) }"))
	var found []Explanation
	mustCompare(t, engine, CompareRequest{
		Workload: Workload{Suite: goSuite.Suite, Metrics: []string{bench.MetricAllocs}}, Base: Side{Revision: "HEAD"},
		Inspect: func(ctx context.Context, base, head *Built, outcome *Outcome) (err error) {
			found, err = Explain(ctx, base, head, outcome, profile.Options{})
			return err
		},
	})
	if len(found) != 1 || found[0].Cause == nil || found[0].Culprit != "m.number" {
		t.Fatalf("%+v", found)
	}
	t.Log(found[0].Headline)
	// Eight objects of two bytes fill one block, and the profile has the first of them.
	want := map[string]float64{"m.number": 1, "[not attributed]": 7, "m.split": 0}
	for _, f := range found[0].Functions {
		if math.Abs(f.Change-want[f.Name]) > 0.05 {
			t.Errorf("%s went from %.3f to %.3f allocations", f.Name, f.Base, f.Head)
		}
	}
}
