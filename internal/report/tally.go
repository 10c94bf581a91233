package report

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// Tally counts changes by their verdict.
type Tally map[bench.Verdict]int

// Count is one part of a Tally.
type Count struct {
	Verdict bench.Verdict
	// Words are "7 regressions".
	Words string
}

// TallyOf counts the changes of some findings.
func TallyOf(findings ...Finding) Tally {
	tally := Tally{}
	for _, finding := range findings {
		for _, change := range finding.Changes {
			tally[change.Verdict]++
		}
	}
	return tally
}

// Counts has the regressions first, and leaves out a verdict that has no change.
func (t Tally) Counts() []Count {
	var counts []Count
	for _, verdict := range []bench.Verdict{bench.Regression, bench.Improvement} {
		if t[verdict] > 0 {
			counts = append(counts, Count{verdict, text.Counted(t[verdict], string(verdict))})
		}
	}
	return counts
}

// String is "7 regressions and 1 improvement".
func (t Tally) String() string {
	return cmp.Or(strings.Join(CountedChanges(func(v bench.Verdict) int { return t[v] }), " and "), "no changes")
}

// jumping leads from each count to its rows, in the section of the report that has an anchor.
func (t Tally) jumping(anchor string) document.Text {
	var parts []document.Text
	for _, count := range t.Counts() {
		parts = append(parts, document.Plain(count.Words).JumpTo(rowsAnchor(anchor, count.Verdict)))
	}
	return document.Separated(" and ", parts...)
}

func rowsAnchor(section string, verdict bench.Verdict) string {
	if section == "" {
		return ""
	}
	return section + "-" + string(verdict) + "s"
}

// CountedChanges is "7 regressions" and "1 improvement", without a verdict that has none.
func CountedChanges(count func(bench.Verdict) int) (parts []string) {
	tally := Tally{bench.Regression: count(bench.Regression), bench.Improvement: count(bench.Improvement)}
	for _, counted := range tally.Counts() {
		parts = append(parts, counted.Words)
	}
	return parts
}

// WorstFirst orders changes: regressions before all else, and then the largest first.
func WorstFirst(a, b bench.Verdict, sizeA, sizeB float64) int {
	switch {
	case a == bench.Regression && b != bench.Regression:
		return -1
	case b == bench.Regression && a != bench.Regression:
		return 1
	}
	return cmp.Compare(sizeB, sizeA)
}

func worstChangeFirst(a, b *detect.Change) int {
	return WorstFirst(a.Verdict, b.Verdict, a.Size(), b.Size())
}

func worstRowFirst(a, b Row) int { return WorstFirst(a.Verdict, b.Verdict, a.Size(), b.Size()) }

// Ranked lists the finding's changes, the worst first.
func (f Finding) Ranked() []*detect.Change {
	return slices.SortedStableFunc(slices.Values(f.Changes), worstChangeFirst)
}

// Extremes are the finding's largest regression and then its largest improvement, or the one that it has.
func (f Finding) Extremes() []*detect.Change {
	return slices.CompactFunc(f.Ranked(), func(a, b *detect.Change) bool { return a.Verdict == b.Verdict })
}
