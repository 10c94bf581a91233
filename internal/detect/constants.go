package detect

// Judging one run. Those marked as fitted come from replaying real histories; docs/detection.md has the method.
const (
	// LeastHistory is the fewest earlier results that say anything about noise.
	LeastHistory = 3
	// judgedRuns is how many earlier runs the forecast is learnt from.
	judgedRuns = 100
	// blockLines is how many neighbours by name predict one another. The work grows with its square.
	blockLines = 64
	// ridgeRuns is the weight, in runs, of the belief that benchmarks have nothing in common. Fitted.
	ridgeRuns = 8.0
	// extrapolation is how many times its largest earlier residual a result may still explain others by. Fitted.
	extrapolation = 2.0
	// episodeLimit is how many times larger than all others one episode of outliers may count. Fitted.
	episodeLimit = 3.0
	// otherTailShare is how much an outlier says of the opposite tail: most noise slows a benchmark. Fitted.
	otherTailShare = 0.6
	// disturbancePower is how a result's noise grows with that of the others in its run. Fitted.
	disturbancePower = 0.6
	// wildestMargin is how much noisier than any earlier run the newest may be taken to be.
	wildestMargin = 1.25
	// ownFlipShare is the share of its flips that a series' forecasts must miss for the flips to be its own.
	ownFlipShare = 0.25
	// falseAlarms is the share of runs in which normal noise would reach the bar.
	falseAlarms = 0.005
	// tailMargin raises that bar, in scales, for real noise. Fitted.
	tailMargin = 2.0
	// The usual stray is the worst miss that usualRunShare of the earlier runs stayed within.
	usualRunShare = 0.95
	// tailPerStray turns it into a suite's own bar. It trades slowdowns found for false failures. Fitted.
	tailPerStray = 1.75
	// strayMargin is how far beyond the usual stray a miss must lie in any case.
	strayMargin = 1.3
	// cpuSpread is the ratio by which another CPU model can move a suite, and one benchmark within it.
	cpuSpread = 2.0
	// farthestMove stands, on a logarithmic scale, for a move to zero.
	farthestMove = 30.0
	// mostLines bounds the series that are modelled together, and so the memory. More add no knowledge of the machine.
	mostLines = 1024
)
