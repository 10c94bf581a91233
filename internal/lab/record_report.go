package lab

import (
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// These keep a suite-wide change or a large lab from flooding a CI log.
const (
	shownChanges = 30
	shownConfigs = 5
)

// Document tells whoever recorded a run what became of it, and what is new.
func (r *Recorded) Document(settings *config.Config) *report.Document {
	document := &report.Document{}
	document.Add(report.Say(r.headline(settings)), report.Say(r.verdict()))
	if len(r.OtherConfigs) > 0 {
		var names []report.Text
		for _, labels := range r.OtherConfigs[:min(len(r.OtherConfigs), shownConfigs)] {
			names = append(names, report.ConfigName(labels))
		}
		document.Add(report.Say("Other configurations have one: ", report.Separated(", ", names...), "."))
	}
	if len(r.Changes) > 0 {
		document.Add(r.changeBlocks(settings)...)
	}
	document.Add(NewsBlocks(r.Alerts, settings)...)
	if len(r.Renames) > 0 {
		var commands strings.Builder
		for _, rename := range r.Renames {
			guard := ""
			if strings.HasPrefix(rename.Old, "-") || strings.HasPrefix(rename.New, "-") {
				guard = "-- "
			}
			commands.WriteString("stepwatch rename " + guard + text.QuotePOSIX(rename.Old) + " " + text.QuotePOSIX(rename.New) + "\n")
		}
		document.Add(report.Say("A benchmark vanished as a similar one appeared. If it was renamed, join its history:"),
			report.Listing{Language: "sh", Content: commands.String()})
	}
	return document
}

func (r *Recorded) headline(settings *config.Config) report.Text {
	run, start := r.Run, "Recorded run "
	if run.Duplicate {
		start = "Nothing added: these results are already there as run "
	}
	line := report.Join(start, run.Number, ": ", report.Counted(run.ResultCount, "result"), " of ", report.CommitLink(settings, run.Commit.Hash))
	if run.Branch != "" && run.Branch != git.Detached {
		line = report.Join(line, " on ", report.Code(run.Branch))
	}
	line = report.Join(line, " for ", report.ConfigName(run.Config), ".")
	switch {
	case run.Hidden:
		return report.Join(line, " That run is hidden; 'stepwatch restore ", run.Number, "' puts it back.")
	case run.PullRequest != 0:
		return report.Join(line, " As a run of pull request ", run.PullRequest, " it stays out of the history.")
	case run.Dirty:
		return report.Join(line, " As a run of a dirty tree it stays out of the history.")
	case run.Branch == git.Detached:
		return report.Join(line, " The commit is on no branch, so it stays out of the history; --branch names one.")
	}
	return line
}

func (r *Recorded) verdict() report.Text {
	history := report.Join(report.Counted(r.Commits, "earlier commit"))
	if r.Against != "" {
		history = report.Join(history, " of ", report.Code(r.Against))
	}
	unjudged := report.Text{}
	if count := r.Run.ResultCount - r.Judged; count > 0 && r.Judged > 0 {
		unjudged = report.Join(" Too new to judge: ", report.Counted(count, "result"), ".")
	}
	counts := report.CountedChanges(func(verdict bench.Verdict) int {
		return len(slices.DeleteFunc(slices.Clone(r.Changes), func(c RecordedChange) bool { return c.Verdict != verdict }))
	})
	switch {
	case len(r.Changes) > 0:
		return report.Join(strings.Join(counts, " and "), " against ", history, ".", unjudged)
	case r.Judged > 0:
		return report.Join("No new change against ", history, ".", unjudged)
	}
	return report.Join("No history to judge by: a benchmark needs results at ", leastHistory, " earlier commits.")
}

func (r *Recorded) changeBlocks(settings *config.Config) []report.Block {
	table := report.NewTable("Benchmark", "Metric", ">Baseline", ">Test", ">Test/Base", "Verdict", "Since", "Evidence")
	for _, c := range r.Changes[:min(len(r.Changes), shownChanges)] {
		scale, evidence := c.Unit.ScaleFor(c.Before, c.After), report.Plain("this run alone")
		if c.Alert != 0 {
			evidence = report.Join("alert ", c.Alert)
		}
		if c.Tentative {
			evidence = report.Join(evidence, ", tentative")
		}
		table.Add(
			report.Code(c.Benchmark), report.Code(c.Metric), report.Plain(scale.Format(c.Before)), report.Plain(scale.Format(c.After)),
			report.RatioWithInterval(c.Ratio, c.Low, c.High), report.VerdictText(c.Verdict),
			report.CommitLink(settings, c.Commit.Hash), evidence,
		)
	}
	if more := len(r.Changes) - shownChanges; more > 0 {
		return []report.Block{table, report.Say("And ", more, " more; --format json lists all.")}
	}
	return []report.Block{table}
}

// NewsBlocks lists what happened to alerts.
func NewsBlocks(news []AlertNews, settings *config.Config) []report.Block {
	var list report.List
	for _, item := range news {
		line := report.Join("Alert ", item.Alert.Number, " ", item.Event.Kind)
		switch item.Event.Kind {
		case alert.EventOpened, alert.EventRelapsed:
			line = report.Join(line, " at ", report.CommitWithSubject(settings, item.Alert.Commit))
		case alert.EventRecovered:
			line = report.Join(line, " at ", report.CommitWithSubject(settings, item.Alert.FixedBy))
		}
		list.Items = append(list.Items, report.Join(line, ": ", item.Event.Note))
	}
	if len(news) == 0 {
		return nil
	}
	return []report.Block{list}
}
