package format

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// kindOf finds what a row's identity columns stand for.
func (r *csvReader) kindOf(cells []string) (*rowKind, error) {
	kind := r.last.next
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
		if kind = r.kinds[string(r.key)]; kind == nil {
			if len(r.kinds)*len(r.values) >= MaxSeries {
				return nil, fmt.Errorf("more than the limit of %d series; does a column differ in every row?", MaxSeries)
			}
			kind = r.newKind(cells)
			r.kinds[string(r.key)] = kind
		}
	}
	r.last.next, r.last = kind, kind
	return kind, nil
}

func (r *csvReader) newKind(cells []string) *rowKind {
	kind := &rowKind{targets: make([]target, len(r.values))}
	labels := map[string]string{}
	for _, at := range r.identity {
		kind.cells = append(kind.cells, strings.Clone(cells[at]))
		if r.roles[at] == roleLabel {
			labels[labelName(kept(r.titles[at]))] = r.spelling(at, kept(cells[at]))
		}
	}
	for _, name := range []string{bench.LabelOS, bench.LabelArch} {
		labels[name] = strings.ToLower(labels[name]) // as recorded runs have them
	}
	pullRequest, _ := strconv.Atoi(strings.TrimPrefix(r.cell(cells, rolePullRequest), "#")) // anything else is no pull request
	kind.timeline = r.timelines.get(timelineKey{bench.NewConfig(labels), kept(r.cell(cells, roleBranch)), pullRequest})
	return kind
}

// kept copies a cell out of the reader's buffer, without the differences that nobody can see.
func kept(cell string) string {
	cell = strings.ReplaceAll(withoutEscapes(validText(cell)), "\u00a0", " ")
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
		r.warn(0, "%.100q and %.100q are spelt almost alike, but are kept apart", first, cell)
	}
	return cell
}

func (r *csvReader) runOf(t *timeline, cells []string) (int32, error) {
	commit := ""
	if r.runColumn >= 0 {
		if commit = cells[r.runColumn]; commit == "" {
			return 0, fmt.Errorf("the row has a value, but its %.60q cell is empty", r.titles[r.runColumn])
		}
	}
	run, found := t.find(commit)
	if !found {
		commit = kept(commit)
		run, found = t.find(commit)
	}
	if !found {
		info := bench.RunInfo{Commit: bench.Commit{Hash: commit, Parent: kept(r.cell(cells, roleParent)), Subject: kept(r.cell(cells, roleSubject))}}
		for at, role := range r.roles {
			if role == roleContext && cells[at] != "" {
				if info.Context == nil {
					info.Context = bench.Context{}
				}
				info.Context[labelName(r.titles[at])] = kept(cells[at])
			}
		}
		run = t.addRun(info)
	}
	if r.runColumn >= 0 && r.has(roleTime) && t.dates[run].text == "" {
		t.dates[run] = writtenDate{strings.Clone(r.cell(cells, roleTime)), r.records.line}
	}
	return run, nil
}

func (r *csvReader) targetFor(t *timeline, cells []string, column valueColumn, inCell string) (target, error) {
	name, metric := kept(r.cell(cells, roleBenchmark)), r.spelling(r.column[roleMetric], kept(r.cell(cells, roleMetric)))
	r.spelling(r.column[roleBenchmark], name)
	switch {
	case r.has(roleBenchmark) && r.wide:
		metric = joinNames(" ", metric, column.name)
	case r.wide:
		name = column.name
	case !r.has(roleBenchmark):
		name, metric = metric, ""
	}
	if name == "" {
		return target{}, fmt.Errorf("the row has a value, but names no benchmark")
	}
	given := kept(cmp.Or(inCell, r.cell(cells, roleUnit), column.unit))
	if allDigits(given) && given != "1" {
		return target{}, fmt.Errorf("%.40q is not a unit; put a value that holds %q in quotation marks", given, r.separator)
	}
	r.checkUnitStated(bench.Key{Benchmark: name, Metric: metric}, given != "")
	unit := namedUnit(cmp.Or(metric, column.name), given)
	if plain := norm.NFKC.String(given); plain != given && quantity.ParseUnit(plain).Known() { // full-width letters
		unit = quantity.ParseUnit(plain)
	}
	unit = r.rates.steady(name, metric, unit)
	if inCell != "" && !unit.Known() && inCell != "%" && inCell != r.cell(cells, roleUnit) {
		return target{}, fmt.Errorf("column %.60q: %.40q is not a number", r.titles[column.index], cells[column.index])
	}
	if word := r.cell(cells, roleBetter); word != "" {
		var ok bool
		if unit.Better, ok = parseDirection(word); !ok {
			return target{}, fmt.Errorf("direction %.40q is neither lower nor higher", word)
		}
	}
	return target{unit: unit, inCell: inCell, series: t.seriesFor(bench.Measure{
		Key:    bench.Key{Benchmark: name, Metric: cmp.Or(metric, unit.Metric), Unit: unit.Base},
		Better: unit.Better, Class: kept(r.cell(cells, roleClass)), Harness: kept(r.cell(cells, roleHarness)),
	})}, nil
}

// checkUnitStated warns of a unit that is left out of some rows, as after merged cells.
func (r *csvReader) checkUnitStated(key bench.Key, stated bool) {
	if first, seen := r.hasUnit[key]; !seen {
		r.hasUnit[key] = stated
	} else if first != stated {
		r.warn(r.records.line, "only some rows of %.100q have a unit, so they form two series; fill in the empty cells", key.Benchmark)
	}
}

func parseDirection(word string) (bench.Direction, bool) {
	switch strings.TrimSuffix(plainTitle(word), "isbetter") {
	case "lower", "low", "smaller", "less", "down", "min":
		return bench.Lower, true
	case "higher", "high", "bigger", "larger", "more", "up", "max":
		return bench.Higher, true
	case "1": // Otava's 1 and -1
		if strings.HasPrefix(word, "-") {
			return bench.Lower, true
		}
		return bench.Higher, true
	}
	return bench.Lower, false
}
