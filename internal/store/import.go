package store

import (
	"context"
	"slices"

	"stepwatch/internal/bench"
)

// Imported says what an import added.
type Imported struct {
	Runs    int `json:"runs"`
	Results int `json:"results"`
	// Known counts the runs that were there already.
	Known int `json:"known"`
	// Labelled counts the runs that an earlier import left without labels, and that now have them.
	Labelled int `json:"labelled"`
}

// Import adds whole histories, all or nothing. Results that the store already
// has for their commit are left out, so a file that has grown can be imported again.
func (p *Project) Import(ctx context.Context, histories []*bench.History, mainBranch string, progress func(Imported)) (Imported, error) {
	var total Imported
	err := p.write(ctx, func(w *writer) error {
		if err := w.setMainBranch(ctx, mainBranch); err != nil {
			return err
		}
		merger, err := w.newMerger(ctx, &total)
		if err != nil {
			return err
		}
		for _, history := range histories {
			w.setRepository(history.Repository)
			err := w.eachRunOf(history, func(info bench.RunInfo, points []point) error {
				if progress != nil {
					progress(total)
				}
				return merger.add(ctx, &RunHeader{RunInfo: info, Imported: true}, points, true)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return total, err
}

// eachRunOf turns a history, which is held by series, into runs. The points are valid during the visit only.
func (w *writer) eachRunOf(history *bench.History, visit func(bench.RunInfo, []point) error) error {
	numbers, next := make([]int, len(history.Series)), make([]int, len(history.Series))
	for i := range history.Series {
		var err error
		if numbers[i], err = w.number(history.Series[i].Measure); err != nil {
			return err
		}
	}
	// Several runs at a time, so that each series is visited once for a cache line of its values.
	batch := make([][]point, 16)
	for first := 0; first < len(history.Runs); first += len(batch) {
		for i := range history.Series {
			series := &history.Series[i]
			for ; next[i] < len(series.At) && int(series.At[next[i]]) < first+len(batch); next[i]++ {
				run := int(series.At[next[i]]) - first
				batch[run] = append(batch[run], pointAt(series, next[i], numbers[i]))
			}
		}
		for run, points := range batch {
			if len(points) > 0 {
				if err := visit(history.Runs[first+run], points); err != nil {
					return err
				}
			}
			batch[run] = points[:0]
		}
	}
	return nil
}

func pointAt(series *bench.Series, position, measure int) point {
	p := point{measure: measure, value: series.Values[position]}
	if series.Errors != nil {
		p.err = series.Errors[position]
	}
	if series.Samples != nil {
		if p.samples = series.Samples[position]; p.err == 0 && len(p.samples) > 1 {
			p.err = bench.RepeatError(p.samples)
		}
	}
	return p
}

// merger adds runs to a project that may have some of their results.
type merger struct {
	*writer
	main   string
	stored map[string][]RunHeader // by commit
	// lastBefore is the number of the last run from before this import.
	lastBefore int64
	total      *Imported
}

func (w *writer) newMerger(ctx context.Context, total *Imported) (*merger, error) {
	main, err := w.mainBranch(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := w.selectRuns(ctx, "TRUE")
	m := &merger{writer: w, main: main, stored: map[string][]RunHeader{}, total: total, lastBefore: w.lastRun}
	for _, run := range runs {
		m.stored[run.Commit.Hash] = append(m.stored[run.Commit.Hash], run)
	}
	return m, err
}

// add stores a run unless it is known; with byResult, only those of its results that are not.
func (m *merger) add(ctx context.Context, run *RunHeader, points []point, byResult bool) error {
	if err := checkInfo(run.RunInfo); err != nil {
		return err
	}
	if err := m.checkPoints(points); err != nil {
		return err
	}
	run.digest = m.digest(points)
	siblings := slices.DeleteFunc(slices.Clone(m.stored[run.Commit.Hash]), func(sibling RunHeader) bool {
		return !samePlace(sibling.RunInfo, run.RunInfo, m.main)
	})
	if slices.ContainsFunc(siblings, func(sibling RunHeader) bool { return slices.Equal(sibling.digest, run.digest) }) {
		points = nil
	}
	if len(points) > 0 && byResult {
		if labelled, err := m.label(ctx, run); labelled || err != nil {
			return err
		}
	}
	for i := 0; i < len(siblings) && len(points) > 0 && byResult; i++ {
		stored, err := m.pointsOf(ctx, siblings[i], len(m.known.recorded))
		if err != nil {
			return err
		}
		points = withoutStored(points, stored)
		run.digest = m.digest(points)
	}
	if len(points) == 0 {
		m.total.Known++
		return nil
	}
	m.total.Runs, m.total.Results = m.total.Runs+1, m.total.Results+len(points)
	if err := m.insert(ctx, run, points); err != nil || !byResult {
		return err
	}
	m.stored[run.Commit.Hash] = append(m.stored[run.Commit.Hash], *run) // the files of one import may overlap
	return nil
}

// label gives a run's labels to the same run as imported without any, so that it is not there twice.
func (m *merger) label(ctx context.Context, run *RunHeader) (bool, error) {
	bare, stored := run.RunInfo, m.stored[run.Commit.Hash]
	bare.Config = ""
	at := slices.IndexFunc(stored, func(s RunHeader) bool {
		return s.Imported && s.Number <= m.lastBefore && samePlace(s.RunInfo, bare, m.main) && slices.Equal(s.digest, run.digest)
	})
	if at < 0 {
		return false, nil
	}
	stored[at].Config, m.changed = run.Config, true
	m.total.Labelled++
	_, err := m.tx.Exec(ctx, "UPDATE runs SET config = ? WHERE id = ?", string(run.Config), stored[at].id)
	return true, err
}

func withoutStored(points, stored []point) []point {
	return slices.DeleteFunc(points, func(p point) bool {
		at, found := slices.BinarySearchFunc(stored, p.measure, func(s point, measure int) int { return s.measure - measure })
		return found && stored[at].value == p.value && slices.Equal(stored[at].samples, p.samples)
	})
}
