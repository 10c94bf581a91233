package detect

import (
	"runtime"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// window is a stretch of runs of series that share their noise. Windows are
// analysed on their own, so time is linear in the history, and the model
// of noise follows a pool of machines as it changes over the years.
type window struct {
	tracks []*track
	// It covers `runs` runs starting at `from`, and answers for those from coreFrom up to coreTo.
	from, runs       int
	coreFrom, coreTo int
	// keepAll asks for every change point, worth reporting or not.
	keepAll bool
	// forecasting asks for a line of each track, however few of its points are here.
	forecasting bool
	workers     int

	room  *room
	lines []*line
	kinds machineKinds
	// factors and runScale have an entry for each run, and a neutral one in a spare slot at the end.
	factors  []vector
	runScale []float64
	// rank is the number of factors in use.
	rank int
	// events holds the runs at which lines were found to step together.
	events []int
}

// findSteps gives each track its steps.
func findSteps(history *bench.History, tracks []*track, p policy.Policy) {
	suites := suitesOf(tracks)
	var windows []window
	for _, suite := range suites {
		windows = append(windows, layWindows(suite, len(history.Runs))...)
	}
	findings := make([][]finding, len(windows))
	inParallel(windowsAtOnce(suites), len(windows), func(i int) {
		w := windows[i]
		w.keepAll = p.Rules.Autofiler
		w.kinds = kindsOf(history.Runs[w.from:w.from+w.runs], poolVisits)
		w.fit()
		defer w.release()
		findings[i] = make([]finding, len(w.lines))
		w.eachLine(func(k int, l *line) { findings[i][k] = w.conclude(l) })
	})
	for _, found := range findings {
		for _, f := range found {
			f.track.adopt(f)
		}
	}
}

// windowsAtOnce is how many windows may be in memory together.
func windowsAtOnce(suites [][]*track) int {
	widest := 1
	for _, suite := range suites {
		widest = max(widest, len(suite))
	}
	return min(runtime.GOMAXPROCS(0), linesAtOnce/widest)
}

// suitesOf sorts the noisy tracks by metric, since two metrics of one benchmark are no second opinion.
func suitesOf(tracks []*track) (suites [][]*track) {
	var metrics []bench.Key
	byMetric := map[bench.Key][]*track{}
	for _, t := range tracks {
		if t.exact {
			continue
		}
		metric := bench.Key{Metric: t.series.Metric, Unit: t.series.Unit}
		if byMetric[metric] == nil {
			metrics = append(metrics, metric)
		}
		byMetric[metric] = append(byMetric[metric], t)
	}
	for _, metric := range metrics {
		suites = append(suites, deal(byMetric[metric])...)
	}
	return suites
}

// deal splits a suite of more than mostLines. Neighbours by name stay together, and each part samples the whole.
func deal(tracks []*track) [][]*track {
	parts := make([][]*track, (len(tracks)+mostLines-1)/mostLines)
	for i, t := range tracks {
		part := i / blockLines % len(parts)
		parts[part] = append(parts[part], t)
	}
	return parts
}

// layWindows covers the runs with overlapping windows of about equal length.
func layWindows(tracks []*track, runs int) []window {
	const core = windowRuns - 2*marginRuns
	inner := runs - 2*marginRuns
	windows := make([]window, max(1, (inner+core-1)/core))
	for k := range windows {
		w := window{tracks: tracks, coreTo: runs}
		if k > 0 {
			w.coreFrom = windows[k-1].coreTo
		}
		if k+1 < len(windows) {
			w.coreTo = marginRuns + (k+1)*inner/len(windows)
		}
		w.from = max(0, w.coreFrom-marginRuns)
		w.runs = min(runs, w.coreTo+marginRuns) - w.from
		windows[k] = w
	}
	return windows
}

// fit fits the shared noise and the steps in turn, each with the other taken out.
func (w *window) fit() {
	w.workers = min(runtime.GOMAXPROCS(0), len(w.tracks)/linesPerWorker)
	w.drawLines()
	for round := range rounds {
		w.learnFactors(round == 0)
		w.cleanLines()
		w.eachLine(func(_ int, l *line) {
			if round == 0 {
				l.foldOwnFlips(w.runScale)
			}
			l.segment(keepOdds)
			l.fitWander()
		})
		if len(w.lines) > 1 {
			w.findEvents()
		}
		if w.rank == 0 && len(w.events) == 0 && len(w.lines) > 1 {
			break // the lines have nothing in common, so another round would find the same
		}
	}
}

// drawLines makes the lines, with the steps that are plain without any model of the suite.
func (w *window) drawLines() {
	w.factors, w.runScale = make([]vector, w.runs+1), slices.Repeat([]float64{1}, w.runs+1)
	longest := w.runs
	for _, t := range w.tracks {
		_, count := w.span(t)
		longest = max(longest, count)
	}
	w.room = spareRooms.Get().(*room).divide(len(w.tracks), longest)
	w.lines = make([]*line, len(w.tracks))
	leastOdds := roughOdds
	if len(w.tracks) > 1 && len(w.tracks) < leastSuite {
		leastOdds = fewRoughOdds
	}
	inParallel(w.workers, len(w.tracks), func(i int) {
		l := w.newLine(i)
		w.lines[i] = l
		if l == nil {
			return
		}
		l.flips = l.foldFlips(w.runScale)
		l.segment(leastOdds)
		for k := len(l.cuts) - 1; k >= 0; k-- {
			if l.mixShifted(k) {
				l.remove(k)
				l.fitLevels()
			}
		}
	})
	w.lines = slices.DeleteFunc(w.lines, func(l *line) bool { return l == nil })
	w.settleFlips()
}

// release gives up the lines, for later windows to use their memory.
func (w *window) release() {
	spareRooms.Put(w.room)
	w.room, w.lines = nil, nil
}

// eachLine works on the lines in parallel, so the work may change no other line.
func (w *window) eachLine(work func(i int, l *line)) {
	inParallel(w.workers, len(w.lines), func(i int) { work(i, w.lines[i]) })
}
