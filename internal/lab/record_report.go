package lab

import (
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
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
func (r *Recorded) Document(settings *config.Config) *document.Document {
	doc := &document.Document{}
	doc.Add(document.Say(r.headline(settings)), document.Say(r.verdict()))
	if len(r.OtherConfigs) > 0 {
		var names []document.Text
		for _, labels := range r.OtherConfigs[:min(len(r.OtherConfigs), shownConfigs)] {
			names = append(names, report.ConfigName(labels))
		}
		doc.Add(document.Say("Other configurations have one: ", document.Separated(", ", names...), "."))
	}
	if len(r.Changes) > 0 {
		doc.Add(r.changeBlocks(settings)...)
	}
	if coverage := r.coverage(); r.Judged > 0 && len(coverage) > 0 {
		doc.Add(document.Say(coverage))
	}
	doc.Add(NewsBlocks(r.Alerts, settings)...)
	if len(r.Renames) > 0 {
		var commands strings.Builder
		for _, rename := range r.Renames {
			guard := ""
			if strings.HasPrefix(rename.Old, "-") || strings.HasPrefix(rename.New, "-") {
				guard = "-- "
			}
			commands.WriteString("stepwatch rename " + guard + text.QuotePOSIX(rename.Old) + " " + text.QuotePOSIX(rename.New) + "\n")
		}
		doc.Add(document.Say("A benchmark vanished as a similar one appeared. If it was renamed, join its history:"),
			document.Listing{Language: "sh", Content: commands.String()})
	}
	return doc
}

func (r *Recorded) headline(settings *config.Config) document.Text {
	run, start := r.Run, "Recorded run "
	if run.Duplicate {
		start = "Nothing added: these results are already there as run "
	}
	line := document.Join(start, run.Number, ": ", text.Counted(run.ResultCount, "result"), " of ", report.CommitLink(settings, run.Commit.Hash))
	if run.Branch != "" && run.Branch != git.Detached {
		line = document.Join(line, " on ", document.Code(run.Branch))
	}
	line = document.Join(line, " for ", report.ConfigName(run.Config), ".")
	switch {
	case run.Hidden:
		return document.Join(line, " That run is hidden; 'stepwatch restore ", run.Number, "' puts it back.")
	case run.PullRequest != 0:
		return document.Join(line, " As a run of pull request ", run.PullRequest, " it stays out of the history.")
	case run.Dirty:
		return document.Join(line, " As a run of a dirty tree it stays out of the history.")
	case run.Branch == git.Detached:
		return document.Join(line, " The commit is on no branch, so it stays out of the history; --branch names one.")
	}
	return line
}

// verdict says what changed, and which benchmarks failed, vanished or appeared.
func (r *Recorded) verdict() document.Text {
	var failed []string
	for _, failure := range r.Failures {
		failed = append(failed, failure.Benchmark)
	}
	named := func(lead string, names []string) document.Text {
		if len(names) == 0 {
			return nil
		}
		return document.Join(lead, ": ", document.Code(text.FirstFew(names)), ".")
	}
	return document.Separated(" ", r.tally(),
		named("No usable result", slices.Compact(failed)), named("Vanished", r.Vanished), named("Appeared", r.Appeared))
}

// coverage says what the verdict could have seen.
func (r *Recorded) coverage() document.Text {
	var sentences []document.Text
	if r.TooNew > 0 {
		sentences = append(sentences, document.Join("Too new to judge: ", text.Counted(r.TooNew, "result"), "."))
	}
	noun := "benchmark"
	if len(r.Changes) > 0 {
		noun = "other benchmark"
	}
	if sentence := r.Sensitivity.Sentence("No change above", noun); sentence != "" {
		sentences = append(sentences, document.Plain(sentence))
	}
	if r.NewCPU != "" {
		sentences = append(sentences, document.Join("The history has no run on ", document.Code(r.NewCPU),
			", so times were judged only against the rest of this run."))
	}
	return document.Separated(" ", sentences...)
}

func (r *Recorded) tally() document.Text {
	history := document.Plain(text.Counted(r.Commits, "earlier commit"))
	if r.Against != "" {
		history = document.Join(history, " of ", document.Code(r.Against))
	}
	var nouns []string
	counts := map[string]int{}
	for i := range r.Changes {
		noun := r.Changes[i].noun()
		if counts[noun] == 0 {
			nouns = append(nouns, noun)
		}
		counts[noun]++
	}
	for i, noun := range nouns {
		nouns[i] = text.Counted(counts[noun], noun)
	}
	switch {
	case len(nouns) > 0:
		return document.Join(strings.Join(nouns, " and "), " against ", history, ".")
	case r.Judged > 0:
		return document.Join("No new change against ", history, ".")
	}
	return document.Join("No history to judge by: a benchmark needs results at ", detect.LeastHistory, " earlier commits.")
}

func (c *RecordedChange) noun() string {
	if c.Excuse == Cleared {
		return "cleared suspect"
	}
	return string(standingOf(c.Verdict, c.Tentative))
}

func (r *Recorded) changeBlocks(settings *config.Config) []document.Block {
	table := document.NewTable("Benchmark", "Metric", ">Baseline", ">Test", ">Test/Base", "Verdict", "Since", "Evidence")
	for _, c := range r.Changes[:min(len(r.Changes), shownChanges)] {
		scale := c.Unit.ScaleFor(c.Before, c.After)
		table.Add(
			document.Code(c.Benchmark), document.Code(c.Metric),
			document.Plain(scale.Format(c.Before)), document.Plain(scale.Format(c.After)),
			report.RatioWithInterval(c.Ratio, c.Low, c.High), report.VerdictText(c.Verdict),
			report.CommitLink(settings, c.Commit.Hash), c.evidence(),
		)
	}
	if more := len(r.Changes) - shownChanges; more > 0 {
		return []document.Block{table, document.Say("And ", more, " more; --format json lists all.")}
	}
	return []document.Block{table}
}

func (c *RecordedChange) evidence() document.Text {
	words := document.Plain("this run alone")
	if c.Alert != 0 {
		words = document.Join("alert ", c.Alert)
	}
	if c.Tentative {
		words = document.Join(words, ", tentative")
	}
	if c.Excuse != "" {
		words = document.Join(words, ", ", string(c.Excuse))
	}
	if c.Paired != nil {
		words = document.Join(words, "; paired ", report.RatioWithInterval(c.Paired.Ratio, c.Paired.Low, c.Paired.High))
	}
	return words
}

// NewsBlocks lists what happened to alerts.
func NewsBlocks(news []AlertNews, settings *config.Config) []document.Block {
	var list document.List
	for _, item := range news {
		line := document.Join("Alert ", item.Alert.Number, " ", item.Event.Kind)
		switch item.Event.Kind {
		case alert.EventOpened, alert.EventRelapsed:
			line = document.Join(line, " at ", report.CommitWithSubject(settings, item.Alert.Commit))
		case alert.EventRecovered:
			line = document.Join(line, " at ", report.CommitWithSubject(settings, item.Alert.FixedBy))
		}
		list.Items = append(list.Items, document.Join(line, ": ", item.Event.Note))
	}
	if len(news) == 0 {
		return nil
	}
	return []document.Block{list}
}
