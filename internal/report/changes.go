package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

// Detection is what was found in one settled history, and the part of it that a reader asked for.
type Detection struct {
	History *bench.History
	Result  *detect.Result
	// Wanted picks the series to show. Nil shows all.
	Wanted func(*bench.Series) bool
	// Since, if set, is the run after which changes are shown, with the net change from it.
	Since *int
}

func (d *Detection) shows(series int) bool {
	return d.Wanted == nil || d.Wanted(&d.History.Series[series])
}

// shown lists the series that the reader asked for, by name.
func (d *Detection) shown() []int {
	var shown []int
	for i := range d.History.Series {
		if d.shows(i) {
			shown = append(shown, i)
		}
	}
	slices.SortFunc(shown, func(a, b int) int {
		x, y := &d.History.Series[a], &d.History.Series[b]
		return cmp.Or(cmp.Compare(x.Benchmark, y.Benchmark), cmp.Compare(x.Metric, y.Metric), cmp.Compare(x.Unit, y.Unit))
	})
	return shown
}

func (d *Detection) hash(run int) string { return d.History.Runs[run].Commit.Hash }

// Finding is the shown changes of one group.
type Finding struct {
	*Detection
	Group   *detect.Group
	Changes []*detect.Change
}

// Finding gathers the changes of one of the result's groups, of which none may be shown.
func (d *Detection) Finding(group *detect.Group) Finding {
	finding := Finding{Detection: d, Group: group}
	for _, index := range group.Changes {
		change := &d.Result.Changes[index]
		if d.shows(change.Series) && (d.Since == nil || change.Run > *d.Since) {
			finding.Changes = append(finding.Changes, change)
		}
	}
	return finding
}

// Findings lists the groups with something to show, newest first.
func Findings(detections []*Detection) []Finding {
	var findings []Finding
	for _, d := range detections {
		for i := range slices.Backward(d.Result.Groups) {
			finding := d.Finding(&d.Result.Groups[i])
			if len(finding.Changes) > 0 {
				findings = append(findings, finding)
			}
		}
	}
	if len(detections) > 1 { // within one history, its own order outranks dates
		slices.SortStableFunc(findings, func(a, b Finding) int { return b.first().Date().Compare(a.first().Date()) })
	}
	return findings
}

func (f Finding) first() bench.RunInfo { return f.History.Runs[f.Group.Run] }

func (f Finding) series(change *detect.Change) *bench.Series { return &f.History.Series[change.Series] }

// Title is "[Perf] linux/arm64: 7 regressions on 2024-02-25".
func (f Finding) Title() string {
	where := f.History.Config.Title()
	if where != "" {
		where += ": "
	}
	when := "at " + bench.ShortHash(f.first().Commit.Hash)
	if date := RunDate(f.first()); date != "" {
		when = "on " + date
	}
	return fmt.Sprintf("[Perf] %s%s %s", where, TallyOf(f), when)
}

// ChangeOptions shape a report of changes.
type ChangeOptions struct {
	// Settings give links, suites and the rules in use. They must not be nil.
	Settings *config.Config
	// HistoryLink, if set, gives the address of a series' history in place of the settings' template.
	HistoryLink func(bench.Config, bench.Measure) string
	// Upload, if set, stores a chart and returns its address, or "" if it cannot.
	Upload func(name, svg string) string
	// Explain adds the detector's reasons.
	Explain bool
	// All gives every finding in full, and not only the newest.
	All bool
	// Brief leaves older findings to the overview, as suits a terminal, which cannot fold them away.
	Brief bool

	// anchor names the section of the finding at hand, in a report of several.
	anchor string
}

const (
	// mostCharts keeps a finding of a thousand benchmarks readable.
	mostCharts = 6
	// detailedFindings is how many of the newest findings get charts and steps to reproduce.
	detailedFindings = 10
)

// Changes is the report on one or more histories.
func Changes(detections []*Detection, options ChangeOptions) *document.Document {
	findings := Findings(detections)
	doc := &document.Document{Title: "Performance report: " + TallyOf(findings...).String()}
	for _, d := range detections {
		doc.Add(document.Paragraph{Text: d.extent()})
		doc.Add(d.sensitivity(options)...)
	}
	if len(findings) > 1 {
		doc.Add(overview(findings, len(detections) > 1, options))
	}
	newest, older := findings, findings[:0]
	if len(findings) > detailedFindings && !options.All {
		newest, older = findings[:detailedFindings], findings[detailedFindings:]
	}
	for _, d := range detections {
		doc.Add(d.netChange(options)...)
	}
	for i, finding := range newest {
		options.anchor = findingAnchor(i)
		doc.Add(document.Heading{Level: 1, Text: document.Plain(finding.Title())})
		doc.Add(finding.Account(options.Settings).Blocks(options)...)
	}
	if len(older) > 0 {
		doc.Add(document.Heading{Level: 1, Text: document.Plain(text.Counted(len(older), "older finding"))},
			document.Say("They are in the table at the top. ", document.Code("--all"), " gives each in full, and ", document.Code("--filter"), " picks those of some benchmarks."))
	}
	for i, finding := range older {
		options.anchor = findingAnchor(len(newest) + i)
		if !options.Brief {
			summary := finding.Account(options.Settings).Summary(options)
			doc.Add(document.Details{Summary: document.Plain(finding.Title()), Blocks: summary})
		}
	}
	for _, d := range detections {
		doc.Add(d.bimodal(options)...)
		if options.Explain {
			doc.Add(d.reasons(options)...)
		}
	}
	doc.Add(DocsLinks(options.Settings)...)
	return doc
}

// fewRuns is the length of history below which a reader should not take silence for health.
const fewRuns = 5

func (d *Detection) extent() document.Text {
	runs, benchmarks := d.History.Runs, map[string]bool{}
	for i := range d.History.Series {
		if d.shows(i) {
			benchmarks[d.History.Series[i].Benchmark] = true
		}
	}
	words := document.Plainf("%s over %s", text.Counted(len(benchmarks), "benchmark"), text.Counted(len(runs), "commit"))
	if len(runs) > 0 && RunDate(runs[0]) != "" && RunDate(runs[len(runs)-1]) != "" {
		words = document.Join(words, ", ", strings.Join(slices.Compact([]string{RunDate(runs[0]), RunDate(runs[len(runs)-1])}), " to "))
	}
	words = document.Join(words, d.configSuffix(), ".")
	if len(runs) < fewRuns {
		words = document.Join(words, " That is too short a history to show a change in a noisy metric.")
	}
	return words
}

// sensitivity says how much the report's silence about a benchmark is worth.
func (d *Detection) sensitivity(options ChangeOptions) []document.Block {
	p := policy.Of(options.Settings)
	var series []VisibleChange
	for i := range d.Result.Series {
		summary := &d.Result.Series[i]
		if d.shows(i) && !summary.Ignore && summary.Detectable.Known() {
			series = append(series, VisibleChange{d.History.Series[i].Key, float64(summary.Detectable)})
		}
	}
	if len(series) == 0 || len(d.History.Runs) < fewRuns || p.Rules.Autofiler {
		return nil
	}
	sentence := NewSensitivity(series, p).Sentence("Ten runs would show a step of", "benchmark")
	return []document.Block{document.Say(sentence)}
}

func (d *Detection) configSuffix() document.Text {
	if d.History.Config == "" {
		return nil
	}
	return document.Join(" on ", document.Code(d.History.Config.Title()))
}
