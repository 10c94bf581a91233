package report

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// ChangesJSON is what `detect --format json` prints. Outside scripts rely on it.
type ChangesJSON struct {
	Changes      []changeRow      `json:"changes"`
	Groups       []groupRow       `json:"groups"`
	Shifts       []shiftRow       `json:"shifts"`
	Bimodal      []bimodalRow     `json:"bimodal"`
	Net          []netRow         `json:"net,omitempty"`
	Explanations []explanationRow `json:"explanations,omitempty"`
}

type seriesRow struct {
	bench.Key
	Better bench.Direction   `json:"better"`
	Config map[string]string `json:"config,omitempty"`
}

type moveRow struct {
	bench.Change
	Verdict bench.Verdict `json:"verdict"`
}

// placeRow names the first commit at the new level. The cause lies after Base, up to Head.
type placeRow struct {
	Commit string `json:"commit"`
	Base   string `json:"base"`
	Head   string `json:"head"`
	Group  int    `json:"group"`
}

type changeRow struct {
	seriesRow
	placeRow
	moveRow
	Kind       detect.Kind    `json:"kind"`
	Confidence bench.Optional `json:"confidence"`
	Noise      bench.Optional `json:"noise"`
	UndoneBy   string         `json:"undone_by,omitempty"`
	Undoes     string         `json:"undoes,omitempty"`
	Edge       *bool          `json:"edge_detector,omitempty"`
}

// shiftRow is a move that is real but no news.
type shiftRow struct {
	seriesRow
	Commit string `json:"commit"`
	moveRow
}

type groupRow struct {
	placeRow
	Title     string                 `json:"title"`
	SuiteWide bool                   `json:"suite_wide"`
	Context   []detect.ContextChange `json:"context,omitempty"`
}

type bimodalRow struct {
	seriesRow
	*detect.Modes
}

type netRow struct {
	seriesRow
	moveRow
	Since  string         `json:"since"`
	Steps  []string       `json:"steps"`
	Shifts []string       `json:"shifts"`
	Creep  bench.Optional `json:"creep"`
}

type explanationRow struct {
	seriesRow
	Reasons []string `json:"reasons"`
}

// seriesRows returns a function that describes the history's series, sharing one map of labels.
func (d *Detection) seriesRows() func(int) seriesRow {
	labels := d.History.Config.Labels()
	return func(index int) seriesRow {
		return seriesRow{d.History.Series[index].Key, d.History.Series[index].Better, labels}
	}
}

// NewChangesJSON lists the changes oldest first, and numbers their groups from 1.
func NewChangesJSON(detections []*Detection, options ChangeOptions) *ChangesJSON {
	out := &ChangesJSON{Changes: []changeRow{}, Groups: []groupRow{}, Shifts: []shiftRow{}, Bimodal: []bimodalRow{}}
	for _, finding := range slices.Backward(Findings(detections)) {
		out.addFinding(finding, options)
	}
	for _, d := range detections {
		out.addSeries(d, options)
		out.addNets(d)
	}
	return out
}

func (out *ChangesJSON) addSeries(d *Detection, options ChangeOptions) {
	describe := d.seriesRows()
	for _, index := range d.shown() {
		summary := &d.Result.Series[index]
		for _, held := range summary.Held {
			if d.Since == nil || held.Run > *d.Since {
				row := shiftRow{describe(index), d.hash(held.Run), moveRow{held.Change, held.Verdict}}
				out.Shifts = append(out.Shifts, row)
			}
		}
		if summary.Modes != nil {
			out.Bimodal = append(out.Bimodal, bimodalRow{describe(index), summary.Modes})
		}
		if options.Explain {
			out.Explanations = append(out.Explanations, explanationRow{describe(index), d.explain(index, options)})
		}
	}
}

func (out *ChangesJSON) addNets(d *Detection) {
	describe := d.seriesRows()
	for _, net := range d.nets() {
		row := netRow{
			seriesRow: describe(net.Series), moveRow: moveRow{net.Change, net.Verdict},
			Since: d.hash(*d.Since), Steps: []string{}, Shifts: []string{}, Creep: net.Creep,
		}
		for _, index := range net.Steps {
			row.Steps = append(row.Steps, d.hash(d.Result.Changes[index].Run))
		}
		for _, held := range net.Held {
			row.Shifts = append(row.Shifts, d.hash(held.Run))
		}
		out.Net = append(out.Net, row)
	}
}

func (out *ChangesJSON) addFinding(f Finding, options ChangeOptions) {
	number, describe := len(out.Groups)+1, f.seriesRows()
	place := func(run, base, head int) placeRow { return placeRow{f.hash(run), f.hash(base), f.hash(head), number} }
	linked := func(other int) string {
		if other == detect.NoChange {
			return ""
		}
		return f.hash(f.Result.Changes[other].Run)
	}
	out.Groups = append(out.Groups, groupRow{place(f.Group.Run, f.Group.Base, f.Group.Head), f.Title(), f.Group.SuiteWide, f.Group.Context})
	for _, c := range f.Changes {
		row := changeRow{
			seriesRow: describe(c.Series), placeRow: place(c.Run, c.Base, c.Head),
			moveRow: moveRow{c.Change, c.Verdict},
			Kind:    c.Kind, Confidence: bench.Optional(c.Confidence), Noise: f.Result.Series[c.Series].Noise,
			UndoneBy: linked(c.UndoneBy), Undoes: linked(c.Undoes),
		}
		if options.Settings.Detect.Rules.Autofiler {
			row.Edge = &c.Edge
		}
		out.Changes = append(out.Changes, row)
	}
}

// NoiseJSON is what `noise --format json` prints.
type NoiseJSON struct {
	Series []noiseRow `json:"series"`
}

type noiseRow struct {
	seriesRow
	Runs       int            `json:"runs"`
	Noise      bench.Optional `json:"noise"`
	OwnNoise   bench.Optional `json:"own_noise"`
	Detectable bench.Optional `json:"smallest_change"`
	Exact      bool           `json:"exact"`
	Bimodal    bool           `json:"bimodal"`
	Stopped    bool           `json:"stopped"`
	Missed     int            `json:"missed"`
}

// NewNoiseJSON lists the series by name.
func NewNoiseJSON(detections []*Detection) *NoiseJSON {
	out := &NoiseJSON{Series: []noiseRow{}}
	for _, d := range detections {
		describe := d.seriesRows()
		for _, index := range d.shown() {
			s := &d.Result.Series[index]
			out.Series = append(out.Series, noiseRow{describe(index), len(d.History.Series[index].At),
				s.Noise, s.OwnNoise, s.Detectable, s.Exact, s.Modes != nil, s.Stale, s.Missed})
		}
	}
	return out
}
