// Command store times the store's packed blocks against a row for each point,
// and recording as the history grows. It prints Markdown tables.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"strings"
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
