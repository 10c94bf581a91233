package filer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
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

func (c *openCase) filedAs() []document.Block {
	if c.filing.Issue == 0 {
		return nil
	}
	return []document.Block{document.Say("Filed as ", c.issueLink(), ".")}
}

func (c *openCase) issueLink() document.Text {
	return document.Plainf("issue %d", c.filing.Issue).Link(c.Posts.IssueURL)
}

// uploader stores a chart and returns its address, or "" if it cannot.
type uploader func(name, svg string) string

// render gives the issue's title, and its body followed by the comments that continue it.
func (c *openCase) render(ctx context.Context, upload uploader) (title string, parts []string, err error) {
	title, doc, err := c.document(ctx, upload)
	if err != nil {
		return "", nil, err
	}
	doc.Add(document.Rule{}, document.Say("This issue closes itself on recovery. To triage it, comment ",
		document.Code("@stepwatch accept"), " (the change is intended), ",
		document.Code("@stepwatch noise"), " or ", document.Code("@stepwatch bisect"), "."))
	const roomForNote = 200
	parts = doc.MarkdownParts(c.Forge.BodyLimit() - roomForNote)
	if len(parts) > mostParts {
		parts = parts[:mostParts]
		command := document.Code(fmt.Sprint("stepwatch alerts show ", c.alert.Number))
		parts[mostParts-1] += markdown(document.Say("The rest is left out: ", command, " has all of it."))
	}
	for i := range len(parts) - 1 {
		parts[i] += "The report continues in the comments.\n"
	}
	return title, parts, nil
}

func (c *openCase) document(ctx context.Context, upload uploader) (title string, doc *document.Document, err error) {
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
		which := "every benchmark"
		if slices.ContainsFunc(c.alert.Changes, func(change alert.Change) bool { return change.FixedBy.Hash == "" }) {
			which = "every benchmark that was confirmed and is still measured"
		}
		word := map[bench.Verdict]string{bench.Regression: "Recovered", bench.Improvement: "Undone"}[c.alert.Verdict]
		return document.Join(strong(word), " at ", report.CommitWithSubject(c.Settings, c.alert.FixedBy),
			": ", which, " is back at its old level.")
	case alert.Withdrawn:
		if c.alert.MergedInto != 0 {
			return document.Join(strong("Withdrawn:"), by, ".")
		}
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

func markdown(blocks ...document.Block) string {
	return (&document.Document{Blocks: blocks}).Markdown()
}

// sameBody allows for forges that trim a body.
func sameBody(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
