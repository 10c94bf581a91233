package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure"
)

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
	for i := 0; r.more(i/len(tallies), r.trials); i++ {
		outcome, took := r.compare(r.workloads[i%len(tallies)], i/len(tallies), 1)
		tallies[i%len(tallies)].add(outcome.Verdict, took)
	}
	for i, t := range tallies {
		t.reportSame(r.workloads[i].name + ",")
	}
}

// sameSuite has cases of a millisecond, so that many trials are affordable. Its harness filters as Go's does.
func (r *rig) sameSuite() {
	w := r.calibrate("C-CPU")
	run := fmt.Sprintf("'%s' suite %d {filter}", w.program, int(float64(time.Millisecond)/w.perStep))
	r.sameRepository("A suite of 30 benchmarks in C,", r.trials, map[string]string{"stepwatch.toml": fmt.Sprintf("[suite.all]\nharness = 'go'\nrun = %q\n", run)})
}

func (r *rig) sameGoSuite() {
	var source strings.Builder
	source.WriteString(goSpinner)
	for i := range 30 {
		fmt.Fprintf(&source, "func BenchmarkCase%d(b *testing.B) { spin(b, %d) }\n", i, 1000*(i+1))
	}
	r.sameRepository("A Go module of 30 benchmarks,", r.trials/20, map[string]string{"go.mod": goModule, "sample_test.go": source.String()})
}

func (r *rig) sameRepository(what string, trials int, files map[string]string) {
	dir, _ := r.repository(files)
	var t tally
	for r.more(t.trials, trials) {
		outcome, took := ask[measure.Outcome](r, dir, "compare", "--measure-all", "HEAD", "HEAD")
		t.add(outcome.Verdict, took)
	}
	t.reportSame(what)
}

// onePercent counts the time of the comparison itself, relinks included, and not that of the first builds.
func (r *rig) onePercent() {
	const source = goSpinner + "func BenchmarkSpin(b *testing.B) { spin(b, %d) }\n"
	dir, hashes := r.repository(
		map[string]string{"go.mod": goModule, "sample_test.go": fmt.Sprintf(source, 10000)},
		map[string]string{"sample_test.go": fmt.Sprintf(source, 10100)})
	var t tally
	for r.more(t.trials, r.trials/20) {
		outcome, _ := ask[measure.Outcome](r, dir, "compare", "--threshold", "0.5%", hashes[0], hashes[1])
		t.add(outcome.Verdict, time.Duration(outcome.Seconds*float64(time.Second)))
	}
	result := fmt.Sprintf("%s found, %s", t.share(t.verdicts[bench.Regression]), t.each())
	row("A Go benchmark with a 1% change, at a threshold of 0.5%", t.trials, result, "90% found in 1 s")
}

func (r *rig) fivePercent() {
	const truth = 1.05
	tallies, covered := make([]tally, len(r.workloads)), make([]int, len(r.workloads))
	for i := 0; r.more(i/len(tallies), r.trials); i++ {
		at := i % len(tallies)
		outcome, took := r.compare(r.workloads[at], i/len(tallies), truth)
		wall := outcome.Comparisons[0]
		tallies[at].add(wall.Verdict, took)
		if wall.Low <= truth && truth <= wall.High {
			covered[at]++
		}
	}
	for i, t := range tallies {
		result := fmt.Sprintf("%s found, %s covered, %s", t.share(t.verdicts[bench.Regression]), t.share(covered[i]), t.each())
		row(r.workloads[i].name+", with a 5% change", t.trials, result, "≥ 95% found and covered")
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
		history[0]["source"], history[culprit]["source"] = strconv.Itoa(w.steps(t.trials, 1)), strconv.Itoa(w.steps(t.trials, 1.05))
		dir, hashes := r.repository(history...)
		found, took := ask[measure.Bisection](r, dir, "bisect", "--good", hashes[0], "--build", "cp source steps", "--cmd", fmt.Sprintf("'%s' %s steps", w.program, w.kind))
		if t.add("", took); found.Culprit != nil && *found.Culprit == hashes[culprit] {
			right++
		} else {
			log.Printf("%s: the step at commit %d was missed: %s", w.name, culprit, found.Reason)
		}
		mostBuilds = max(mostBuilds, found.Builds)
	}
	row("Bisecting 64 commits for a 5% step", t.trials, fmt.Sprintf("%d right, at most %d builds, %s", right, mostBuilds, t.each()), "19 of 20; ≤ 10 builds")
}
