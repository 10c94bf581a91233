package store

import (
	"fmt"
	"path/filepath"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/testenv"
)

// Every recording reads the recent history.
func BenchmarkHistory(b *testing.B) {
	db := testenv.Must(Open(b.Context(), filepath.Join(b.TempDir(), "lab.db"), Create))
	defer db.Close()
	history := &bench.History{Config: linux, Series: make([]bench.Series, 200)}
	for run := range 50 {
		history.Runs = append(history.Runs, runOf(fmt.Sprintf("c%d<c%d", run+1, run)).RunInfo)
		for i := range history.Series {
			series := &history.Series[i]
			series.Measure, series.At, series.Values = timeOf(fmt.Sprint("Case", i)), append(series.At, int32(run)), append(series.Values, float64(100+i+run))
		}
	}
	project := db.Project("")
	testenv.Must(project.Import(b.Context(), []*bench.History{history}, "main", nil))
	for b.Loop() {
		if read := testenv.Must(project.History(b.Context(), linux, "", Selection{})); len(read.Series) != len(history.Series) {
			b.Fatalf("%d series came back", len(read.Series))
		}
	}
}
