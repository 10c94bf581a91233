package bench

import (
	"math"
	"testing"
)

func TestChangeIsSizedAsARatio(t *testing.T) {
	inf := math.Inf(1)
	for _, test := range []struct{ before, after, rise float64 }{
		{100, 200, math.Ln2}, {200, 100, -math.Ln2}, {5, 5, 0}, {0, 0, 0},
		{0, 1, inf}, {1, 0, -inf}, {0, -1, -inf}, {-1, 0, inf}, {-1, 1, inf}, {1, -1, -inf},
		{-100, -200, -math.Ln2}, {-200, -100, math.Ln2},
	} {
		change := NewChange(test.before, test.after)
		if change.Rise() != test.rise || change.Size() != math.Abs(test.rise) {
			t.Errorf("%+v: rise %v, size %v", test, change.Rise(), change.Size())
		}
		if change.Cost(Lower) != test.rise || change.Cost(Higher) != -test.rise {
			t.Errorf("%+v: costs %v and %v", test, change.Cost(Lower), change.Cost(Higher))
		}
	}
}

func TestWorstCostIsAtTheBadEnd(t *testing.T) {
	change := Change{Before: 10, After: 10, Ratio: 1, Low: 0.25, High: 2}
	if change.WorstCost(Lower) != math.Ln2 || change.WorstCost(Higher) != 2*math.Ln2 {
		t.Error(change.WorstCost(Lower), change.WorstCost(Higher))
	}
	if cost := NewChange(10, 10).WorstCost(Lower); !math.IsInf(cost, 1) {
		t.Errorf("without an interval: %v", cost)
	}
}
