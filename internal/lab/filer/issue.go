package filer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// Report is an alert with its evidence, as its issue shows it.
func (f *Filer) Report(ctx context.Context, stored int64) (*document.Document, error) {
	c, err := f.open(ctx, stored)
	if err != nil {
		return nil, err
	}
	title, doc, err := c.document(ctx, nil)
	if err != nil {
		return nil, err
	}
	return &document.Document{Title: title, Blocks: append(c.filedAs(), doc.Blocks...)}, nil
}

// Evidence is the filer's own part of a report: the issue, the verdict, the cause and the payloads.
// It does not look at the alert's changes.
func (f *Filer) Evidence(ctx context.Context, stored *alert.Alert) ([]document.Block, error) {
	c, err := f.caseOf(ctx, stored)
	if err != nil {
		return nil, err
	}
	return slices.Concat(c.filedAs(), c.verdict(), c.cause(), c.payloads()), nil
}

func (c *openCase) filedAs() []document.Block {
	if c.filing.Issue == 0 {
		return nil
	}
	return []document.Block{document.Say("Filed as ", c.issueLink(), ".")}
}

func (c *openCase) issueLink() document.Text {
	return document.Plainf("issue %d", c.filing.Issue).Link(c.Posts.IssueURL)
}

// render gives the issue's title, and its body followed by the comments that continue it.
func (c *openCase) render(ctx context.Context, upload func(name, svg string) string) (title string, parts []string, err error) {
	title, doc, err := c.document(ctx, upload)
	if err != nil {
		return "", nil, err
	}
	doc.Add(document.Rule{}, document.Say("This issue closes itself on recovery. To triage it, comment ",
		document.Code("@stepwatch accept"), " (the change is intended), ", document.Code("@stepwatch noise"), " or ", document.Code("@stepwatch bisect"), "."))
	const roomForNote = 200
	parts = doc.MarkdownParts(c.Forge.BodyLimit() - roomForNote)
	if len(parts) > mostParts {
		parts = parts[:mostParts]
		parts[mostParts-1] += markdown(document.Say("The rest is left out: ", document.Code(fmt.Sprint("stepwatch alerts show ", c.alert.Number)), " has all of it."))
	}
	for i := range len(parts) - 1 {
		parts[i] += "The report continues in the comments.\n"
	}
	return title, parts, nil
}

func (c *openCase) document(ctx context.Context, upload func(name, svg string) string) (title string, doc *document.Document, err error) {
	accounts, err := report.AlertAccounts(c.alert, func(config bench.Config, keys []bench.Key) (*bench.History, error) {
		return c.Project.History(ctx, config, "", store.Selection{Keys: keys})
	})
	if err != nil {
		return "", nil, err
	}
	title = report.AlertTitle(c.alert)
	doc = &document.Document{}
	if c.standing() != (standing{State: alert.Open}) {
		doc.Add(document.Paragraph{Text: c.news()})
	}
	doc.Add(c.verdict()...)
	doc.Add(c.cause()...)
	options := report.ChangeOptions{Settings: c.Settings, HistoryLink: c.Links.History}
	for i, account := range accounts {
		if upload != nil {
			options.Upload = func(name, svg string) string { return upload(fmt.Sprintf("%d-%s", i+1, name), svg) }
		}
		if len(accounts) > 1 {
			doc.Add(document.Heading{Level: 1, Text: report.ConfigName(account.History.Config)})
		}
		doc.Add(account.Blocks(options)...)
	}
	doc.Add(c.payloads()...)
	doc.Add(report.DocsLinks(c.Settings)...)
	return title, doc, nil
}

func strong(words string) document.Text { return document.Plain(words).With(document.StyleStrong) }

func (c *openCase) commitLink(hash string) document.Text { return report.CommitLink(c.Settings, hash) }

// news says where an alert stands, for any standing but its first.
func (c *openCase) news() document.Text {
	decision := c.lastDecision()
	by := document.Plain(" " + decision.Note)
	if decision.Actor != "" {
		by = document.Join(" So decided by ", document.Code(decision.Actor), ".")
	}
	switch c.alert.State {
	case alert.Recovered:
		word := map[bench.Verdict]string{bench.Regression: "Recovered", bench.Improvement: "Undone"}[c.alert.Verdict]
		return document.Join(strong(word), " at ", report.CommitWithSubject(c.Settings, c.alert.FixedBy), ": every benchmark is back at its old level.")
	case alert.Withdrawn:
		return document.Join(strong("Withdrawn:"), " with later runs,", by, ".")
	case alert.Accepted:
		return document.Join(strong("Accepted"), " as intended.", by)
	case alert.Noise:
		return document.Join(strong("Dismissed"), " as noise.", by)
	case alert.Machine:
		return document.Join(strong("Put down to the machine."), by)
	}
	if decision.Kind == alert.EventRelapsed {
		return document.Join(strong("Relapsed"), " at ", report.CommitWithSubject(c.Settings, c.alert.Commit), ".")
	}
	return document.Join(strong("Reopened."), by)
}

// verdict says whether paired runs have confirmed the alert, and shows them.
func (c *openCase) verdict() []document.Block {
	shown := cmp.Or(c.confirmed(), c.newest(func(t *trial) bool { return t.Purpose == confirming }))
	if shown == nil {
		return []document.Block{document.Say(strong("Unconfirmed:"), " this rests on the history alone, as ", cmp.Or(c.obstacle, "no paired run has been made"), ".")}
	}
	between := document.Join(c.commitLink(shown.Base), " and ", c.commitLink(shown.Head), " on ", document.Code(shown.Machine.String()))
	var blocks []document.Block
	switch shown.Verdict {
	case bench.Inconclusive:
		blocks = append(blocks, document.Say(strong("Unconfirmed:"), " this rests on the history alone, as ", shown.Doubt, "."))
	case bench.Unchanged:
		blocks = append(blocks, document.Say("Paired runs of ", between, " show no change:"))
	default:
		blocks = append(blocks, document.Say(strong("Confirmed"), " by paired runs of ", between, ":"))
	}
	if shown.Failure != nil && shown.Failure.Output != "" {
		blocks = append(blocks, document.Details{Summary: document.Plain("What it printed"), Blocks: []document.Block{document.Listing{Content: shown.Failure.Output}}})
	}
	if len(shown.Comparisons) > 0 {
		blocks = append(blocks, report.ComparisonTable(shown.Comparisons))
	}
	return blocks
}

// cause names the guilty commits and functions.
func (c *openCase) cause() []document.Block {
	var blocks []document.Block
	for _, culprit := range c.culprits() {
		words := document.Join(strong("Culprit:"), " ", report.CommitWithSubject(c.Settings, culprit.Commit))
		if len(culprit.Candidates) > 0 {
			words = document.Join(strong("Culprit:"), " one of the ", len(culprit.Candidates), " commits in ",
				report.DiffLink(c.Settings, culprit.Base, culprit.Commit.Hash), ", of which only the last could be measured")
		}
		blocks = append(blocks, document.Say(words, ". It takes ", effect(culprit), "."))
	}
	switch bisected := c.newest(func(t *trial) bool { return t.Purpose == bisecting }); {
	case len(blocks) > 0:
	case c.obstacle != "" && (c.confirmed() != nil && bisected == nil || c.asked(bisecting) > cmp.Or(bisected, &trial{}).Asked):
		blocks = append(blocks, document.Say("Not bisected yet, as ", c.obstacle, "."))
	case bisected != nil:
		blocks = append(blocks, document.Say("Bisection found no culprit: ", cmp.Or(bisected.Doubt, "its steps went the other way"), "."))
	}
	if profiled := c.newest(func(t *trial) bool { return t.Purpose == profiling }); profiled != nil && profiled.Profile != nil {
		blocks = append(blocks, report.ProfileSummary(profiled.Profile).Blocks...)
	}
	return blocks
}

// effect is "`Parse` from 310 ns to 1.9 µs (+513%)".
func effect(culprit measure.Change) document.Text {
	moved := culprit.Comparison
	scale := moved.Unit.ScaleFor(moved.Base, moved.Head)
	words := document.Join(document.Code(moved.Benchmark), " from ", scale.Format(moved.Base), " to ", scale.Format(moved.Head))
	if moved.Ratio.Known() {
		words = document.Join(words, " (", report.PercentChange(moved.Ratio), ")")
	}
	return words
}

func (c *openCase) blameNote(culprit measure.Change) document.Block {
	return document.Say("Paired runs show that ", c.commitLink(culprit.Commit.Hash), " from this pull request takes ", effect(culprit),
		". The report is in ", c.issueLink(), ".")
}

// mainlineCommit is the commit by which a culprit reached the branch.
func mainlineCommit(culprit measure.Change) string { return cmp.Or(culprit.Merge, culprit.Commit.Hash) }

// payloads links to what the last experiment left behind: both builds, the profiles and the assembly.
func (c *openCase) payloads() []document.Block {
	var list document.List
	if c.Links.Alert != nil {
		list.Items = append(list.Items, document.Plain("This alert on the dashboard").Link(c.Links.Alert(c.alert.Number)))
	}
	switch last := c.newest(func(t *trial) bool { return len(t.Artifacts) > 0 }); {
	case last == nil:
	case last.Files != "":
		list.Items = append(list.Items, document.Plain("Builds, profiles and assembly, among the CI job's artifacts").Link(last.Files))
	case last.Job != 0 && c.Links.Artifact != nil:
		for _, name := range last.Artifacts {
			list.Items = append(list.Items, document.Code(name).Link(c.Links.Artifact(last.Job, name)))
		}
	}
	if len(list.Items) == 0 {
		return nil
	}
	return []document.Block{document.Heading{Level: 2, Text: document.Plain("Payloads")}, list}
}

func markdown(blocks ...document.Block) string {
	return (&document.Document{Blocks: blocks}).Markdown()
}

// sameBody allows for forges that trim a body.
func sameBody(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
