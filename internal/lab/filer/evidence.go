package filer

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
)

// Findings is what experiments have found out about an alert, for its page.
type Findings struct {
	// Alert has all that they found, with at most as many changes as were asked for.
	Alert *alert.Alert
	// Blocks are the issue, the verdict, the cause and the payloads.
	Blocks []document.Block
	// Awaited says that a further experiment is due, and Blocked that Blocks say why it cannot start.
	Awaited, Blocked bool
	// Job and Page name the artifact with the profile, if a job has made one.
	Job  int64
	Page string
}

// Findings reads no more of a large alert than it must.
func (f *Filer) Findings(ctx context.Context, number int64, mostChanges int) (*Findings, error) {
	part, err := f.Project.AlertPart(ctx, number, 0, mostChanges)
	if err != nil {
		return nil, err
	}
	c, err := f.caseFile(ctx, number)
	if err != nil {
		return nil, err
	}
	c.alert = part
	if part.Measurements < len(c.Trials) {
		err = c.reload(ctx)
	} else {
		c.events, err = f.Project.AlertEvents(ctx, number)
	}
	if err != nil {
		return nil, err
	}
	found := &Findings{Alert: c.alert, Blocks: slices.Concat(c.filedAs(), c.verdict(), c.cause(), c.payloads())}
	found.Awaited = slices.ContainsFunc(c.needs(), func(e alert.Experiment) bool { return !e.Extra })
	found.Blocked = c.Obstacle != ""
	c.alert.Changes = c.alert.Changes[:min(len(c.alert.Changes), mostChanges)]
	if profiled := c.profiled(); profiled != nil {
		found.Job, found.Page = profiled.Job, profiled.Page
	}
	return found, nil
}

// verdict says whether paired runs have confirmed the alert. Their figures are then the alert's own.
func (c *openCase) verdict() []document.Block {
	var blocks []document.Block
	if c.alert.Confirmed() {
		blocks = c.confirmation()
	} else {
		blocks = c.doubts()
	}
	if c.alert.Lead.Asked && c.Obstacle != "" {
		blocks = append(blocks, document.Say("Not measured again yet, as ", c.Obstacle, "."))
	}
	return blocks
}

func (c *openCase) confirmation() []document.Block {
	measured := cmp.Or(c.alert.Lead.Paired, &alert.Reading{Span: c.alert.Span})
	shown := c.newest(func(t *trial) bool {
		return t.Config == c.alert.Lead.Config && (t.Verdict == c.alert.Verdict || len(t.Steps) > 0)
	})
	words := document.Join(strong("Confirmed"), " by paired runs of ", c.ends(measured.Good, measured.Bad, shown), ".")
	if slices.ContainsFunc(c.alert.Changes, func(change alert.Change) bool { return !change.Confirmed }) {
		words = document.Join(words, " The changes that are marked as unconfirmed rest on the history alone.")
	}
	return []document.Block{document.Paragraph{Text: words}}
}

func (c *openCase) doubts() []document.Block {
	unconfirmed := func(reason string) document.Block {
		return document.Say(strong("Unconfirmed:"), " this rests on the history alone, as ", reason, ".")
	}
	obstacle := c.Obstacle
	if c.alert.Lead.Asked { // the answer to the request names it
		obstacle = ""
	}
	tried := c.latest(alert.Confirm)
	cleared := c.alert.State == alert.Machine || c.alert.Overruled
	var blocks []document.Block
	switch {
	case tried == nil:
		return []document.Block{unconfirmed(cmp.Or(obstacle, "no paired run has been made"))}
	case tried.Verdict == bench.Inconclusive:
		blocks = append(blocks, unconfirmed(tried.Doubt))
	case tried.Verdict == bench.Unchanged && cleared:
		ends := c.ends(tried.Base, tried.Head, tried)
		blocks = append(blocks, document.Say("Paired runs of ", ends, " show no change:"))
	default:
		return []document.Block{unconfirmed(cmp.Or(obstacle, "no paired run has measured all of it"))}
	}
	if tried.Failure != nil && tried.Failure.Output != "" {
		output := []document.Block{document.Listing{Content: tried.Failure.Output}}
		blocks = append(blocks, document.Details{Summary: document.Plain("What it printed"), Blocks: output})
	}
	if len(tried.Comparisons) > 0 {
		blocks = append(blocks, report.ComparisonTable(tried.Comparisons))
	}
	return blocks
}

// ends is "BASE and HEAD on MACHINE". The trial may be nil.
func (c *openCase) ends(base, head string, t *trial) document.Text {
	words := document.Join(c.commitLink(base), " and ", c.commitLink(head))
	if t == nil {
		return words
	}
	return document.Join(words, " on ", document.Code(t.Machine.String()))
}

// cause names the guilty commits and functions.
func (c *openCase) cause() []document.Block {
	var blocks []document.Block
	for _, culprit := range c.alert.Culprits {
		words := report.CommitWithSubject(c.Settings, culprit.Commit)
		if len(culprit.Candidates) > 0 {
			words = document.Join("one of the ", len(culprit.Candidates), " commits in ",
				report.DiffLink(c.Settings, culprit.Good, culprit.Bad), ", of which only the last could be measured")
		}
		blocks = append(blocks, document.Say(strong("Culprit:"), " ", words, ". It takes ", effect(culprit), "."))
	}
	bisected := c.latest(alert.Bisect)
	due := c.alert.BisectAsked || c.alert.Confirmed() && bisected == nil && len(blocks) == 0
	switch {
	case due && c.Obstacle != "":
		blocks = append(blocks, document.Say("Not bisected yet, as ", c.Obstacle, "."))
	case bisected != nil && len(blocks) == 0:
		reason := cmp.Or(bisected.Doubt, "paired runs did not bear its steps out")
		blocks = append(blocks, document.Say("Bisection found no culprit: ", reason, "."))
	}
	if profiled := c.profiled(); profiled != nil {
		blocks = append(blocks, report.ProfileSummary(profiled.Profile).Blocks...)
	}
	return blocks
}

// profiled is the trial with a profile of the commits that the alert names, or nil.
func (c *openCase) profiled() *trial {
	return c.newest(func(t *trial) bool { return t.Profile != nil && t.Base == c.alert.Good && t.Head == c.alert.Bad })
}

// effect is "`Parse` from 310 ns to 1.9 µs (+513%)".
func effect(culprit alert.Culprit) document.Text {
	series, moved := culprit.Series, culprit.Change
	scale := series.Unit.ScaleFor(moved.Before, moved.After)
	before, after := scale.Format(moved.Before), scale.Format(moved.After)
	words := document.Join(document.Code(series.Benchmark), " from ", before, " to ", after)
	if moved.Ratio.Known() {
		words = document.Join(words, " (", report.PercentChange(moved.Ratio), ")")
	}
	return words
}

func (c *openCase) blameNote(culprit alert.Culprit) document.Block {
	return document.Say("Paired runs show that ", c.commitLink(culprit.Commit.Hash), " from this pull request takes ",
		effect(culprit), ". The report is in ", c.issueLink(), ".")
}

// mainlineCommit is the commit by which a culprit reached the branch.
func mainlineCommit(culprit alert.Culprit) string { return cmp.Or(culprit.Merge, culprit.Commit.Hash) }

// payloads links to both builds, the profiles and the assembly: those of the profile's job, or else of the last.
func (c *openCase) payloads() []document.Block {
	var list document.List
	if c.Links.Alert != nil {
		words := document.Plain("This alert on the dashboard")
		list.Items = append(list.Items, words.Link(c.Links.Alert(c.alert.Number)))
	}
	last := cmp.Or(c.profiled(), c.newest(func(t *trial) bool { return len(t.Artifacts) > 0 }))
	switch {
	case last == nil:
	case last.Files != "":
		words := document.Plain("Builds, profiles and assembly, among the CI job's artifacts")
		list.Items = append(list.Items, words.Link(last.Files))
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
