package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"stepwatch/bench/internal/markdown"
	"stepwatch/bench/internal/synthetic"
	"stepwatch/bench/internal/timing"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// scaleRuns is as much history as a recording reads.
const scaleRuns = 200

// timeScale drives the binary on a very large suite, and on a tenth of it.
func timeScale(ctx context.Context, dir string, databases []namedDatabase) error {
	fmt.Printf("Commands at %d runs; PostgreSQL's own CPU time and memory are not counted\n\n", scaleRuns)
	markdown.Header("Database", "Benchmarks", "record", "detect")
	for _, size := range []int{*suite / 10, *suite} {
		history := synthetic.History(size, scaleRuns+1)
		if err := writeCSV(filepath.Join(dir, "newest.csv"), history, scaleRuns, scaleRuns+1); err != nil {
			return err
		}
		for _, database := range databases {
			cells, err := timeSuite(ctx, dir, database.location, synthetic.First(history, scaleRuns))
			if err != nil {
				return err
			}
			markdown.Row(append([]string{database.name, fmt.Sprint(size)}, cells...)...)
		}
	}
	return nil
}

func timeSuite(ctx context.Context, dir, location string, history *bench.History) (cells []string, _ error) {
	project := fmt.Sprint("suite of ", len(history.Series))
	db, err := store.Open(ctx, location, store.Create)
	if err != nil {
		return nil, err
	}
	_, err = db.Project(project).Import(ctx, []*bench.History{history}, "main", nil)
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"record", "newest.csv", "--commit", synthetic.Commit(scaleRuns), "--label=os=linux", "--label=arch=arm64"},
		{"detect"},
	} {
		command := exec.Command(*stepwatch, append(args, "--db", location, "--project", project)...)
		command.Dir = dir
		cell, err := timing.Usage(ctx, command)
		if err != nil {
			return nil, err
		}
		cells = append(cells, cell)
	}
	return cells, nil
}
