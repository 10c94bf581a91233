package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/source"
	"stepwatch/internal/web/view"
)

// overviewRows is the length of each list on the overview.
const overviewRows = 6

type overviewPage struct {
	Tiles                 []tile
	Stopped               []option
	Alerts, Changes       []findingRow
	AlertsURL, ChangesURL string
	Starts                menu
	Movers                []mover
	Heat                  *heatMap
}

type mover struct {
	Name  name
	Move  move
	Share int
}

func (v *visit) overview() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	v.offerSamePage()
	body := &overviewPage{AlertsURL: v.link("/alerts"), ChangesURL: v.link("/changes"), Heat: v.heatMap()}
	open, err := v.project.Alerts(v.ctx, store.AlertFilter{States: []alert.State{alert.Open}})
	if err != nil {
		return err
	}
	slices.SortStableFunc(open, bySeverity)
	body.Alerts, err = v.alertRows(open[:min(len(open), overviewRows)])
	if err != nil {
		return err
	}
	findings := v.findings()
	body.Changes, err = v.findingRows(findings[:min(len(findings), max(0, overviewRows-len(open)-min(len(open), 1)))])
	if err != nil {
		return err
	}
	net, err := v.netChange(body)
	if err != nil {
		return err
	}
	stopped, err := source.Stopped(v.ctx, v.project, v.lines, time.Now())
	if err != nil {
		return err
	}
	for _, line := range stopped {
		body.Stopped = append(body.Stopped, option{Name: configTitle(line.Config), URL: v.linkOn(line, "/"), Note: "last result " + v.ago(line.Latest)})
	}
	body.Tiles = []tile{alertTile(open), net, v.sizeTile(), v.latestTile()}
	return v.show("overview", "Overview", body)
}

func alertTile(open []alert.Alert) tile {
	var counts []string
	for _, severity := range severities {
		if count := len(slices.DeleteFunc(slices.Clone(open), func(a alert.Alert) bool { return a.Severity != severity })); count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", severity))
		}
	}
	return tile{Name: "Open alerts", Value: strconv.Itoa(len(open)), Note: cmp.Or(joined(counts...), "nothing to triage")}
}

func (v *visit) sizeTile() tile {
	var notes []string
	for _, state := range []view.State{view.Noisy, view.Stopped} {
		if count := len(v.snapshot.Search(view.Query{State: state})); count > 0 {
			notes = append(notes, fmt.Sprint(count, " ", state))
		}
	}
	return tile{Name: "Series", Value: strconv.Itoa(len(v.snapshot.Series)), Note: joined(append(notes, text.Counted(len(v.snapshot.Runs), "commit"))...)}
}

func (v *visit) latestTile() tile {
	latest := v.snapshot.Runs[len(v.snapshot.Runs)-1]
	hash := bench.ShortHash(latest.Commit.Hash)
	if v.line.Latest.IsZero() {
		return tile{Name: "Latest run", Value: hash}
	}
	return tile{Name: "Latest run", Value: v.ago(v.line.Latest), Note: hash}
}

func (v *visit) netChange(body *overviewPage) (tile, error) {
	chosen, starts, err := v.Source.ChooseStart(v.ctx, v.project, v.snapshot, v.query.Get("since"))
	if err != nil {
		return tile{}, err
	}
	for _, s := range starts {
		body.Starts.add(s.Words, v.link("/", "since", s.Key), s == chosen)
	}
	net, err := v.snapshot.Since(v.ctx, chosen.Run)
	if err != nil {
		return tile{}, err
	}
	for _, moved := range net.Moved[:min(len(net.Moved), overviewRows)] {
		share := 100 * math.Min(1, moved.Size()) / math.Min(1, net.Moved[0].Size())
		body.Movers = append(body.Movers, mover{v.nameOf(v.snapshot.Series[moved.Series].Measure), newMove(moved.Verdict, moved.Ratio, moved.Before), max(3, int(share))})
	}
	figure := tile{Name: "Net change " + chosen.Words, Value: "none", Note: fmt.Sprintf("%d worse%s%d better", net.Worse, separator, net.Better)}
	if size := math.Abs(float64(net.Cost) - 1); net.Worse+net.Better > 0 && net.Cost.Known() {
		figure.Verdict = bench.Lower.Judge(1, float64(net.Cost))
		figure.Value = report.Percent(size) + map[bench.Verdict]string{bench.Regression: " worse", bench.Improvement: " better"}[figure.Verdict]
	}
	return figure, nil
}

type heatMap struct {
	Caption, Runs string
	Scale         template.HTML
	Rows          []heatRow
	Ticks         []string
}

type heatRow struct {
	Name  name
	Strip template.HTML
}

func (v *visit) heatMap() *heatMap {
	heat := v.snapshot.Heat
	runs := v.snapshot.Runs[heat.First:]
	if len(runs) < 2 {
		return nil
	}
	scale := document.HeatStrip{Title: "Three shades each way, divided at 10% and 30%"}
	for shade := -3; shade <= 3; shade++ {
		scale.Cells = append(scale.Cells, document.HeatCell{Shade: shade, Word: strconv.Itoa(shade)})
	}
	m := &heatMap{
		Scale:   template.HTML(`<span class="scale">` + scale.SVG() + `</span>`),
		Caption: fmt.Sprintf("The last %d runs, against each row's first level.", len(runs)),
		Ticks:   []string{runLabel(runs[0]), runLabel(runs[len(runs)-1])},
	}
	if len(heat.Rows) < len(v.snapshot.Series) {
		m.Caption += fmt.Sprintf(" These are the %d series that moved most.", len(heat.Rows))
	}
	words := make([]string, len(runs))
	for i, run := range runs {
		words[i] = runWords(run)
	}
	m.Runs = strings.Join(words, "\n")
	for _, row := range heat.Rows {
		measure := v.snapshot.Series[row.Series].Measure
		strip := document.HeatStrip{Title: "Ends at " + report.PercentChange(row.Cells[len(row.Cells)-1].Ratio), Cells: make([]document.HeatCell, len(runs))}
		for _, cell := range row.Cells {
			strip.Cells[cell.Column] = document.HeatCell{Shade: cell.Shade, Word: report.PercentChange(cell.Ratio)}
		}
		m.Rows = append(m.Rows, heatRow{v.nameOf(measure), template.HTML(strip.SVG())})
	}
	return m
}
