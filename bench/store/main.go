// Command store times the store's packed blocks against a row for each point,
// and recording as the history and the suite grow. It prints Markdown tables.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"stepwatch/internal/testenv/database"
)

var (
	stepwatch = flag.String("stepwatch", "bin/stepwatch", "the `binary` to time")
	parts     = flag.String("parts", "layout,record,scale", "which of layout, record and scale to run")
	series    = flag.Int("series", 5000, "benchmarks in the history")
	runs      = flag.Int("runs", 1000, "runs in the history")
	suite     = flag.Int("suite", 100_000, "benchmarks in the larger history of the part scale")
	keep      = flag.String("keep", "", "a `folder` to work in and to leave, as for profiling")
	postgres  = flag.Bool("postgres", false, "also time PostgreSQL, on a throwaway server")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

type namedDatabase struct{ name, location string }

func run(ctx context.Context) (err error) {
	if *stepwatch, err = filepath.Abs(*stepwatch); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(*keep, "stepwatch-bench-")
	if err != nil {
		return err
	}
	if *keep == "" {
		defer os.RemoveAll(dir)
	}
	databases := []namedDatabase{{"SQLite", filepath.Join(dir, "lab.db")}}
	if *postgres {
		server, err := database.Launch()
		if err != nil {
			return err
		}
		defer server.Close()
		databases = append(databases, namedDatabase{"PostgreSQL", server.URL("postgres")})
	}
	if strings.Contains(*parts, "layout") {
		if err := compareLayouts(ctx, dir); err != nil {
			return err
		}
	}
	if strings.Contains(*parts, "record") {
		if err := timeRecording(dir, databases[1:]); err != nil {
			return err
		}
	}
	if strings.Contains(*parts, "scale") {
		return timeScale(ctx, dir, databases)
	}
	return nil
}
