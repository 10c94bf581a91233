package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/perf/benchmath"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/measure"
	"stepwatch/internal/stats"
)

var trueRatios = []float64{1, 1.05, 1.2}

// contest sets stepwatch against a peer on the same questions.
type contest struct {
	trials, wrong, peerWrong int
	took, peerTook           time.Duration
}

func (c *contest) judge(ratio float64, ours bench.Verdict, peerSaysSlower, peerSaysFaster bool) {
	c.trials++
	if ours != map[bool]bench.Verdict{true: bench.Regression, false: bench.Unchanged}[ratio > 1] {
		c.wrong++
	}
	if peerSaysFaster || peerSaysSlower != (ratio > 1) {
		c.peerWrong++
	}
}

func (c *contest) report(peer string) {
	result := fmt.Sprintf("%.2f of its time (%.1f s against %.1f s); %d wrong against %d", c.took.Seconds()/c.peerTook.Seconds(), c.took.Seconds(), c.peerTook.Seconds(), c.wrong, c.peerWrong)
	row("Changes of 0, 5 and 20% against "+peer, c.trials, result, "≤ 0.25; no more wrong")
}

// hyperfine returns each command's times in nanoseconds.
func (r *rig) hyperfine(args ...string) (times [][]float64, took time.Duration) {
	export := filepath.Join(r.dir, "hyperfine.json")
	_, took = r.run(r.dir, append([]string{"hyperfine", "--style=none", "--export-json", export}, args...)...)
	for _, result := range must(format.ReadPath(export, format.Options{})).Results {
		if result.Metric == bench.MetricTime {
			times = append(times, result.Samples)
		}
	}
	return times, took
}

// againstHyperfine gives hyperfine, which has no verdict of its own, a Mann-Whitney test and the same threshold.
func (r *rig) againstHyperfine() {
	for _, w := range r.workloads {
		var c contest
		for i := range len(trueRatios) * len(lengths) * max(1, r.trials/100) {
			trial, ratio := i/len(trueRatios), trueRatios[i%len(trueRatios)]
			outcome, took := r.compare(w, trial, ratio)
			times, peerTook := r.hyperfine(w.line(trial, 1), w.line(trial, ratio))
			test := benchmath.AssumeNothing.Compare(benchmath.NewSample(times[0], &benchmath.DefaultThresholds), benchmath.NewSample(times[1], &benchmath.DefaultThresholds))
			change := stats.Median(times[1])/stats.Median(times[0]) - 1
			differ := test.P < test.Alpha && math.Abs(change) > bench.DefaultThreshold
			c.judge(ratio, outcome.Verdict, differ && change > 0, differ && change < 0)
			c.took, c.peerTook = c.took+took, c.peerTook+peerTook
		}
		c.report("hyperfine's defaults: " + w.name)
	}
}

const goModule = "module sample\n\ngo 1.26\n"

const goSpinner = `package sample

import "testing"

var sink uint64

func spin(b *testing.B, steps int) {
	for b.Loop() {
		for range steps {
			sink = sink*6364136223846793005 + 1442695040888963407
		}
	}
}
`

const goBenchmarks = goSpinner + `
func BenchmarkSame(b *testing.B)   { spin(b, 10000) }
func BenchmarkFive(b *testing.B)   { spin(b, %d) }
func BenchmarkTwenty(b *testing.B) { spin(b, %d) }
`

// againstBenchstat has a benchmark for each true change in one suite. Both times include the builds.
func (r *rig) againstBenchstat() {
	benchstat := r.build("golang.org/x/perf/cmd/benchstat")
	dir, hashes := r.repository(
		map[string]string{"go.mod": goModule, "sample_test.go": fmt.Sprintf(goBenchmarks, 10000, 10000)},
		map[string]string{"sample_test.go": fmt.Sprintf(goBenchmarks, 10500, 12000)})
	r.run(dir, "go", "test", "-vet=off", "-run=^$") // neither pays for the standard library
	var c contest
	outcome, took := ask[measure.Outcome](r, dir, "compare", hashes[0], hashes[1])
	c.took = took
	files := []string{filepath.Join(r.dir, "old.txt"), filepath.Join(r.dir, "new.txt")}
	for i, hash := range hashes {
		r.run(dir, "git", "checkout", "--quiet", hash)
		output, took := r.run(dir, "go", "test", "-run=^$", "-bench=.", "-count=10")
		check(os.WriteFile(files[i], output, 0o644))
		c.peerTook += took
	}
	table, took := r.run(dir, benchstat, "-format=csv", files[0], files[1])
	c.peerTook += took
	for i, name := range []string{"Same", "Five", "Twenty"} {
		ours, _ := outcome.Find(bench.Key{Benchmark: "sample.Benchmark" + name, Metric: bench.MetricTime, Unit: bench.Nanoseconds})
		_, rest, _ := strings.Cut(string(table), "\n"+name)
		var percent float64 // stays 0 for "~", and is held to the same threshold
		_, _ = fmt.Sscanf(strings.Split(rest, ",")[5], "%f%%", &percent)
		c.judge(trueRatios[i], ours.Verdict, percent > 100*bench.DefaultThreshold, percent < -100*bench.DefaultThreshold)
	}
	c.report("-count=10 with benchstat")
}

// launchCost takes both the time that each reports for a command that does nothing, and the time that each spends on a run.
func (r *rig) launchCost() {
	const rounds, runs = 5, 2000
	var reported, spent []float64
	for range rounds {
		outcome, took := ask[measure.Outcome](r, r.dir, "compare", "--base-cmd", "true", "--head-cmd", "true", "--threshold", "0%", "--budget", "1s")
		times, peerTook := r.hyperfine("-N", "--runs", fmt.Sprint(runs), "true")
		wall := outcome.Comparisons[0]
		reported = append(reported, wall.Base/stats.Median(times[0]))
		spent = append(spent, took.Seconds()/float64(2*wall.Pairs+2)/(peerTook.Seconds()/runs))
	}
	result := fmt.Sprintf("%.2f of its reported time, %.2f of its time a run", stats.Median(reported), stats.Median(spent))
	row("Starting a process against hyperfine -N", rounds, result, "≤ 1.10")
}

func (r *rig) largeFiles() {
	const benchmarks, repeats, rounds = 5000, 10, 3
	benchstat, random := r.build("golang.org/x/perf/cmd/benchstat"), rand.New(rand.NewPCG(3, 4))
	files := []string{filepath.Join(r.dir, "large-old.txt"), filepath.Join(r.dir, "large-new.txt")}
	for side, path := range files {
		content := []byte("goos: linux\ngoarch: amd64\npkg: example.com/large\n")
		for i := range benchmarks * repeats {
			number := i / repeats
			nanoseconds := float64(100+number) * (1 + 0.1*float64(side*(number%10/9)) + 0.02*random.NormFloat64())
			content = fmt.Appendf(content, "BenchmarkCase%d/size=%d-8 \t 1000000\t %.1f ns/op\t %d B/op\t %d allocs/op\n", number/10, number%10, nanoseconds, 16*number, number%7)
		}
		check(os.WriteFile(path, content, 0o644))
	}
	var ours, theirs []float64
	for range rounds {
		_, took := r.run(r.dir, r.stepwatch, "compare", files[0], files[1])
		_, peerTook := r.run(r.dir, benchstat, files[0], files[1])
		ours, theirs = append(ours, took.Seconds()), append(theirs, peerTook.Seconds())
	}
	result := fmt.Sprintf("%.2f of its time (%.2f s against %.2f s)", stats.Median(ours)/stats.Median(theirs), stats.Median(ours), stats.Median(theirs))
	row("Two Go files of 50,000 lines against benchstat", rounds, result, "≤ 0.5")
}
