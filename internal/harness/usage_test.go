package harness

import (
	"errors"
	"math"
	"slices"
	"testing"
)

func TestATimeLeavesOutTheWaitForACoreAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		usage
		want float64
	}{
		"beside a neighbour":     {usage{Timed: span{30, 10}, Whole: span{30, 10}, Queued: new(20.0)}, 10},
		"beside another machine": {usage{Timed: span{30, 10}, Whole: span{30, 10}, Queued: new(0.0)}, 10},
		"asleep":                 {usage{Timed: span{30, 10}, Whole: span{30, 10}, Queued: new(5.0), Blocked: true}, 25},
		"asleep, with a set-up":  {usage{Timed: span{30, 10}, Whole: span{90, 50}, Queued: new(10.0), Blocked: true}, 25},
		"behind its collector":   {usage{Timed: span{30, 30}, Whole: span{30, 30}, Queued: new(9.0), Blocked: true}, 30},
		"with a slow CPU clock":  {usage{Timed: span{10, 14}, Whole: span{20, 20}, Queued: new(0.0)}, 10},
		"outside Linux":          {usage{Timed: span{30, 10}, Whole: span{30, 10}}, 30},
	} {
		c.Iterations = 2
		if got := 2 * c.time(false); math.Abs(got-c.want) > 1e-9 || 2*c.time(true) != c.Timed.Wall {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestACaseIsChosenByItsNameOrByWholePartsOfIt(t *testing.T) {
	const first, second = "tests/t.py::T::test_a[1, 2]", "tests/t.py::test_ab"
	cases := []Case{
		{Name: first}, {Name: second}, {Name: "sort/8"}, {Name: "sort/8/2"}, {Name: "p.Sums.sum(n=1)"},
		{Name: "tests/u.py", Err: errors.New("it does not load")},
	}
	for chosen, want := range map[string][]string{
		first: {first}, "test_a": {first}, "tests/t.py": {first, second}, "sort/8": {"sort/8"},
		"sort": {"sort/8", "sort/8/2"}, "Sums.sum": {"p.Sums.sum(n=1)"}, "tests/u.py::test_c": {"tests/u.py"}, "test": nil,
	} {
		var got []string
		for _, c := range choose(cases, []string{chosen}) {
			got = append(got, c.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", chosen, got, want)
		}
	}
}
