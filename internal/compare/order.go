package compare

// maxLead is how many more pairs one side may have started than the other.
const maxLead = 4

// Order chooses which side starts each pair: by a coin, so that nothing the
// machine does can favour a side, but never so unevenly that going first could.
// This is the big stick design of Soares and Wu (1983). The zero Order is ready for use.
type Order struct{ lead int }

// First turns a fair coin, 0 or 1, into the side that goes first.
func (o *Order) First(coin int) int {
	switch o.lead {
	case maxLead:
		coin = 0
	case -maxLead:
		coin = 1
	}
	o.lead += 2*coin - 1
	return coin
}
