package report

import (
	"fmt"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// AlertTitle is "[Perf] linux/arm64: regression in Parse and 2 more at 3f9a1c2b7d".
func AlertTitle(a *alert.Alert) string {
	where := a.Lead.Config.Title()
	if len(a.Configs) > 1 {
		where += " and " + text.Counted(len(a.Configs)-1, "other configuration")
	}
	if where != "" {
		where += ": "
	}
	// Forges refuse a title of more than 255 characters.
	const longestWhere, longestName = 80, 110
	what := shortened(seriesName(a.Lead.Measure).String(), longestName)
	if a.ChangeCount > 1 {
		what += fmt.Sprintf(" and %d more", a.ChangeCount-1)
	}
	commit := bench.ShortHash(a.Commit.Hash)
	return text.Line(fmt.Sprintf("[Perf] %s%s in %s at %s", shortened(where, longestWhere), a.Verdict, what, commit))
}

// shortened leaves out the middle of a long name, since names differ at either end.
func shortened(name string, most int) string {
	runes := []rune(name)
	if len(runes) <= most {
		return name
	}
	return string(runes[:most/2]) + "…" + string(runes[len(runes)-most/2:])
}

// LoadHistory gives a configuration's history, with at least the series asked for.
type LoadHistory func(bench.Config, []bench.Key) (*bench.History, error)

// AlertAccounts tells of an alert in each of its configurations, the lead change's first. The commits
// and figures are the alert's own, and the histories only supply the charts.
func AlertAccounts(a *alert.Alert, load LoadHistory) ([]Account, error) {
	var accounts []Account
	for _, config := range a.Configs {
		changes := a.ChangesIn(config)
		if len(changes) == 0 {
			continue
		}
		var keys []bench.Key
		for _, change := range changes {
			counts := bench.Key{Benchmark: change.Benchmark, Metric: bench.MetricInstructions, Unit: bench.Count}
			keys = append(keys, change.Key, counts)
		}
		history, err := load(config, keys)
		if err != nil {
			return nil, err
		}
		accounts = append(accounts, indexHistory(history).account(a, changes))
	}
	return accounts, nil
}

// indexedHistory finds a history's runs and series by name.
type indexedHistory struct {
	*bench.History
	runs   map[string]int
	series map[bench.Key]*bench.Series
}

func indexHistory(history *bench.History) indexedHistory {
	h := indexedHistory{history, map[string]int{}, map[bench.Key]*bench.Series{}}
	for i, run := range history.Runs {
		h.runs[run.Commit.Hash] = i
	}
	for i := range history.Series {
		h.series[history.Series[i].Key] = &history.Series[i]
	}
	return h
}

func (h indexedHistory) account(a *alert.Alert, changes []alert.Change) Account {
	span := changes[0].Span
	if changes[0].Config == a.Lead.Config {
		span = a.Span
	}
	account := Account{
		History: h.History, Base: h.commit(span.Good), Likeliest: span.Commit, Head: h.commit(span.Bad),
		SuiteWide: a.SuiteWide,
	}
	if span.Bad == span.Commit.Hash {
		account.Head = span.Commit
	}
	base, hasBase := h.runs[span.Good]
	head, hasHead := h.runs[span.Bad]
	if hasBase && hasHead {
		account.Candidates = head - base
	}
	first, measured := h.runs[changes[0].Estimate().Commit.Hash]
	if measured {
		account.Context = h.Runs[first].Context
	}
	for _, change := range changes {
		row := Row{Measure: change.Measure, Change: change.Change, Verdict: change.Verdict}
		row.Noise = noiseWords(&detect.Summary{Noise: change.Noise, Exact: change.Noise == 0})
		if a.Lead.Confirmed && !change.Confirmed {
			row.Note = document.Plain("unconfirmed")
		}
		h.place(&row, change)
		account.Rows = append(account.Rows, row)
	}
	return account
}

func (h indexedHistory) commit(hash string) bench.Commit {
	run, measured := h.runs[hash]
	if !measured {
		return bench.Commit{Hash: hash}
	}
	return h.Runs[run].Commit
}

// levelRuns is how far from an alert's commit its levels are drawn, since it does not know where they end.
const levelRuns = 30

// place finds a change in its series, if the history still has runs on both sides of it.
func (h indexedHistory) place(row *Row, change alert.Change) {
	estimate, series := change.Estimate(), h.series[change.Key]
	run, hasRun := h.runs[estimate.Commit.Hash]
	base, hasBase := h.runs[estimate.Good]
	head, hasHead := h.runs[estimate.Bad]
	if series == nil || !hasRun || !hasBase || !hasHead {
		return
	}
	split, end := series.Search(run), len(series.At)
	fixed, hasFix := h.runs[change.FixedBy.Hash]
	if hasFix && fixed > run {
		end = series.Search(fixed)
	}
	if split == 0 || split == end {
		return
	}
	row.Series, row.Run, row.Base, row.Head = series, run, base, head
	row.From = int(series.At[max(0, split-levelRuns)])
	row.To = int(series.At[min(end, split+levelRuns)-1])
	row.Levels = []document.Level{
		{From: row.From, To: int(series.At[split-1]), Value: estimate.Before},
		{From: run, To: row.To, Value: estimate.After},
	}
	label := MoveWords(change.Ratio, change.Before)
	row.Marks = []document.Mark{{Position: run, Earliest: base + 1, Latest: head, Verdict: change.Verdict, Label: label}}
}
