// Command store times the store's packed blocks against a row for each point,
// and recording as the history grows. It prints Markdown tables.
package main

import (
	"context"
	"flag"
	"log"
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
