package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// writer changes one project's history, which it keeps locked.
type writer struct {
	*view
	tx *Tx
	// known starts as the stored catalog; its recorded grows with new measures, which added finds.
	known *catalog
	added map[bench.Key]int
	// keyHashes has 0 where it is yet to be worked out.
	keyHashes                []uint64
	lastRun                  int64
	changed, measuresChanged bool
}

// errUnchanged rolls back a write that found nothing to do.
var errUnchanged = errors.New("nothing changed")

func (p *Project) write(ctx context.Context, work func(*writer) error) error {
	if _, _, err := p.open(ctx); err != nil { // so that nobody waits while the catalog is read
		return err
	}
	err := p.store.Write(ctx, func(tx *Tx) error {
		w, err := p.lock(ctx, tx)
		if err != nil {
			return err
		}
		if err := work(w); err != nil {
			return err
		}
		if !w.changed {
			return errUnchanged
		}
		return w.finish(ctx)
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

// lockRow makes the project's other writers wait for the transaction.
func (p *Project) lockRow(ctx context.Context, tx *Tx) error {
	if err := checkName("a project's name", p.Name); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "INSERT INTO projects (name) VALUES (?) ON CONFLICT (name) DO UPDATE SET revision = projects.revision", p.Name)
	return err
}

func (p *Project) lock(ctx context.Context, tx *Tx) (*writer, error) {
	if err := p.lockRow(ctx, tx); err != nil {
		return nil, err
	}
	v, err := p.view(ctx, tx)
	if err != nil {
		return nil, err
	}
	stored, err := p.catalogIn(ctx, v)
	if err != nil {
		return nil, err
	}
	known := *stored // which readers share
	known.recorded, known.renames = slices.Clip(known.recorded), slices.Clone(known.renames)
	w := &writer{view: v, tx: tx, known: &known, added: map[bench.Key]int{}}
	w.keyHashes = make([]uint64, len(known.recorded))
	return w, tx.QueryRow(ctx, "SELECT coalesce(max(number), 0) FROM runs WHERE project = ?", w.name).Scan(&w.lastRun)
}

func (w *writer) finish(ctx context.Context) error {
	if !w.changed {
		return nil
	}
	err := w.insertMeasures(ctx)
	if err != nil {
		return err
	}
	if w.measuresChanged {
		w.measuresRevision = w.revision + 1
	}
	const update = `UPDATE projects SET main_branch = ?, repository = ?, revision = ?, measures_revision = ?
		WHERE name = ?`
	_, err = w.tx.Exec(ctx, update, w.namedMain, w.repository, w.revision+1, w.measuresRevision, w.name)
	return err
}

func (w *writer) insertMeasures(ctx context.Context) error {
	const columns = "measures (project, number, benchmark, metric, unit, higher, class, harness)"
	const measuresAtOnce = 10_000
	number := len(w.known.recorded) - len(w.added)
	var rows []any
	for some := range slices.Chunk(w.known.recorded[number:], measuresAtOnce) {
		rows = rows[:0]
		for _, m := range some {
			higher := m.Better == bench.Higher
			rows = append(rows, w.name, number, m.Benchmark, m.Metric, string(m.Unit), higher, m.Class, m.Harness)
			number++
		}
		if err := w.tx.insertRows(ctx, columns, 8, rows); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) find(key bench.Key) (int, bool) {
	if number, ok := w.known.numbers[key]; ok {
		return number, true
	}
	number, ok := w.added[key]
	return number, ok
}

// number finds a measure's number, giving it one if it is new.
func (w *writer) number(m bench.Measure) (int, error) {
	if number, ok := w.find(m.Key); ok {
		return number, nil
	}
	m.Key, m.Class, m.Harness = cleanKey(m.Key), Text(m.Class), Text(m.Harness)
	if number, ok := w.find(m.Key); ok {
		return number, nil
	}
	if m.Benchmark == "" {
		return 0, fmt.Errorf("%w: a result has no benchmark name", ErrInvalid)
	}
	number := len(w.known.recorded)
	w.known.recorded, w.keyHashes = append(w.known.recorded, m), append(w.keyHashes, 0)
	w.added[m.Key] = number
	w.measuresChanged = true
	return number, nil
}

// describe lets the newest run correct a measure's direction, class and harness.
func (w *writer) describe(ctx context.Context, number int, m bench.Measure) error {
	stored := w.known.recorded[number]
	m.Key, m.Class, m.Harness = stored.Key, cmp.Or(m.Class, stored.Class), cmp.Or(m.Harness, stored.Harness)
	if m == stored {
		return nil
	}
	w.measuresChanged = true
	_, err := w.tx.Exec(ctx, "UPDATE measures SET higher = ?, class = ?, harness = ? WHERE project = ? AND number = ?",
		m.Better == bench.Higher, Text(m.Class), Text(m.Harness), w.name, number)
	return err
}

// insert stores a run whose points are sorted by measure, and numbers it.
func (w *writer) insert(ctx context.Context, run *RunHeader, points []point) error {
	var encoded []byte
	if len(run.Context) > 0 {
		encoded, _ = json.Marshal(run.Context) // a map of strings always encodes
	}
	w.lastRun, w.changed = w.lastRun+1, true
	run.Number, run.ResultCount = w.lastRun, len(points)
	err := w.tx.QueryRow(ctx, "INSERT INTO runs ("+strings.Replace(runColumns, "id", "project", 1)+") VALUES ("+placeholders(17)+") RETURNING id",
		w.name, run.Number, run.digest, string(run.Config), run.Branch, run.PullRequest, run.Dirty, run.Imported, run.Hidden,
		run.Commit.Hash, strings.Join(ancestry(run.RunInfo), "\n"), Text(run.Commit.Subject), Time(run.Commit.Time), Time(run.Time),
		string(encoded), run.ResultCount, run.Request.encode()).Scan(&run.id)
	if err != nil {
		return err
	}
	var valueRows, sampleRows []any
	for len(points) > 0 {
		block := points[0].measure / blockWidth
		end, _ := slices.BinarySearchFunc(points, (block+1)*blockWidth, func(p point, measure int) int { return p.measure - measure })
		values, samples := packBlock(points[:end])
		valueRows = append(valueRows, run.id, block, values, checksum(run.id, int64(block), values))
		if samples != nil {
			sampleRows = append(sampleRows, run.id, block, samples, checksum(run.id, int64(block), samples))
		}
		points = points[end:]
	}
	if err := w.tx.insertBlocks(ctx, "value_blocks", valueRows); err != nil {
		return err
	}
	return w.tx.insertBlocks(ctx, "sample_blocks", sampleRows)
}
