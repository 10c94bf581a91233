package detect

import "math"

// In some suites levels shift all the time, with memory layout or a fleet of
// machines in flux. One more shift like the others is no news, so there a step
// must be larger, unless anyone would see it on a chart.

// unrestBar is the size that cut k needs to stand out. It is 0 for a step of the whole suite, which is never hidden.
func (w *window) unrestBar(l *line, k int) float64 {
	c := &l.cuts[k]
	if len(w.lines) < leastSuite || c.reach == wholeSuite {
		return 0
	}
	before, after := l.scaleBetween(l.edge(k-1), c.at), l.scaleBetween(c.at, l.edge(k+1))
	obvious := obviousScales * max(l.rawScale, before, after)
	if math.Abs(c.size) >= obvious {
		return obvious
	}
	larger := 0.0
	for _, other := range l.cuts {
		larger += float64(index(math.Abs(other.size) > math.Abs(c.size)))
	}
	rate, discord := w.unrest(int(l.at[c.at]), c.size)
	return min(obvious, l.scale*restlessBar*math.Pow(rate+calmRate, ratePower)*math.Pow(1+larger, largerPower)*
		math.Pow(max(before/after, after/before), noisePower)*math.Exp(discordWeight*discord))
}

// unrest gives the rate of steps as large as this one at other runs, for each
// line and hundred runs, and the share of steps at its own run that go the other way.
func (w *window) unrest(run int, size float64) (rate, discord float64) {
	var alike, together, against float64
	count := min(unrestLines, len(w.lines))
	for i := range count {
		l := w.lines[i*len(w.lines)/count]
		for j := range l.cuts {
			other := &l.cuts[j]
			if gap := int(l.at[other.at]) - run; max(gap, -gap) >= shortest {
				alike += min(1, other.size*other.size/(size*size))
			} else {
				together++
				against += float64(index(other.size*size < 0))
			}
		}
	}
	// A few imagined calm lines keep a small suite from seeming restless by chance.
	return alike / float64(count+leastSuite) / max(1, float64(w.runs)/100), against / (together + 1)
}

// scaleBetween is the noise of a stretch of the signal. Few points say little, so they lean on the line's.
func (l *line) scaleBetween(from, to int) float64 {
	residuals := l.scratch[from:to]
	for i := range residuals {
		residuals[i] = l.y[from+i] - l.levels[from+i]
	}
	trust := float64(to-from) / float64(to-from+priorPoints)
	return l.scale * math.Pow(fitScale(residuals, l.scale, l.least)/l.scale, trust)
}
