package store

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"stepwatch/internal/bench"
)

// exportVersion rises when an older stepwatch would misread an export. docs/storage.md describes the form.
const exportVersion = 1

// exportLine is one line of an export, with one field set.
type exportLine struct {
	Version int            `json:"stepwatch_export,omitempty"`
	Project *exportProject `json:"project,omitempty"`
	Measure *bench.Measure `json:"measure,omitempty"`
	Rename  *Rename        `json:"rename,omitempty"`
	Run     *exportRun     `json:"run,omitempty"`
	Row     *exportRow     `json:"row,omitempty"`
	End     *exportEnd     `json:"end,omitempty"`
}

type exportProject struct {
	Name       string `json:"name"`
	MainBranch string `json:"main_branch,omitempty"`
	Repository string `json:"repository,omitempty"`
}

// exportRun has parallel lists, with an entry for each result.
type exportRun struct {
	RunHeader
	// Measures counts the project's measure lines from 0.
	Measures     []int       `json:"measures"`
	Values       []float64   `json:"values"`
	Errors       []float32   `json:"errors,omitempty"`
	Samples      [][]float64 `json:"samples,omitempty"`
	ProcessSizes [][]int     `json:"process_sizes,omitempty"`
}

// exportEnd shows that nothing is missing.
type exportEnd struct {
	Runs int `json:"runs"`
	Rows int `json:"rows"`
}

// Scope limits an export or its import; the zero value is the whole lab without its secrets.
type Scope struct {
	Project string
	// HistoryOnly leaves out alerts, jobs, tokens and all else but runs and renames.
	HistoryOnly bool
	// Secrets adds tokens, unfinished jobs, and the commands, source, logs and artifacts of jobs.
	Secrets bool
}

// Export writes the lab as of one moment, as JSON lines that Restore reads.
func (s *Store) Export(ctx context.Context, out io.Writer, scope Scope) error {
	buffered := bufio.NewWriterSize(out, 1<<16)
	e := &exporter{Encoder: json.NewEncoder(buffered), scope: scope}
	e.SetEscapeHTML(false)
	err := s.Snapshot(ctx, func(tx *Tx) error {
		names, err := projectNames(ctx, tx)
		if err != nil {
			return err
		}
		if err := e.Encode(exportLine{Version: exportVersion}); err != nil {
			return err
		}
		for _, name := range names {
			if scope.Project == "" || name == scope.Project {
				if err := e.project(ctx, tx, s.Project(name)); err != nil {
					return err
				}
			}
		}
		if !scope.HistoryOnly {
			if err := e.tables(ctx, tx); err != nil {
				return err
			}
		}
		return e.Encode(exportLine{End: &e.written})
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

type exporter struct {
	*json.Encoder
	scope   Scope
	written exportEnd
}

func (e *exporter) project(ctx context.Context, tx *Tx, p *Project) error {
	v, err := p.view(ctx, tx)
	if err != nil {
		return err
	}
	c, err := v.readCatalog(ctx)
	if err != nil {
		return err
	}
	lines := []exportLine{{Project: &exportProject{p.Name, v.namedMain, v.repository}}}
	for i := range c.recorded {
		lines = append(lines, exportLine{Measure: &c.recorded[i]})
	}
	for i := range c.renames {
		lines = append(lines, exportLine{Rename: &c.renames[i]})
	}
	for _, line := range lines {
		if err := e.Encode(line); err != nil {
			return err
		}
	}
	runs, err := v.selectRuns(ctx, "TRUE ORDER BY number")
	if err != nil {
		return err
	}
	for _, run := range runs {
		points, err := v.pointsOf(ctx, run, len(c.recorded))
		if _, damaged := errors.AsType[*damagedRun](err); damaged && run.Hidden {
			continue
		}
		if err != nil {
			return err
		}
		if err := e.Encode(exportLine{Run: newExportRun(run, points)}); err != nil {
			return err
		}
		e.written.Runs++
	}
	return nil
}

func newExportRun(header RunHeader, points []point) *exportRun {
	return &exportRun{
		RunHeader: header,
		Measures:  listOf(points, nil, func(p *point) int { return p.measure }),
		Values:    listOf(points, nil, func(p *point) float64 { return p.value }),
		Errors:    listOf(points, func(p point) bool { return p.err != 0 }, func(p *point) float32 { return p.err }),
		Samples:   listOf(points, func(p point) bool { return p.samples != nil }, func(p *point) []float64 { return p.samples }),

		ProcessSizes: listOf(points, func(p point) bool { return p.processes != nil }, func(p *point) []int { return p.processes }),
	}
}

// listOf lists one field of all points, unless none has it.
func listOf[T any](points []point, has func(point) bool, field func(*point) T) []T {
	if has != nil && !slices.ContainsFunc(points, has) {
		return nil
	}
	list := make([]T, len(points))
	for i := range points {
		list[i] = field(&points[i])
	}
	return list
}
