package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"stepwatch/bench/internal/markdown"
	"stepwatch/bench/internal/synthetic"
	"stepwatch/bench/internal/timing"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// layout is a way of keeping a history in SQLite.
type layout interface {
	fill(*bench.History) error
	// read returns how many points the series, or all if nil, have in the last runs.
	read(series []int, last int) (int, error)
	add(run int) error
	Close() error
}

func compareLayouts(ctx context.Context, dir string) error {
	h := synthetic.History(*series, *runs)
	paths := []string{filepath.Join(dir, "blocks.db"), filepath.Join(dir, "rows.db")}
	db, err := store.Open(ctx, paths[0], store.Create)
	if err != nil {
		return err
	}
	plain, err := sql.Open("sqlite", "file:"+filepath.ToSlash(paths[1])+"?_pragma=journal_mode(WAL)")
	if err != nil {
		return err
	}
	layouts, recent := []layout{&blocks{ctx, db, h}, &rows{plain}}, min(100, *runs)
	reading := func(count, last int) func(layout, int) error {
		return func(l layout, try int) error {
			var picked []int
			if count < *series {
				picked = rand.New(rand.NewPCG(uint64(try), 0)).Perm(*series)[:count]
			}
			points, err := l.read(picked, last)
			if want := min(count, *series) * last; err == nil && points != want {
				return fmt.Errorf("read %d points, not %d", points, want)
			}
			return err
		}
	}
	fmt.Printf("%d series × %d runs in SQLite; medians\n\n", *series, *runs)
	markdown.Header("", "Packed blocks", "A row for each point", "Rows ÷ blocks")
	for _, task := range []struct {
		name  string
		tries int
		work  func(layout, int) error
	}{
		{"Store the history", 1, func(l layout, _ int) error { return l.fill(h) }},
		{"One series whole", 21, reading(1, *runs)},
		{"Last 100 runs of 50 scattered series", 21, reading(50, recent)},
		{"Last 100 runs of all series", 5, reading(*series, recent)},
		{"One commit", 11, reading(*series, 1)},
		{"Add a run", 5, func(l layout, try int) error { return l.add(*runs + try) }},
	} {
		packed, err := timing.Each(task.tries, func(try int) error { return task.work(layouts[0], try) })
		if err != nil {
			return err
		}
		single, err := timing.Each(task.tries, func(try int) error { return task.work(layouts[1], try) })
		if err != nil {
			return err
		}
		markdown.Row(task.name, timing.Show(packed.Median()), timing.Show(single.Median()), fmt.Sprintf("%.2g", float64(single.Median())/float64(packed.Median())))
	}
	var sizes [2]float64
	for i, path := range paths {
		if err := layouts[i].Close(); err != nil {
			return err
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		sizes[i] = float64(info.Size()) / float64(*series**runs)
	}
	markdown.Row("Bytes a sample", fmt.Sprintf("%.1f", sizes[0]), fmt.Sprintf("%.1f", sizes[1]), fmt.Sprintf("%.2g", sizes[1]/sizes[0]))
	fmt.Println()
	return nil
}

// blocks is the store itself.
type blocks struct {
	ctx context.Context
	*store.Store
	history *bench.History
}

func (b *blocks) fill(h *bench.History) error {
	_, err := b.Project("").Import(b.ctx, []*bench.History{h}, "", nil)
	return err
}

func (b *blocks) read(series []int, last int) (points int, err error) {
	selection := store.Selection{Last: last}
	for _, i := range series {
		selection.Keys = append(selection.Keys, b.history.Series[i].Key)
	}
	h, err := b.Project("").History(b.ctx, synthetic.Config, "", selection)
	if err != nil {
		return 0, err
	}
	for _, s := range h.Series {
		points += len(s.Values)
	}
	return points, nil
}

func (b *blocks) add(number int) error {
	run := &bench.Run{RunInfo: bench.RunInfo{Config: synthetic.Config, Commit: bench.Commit{Hash: synthetic.Commit(number)}}}
	for _, s := range b.history.Series {
		run.Results = append(run.Results, bench.Result{Measure: s.Measure, Value: s.Values[0]})
	}
	_, err := b.Project("").Add(b.ctx, run, store.AddOptions{})
	return err
}

// rows is the usual layout at its best: clustered by series, with no other index, and no names or commits to look up.
type rows struct{ *sql.DB }

func (r *rows) fill(h *bench.History) error {
	if _, err := r.Exec("CREATE TABLE points (series INTEGER, run INTEGER, value REAL, PRIMARY KEY (series, run)) WITHOUT ROWID"); err != nil {
		return err
	}
	return r.insert(*series**runs, func(i int) []any { return []any{i / *runs, i % *runs, h.Series[i / *runs].Values[i%*runs]} })
}

func (r *rows) add(run int) error {
	return r.insert(*series, func(i int) []any { return []any{i, run, rand.Float64()} })
}

func (r *rows) insert(count int, row func(int) []any) error {
	tx, err := r.Begin()
	if err != nil {
		return err
	}
	statement, err := tx.Prepare("INSERT INTO points VALUES (?, ?, ?)")
	for i := 0; i < count && err == nil; i++ {
		_, err = statement.Exec(row(i)...)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func (r *rows) read(picked []int, last int) (points int, err error) {
	var numbers []string
	for i := range *series {
		if picked == nil {
			numbers = append(numbers, strconv.Itoa(i))
		} else if i < len(picked) {
			numbers = append(numbers, strconv.Itoa(picked[i]))
		}
	}
	found, err := r.Query("SELECT series, run, value FROM points WHERE series IN ("+strings.Join(numbers, ",")+") AND run >= ?", *runs-last)
	if err != nil {
		return 0, err
	}
	defer found.Close()
	var number, run int64
	var value float64
	for ; found.Next(); points++ {
		if err := found.Scan(&number, &run, &value); err != nil {
			return 0, err
		}
	}
	return points, found.Err()
}
