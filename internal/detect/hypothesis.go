package detect

import (
	"math"

	"stepwatch/internal/stats"
)

// reach is how much of the suite a cause moved.
type reach uint8

const (
	alone reach = iota
	someLines
	wholeSuite
)

// eventPrior says what is expected of the lines at an event.
type eventPrior struct {
	// share of them step. Of those, alike step by about one size, which varies by the fraction scatter.
	share, alike, scatter float64
}

var eventPriors = [...]eventPrior{
	alone:      {share: 0.003},
	someLines:  {share: 0.2, alike: 0.8, scatter: 0.25},
	wholeSuite: {share: 0.97, alike: 0.95, scatter: 0.2},
}

// hypothesis is an account of the lines' moves at one run: some of them
// stepped, most of those by about one size, and shared noise moved them all.
type hypothesis struct {
	reach reach
	eventPrior
	size, sizeVariance float64
	// given is set if the size and its variance come from elsewhere.
	given bool
	// chance is the move of the factors that is put down to noise.
	chance vector
	// score is the log of its marginal likelihood and prior.
	score float64
}

// belief is the posterior for one line's step.
type belief struct {
	chance, size, spread float64
}

// explain finds the best account of an event, and what it says of each member.
func (e *event) explain() {
	var best [2]*hypothesis // with every line on its own, and not
	try := func(h hypothesis, logPrior float64) {
		h.eventPrior = eventPriors[h.reach]
		h.fit(e.members, &e.factors)
		h.score += logPrior
		side := index(h.reach != alone)
		if best[side] == nil || h.score > best[side].score {
			best[side] = &h
		}
	}
	for _, start := range e.starts() {
		try(hypothesis{reach: alone, chance: start}, 0)
		try(hypothesis{reach: someLines, size: e.leadingSize(&start), chance: start}, groupOdds)
	}
	if len(e.members) >= leastSuite {
		if size := e.medianMove(); math.Abs(size) > e.members[0].line.notable {
			try(hypothesis{reach: wholeSuite, size: size}, suiteOdds-normalSuiteCost)
		}
		if c := e.common; c != nil {
			// The evidence from matching runs takes the place of what normal noise says of the same move.
			gain, chance := e.uniformGain(c.size)
			h := hypothesis{reach: wholeSuite, size: c.size, given: true, chance: chance}
			h.sizeVariance = c.spread * c.spread
			try(h, suiteOdds+c.gain-max(0, gain))
		}
	}
	e.logOdds = best[1].score - best[0].score
	e.rival = best[0]
	e.account = best[index(e.logOdds >= keepOdds)]
	e.beliefs = e.beliefs[:0]
	for i := range e.members {
		e.beliefs = append(e.beliefs, e.account.belief(&e.members[i]))
	}
}

// starts gives the factors' move as it stands and, if that differs, as it would be if no line had stepped.
func (e *event) starts() []vector {
	fit := newRegression(e.factors.rank, &e.factors.precision)
	for i := range e.members {
		m := &e.members[i]
		fit.observe(&m.line.loading, m.observed, 1/m.variance)
	}
	unstepped, apart := fit.solve(), 0.0
	for i := range e.members {
		m := &e.members[i]
		gap := m.line.loading.dot(&e.factors.move) - m.line.loading.dot(&unstepped)
		apart += gap * gap / m.variance
	}
	if apart < startsApart*float64(len(e.members)) {
		return []vector{e.factors.move}
	}
	return []vector{e.factors.move, unstepped}
}

// leadingSize is the typical move of the lines that moved clearly, in the direction that most of them took.
func (e *event) leadingSize(chance *vector) float64 {
	var sizes [2][]float64
	var weights [2]float64
	for i := range e.members {
		m := &e.members[i]
		size := m.observed - m.line.loading.dot(chance)
		if square, side := size*size/m.variance, index(size > 0); square > faintSquare {
			sizes[side] = append(sizes[side], size)
			weights[side] += 1 + min(square, clearSquare) - faintSquare
		}
	}
	if side := sizes[index(weights[1] > weights[0])]; len(side) > 0 {
		return stats.Median(side)
	}
	return 0
}

func (e *event) medianMove() float64 {
	moves := make([]float64, len(e.members))
	for i := range e.members {
		moves[i] = e.members[i].observed
	}
	return stats.Select(moves, len(moves)/2)
}

// uniformGain is the log likelihood that normal noise gives for all lines
// stepping by about one size, and the move of the factors that is then left.
func (e *event) uniformGain(size float64) (gain float64, chance vector) {
	scatter := eventPriors[wholeSuite].scatter * size
	var losses [2]float64
	for k, shift := range [...]float64{0, size} {
		fit := newRegression(e.factors.rank, &e.factors.precision)
		for i := range e.members {
			m := &e.members[i]
			move, weight := m.observed-shift, 1/(m.variance+scatter*scatter)
			fit.observe(&m.line.loading, move, weight)
			losses[k] += weight * move * move / 2
		}
		chance = fit.solve()
		losses[k] -= chance.dot(&fit.target) / 2
	}
	return losses[0] - losses[1], chance
}

// fit improves the hypothesis by expectation and maximisation, and scores it.
func (h *hypothesis) fit(members []member, factors *factorMove) {
	for round := 0; ; round++ {
		next := h.improve(members, factors)
		settled := round > 0 && next.score-h.score < leastGain
		*h = next
		if settled || round == mostRounds {
			return
		}
	}
}

// improve returns the next guess, with the score of this one.
func (h *hypothesis) improve(members []member, factors *factorMove) hypothesis {
	fit := newRegression(factors.rank, &factors.precision)
	sums := h.expect(members, &fit)
	sums.weight += 1 / (typicalStep*typicalStep + h.size*h.size)
	if h.given {
		const certain = 1e12
		sums.weight, sums.moves = certain, certain*h.size
	}
	// The common size and the factors are solved together, since a step of the whole suite looks much like a factor.
	for k := range factors.rank {
		fit.matrix[k].add(-sums.loadings[k]/sums.weight, &sums.loadings)
	}
	fit.target.add(-sums.moves/sums.weight, &sums.loadings)
	next := *h
	next.chance = fit.solve()
	next.score = sums.logLikelihood + fit.logVolume()
	for k, move := range h.chance {
		next.score -= factors.precision[k] * move * move / 2
	}
	switch {
	case h.given:
		next.score -= sizeCost(h.size, math.Sqrt(h.sizeVariance))
	case h.reach != alone:
		next.size = (sums.moves - sums.loadings.dot(&next.chance)) / sums.weight
		next.sizeVariance = (1 + fit.variance(&sums.loadings)/sums.weight) / sums.weight
		next.score -= sizeCost(h.size, 1/math.Sqrt(sums.weight))
	}
	if h.reach == someLines {
		next.share = min(mostShare, (sums.stepped+0.5)/(float64(len(members))+shareCost))
		next.score -= shareCost * (h.share - eventPriors[someLines].share)
	}
	return next
}

// expectation is the sums over an event's members that the next guess is made from.
type expectation struct {
	logLikelihood, stepped float64
	// These are over the members that stepped by about the common size, by weight.
	weight, moves float64
	loadings      vector
}

// expect sums up the members, and enters into the fit those that say something of the factors.
func (h *hypothesis) expect(members []member, fit *regression) (sums expectation) {
	product, scatter := 1.0, h.scatter*h.size
	for i := range members {
		m := &members[i]
		none, similar, total := h.weigh(m)
		product *= total
		if product < 1e-200 || product > 1e200 {
			sums.logLikelihood, product = sums.logLikelihood+math.Log(product), 1
		}
		weight := similar / (m.variance + scatter*scatter)
		fit.observe(&m.line.loading, m.observed, none/m.variance+weight)
		sums.loadings.add(weight, &m.line.loading)
		sums.stepped += 1 - none
		sums.weight += weight
		sums.moves += weight * m.observed
	}
	sums.logLikelihood += math.Log(product)
	return sums
}

// weigh gives the chances that a member took no step, and one of about the
// common size, rather than one of any other; and the likelihood of its move.
func (h *hypothesis) weigh(m *member) (none, similar, likelihood float64) {
	size, scatter := m.observed-m.line.loading.dot(&h.chance), h.scatter*h.size
	none = (1 - h.share) * bell(size, 1/m.variance)
	if h.alike > 0 {
		similar = h.share * h.alike * bell(size-h.size, 1/(m.variance+scatter*scatter))
	}
	likelihood = none + similar + h.share*(1-h.alike)*sizeDensity(size, m.spread)
	inverse := 1 / likelihood
	return none * inverse, similar * inverse, likelihood
}

// belief draws a noisy member's size towards the common one, as far as it seems to be alike.
func (h *hypothesis) belief(m *member) belief {
	none, similar, _ := h.weigh(m)
	size, own, scatter := m.observed-m.line.loading.dot(&h.chance), m.spread*m.spread, h.scatter*h.size
	pull := min(1, similar/(1-none+tie)) * own / (own + scatter*scatter)
	shared := max(pull*pull*h.sizeVariance, min(h.sizeVariance, m.shared))
	return belief{1 - none, size + pull*(h.size-size), math.Sqrt(own*(1-pull) + shared)}
}

// bell is close to the density of a normal distribution around zero. Its
// tails are a little heavier, and it needs no exponential.
func bell(x, precision float64) float64 {
	base := 1 + x*x*precision/128
	base *= base
	base *= base
	base *= base
	base *= base
	base *= base
	return math.Sqrt(precision/(2*math.Pi)) / (base * base)
}
