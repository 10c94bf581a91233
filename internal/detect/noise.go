package detect

import "math"

// signal is points with the precision of each: the inverse of its noise's scale.
type signal struct {
	y, precision []float64
}

func (s signal) slice(from, to int) signal { return signal{s.y[from:to], s.precision[from:to]} }

// plateau is a fit of one level to some points.
type plateau struct {
	level float64
	// stretch is how many times noisier the points are than their precision says.
	stretch float64
	// loss is the negative log likelihood, less a constant.
	loss float64
}

// fit finds the likeliest level near a guess.
func (s signal) fit(guess float64, rounds int) plateau {
	level := s.refine(guess, rounds)
	narrow := plateau{level, 1, s.loss(level, 1)}
	if narrow.loss > usualLoss*float64(len(s.y))+stretchCost {
		if wide := s.fitStretched(level); wide.loss < narrow.loss {
			return wide
		}
	}
	return narrow
}

// refine moves a level towards the nearest peak of the likelihood.
func (s signal) refine(level float64, rounds int) float64 {
	precision := s.precision[:len(s.y)]
	for range rounds {
		pull, total := 0.0, 0.0
		for i, y := range s.y {
			p, d := precision[i]*precision[i], y-level
			weight := p / (tail + d*d*p)
			pull += weight * d
			total += weight
		}
		level += pull / total
	}
	return level
}

// fitStretched fits the level together with a wider noise.
func (s signal) fitStretched(level float64) plateau {
	count, roots := float64(len(s.y)), 0.0
	for i, y := range s.y {
		roots += math.Sqrt(math.Abs(y-level) * s.precision[i])
	}
	stretch := 1.5 * (roots / count) * (roots / count)
	for range 3 {
		var pull, total, squares, weights float64
		inverse := 1 / (stretch * stretch)
		for i, y := range s.y {
			p, d := s.precision[i]*s.precision[i], y-level
			weight := 1 / (tail + d*d*p*inverse)
			pull, total = pull+weight*p*d, total+weight*p
			squares, weights = squares+weight*d*d*p, weights+weight
		}
		level, stretch = level+pull/total, max(1, math.Sqrt(squares/weights))
	}
	return plateau{level, stretch, s.loss(level, stretch) + count*math.Log(stretch) + stretchCost}
}

// variance is that of a fitted level.
func (s signal) variance() float64 {
	total := 0.0
	for _, p := range s.precision {
		total += p * p
	}
	return levelVariance / total
}

func (s signal) loss(level, stretch float64) float64 {
	precision, shrink, product, sum := s.precision[:len(s.y)], 1/stretch, 1.0, 0.0
	for i, y := range s.y {
		product *= misfit((y - level) * precision[i] * shrink)
		if product > 1e200 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return (tail + 1) / 2 * (sum + math.Log(product))
}

// misfit is a point's likelihood to the power -2/(tail+1). Multiplying these spares a logarithm for each point.
func misfit(z float64) float64 {
	square := z * z
	if square > farthest*farthest {
		square = farthest * farthest
	}
	return 1 + square*(1/tail)
}

// preference is the log of how much better a point fits the level before a step than the one after.
func preference(y, precision float64, before, after *plateau) float64 {
	ratio := misfit((y-after.level)*precision/after.stretch) / misfit((y-before.level)*precision/before.stretch)
	if before.stretch == after.stretch {
		return (tail + 1) / 2 * math.Log(ratio)
	}
	return (tail+1)/2*math.Log(ratio) + math.Log(after.stretch/before.stretch)
}

// roughMedian is the median of a few evenly spaced values, and exact if there are no more.
func roughMedian(values []float64) float64 {
	var sorted [sampled]float64
	count := min(len(values), sampled)
	stride := float64(len(values)) / float64(count)
	if count == sampled {
		for i := range sorted {
			sorted[i] = values[int((float64(i)+0.5)*stride)]
		}
		return medianOfNine(&sorted)
	}
	for i := range count {
		value, j := values[int((float64(i)+0.5)*stride)], i
		for ; j > 0 && sorted[j-1] > value; j-- {
			sorted[j] = sorted[j-1]
		}
		sorted[j] = value
	}
	return (sorted[(count-1)/2] + sorted[count/2]) / 2
}

// medianOfNine takes no branches, which a sort of noise would mispredict.
func medianOfNine(v *[sampled]float64) float64 {
	low1, mid1, high1 := sortThree(v[0], v[1], v[2])
	low2, mid2, high2 := sortThree(v[3], v[4], v[5])
	low3, mid3, high3 := sortThree(v[6], v[7], v[8])
	_, mid, _ := sortThree(mid1, mid2, mid3)
	_, mid, _ = sortThree(max(low1, low2, low3), mid, min(high1, high2, high3))
	return mid
}

func sortThree(a, b, c float64) (low, mid, high float64) {
	a, b = min(a, b), max(a, b)
	return min(a, c), max(a, min(b, c)), max(b, c)
}

// guessScale is a quick estimate of the scale of noise around zero, which gross outliers barely move.
func guessScale(residuals []float64, least float64) float64 {
	if len(residuals) <= sampled {
		var sizes [sampled]float64
		for i, r := range residuals {
			sizes[i] = math.Abs(r)
		}
		return max(least, perMedian*roughMedian(sizes[:len(residuals)]))
	}
	logs, product := 0.0, 1.0
	for _, r := range residuals {
		product *= math.Abs(r) + least/2
		if product < 1e-200 || product > 1e200 {
			logs, product = logs+math.Log(product), 1
		}
	}
	return perGeometricMean * math.Exp((logs+math.Log(product))/float64(len(residuals)))
}

// fitScale improves a guess at the scale of noise around zero.
func fitScale(residuals []float64, guess, least float64) float64 {
	// Among few residuals, one that is really a step would swamp the rest.
	farSquare := farthest * farthest * float64(1+2*index(len(residuals) > sampled))
	for range 2 {
		sum, total, inverse := 0.0, 0.0, 1/(guess*guess)
		for _, r := range residuals {
			if square := r * r * inverse; square < farSquare {
				weight := 1 / (tail + square)
				sum += weight * square
				total += weight
			}
		}
		if total == 0 {
			return guessScale(residuals, least)
		}
		guess = max(least, guess*math.Sqrt(sum/total))
	}
	return guess
}

func scaleOf(residuals []float64, least float64) float64 {
	return fitScale(residuals, guessScale(residuals, least), least)
}

// sizeDensity is the prior density of a step's size: Cauchy, since real steps run from a percent to many times over.
func sizeDensity(size, spread float64) float64 {
	scale := typicalStep + spread
	return scale / (math.Pi * (scale*scale + size*size))
}

// sizeCost is the negative log of the share of prior sizes that the data leave open.
func sizeCost(size, spread float64) float64 {
	return min(mostSizeCost, -math.Log(math.Sqrt(2*math.Pi)*spread*sizeDensity(size, spread)))
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
