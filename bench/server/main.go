// Command server times a real server on loopback, on a large history and on a
// tenth of it: pages, the API, recording, many uploaders, memory and the static site.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"stepwatch/bench/internal/markdown"
)

var (
	stepwatch = flag.String("stepwatch", "bin/stepwatch", "the `binary` to time")
	parts     = flag.String("parts", "pages,uploaders,publish", "which of pages, uploaders and publish to run; recording always is")
	series    = flag.Int("series", 5000, "benchmarks in the history")
	runs      = flag.Int("runs", 1000, "runs in the larger history")
	requests  = flag.Int("requests", 40, "requests for each page and query")
	uploaders = flag.Int("uploaders", 50, "uploads at once")
)

// figures are one history's column of the table.
type figures struct{ names, values []string }

func (f *figures) add(name, value string) {
	f.names, f.values = append(f.names, name), append(f.values, value)
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	var small, large figures
	if err := errors.Join(measure(*runs/10, &small), measure(*runs, &large)); err != nil {
		log.Fatal(err)
	}
	markdown.Header(fmt.Sprintf("%d benchmarks, SQLite", *series), fmt.Sprint(*runs/10, " runs"), fmt.Sprint(*runs, " runs"))
	for i, name := range large.names {
		markdown.Row(name, small.values[i], large.values[i])
	}
}

func measure(runs int, out *figures) error {
	dir, err := os.MkdirTemp("", "stepwatch-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l, err := newLab(context.Background(), dir, runs)
	if err != nil {
		return err
	}
	err = l.serve(func() error {
		for _, step := range []struct {
			part string
			run  func(*figures) error
		}{{"", l.timeFirstPage}, {"", l.timeRecording}, {"pages", l.timeReads}, {"uploaders", l.timeUploaders}, {"", l.readMemory}} {
			if strings.Contains(*parts, step.part) {
				if err := step.run(out); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || !strings.Contains(*parts, "publish") {
		return err
	}
	return l.timePublishing(out)
}
