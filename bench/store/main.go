// Command store times the store's packed blocks against a row for each point,
// and recording as the history grows. It prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

var (
	stepwatch = flag.String("stepwatch", "bin/stepwatch", "the `binary` to time")
	parts     = flag.String("parts", "layout,record", "which of layout and record to run")
	series    = flag.Int("series", 5000, "benchmarks in the history")
	runs      = flag.Int("runs", 1000, "runs in the history")
	postgres  = flag.Bool("postgres", false, "also time PostgreSQL, on a throwaway server")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "stepwatch-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if strings.Contains(*parts, "layout") {
		if err := compareLayouts(ctx, dir); err != nil {
			return err
		}
	}
	if strings.Contains(*parts, "record") {
		return timeRecording(dir)
	}
	return nil
}

const config = bench.Config("arch=arm64&os=linux")

func commit(run int) string { return fmt.Sprintf("%040x", uint64(run+1)*0x9e3779b97f4a7c15) }

// history has 1% noise, and a step of 20% in one series of fifty.
func history(runs int) *bench.History {
	random := rand.New(rand.NewPCG(1, 2))
	h := &bench.History{Config: config, Series: make([]bench.Series, *series)}
	at := make([]int32, runs)
	for run := range runs {
		at[run] = int32(run)
		h.Runs = append(h.Runs, bench.RunInfo{Config: config, Commit: bench.Commit{Hash: commit(run), Parent: commit(run - 1)}})
	}
	for i := range h.Series {
		level, step := 10+1000*random.Float64(), random.IntN(50*runs)
		s := bench.Series{At: at, Values: make([]float64, runs)}
		s.Key = bench.Key{Benchmark: fmt.Sprintf("Suite.Class%d.Case%d", i/20, i), Metric: bench.MetricTime, Unit: bench.Nanoseconds}
		for run := range runs {
			if run == step {
				level *= 1.2
			}
			s.Values[run] = level * (1 + 0.01*random.NormFloat64())
		}
		h.Series[i] = s
	}
	return h
}

// timed returns the median and the slowest of several tries.
func timed(tries int, work func(try int) error) (median, slowest time.Duration, err error) {
	times := make([]time.Duration, tries)
	for try := range times {
		start := time.Now()
		if err := work(try); err != nil {
			return 0, 0, err
		}
		times[try] = time.Since(start)
	}
	slices.Sort(times)
	return times[tries/2], times[tries-1], nil
}

func show(d time.Duration) string { return bench.Nanoseconds.Format(float64(d)) }

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(cells ...string) {
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
