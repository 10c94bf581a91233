package store

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"stepwatch/internal/text"
)

// maxExportLine is far above the largest run or artifact.
const maxExportLine = 1 << 30

// IsExport reports whether the first bytes of a file are those of an export.
func IsExport(head []byte) bool {
	decoded, _ := io.ReadAll(text.Decode(bytes.NewReader(head)))
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(decoded), []byte("{"))
	return ok && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"stepwatch_export"`))
}

// Restored says what came of reading an export.
type Restored struct {
	Imported
	Projects []string `json:"projects"`
	// Rows counts, by table, the rows that were added; LeftOut those that differ from what an existing project has.
	Rows    map[string]int `json:"rows"`
	LeftOut map[string]int `json:"left_out"`
	// Withheld counts the rows that only Scope.Secrets would have taken.
	Withheld map[string]int `json:"withheld"`
}

// Restore reads an export, all or nothing; name is for messages. A project
// that is new to the database comes back exactly. One that is there already
// gains the runs and renames that it lacks, as imported history, and keeps its own alerts.
func (s *Store) Restore(ctx context.Context, name string, in io.Reader, scope Scope, progress func(Imported)) (*Restored, error) {
	r := &restorer{scope: scope, existing: map[string]bool{}, inserted: map[string]bool{},
		Restored: &Restored{
			Projects: []string{}, Rows: map[string]int{}, LeftOut: map[string]int{}, Withheld: map[string]int{},
		}}
	err := s.Write(ctx, func(tx *Tx) error {
		if err := r.begin(ctx, tx); err != nil {
			return err
		}
		lines := bufio.NewScanner(text.Decode(in))
		lines.Buffer(nil, maxExportLine)
		for number := 1; lines.Scan(); number++ {
			if err := r.read(ctx, lines.Bytes()); err != nil {
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
			if progress != nil {
				progress(r.Imported)
			}
		}
		err := lines.Err()
		if err == nil {
			err = r.finish(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return r.Restored, err
}

type restorer struct {
	*Restored
	scope  Scope
	tx     *Tx
	tables []*table
	// existing marks the projects that had runs before, and "" if any had.
	existing map[string]bool
	// inserted marks the rows that others hang on, as "table id": true if added, false if left out.
	inserted       map[string]bool
	started, ended bool
	seen           exportEnd

	// project is the one being read, and nil if it is out of scope.
	project   *merger
	inProject bool
	measures  []int
}

func (r *restorer) begin(ctx context.Context, tx *Tx) (err error) {
	r.tx = tx
	if r.tables, err = exportedTables(ctx, tx); err != nil {
		return err
	}
	names, err := All(ctx, tx, Column[string], "SELECT DISTINCT project FROM runs")
	for _, name := range names {
		r.existing[name], r.existing[""] = true, true
	}
	return err
}

func (r *restorer) read(ctx context.Context, data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var line exportLine
	if err := json.Unmarshal(data, &line); err != nil {
		return fmt.Errorf("the export is cut off or damaged: %w", err)
	}
	switch {
	case line.Version > exportVersion:
		return ErrNewer
	case r.started == (line.Version != 0) || r.ended:
		return errors.New("an export starts with one line stepwatch_export, and ends with one line end")
	case line.Version != 0:
		r.started = true
	case line.Project != nil:
		return r.startProject(ctx, line.Project)
	case line.Row != nil:
		r.seen.Rows++
		return r.addRow(ctx, line.Row)
	case line.End != nil:
		if r.ended = true; *line.End != r.seen {
			return fmt.Errorf("the export should have %d runs and %d rows, but has %d and %d", line.End.Runs, line.End.Rows, r.seen.Runs, r.seen.Rows)
		}
	default:
		return r.addHistory(ctx, line)
	}
	return nil
}

func (r *restorer) startProject(ctx context.Context, project *exportProject) error {
	if err := r.endProject(ctx); err != nil {
		return err
	}
	if r.inProject, r.measures = true, nil; r.scope.Project != "" && project.Name != r.scope.Project {
		return nil
	}
	w, err := r.tx.store.Project(project.Name).lock(ctx, r.tx)
	if err != nil {
		return err
	}
	if err := checkName("a branch's name", project.MainBranch); err != nil {
		return err
	}
	if !r.existing[project.Name] {
		w.namedMain, w.changed = project.MainBranch, true
	}
	if w.repository == "" {
		w.setRepository(project.Repository)
	}
	r.Projects = append(r.Projects, project.Name)
	r.project, err = w.newMerger(ctx, &r.Imported)
	return err
}

func (r *restorer) endProject(ctx context.Context) error {
	if r.project == nil {
		return nil
	}
	w := r.project
	r.project = nil
	return w.finish(ctx)
}

func (r *restorer) addHistory(ctx context.Context, line exportLine) error {
	if line.Run != nil {
		r.seen.Runs++
	}
	switch w := r.project; {
	case line.Measure == nil && line.Rename == nil && line.Run == nil:
		return fmt.Errorf("this kind of line is unknown: %w", ErrNewer)
	case !r.inProject:
		return errors.New("no project line comes before this one")
	case w == nil:
		return nil
	case line.Measure != nil:
		number, err := w.number(*line.Measure)
		r.measures = append(r.measures, number)
		return err
	case line.Rename != nil:
		rename := Rename{Text(line.Rename.Old), Text(line.Rename.New)}
		if r.existing[w.name] && slices.Contains(w.known.renames, rename) {
			return nil
		}
		return w.addRename(ctx, rename)
	}
	return r.addRun(ctx, line.Run)
}

func (r *restorer) addRun(ctx context.Context, run *exportRun) error {
	count := len(run.Measures)
	for _, length := range []int{len(run.Errors), len(run.Samples), len(run.ProcessSizes)} {
		if len(run.Values) != count || length != 0 && length != count {
			return errors.New("the lists of this run differ in length")
		}
	}
	points := make([]point, count)
	for i, measure := range run.Measures {
		if measure < 0 || measure >= len(r.measures) {
			return fmt.Errorf("this run has measure %d, but the project has only %d", measure, len(r.measures))
		}
		points[i] = point{r.measures[measure], run.Values[i], entry(run.Errors, i), entry(run.Samples, i), entry(run.ProcessSizes, i)}
	}
	// Without its alerts, a history would raise them all again.
	run.Imported = run.Imported || r.existing[r.project.name] || r.scope.HistoryOnly
	return r.project.add(ctx, &run.RunHeader, points, false)
}

func entry[T any](list []T, i int) (value T) {
	if len(list) > 0 {
		return list[i]
	}
	return value
}

func (r *restorer) addRow(ctx context.Context, row *exportRow) error {
	at := slices.IndexFunc(r.tables, func(t *table) bool { return t.name == row.Table })
	if at < 0 {
		return fmt.Errorf("the table %q is unknown: %w", row.Table, ErrNewer)
	}
	t := r.tables[at]
	var project string
	_ = json.Unmarshal(row.Values["project"], &project) // a table without the column belongs to no project
	wanted, fresh := r.scope.Project == "" || project == r.scope.Project, !r.existing[project]
	if t.parent != "" {
		fresh, wanted = r.inserted[t.parent+" "+string(row.Values[t.parentBy])]
	}
	if r.scope.HistoryOnly || !wanted {
		return nil
	}
	if !r.scope.Secrets && !row.removeSecrets() {
		r.Withheld[t.name]++
		return nil
	}
	columns, cells, err := t.cells(row)
	if err != nil {
		return err
	}
	r.inserted[t.name+" "+string(row.Values["id"])] = fresh
	if fresh {
		added, err := r.tx.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING",
			t.name, strings.Join(columns, ", "), placeholders(len(columns))), cells...)
		if err != nil || added > 0 {
			r.Rows[t.name]++
			return err
		}
	}
	known, err := t.has(ctx, r.tx, columns, cells)
	switch {
	case err != nil || known:
		return err
	case fresh:
		return fmt.Errorf("this row of %s clashes with one in the database; import into an empty database, or with --history-only", t.name)
	}
	r.LeftOut[t.name]++
	return nil
}

func (r *restorer) finish(ctx context.Context) error {
	switch {
	case !r.ended:
		return errors.New("the export is cut off: its last line is missing")
	case r.scope.Project != "" && len(r.Projects) == 0:
		return fmt.Errorf("project %q is %w in the export", r.scope.Project, ErrNotFound)
	}
	for _, t := range r.tables {
		if r.Rows[t.name] > 0 {
			if err := t.continueNumbering(ctx, r.tx); err != nil {
				return err
			}
		}
	}
	return r.endProject(ctx)
}
