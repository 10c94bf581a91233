package pages

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/report"
)

const heldWords = "held back, and not reported"

type nearbyRow struct {
	Move move
	Name name
	// Why says how the shift bears on the commit, and Cause is the commit that it is reported at, if it is.
	Why   string
	Cause option
}

// markedShift is what a chart marks: a change, or a shift that was held back and so has no group.
type markedShift struct {
	*detect.Shift
	series int
	group  *detect.Group
}

// shiftLink leads to the list that has a shift, on the page of the commit at which it was first seen.
func (v *visit) shiftLink(shift markedShift) string {
	_, hasFinding := v.findingAt(shift.Run)
	if hasFinding && (shift.group == nil || shift.group.Run != shift.Run) {
		return v.commitLink(shift.Run, "show", showNearby)
	}
	return v.commitLink(shift.Run)
}

func (v *visit) shiftOf(change *detect.Change) markedShift {
	return markedShift{&change.Shift, change.Series, &v.snapshot.Found.Groups[change.Group]}
}

// shiftsOf lists a series' changes and the shifts that were held back, oldest first.
func (v *visit) shiftsOf(series int) []markedShift {
	found := v.snapshot.Found
	var shifts []markedShift
	for _, index := range found.Series[series].Changes {
		shifts = append(shifts, v.shiftOf(&found.Changes[index]))
	}
	for i := range found.Series[series].Held {
		shifts = append(shifts, markedShift{Shift: &found.Series[series].Held[i], series: series})
	}
	slices.SortFunc(shifts, func(a, b markedShift) int { return a.Run - b.Run })
	return shifts
}

// nearbyShifts are what charts mark at a run, and then the changes whose range of causes includes it.
func (v *visit) nearbyShifts(run int) []markedShift {
	var here, around []markedShift
	for series := range v.snapshot.Series {
		for _, shift := range v.shiftsOf(series) {
			switch {
			case shift.group != nil && shift.group.Run == run:
			case shift.Run == run:
				here = append(here, shift)
			case shift.group != nil && shift.Base < run && run <= shift.Head:
				around = append(around, shift)
			}
		}
	}
	worstFirst := func(a, b markedShift) int { return report.WorstFirst(a.Verdict, b.Verdict, a.Size(), b.Size()) }
	slices.SortStableFunc(here, worstFirst)
	slices.SortStableFunc(around, worstFirst)
	return append(here, around...)
}

func (shift markedShift) move() move {
	if shift.group == nil {
		return newMove(heldBack, shift.Ratio, shift.Before)
	}
	return newMove(shift.Verdict, shift.Ratio, shift.Before)
}

func (v *visit) nearbyRows(run int, shifts []markedShift) []nearbyRow {
	var rows []nearbyRow
	for _, shift := range shifts {
		row := nearbyRow{Move: shift.move(), Name: v.nameOf(v.snapshot.Series[shift.series].Measure), Why: heldWords}
		if shift.group != nil {
			cause := shift.group.Run
			row.Cause = option{Name: bench.ShortHash(v.snapshot.Runs[cause].Commit.Hash), URL: v.commitLink(cause)}
			row.Why = "likelier at"
			if shift.Run == run {
				row.Why = "first seen here, reported at"
			}
		}
		rows = append(rows, row)
	}
	return rows
}
