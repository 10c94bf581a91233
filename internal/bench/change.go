package bench

import "math"

// Change is a series' move from one level to another.
//
// Its size is the logarithm of a ratio. So a time and its rate move by the
// same size, as do a step and the one that takes it back.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Ratio is After over Before, and Low and High bound it with 95% confidence.
	Ratio Optional `json:"ratio"`
	Low   Optional `json:"low"`
	High  Optional `json:"high"`
}

// NewChange is a move between two levels, with no interval.
func NewChange(before, after float64) Change {
	return Change{Before: before, After: after, Ratio: Optional(after / before), Low: None(), High: None()}
}

// Rise is the size of the move, positive where the value rose. It is infinite to, from or across zero.
func (c Change) Rise() float64 {
	switch {
	case c.Ratio.Known():
		return c.riseAt(c.Ratio)
	case c.After > c.Before:
		return math.Inf(1)
	case c.After < c.Before:
		return math.Inf(-1)
	}
	return 0
}

// Size is how large the move is, whichever way it went.
func (c Change) Size() float64 { return math.Abs(c.Rise()) }

// Cost is the size of the move, positive where it is for the worse.
func (c Change) Cost(better Direction) float64 { return better.Cost(c.Rise()) }

// WorstCost is the cost at the bad end of the interval, and infinite without an interval.
func (c Change) WorstCost(better Direction) float64 {
	if !c.Low.Known() || !c.High.Known() {
		return math.Inf(1)
	}
	return max(better.Cost(c.riseAt(c.Low)), better.Cost(c.riseAt(c.High)))
}

func (c Change) riseAt(ratio Optional) float64 {
	growth := math.Log(max(0, float64(ratio)))
	if c.Before < 0 {
		return -growth
	}
	return growth
}

// Cost turns a rise into a cost, which is positive where the move is for the worse.
func (d Direction) Cost(rise float64) float64 {
	if d == Higher {
		return -rise
	}
	return rise
}
