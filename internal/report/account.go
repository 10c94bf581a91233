package report

import (
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
)

// Account is what a report tells of one cause in one history. The detector's findings and alerts each give one.
type Account struct {
	History *bench.History
	// The cause is after Base, up to Head. Likeliest is one of the Candidates, the measured commits that could be it.
	Base, Likeliest, Head bench.Commit
	Candidates            int
	// Context is that of the first run at the new level, and Differences is how it differs from earlier ones.
	Context     bench.Context
	Differences []detect.ContextChange
	SuiteWide   bool
	Rows        []Row
}

// Row is one series' change in an Account.
type Row struct {
	bench.Measure
	bench.Change
	Verdict     bench.Verdict
	Noise, Note document.Text
	// Edge is the answer of the auto-filer's edge detector, where that ran.
	Edge document.Text

	// Series is nil where the history lacks the change's runs, and then so is what follows.
	Series *bench.Series
	// Run, Base, Head, From and To are runs of the history, as in detect.Change.
	Run, Base, Head, From, To int
	Overlay
}

// Overlay is what a chart draws over a series' points.
type Overlay struct {
	Levels []document.Level
	Marks  []document.Mark
}

// Account tells of the finding.
func (f Finding) Account(settings *config.Config) Account {
	account := Account{
		History:     f.History,
		Base:        f.History.Runs[f.Group.Base].Commit,
		Likeliest:   f.first().Commit,
		Head:        f.History.Runs[f.Group.Head].Commit,
		Candidates:  f.Group.Head - f.Group.Base,
		Context:     f.first().Context,
		Differences: f.Group.Context,
		SuiteWide:   f.Group.SuiteWide,
	}
	for _, c := range f.Changes {
		row := Row{
			Measure: f.series(c).Measure,
			Change:  bench.Change{Before: c.Before, After: c.After, Ratio: c.Ratio, Low: c.Low, High: c.High},
			Verdict: c.Verdict,
			Noise:   noiseWords(&f.Result.Series[c.Series]),
			Note:    f.note(c, settings),
			Series:  f.series(c),
			Run:     c.Run, Base: c.Base, Head: c.Head, From: c.From, To: c.To,
			Overlay: f.overlay(c.Series),
		}
		if settings.Detect.Rules.Autofiler {
			row.Edge = document.Plain(fmt.Sprint(c.Edge))
		}
		account.Rows = append(account.Rows, row)
	}
	return account
}

// Blocks is the whole account: the summary, the charts and the steps to reproduce it.
func (a Account) Blocks(options ChangeOptions) []document.Block {
	return slices.Concat(a.Summary(options), a.Charts(options), a.Repro(options))
}
