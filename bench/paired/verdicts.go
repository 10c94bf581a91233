package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure"
	"stepwatch/internal/stats"
)

// workload is a command that takes fixed + steps*perStep nanoseconds.
type workload struct {
	kind           string
	fixed, perStep float64
}

// calibrate times two amounts of work in turn, without stepwatch, so that a planted change is one of the whole command.
func (r *rig) calibrate(kind string) workload {
	w := workload{kind: kind}
	steps := 200_000.0
	for _, runs := range []int{5, 60} {
		var short, long []float64
		for range runs {
			for i, times := range []*[]float64{&short, &long} {
				_, took := r.run(".", r.work, kind, strconv.Itoa(int(steps*(0.5+float64(i)))))
				*times = append(*times, float64(took))
			}
		}
		slices.Sort(short)
		slices.Sort(long)
		w.perStep = (stats.Quantile(long, 0.25) - stats.Quantile(short, 0.25)) / steps
		w.fixed = stats.Quantile(short, 0.25) - w.perStep*steps/2
		steps = float64(r.steps(w, 1))
	}
	return w
}

func (r *rig) steps(w workload, ratio float64) int {
	return int(max(10_000, (ratio*float64(r.length)-w.fixed)/w.perStep))
}

func (r *rig) line(w workload, ratio float64) string {
	return fmt.Sprintf("'%s' %s %d", r.work, w.kind, r.steps(w, ratio))
}

func (r *rig) compare(w workload, ratio float64) (measure.Outcome, time.Duration) {
	return ask[measure.Outcome](r, r.dir, "compare", "--base-cmd", r.line(w, 1), "--head-cmd", r.line(w, ratio))
}

// tally counts verdicts.
type tally struct {
	trials   int
	verdicts map[bench.Verdict]int
	took     time.Duration
}

func (t *tally) add(verdict bench.Verdict, took time.Duration) {
	if t.verdicts == nil {
		t.verdicts = map[bench.Verdict]int{}
	}
	t.verdicts[verdict]++
	t.trials, t.took = t.trials+1, t.took+took
}

func (t *tally) share(count int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(count)/float64(t.trials))
}

func (t *tally) each() string { return fmt.Sprintf("%.2f s each", t.took.Seconds()/float64(t.trials)) }

func (t *tally) reportSame(what string) {
	result := fmt.Sprintf("%s wrong, %s unchanged, %s", t.share(t.verdicts[bench.Regression]+t.verdicts[bench.Improvement]), t.share(t.verdicts[bench.Unchanged]), t.each())
	row(what+" against itself", t.trials, result, "≤ 2% wrong; ≥ 90% unchanged if quiet")
}

func (r *rig) sameProgram() {
	tallies := make([]tally, len(r.workloads))
	for i := 0; r.more(i/len(tallies), max(1, r.trials/len(tallies))); i++ {
		outcome, took := r.compare(r.workloads[i%len(tallies)], 1)
		tallies[i%len(tallies)].add(outcome.Verdict, took)
	}
	for i, t := range tallies {
		t.reportSame("A command bound by " + r.workloads[i].kind)
	}
}

// sameSuite has cases of half a millisecond, so that many trials are affordable. Its harness filters as Go's does.
func (r *rig) sameSuite() {
	const caseLength = 500 * time.Microsecond
	run := fmt.Sprintf("'%s' suite %d {filter}", r.work, int(float64(caseLength)/r.workloads[0].perStep))
	dir, _ := r.repository(map[string]string{"stepwatch.toml": fmt.Sprintf("[suite.all]\nharness = 'go'\nrun = %q\n", run)})
	var t tally
	for r.more(t.trials, r.trials) {
		outcome, took := ask[measure.Outcome](r, dir, "compare", "HEAD", "HEAD")
		t.add(outcome.Verdict, took)
	}
	t.reportSame("A suite of 30 benchmarks")
}

func (r *rig) fivePercent() {
	const truth = 1.05
	tallies, covered := make([]tally, len(r.workloads)), make([]int, len(r.workloads))
	for i := 0; r.more(i/len(tallies), max(1, r.trials/2/len(tallies))); i++ {
		at := i % len(tallies)
		outcome, took := r.compare(r.workloads[at], truth)
		wall := outcome.Comparisons[0]
		tallies[at].add(wall.Verdict, took)
		if wall.Low <= truth && truth <= wall.High {
			covered[at]++
		}
	}
	for i, t := range tallies {
		result := fmt.Sprintf("%s found, %s covered, %s", t.share(t.verdicts[bench.Regression]), t.share(covered[i]), t.each())
		row("A 5% change, bound by "+r.workloads[i].kind, t.trials, result, "≥ 95% found and covered")
	}
}

// bisect plants a step at a random one of 64 commits. Its build copies the file that the command reads.
func (r *rig) bisect() {
	const commits = 64
	random := rand.New(rand.NewPCG(1, 2))
	var t tally
	right, mostBuilds := 0, 0
	for r.more(t.trials, r.trials/10) {
		w, culprit := r.workloads[t.trials%len(r.workloads)], 1+random.IntN(commits)
		history := make([]map[string]string, commits+1)
		for i := range history {
			history[i] = map[string]string{"notes": strconv.Itoa(i)}
		}
		history[0]["source"], history[culprit]["source"] = strconv.Itoa(r.steps(w, 1)), strconv.Itoa(r.steps(w, 1.05))
		dir, hashes := r.repository(history...)
		found, took := ask[measure.Bisection](r, dir, "bisect", "--good", hashes[0], "--build", "cp source steps", "--cmd", fmt.Sprintf("'%s' %s steps", r.work, w.kind))
		if t.add("", took); found.Culprit != nil && *found.Culprit == hashes[culprit] {
			right++
		}
		mostBuilds = max(mostBuilds, found.Builds)
	}
	row("Bisecting 64 commits for a 5% step", t.trials, fmt.Sprintf("%d right, at most %d builds, %s", right, mostBuilds, t.each()), "19 of 20; ≤ 10 builds")
}
