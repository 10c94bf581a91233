package view

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/stats"
)

const (
	heatRows = 32
	heatRuns = 120
	// heatBaseRuns is how many results make the level that a row is measured against.
	heatBaseRuns = 10
)

// Heat shows the series that moved most against the newest runs.
type Heat struct {
	// First is the run of the first column.
	First int
	Rows  []HeatRow
}

// HeatRow is one series of a Heat.
type HeatRow struct {
	Series int
	Cells  []HeatCell
}

// HeatCell is one result against the level at the start of its row.
type HeatCell struct {
	Column int
	Ratio  bench.Optional
	// Shade goes from -3, far better, to 3, far worse.
	Shade int
}

func (s *Snapshot) mapHeat() Heat {
	heat := Heat{First: max(0, len(s.Runs)-heatRuns)}
	moved, when := make([]float64, len(s.Series)), make([]float64, len(s.Series))
	for _, change := range s.Found.Changes {
		// What moved one benchmark says more of it than what moved the whole suite.
		size := change.Size()
		if s.Found.Groups[change.Group].SuiteWide {
			size /= 4
		}
		if change.Run > heat.First && size > moved[change.Series] {
			moved[change.Series], when[change.Series] = size, float64(len(s.Runs)-change.Run)
		}
	}
	var chosen []int
	for _, series := range descending(s.orders[ByName], moved) {
		recent := s.Series[series].Search(heat.First) < len(s.Series[series].At)
		if len(chosen) < heatRows && recent && !s.Found.Series[series].Ignore {
			chosen = append(chosen, series)
		}
	}
	// In the order of their largest steps, benchmarks with one cause form one block.
	for _, series := range descending(chosen, when) {
		heat.Rows = append(heat.Rows, s.heatRow(series, heat.First))
	}
	return heat
}

func (s *Snapshot) heatRow(index, first int) HeatRow {
	series, summary := &s.Series[index], &s.Found.Series[index]
	start := series.Search(first)
	end := min(len(series.At), start+heatBaseRuns)
	for _, level := range summary.Levels {
		if at := series.Search(level.From); at > start {
			end = min(end, at)
		}
	}
	base := stats.Median(series.Values[start:end])
	row := HeatRow{Series: index}
	for i := start; i < len(series.At); i++ {
		cell := HeatCell{Column: int(series.At[i]) - first, Ratio: 1}
		if value := series.Values[i]; value != base {
			move := bench.NewChange(base, value)
			cell.Ratio, cell.Shade = move.Ratio, shade(move.Size(), summary)
			if move.Cost(series.Better) < 0 {
				cell.Shade = -cell.Shade
			}
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

// shade leaves uncoloured what is within the threshold, or within twice the noise.
func shade(size float64, summary *detect.Summary) int {
	switch {
	case !summary.Counts(size) || size < 2*float64(summary.Noise):
		return 0
	case size < math.Log(1.1):
		return 1
	case size < math.Log(1.3):
		return 2
	}
	return 3
}
