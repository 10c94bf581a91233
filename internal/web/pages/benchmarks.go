package pages

import (
	"html/template"
	"net/url"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/report"
	"stepwatch/internal/web/view"
)

const benchmarksPath = "/benchmarks"

type benchmarksPage struct {
	Words string
	// Kept is the part of the address that the form must not lose.
	Kept    url.Values
	Filters []filter
	Rows    []seriesRow
	Pager   pager
	// Index names the pack that a static site searches in.
	Index string
}

type filter struct {
	Name, Label, Chosen string
	Choices             []choice
}

type seriesRow struct {
	Name                name
	Sparkline           template.HTML
	Latest, Noise, When string
	Flags               []view.State
	Move                *move
}

var (
	stateChoices = []choice{
		{Name: "Any state"}, {Value: string(view.Regressed), Name: "Last regressed"}, {Value: string(view.Improved), Name: "Last improved"},
		{Value: string(view.Noisy), Name: "Noisy"}, {Value: string(view.Bimodal), Name: "Bimodal"}, {Value: string(view.Stopped), Name: "Stopped"},
	}
	orderChoices = []choice{
		{Name: "By name"}, {Value: string(view.ByRecent), Name: "Newest change"},
		{Value: string(view.ByChange), Name: "Largest change"}, {Value: string(view.ByNoise), Name: "Noisiest"},
	}
)

func (v *visit) benchmarks() (err error) {
	if err := v.openHistory(); err != nil {
		return err
	}
	metrics := []choice{{Name: "All metrics"}}
	for _, metric := range v.snapshot.Metrics {
		metrics = append(metrics, choice{Value: metric, Name: metric})
	}
	// A value that the form could not show would narrow the list unseen.
	filterBy := func(name, label string, choices []choice) filter {
		return filter{name, label, among(choices, v.query.Get(name)), choices}
	}
	metric := filterBy("metric", "Metric", metrics)
	state, order := filterBy("show", "State", stateChoices), filterBy("sort", "Order", orderChoices)
	body := &benchmarksPage{Words: v.query.Get("q"), Kept: url.Values{}, Filters: []filter{state, order}}
	if len(v.snapshot.Metrics) > 1 {
		body.Filters = []filter{metric, state, order}
	}
	pairs := []string{"q", body.Words}
	for _, shown := range body.Filters {
		pairs = append(pairs, shown.Name, shown.Chosen)
	}
	v.offerSamePage(pairs...)
	if v.site != nil {
		if body.Index, err = v.writeIndex(); err != nil {
			return err
		}
	} else {
		for scope := v.scope(v.line); len(scope) > 0; scope = scope[2:] {
			body.Kept.Set(scope[0], scope[1])
		}
	}
	query := view.Query{
		Words: body.Words, Metric: metric.Chosen, State: view.State(state.Chosen), Order: view.Order(order.Chosen),
	}
	found, pager := paginate(v, v.snapshot.Search(query), pairs...)
	body.Pager = pager
	body.Rows, err = v.seriesRows(found)
	if err != nil {
		return err
	}
	return v.show("benchmarks", "Benchmarks", body)
}

func (v *visit) seriesRows(indexes []int) ([]seriesRow, error) {
	filled, err := v.snapshot.With(v.ctx, indexes...)
	if err != nil {
		return nil, err
	}
	rows := make([]seriesRow, len(indexes))
	for i, index := range indexes {
		rows[i] = v.seriesRow(index, &filled.Series[index])
	}
	return rows, nil
}

func (v *visit) seriesRow(index int, series *bench.Series) seriesRow {
	row := seriesRow{
		Name: v.nameOf(series.Measure), Sparkline: sparkline(series, len(series.Values)),
		Latest: series.Unit.Format(series.Values[len(series.Values)-1]), Noise: noiseWords(&v.snapshot.Found.Series[index]),
	}
	for _, state := range v.snapshot.States(index) {
		if state != view.Regressed && state != view.Improved {
			row.Flags = append(row.Flags, state)
		}
	}
	if last := v.snapshot.LastChange(index); last != nil {
		row.Move, row.When = new(newMove(last.Verdict, last.Ratio, last.Before)), runLabel(v.snapshot.Runs[last.Run])
	}
	return row
}

func noiseWords(summary *detect.Summary) string {
	switch {
	case summary.Exact:
		return "exact"
	case !summary.Noise.Known():
		return "unknown"
	}
	return "±" + report.Percent(float64(summary.Noise))
}
