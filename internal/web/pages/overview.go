package pages

import (
	"fmt"
	"html/template"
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
	start, net, err := v.netSince(&body.Starts, "/")
	if err != nil {
		return err
	}
	body.Movers = v.movers(largestMoves(net, overviewRows), net)
	stopped, err := source.Stopped(v.ctx, v.project, v.lines, time.Now())
	if err != nil {
		return err
	}
	for _, line := range stopped {
		body.Stopped = append(body.Stopped, option{Name: configTitle(line.Config), URL: v.linkOn(line, "/"), Note: "last result " + v.ago(line.Latest)})
	}
	body.Tiles = []tile{v.alertTile(open), v.netTile(start, net), v.sizeTile(), v.latestTile()}
	return v.show("overview", "Overview", body)
}

func (v *visit) alertTile(open []alert.Alert) tile {
	figure := tile{Name: "Open alerts", Value: strconv.Itoa(len(open)), URL: v.link("/alerts")}
	counts := map[alert.Severity]int{}
	for _, stored := range open {
		counts[stored.Severity]++
	}
	for _, severity := range severities {
		if counts[severity] > 0 {
			address := v.link("/alerts", "show", string(severity))
			figure.Tally = append(figure.Tally, count{Words: fmt.Sprint(counts[severity], " ", severity), URL: address})
		}
	}
	if len(open) == 0 {
		figure.Note = "nothing to triage"
	}
	return figure
}

func (v *visit) sizeTile() tile {
	figure := tile{
		Name: "Series", Value: strconv.Itoa(len(v.snapshot.Series)), URL: v.link(benchmarksPath),
		Note: text.Counted(len(v.snapshot.Runs), "commit"),
	}
	for _, state := range []view.State{view.Noisy, view.Stopped} {
		found := len(v.snapshot.Search(view.Query{State: state}))
		if found > 0 {
			address := v.link(benchmarksPath, "show", string(state))
			figure.Tally = append(figure.Tally, count{Words: fmt.Sprint(found, " ", state), URL: address})
		}
	}
	return figure
}

func (v *visit) latestTile() tile {
	last := len(v.snapshot.Runs) - 1
	hash := bench.ShortHash(v.snapshot.Runs[last].Commit.Hash)
	if v.line.Latest.IsZero() {
		return tile{Name: "Latest run", Value: hash, URL: v.commitLink(last)}
	}
	return tile{Name: "Latest run", Value: v.ago(v.line.Latest), URL: v.commitLink(last), Note: hash}
}

// netSince is the net change from the start that the address names. It offers the other starts, on the page at path.
func (v *visit) netSince(offer *menu, path string, pairs ...string) (source.Start, *view.NetChange, error) {
	chosen, starts, err := v.Source.ChooseStart(v.ctx, v.project, v.snapshot, v.query.Get("since"))
	if err != nil {
		return source.Start{}, nil, err
	}
	for _, s := range starts {
		offer.add(s.Words, v.link(path, append([]string{"since", s.Key}, pairs...)...), s == chosen)
	}
	net, err := v.snapshot.Since(v.ctx, chosen.Run)
	return chosen, net, err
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
