package store

import (
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// Rename joins the history of one benchmark to that of another.
type Rename struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Renames lists the project's renames, oldest first.
func (p *Project) Renames(ctx context.Context) ([]Rename, error) {
	_, c, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	return c.renames, nil
}

// Rename shows all results of one benchmark, past and future, under another
// name. No stored result changes, so Unrename can take it back.
func (p *Project) Rename(ctx context.Context, rename Rename) error {
	rename = Rename{Text(rename.Old), Text(rename.New)}
	return p.write(ctx, func(w *writer) error {
		c := w.known
		if rename.New == "" || rename.New == rename.Old {
			return fmt.Errorf("%w: the new name must differ from the old, and not be empty", ErrInvalid)
		}
		if c.current[rename.Old] == rename.New {
			return nil
		}
		names := make([]string, len(c.shown))
		for i, measure := range c.shown {
			names[i] = measure.Benchmark
		}
		if !slices.Contains(names, rename.Old) {
			if nearest := text.Nearest(c.currentKey(bench.Key{Benchmark: rename.Old}).Benchmark, names); nearest != "" {
				return fmt.Errorf("benchmark %q is %w; the nearest is %q", rename.Old, ErrNotFound, nearest)
			}
			return fmt.Errorf("benchmark %q is %w", rename.Old, ErrNotFound)
		}
		if now, renamed := c.current[rename.New]; renamed && now != rename.Old {
			rename.New = now
		}
		if err := w.checkApart(ctx, rename); err != nil {
			return err
		}
		return w.addRename(ctx, rename)
	})
}

// checkApart refuses to join two benchmarks that one run has measured side by side.
func (w *writer) checkApart(ctx context.Context, rename Rename) error {
	joined := newCatalog(w.known.recorded, append(slices.Clone(w.known.renames), rename))
	wanted := func(measure int) bool {
		return measure < len(joined.shown) && joined.shown[measure].Benchmark == rename.New
	}
	var blocks []int64
	for measure := range joined.shown {
		if wanted(measure) {
			blocks = append(blocks, int64(measure/blockWidth))
		}
	}
	runs, err := All(ctx, w.q, Column[int64], "SELECT id FROM runs WHERE project = ? AND pull_request = 0 AND NOT dirty AND NOT hidden", w.name)
	if err != nil {
		return err
	}
	seen, together := map[[2]int64]bool{}, map[int64]bool{}
	listed := listedBlocks(slices.Compact(blocks))
	err = w.eachBlock(ctx, runs, listed, false, func(run int64, block int, values, _ []byte) error {
		return unpackBlock(block, values, nil, wanted, func(p *point) {
			result := [2]int64{run, int64(joined.series[p.measure])}
			if seen[result] {
				together[run] = true
			}
			seen[result] = true
		})
	})
	if err == nil && len(together) > 0 {
		return fmt.Errorf("%w: %q and %q are different benchmarks, since both are in the same run (%d such runs)", ErrInvalid, rename.Old, rename.New, len(together))
	}
	return err
}

// Unrename takes back a rename.
func (p *Project) Unrename(ctx context.Context, rename Rename) error {
	return p.write(ctx, func(w *writer) error {
		at := slices.Index(w.known.renames, rename)
		if at < 0 {
			return fmt.Errorf("a rename of %q to %q is %w", rename.Old, rename.New, ErrNotFound)
		}
		kept := slices.Delete(w.known.renames, at, at+1)
		w.known.renames, w.changed, w.measuresChanged = nil, true, true
		_, err := w.tx.Exec(ctx, "DELETE FROM renames WHERE project = ?", w.name)
		for i := 0; i < len(kept) && err == nil; i++ {
			err = w.addRename(ctx, kept[i])
		}
		return err
	})
}

func (w *writer) addRename(ctx context.Context, rename Rename) error {
	w.known.renames, w.changed, w.measuresChanged = append(w.known.renames, rename), true, true
	return w.tx.insertRows(ctx, "renames (project, number, old_name, new_name)", 4, []any{w.name, len(w.known.renames), rename.Old, rename.New})
}
