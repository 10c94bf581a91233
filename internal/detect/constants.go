package detect

// The model's constants, by stage. Where a comment names no source, the value was chosen on the
// scoreboard's histories for the reason that it gives. TestAccuracy shows what a change of one does.

// Windows, and the lines in them.
const (
	// windowRuns is long enough to learn the shared noise, and short enough for that to stay the same.
	windowRuns = 200
	// marginRuns is how far a window looks past the runs that it answers for.
	marginRuns = 16
	// roughOdds is the log odds that a step needs before shared noise is known.
	roughOdds = 10.0
	// fewRoughOdds replaces it for a few series. They have no test as a whole, so a
	// step in all that is missed here passes for shared noise.
	fewRoughOdds = 6.0
	// rounds is how often factors and steps are fitted in turn. A third finds nothing more.
	rounds = 2
	// mostLines bounds the series that are modelled together, and so the memory. More add no knowledge of the machine.
	mostLines = 1024
	// linesAtOnce bounds the lines in memory, by limiting how many windows are worked on together.
	linesAtOnce = 4096
	// linesPerWorker is the fewest lines that are worth a core of their own.
	linesPerWorker = 64
	// collapse is how far below its level the scale of a rate stays logarithmic, since zero is no usual value of one.
	collapse = 1000
	// borrowed is how many points a line has on each side of the runs that its
	// window answers for, however far off a gap or rare measuring puts them.
	borrowed = 12
	// No line is credited with less noise than leastNoise of its threshold,
	// and steps below notableStep of it are not modelled.
	leastNoise  = 0.15
	notableStep = 0.3
	// roundingNoise is the scale of noise, in units of a coarse clock's tick.
	roundingNoise = 0.4
	// repeatNoise is the least scale of noise, in standard errors of a run's repeats.
	repeatNoise = 0.6
	// usualRepeats is how many times the usual standard error a run's may be before that run counts for less.
	usualRepeats = 2.0
	// scalePerMove is the scale of Student's noise over that of the difference of two draws.
	scalePerMove = 0.66
	// jitterMargin is how far the noise around the levels may exceed that from run to run. More is an unseen step.
	jitterMargin = 1.15
	// scaleMargin allows for the levels and factors having been fitted to the same points.
	scaleMargin = 1.05
	// fewestMoves is how many moves it takes to see a clock's tick. Fewer are more likely steps.
	fewestMoves = 4
	// Drift is a residual's resemblance to the last lags, beyond chanceErrors standard errors of none.
	lags, chanceErrors = 5, 1.5
	// poolVisits is how often a pool must come back to a kind of machine. Fewer visits
	// are a move to another machine, which is reported.
	poolVisits = 3
	// referenceRuns is how many runs of the usual kind each other run is compared with.
	referenceRuns = 5
)

// The noise of one line.
const (
	// tail is the degrees of freedom of Student's t, which stands for noise:
	// benchmarks have far more outliers than a normal distribution.
	tail = 4.0
	// farthest is the distance, in scales, past which a point is simply an outlier, and costs no more.
	farthest = 8.0
	// usualLoss is the mean loss of a point, with a margin. Points that cost more may
	// be noisier than the rest of their line.
	usualLoss = 1.1
	// stretchCost is the log of the prior odds against that.
	stretchCost = 4.0
	// typicalStep is the scale of the prior on a step's size.
	typicalStep = 0.06
	// mostSizeCost bounds what a step pays for its size, since an outlier pays nothing for being far out.
	mostSizeCost = 4.0
	// levelVariance is the inverse of the information in one point of unit scale.
	levelVariance = (tail + 3) / (tail + 1)
	// sampled is how many values roughMedian looks at.
	sampled = 9
	// These are Student's scale over the median, and over the geometric mean, of its sizes.
	perMedian, perGeometricMean = 1.3, 1.7
	// steadyMove is the largest move that an exact metric makes without a
	// cause. Instruction counts and allocated bytes jitter by less.
	steadyMove = 0.001
	// runsPerBlip is how rarely an exact metric may jump for one run and come back, as after a quick revert.
	runsPerBlip = 100
	// repeatErrors is how many standard errors of its repeats an exact metric must move by.
	repeatErrors = 4
	// leastFlips is the fewest moves between two levels that are a habit, and not steps and their undoing.
	leastFlips = 7
	// leastModeShare is the share of runs from which a second level is a mode and not a few outliers.
	leastModeShare = 0.1
	// flipScales is the least gap between the levels, in scales of the noise on each.
	flipScales = 6.0
	// flipShare is the least share of a line's jumps that must be flips.
	flipShare = 0.6
	// stepCost is about the negative log probability of a step, with its place and size.
	stepCost = 9.0
	// flipMargin is the log of how much likelier the line must be with flips than without.
	flipMargin = 25.0
	// firstRate is the chance of a flip in a run, until a first pass has counted them.
	firstRate = 0.15
	// quartilePerScale is the lower quartile of the size of a move, over the scale of the noise.
	quartilePerScale = 0.4
)

// The noise that lines share.
const (
	// maxFactors bounds the patterns of shared noise. Pools of runners have about this many kinds of machine.
	maxFactors = 6
	// Each factor needs this many lines and runs to be told from chance.
	linesPerFactor = 2
	runsPerFactor  = 10
	// factorRounds is enough for the strong factors to settle; the weak ones matter little.
	factorRounds = 4
	// edgeMargin is how much stronger a factor must be than any that pure noise gives.
	edgeMargin = 1.3
	// leastBeside is the strength that a factor needs without its leading line, or it is just that line's own noise.
	leastBeside = 0.8
	// cellLimit is where a result is clipped, in scales, and runLimit where a whole run is shrunk.
	cellLimit = 3.0
	runLimit  = 2.0
	// spikeLimit is how many runs' worth one run may count towards a factor's strength.
	spikeLimit = 6.0
	// deviationPerScale is the standard deviation of clipped noise over its scale.
	deviationPerScale = 1.15
	// leastFreedom is the fewest points that a line needs beyond one for each factor.
	leastFreedom = 8
	// scoreRounds is how often a run's factors are refitted with its outliers weighted down.
	scoreRounds = 3
	// mostLeverage keeps a line that is a factor all by itself from dividing by zero.
	mostLeverage = 0.95
	// runScalePrior is the weight, in lines, of the belief that a run is as noisy as any other.
	runScalePrior = 6.0
	// quietest keeps a run whose results are all on their levels from seeming free of noise.
	quietest = 0.1
)

// Steps in one line.
const (
	// scoreLimit is where residuals are clipped, in scales, for the quick tests.
	scoreLimit = 2.0
	// proposeSplit, in standard errors, and proposeExcursion, in scales, are
	// well short of what a step needs, so that the quick tests lose none.
	proposeSplit     = 2.9
	proposeExcursion = 3.0
	// In an excursion, a point counts for its scales beyond allowance, up to excursionLimit: one outlier is none.
	allowance, excursionLimit = 1.5, 4
	// shortest is the fewest points that make a level: one alone cannot be told from an outlier.
	shortest = 2
	// leastStay is the fewest points that make a level between two steps. Fewer are a
	// disturbance, or one step on its way.
	leastStay = 5
	// slightJump is the share of a huge step below which a move from one point to the next is no part of it.
	slightJump = 0.1
	// loneOdds is the log of the prior odds, in each run, that a series steps on its own.
	loneOdds = -7.0
	// anyStep is the least prior chance that a line steps at all: a short history is
	// often recorded because something changed.
	anyStep = 0.05
	// returnCost is the log of the prior odds against a step being taken back.
	returnCost = 4.0
	// keepOdds is the log odds from which a step is modelled, though it takes more to be reported.
	keepOdds = -1.0
	// repeatDegrees is what repeats add to the knowledge of a line's noise, where they agree with it.
	repeatDegrees = 10
	// hopeless is the loss of log likelihood, 3,000 to one, past which a place or a size is not followed further.
	hopeless = 8
	// moveCost is the loss of log likelihood past which a position is a different step.
	moveCost = 5.0
	// nearRuns is how far off a named run may be and still lead a reader to the cause.
	nearRuns = 2
	// placeTail is the probability left out at each end of a range of candidate runs.
	placeTail = 0.025
	// tie is the difference that rounding could make, and which must decide nothing.
	tie = 1e-9
)

// Steps in several lines.
const (
	// A run is a candidate if at least two cuts, and voteShare of the lines, point to it.
	voteShare = 0.03
	// It is also one if the lines' faint evidence sums to scanBar, and scanShare more for each line.
	scanBar   = 2.0
	scanShare = 0.02
	// faintSquare is the squared z from which a line's evidence counts.
	faintSquare = 4.0
	// scanApart is how many runs on each side a peak of that evidence must top.
	scanApart = 5
	// A cut's vote ranks a candidate by its log odds within these bounds, so that many lines outrank one.
	leastStrength, mostStrength = 3, 13
	// outlierLimit is where a residual is clipped, in scales, for means.
	outlierLimit = 2.5
	// clipMakeUp is what a clipped mean is multiplied by to be unbiased for small moves.
	clipMakeUp = 1.07
	// carefulErrors is the move, in standard errors, from which a line gets a full fit
	// and not just a difference of means.
	carefulErrors = 2.5
	// These bound one line's objection to a place and its support for it, so that it cannot outvote all others.
	surest, mostSupport = 0.999, 30
	// groupOdds and suiteOdds are the logs of the prior odds, in each run, of a step in some lines and in all.
	groupOdds = -5.0
	suiteOdds = -7.0
	// normalSuiteCost is charged to a step of the whole suite that matching runs did
	// not see, since machines are far from normal noise.
	normalSuiteCost = 6.0
	// mostShare is the largest share of lines that a step in some lines may move.
	mostShare = 0.7
	// shareCost is the slope of the log prior on that share: a few lines going one way
	// is likelier than the rest going the other.
	shareCost = 8.0
	// Fitting stops after mostRounds, or once the score gains less than leastGain.
	mostRounds = 5
	leastGain  = 0.3
	// startsApart is the mean squared distance, in standard errors, from which a second start could end elsewhere.
	startsApart = 0.3
	// clearSquare is the squared z past which a line has no more say in an event's direction.
	clearSquare = 10
	// An event is moved to a likelier run at most mostMoves times, by at most moveRuns each.
	mostMoves = 2
	moveRuns  = 12
	// overrule is the log likelihood, for each line, by which the lines must prefer
	// another run to the one that matching runs chose.
	overrule = 2.0
	// A line has a say in an event's place from voiceChance of having stepped,
	// gets a cut from joinChance, and loses its own below dropChance.
	voiceChance = 0.2
	joinChance  = 0.4
	dropChance  = 0.1
	// negligibleShift is the share of a line's noise below which a move of the factors is not worth a refit.
	negligibleShift = 0.1
)

// Steps in the whole suite.
const (
	// leastMatchedRuns is the fewest runs among which matches mean anything.
	leastMatchedRuns = 10
	// mostCommonSteps bounds the search in one window. Further ones that are plain are still found line by line.
	mostCommonSteps = 4
	// A common step is a candidate from hintGain, and from sureGain it is taken out so that the next can be looked for.
	hintGain = 3.0
	sureGain = 10.0
	// shapeLines is how many lines describe a run's shape; more add little.
	shapeLines = 32
	// Each run has matchCount matches, none within matchApart runs of it: neighbours would vouch for their own step.
	matchCount = 12
	matchApart = 3
	// matchWidth is the width of a match's prediction, as a share of the usual gap
	// between matched runs: narrow, to resolve a kind of machine that is steadier than the rest.
	matchWidth = 0.33
	// leastWidth is how closely any two runs can be expected to agree.
	leastWidth = 0.003
	// strayDensity is the density of a run's level if it is like none of its matches.
	strayDensity = 0.5
	// matchTrust discounts the evidence, as each pair of runs may be counted from both ends.
	matchTrust = 0.9
	// Sizes are tried in steps of sizeRatio. Smaller ones are not reported, and larger
	// ones are plain in the single lines.
	leastCommon = 0.016
	mostCommon  = 0.6
	sizeRatio   = 1.14
	// leastDistance keeps two runs of the very same shape from having an infinite weight.
	leastDistance = 0.01
)

// Which steps are reported.
const (
	// leastCredence is the probability from which a step is reported.
	leastCredence = 0.65
	// An excursion of up to briefRuns is not reported if its size times its length is
	// below briefCost, such as 10% for 7 runs.
	briefRuns = 12
	briefCost = 0.7
	// slopeMargin is how much more variance, in units of the noise, a slope must explain than a step.
	slopeMargin = 4.0
	// A step is obvious, and never held back, from obviousScales times the raw noise.
	obviousScales = 6.0
	// restlessBar is the bar, in scales of a line's own noise, where each line has one like step in a hundred runs.
	restlessBar = 4.5
	// calmRate is the rate that even a calm suite is taken to have.
	calmRate = 0.02
	// The bar grows by these powers of that rate, of the line's own larger steps,
	// and of the change in its noise. They were fitted to real histories.
	ratePower   = 0.75
	largerPower = 0.8
	noisePower  = 1.5
	// discordWeight raises the bar where lines move both ways at once, as on new hardware.
	discordWeight = 3.5
	// unrestLines is how many lines are enough to measure unrest in.
	unrestLines = 128
	// priorPoints is the weight, in points, of the belief that a stretch is as noisy as its line.
	priorPoints = 5
	// sameLevel is how close two results must be, as a share of a step, to count as one level.
	sameLevel = 0.25
	// leastStrangers is how many results it takes to speak against a step.
	leastStrangers = 3
)

// What is said of them.
const (
	// overlap is how far past its own runs a window reports, lest a step fall between two that place it differently.
	overlap = 3
	// spreadMargin widens intervals for the place and the factors having been fitted to the
	// same points. With it they hold the truth 95 times in 100.
	spreadMargin = 1.2
	// undoneWithin is how much of a step may remain for it to count as taken back.
	undoneWithin = 0.25
	// suiteShare is the share of a metric's series that makes a change suite-wide.
	suiteShare = 0.75
	// leastSuite is the fewest series that can speak for a machine: a single commit often moves three or four.
	leastSuite = 5
	// contextRuns is how many runs on either side of a change are searched for a difference in context.
	contextRuns = 10
	// recentRuns is how many of a series' newest results its noise is taken from.
	recentRuns = 100
	// One result in outlierShare is left out of the noise, and what remains of
	// a normal distribution has trimmedDeviation of its standard deviation.
	outlierShare     = 50
	trimmedDeviation = 0.935
	// A step is likely to be reported once it spans detectableErrors standard
	// errors; Summary.Detectable is for detectableRuns after it.
	detectableErrors = 5.5
	detectableRuns   = 10
	// A series is stale after staleGaps times the longest of its last gapsSeen gaps.
	staleGaps = 3
	gapsSeen  = 20
	// steadyRuns is the length from which a level's median is a sound guide.
	steadyRuns = 20
	// netRuns is how many runs make each end of a net change: enough to tame noise, and few enough to show creep.
	netRuns = 10
	// creepAlpha is strict because every series of a suite is tested.
	creepAlpha = 0.001
	// normal95 is the half width of a 95% interval, in standard errors.
	normal95 = 1.96
	// medianPenalty is a median's standard error over a mean's, in normal noise.
	medianPenalty = 1.2533
)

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
)
