package csvfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/history"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// kindOf finds what a row's identity columns stand for.
func (r *csvReader) kindOf(cells []string) (kind *rowKind, err error) {
	kind = r.last.next
	for i := 0; kind != nil && i < len(r.identity); i++ {
		if kind.cells[i] != cells[r.identity[i]] {
			kind = nil
		}
	}
	if kind == nil {
		r.key = r.key[:0]
		for _, at := range r.identity {
			r.key = append(append(r.key, cells[at]...), 0)
		}
		kind = r.kinds[string(r.key)]
	}
	if kind == nil {
		kind, err = r.newKind(cells)
		r.kinds[string(r.key)] = kind
	}
	r.last.next, r.last = kind, kind
	return kind, err
}

func (r *csvReader) newKind(cells []string) (*rowKind, error) {
	if len(r.kinds)*len(r.values) >= r.MaxSeries {
		return nil, fmt.Errorf("more than the limit of %d series; does a column differ in every row?", r.MaxSeries)
	}
	kind := &rowKind{targets: make([]target, len(r.values))}
	labels := map[string]string{}
	for _, at := range r.identity {
		kind.cells = append(kind.cells, strings.Clone(cells[at]))
		if err := r.checkLabel(at, cells[at]); err != nil {
			return nil, err
		}
		// A second column of one role tells rows apart too.
		if r.roles[at] <= roleLabel || r.column[r.roles[at]] != at {
			labels[table.LabelName(kept(r.Titles[at]))] = r.spelling(at, kept(cells[at]))
		}
	}
	for _, name := range []string{bench.LabelOS, bench.LabelArch} {
		labels[name] = strings.ToLower(labels[name]) // as recorded runs have them
	}
	key := history.Key{Config: bench.NewConfig(labels), Branch: kept(r.cell(cells, roleBranch))}
	// Anything but a number is no pull request.
	key.PullRequest, _ = strconv.Atoi(strings.TrimPrefix(r.cell(cells, rolePullRequest), "#"))
	kind.timeline = r.timelines.Get(key)
	return kind, nil
}

// kept copies a cell out of the reader's buffer, without the differences that nobody can see.
func kept(cell string) string {
	cell = strings.ReplaceAll(logs.WithoutEscapes(sheet.ValidText(cell)), "\u00a0", " ")
	return strings.Clone(norm.NFC.String(strings.Trim(cell, "\x00")))
}

type spellingKey struct {
	column int
	folded string
}

// spelling gives a label or a metric the letter case that it first had. Names of
// benchmarks can differ by case alone, so they stay as they are, with a warning.
func (r *csvReader) spelling(column int, cell string) string {
	key := spellingKey{column, strings.TrimSuffix(strings.ToLower(norm.NFKC.String(cell)), ".")}
	first, seen := r.spellings[key]
	switch {
	case !seen:
		r.spellings[key] = cell
	case first != cell && strings.EqualFold(first, cell) && column != r.column[roleBenchmark]:
		return first
	case first != cell:
		r.Warn(0, "%.100q and %.100q are spelt almost alike, but are kept apart", first, cell)
	}
	return cell
}

func (r *csvReader) runOf(t *history.Timeline, cells []string) (int32, error) {
	commit := r.cell(cells, roleCommit)
	if commit == "" && r.has(roleCommit) {
		return 0, fmt.Errorf("the row has a value, but its %.60q cell is empty", r.Titles[r.column[roleCommit]])
	}
	run, found := t.Find(commit)
	if !found {
		commit = kept(commit)
		run, found = t.Find(commit)
	}
	if !found {
		run = t.AddRun(r.runInfo(commit, cells))
	}
	if !r.has(roleCommit) || !r.has(roleTime) {
		return run, nil
	}
	date := r.cell(cells, roleTime)
	if t.Dates[run].Text == "" {
		t.Dates[run] = history.Date{Text: strings.Clone(date), Line: r.records.line}
	}
	if history.IsDuration(date, t.Dates[run].Text) {
		return 0, doubtError(fmt.Sprintf("the column %.60q looks like a duration, not a date", r.Titles[r.column[roleTime]]))
	}
	return run, nil
}

func (r *csvReader) runInfo(commit string, cells []string) bench.RunInfo {
	info := bench.RunInfo{Commit: bench.Commit{
		Hash: commit, Parent: kept(r.cell(cells, roleParent)), Subject: kept(r.cell(cells, roleSubject)),
	}}
	for at, role := range r.roles {
		if role != roleContext || cells[at] == "" {
			continue
		}
		if info.Context == nil {
			info.Context = bench.Context{}
		}
		info.Context[table.LabelName(kept(r.Titles[at]))] = kept(cells[at])
	}
	return info
}

func (r *csvReader) targetFor(cells []string, column valueColumn, inCell string) (target, error) {
	name, metric := r.names(cells, column)
	if name == "" {
		return target{}, errors.New("the row has a value, but names no benchmark")
	}
	given := kept(cmp.Or(inCell, column.unit, r.cell(cells, roleUnit)))
	if !r.wide {
		given = kept(cmp.Or(inCell, r.cell(cells, roleUnit), column.unit))
	}
	if logs.AllDigits(given) && given != "1" {
		return target{}, fmt.Errorf("%.40q is not a unit; put a value that holds %q in quotation marks", given, r.separator)
	}
	plain := norm.NFKC.String(given)
	if quantity.IsUnit(plain) { // full-width letters
		given = plain
	}
	if inCell != "" && !quantity.IsUnit(given) && inCell != r.cell(cells, roleUnit) {
		return target{}, fmt.Errorf("column %.60q: %.40q is not a number", r.Titles[column.index], cells[column.index])
	}
	if r.wide && !r.valuesNamed && given != column.unit && !quantity.IsUnit(given) && given != "" {
		return target{}, doubtError(fmt.Sprintf("it is not certain that %.40q is the unit of %.60q", given, column.name))
	}
	r.checkUnitStated(bench.Key{Benchmark: name, Metric: metric}, given != "")
	unit := quantity.NamedUnit(cmp.Or(metric, column.name), given)
	word := r.cell(cells, roleBetter)
	better, stated := table.ParseDirection(word)
	switch {
	case column.better != nil:
		unit = unit.Toward(*column.better)
	case stated:
		unit = unit.Toward(better)
	case word != "":
		return target{}, doubtError(fmt.Sprintf("direction %.40q is neither lower nor higher", word))
	}
	return target{unit: unit, inCell: inCell, measure: bench.Measure{
		Key:    bench.Key{Benchmark: name, Metric: cmp.Or(metric, unit.Metric), Unit: unit.Base},
		Better: unit.Better, Class: kept(r.cell(cells, roleClass)), Harness: kept(r.cell(cells, roleHarness)),
	}}, nil
}

func (r *csvReader) names(cells []string, column valueColumn) (name, metric string) {
	name = kept(r.cell(cells, roleBenchmark))
	metric = r.spelling(r.column[roleMetric], kept(r.cell(cells, roleMetric)))
	r.spelling(r.column[roleBenchmark], name)
	switch {
	case !r.has(roleBenchmark) && r.wide:
		return column.name, metric
	case !r.has(roleBenchmark):
		return metric, ""
	case r.wide:
		return name, sheet.JoinNames(" ", metric, column.name)
	}
	return name, metric
}

// checkUnitStated warns of a unit that is left out of some rows, as after merged cells.
func (r *csvReader) checkUnitStated(key bench.Key, stated bool) {
	first, seen := r.hasUnit[key]
	if !seen {
		r.hasUnit[key] = stated
	} else if first != stated {
		r.Warn(
			r.records.line,
			"only some rows of %.100q have a unit, so they form two series; fill in the empty cells",
			key.Benchmark,
		)
	}
}
