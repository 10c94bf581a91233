package csvfile

import (
	"slices"

	"stepwatch/internal/format/table"
)

// isSummary recognises a row that sums up others. Its name alone proves nothing, since a benchmark may be
// called "sum": the row must also lack what a result has, or hold that statistic of the rows above it.
func (r *csvReader) isSummary(cells []string, column valueColumn, figure csvFigure) bool {
	if r.column[roleCommit] == 0 || r.isIncomplete(cells) {
		if _, isStatistic := table.StatisticNamed(cells[0]); isStatistic {
			r.Warn(r.records.line, "left out the row %q, which sums up the others", cells[0])
			return true
		}
	}
	name := r.cell(cells, roleBenchmark)
	named, isStatistic := table.StatisticNamed(name)
	if !isStatistic {
		return false
	}
	// The first row of a name decides for the rest, so that no series is read in part.
	isSummary, decided := r.summaries[table.PlainTitle(name)]
	if decided {
		return isSummary
	}
	isSummary = r.followsFromRowsAbove(named, cells, column, figure)
	r.summaries[table.PlainTitle(name)] = isSummary
	if isSummary {
		r.Warn(r.records.line, "left out %q, which sums up the rows above it; rename it if it is a benchmark", name)
	} else if !named.IsOperation {
		r.Warn(r.records.line, "took %q for a benchmark, since it does not sum up the rows above it", name)
	}
	return isSummary
}

// isIncomplete reports whether a row lacks the benchmark, commit or unit that the table has a column for.
func (r *csvReader) isIncomplete(cells []string) bool {
	return slices.ContainsFunc([]role{roleBenchmark, roleCommit, roleUnit}, func(needed role) bool {
		return r.column[needed] > 0 && cells[r.column[needed]] == ""
	})
}

func (r *csvReader) followsFromRowsAbove(
	named table.Statistic, cells []string, column valueColumn, figure csvFigure,
) bool {
	to, err := r.targetFor(cells, column, figure.unit)
	if err != nil {
		return false // reading the row as a result reports it
	}
	var above []float64
	for _, timeline := range r.timelines.List {
		above = append(above, timeline.ValuesOf(to.measure.Metric, to.measure.Unit)...)
	}
	lastDigit := table.LastDigit(cells[column.index])
	return named.Gives(above, to.unit.Scale(figure.value), to.unit.Scale(lastDigit))
}
