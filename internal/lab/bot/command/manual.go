package command

import (
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/report"
)

// DefaultQuota is how many jobs one person may start in 24 hours, unless the settings say otherwise.
const DefaultQuota = 30

// Quota is a project's daily quota.
func Quota(settings config.Bot) int {
	if settings.DailyQuota == nil {
		return DefaultQuota
	}
	return *settings.DailyQuota
}

func codeList(prefix string, names []string) report.Text {
	var parts []report.Text
	for _, name := range names {
		parts = append(parts, report.Code(prefix+name))
	}
	return report.Separated(", ", parts...)
}

// Manual is the answer to -help, with a project's own targets, variants and templates.
func Manual(settings *config.Config, known Vocabulary) *report.Document {
	code, plain, join := report.Code, report.Plain, report.Join
	options := report.Table{Columns: []report.Column{{Title: "Option"}, {Title: "Effect"}}, Rows: [][]report.Text{
		{codeList("-", known.Targets), join("The machines to run on, side by side. The default is ", code("-"+known.DefaultTarget), ".")},
		{codeList("-", []string{"profiler", "perf"}), plain("Adds a flame graph and the hot assembly.")},
		{code("-perf_events E,F"), join("Profiles these events. The artifact ", code("events.txt"), " of a profiled job lists a machine's events.")},
		{code("-commit A"), plain("Measures that commit, in place of the pull request.")},
		{code("-commit A vs B"), plain("Compares B with the base A.")},
		{code("-pr N"), plain("Compares that pull request with its merge base. On a pull request, that one is the default.")},
	}}
	if len(known.Variants) > 0 {
		options.Rows = append(options.Rows, []report.Text{codeList("-", known.Variants), plain("Builds and runs both sides as that variant.")})
	}
	options.Rows = append(options.Rows,
		[]report.Text{code("-help"), plain("Shows this manual.")},
		[]report.Text{plain("Anything else"), join("Goes to the harness, as does all that follows ", code("--"), ".")})
	return &report.Document{Blocks: []report.Block{
		report.Listing{Content: "@" + Name + " [-" + strings.Join(known.Targets, " -") + "] [OPTION...] [HARNESS ARGUMENT...]"},
		options,
		report.Say("The project's suite runs, unless a fenced snippet follows the command. A snippet needs no entry point, and may be in ",
			codeList("", snippet.Languages(settings.Bot.Templates)), "."),
		report.Say("On an alert's issue, ", codeList("@"+Name+" ", triageActions), " triage it."),
		report.Say("People with write access or on the allow-list may start ", report.Counted(Quota(settings.Bot), "job"), " a day, one for each target."),
	}}
}

// Summary says what a command would start.
func (c *Command) Summary() *report.Document {
	if c.Triage != "" {
		return &report.Document{Blocks: []report.Block{report.Say("Triages the alert of the issue: ", report.Code(c.Triage))}}
	}
	subject, benchmarks := report.Plain("the pull request that the comment is on, against its merge base"), report.Plain("the project's suite")
	if len(c.Commits) == 2 {
		subject = report.Join(report.Code(c.Commits[1]), " against the base ", report.Code(c.Commits[0]))
	} else if len(c.Commits) == 1 {
		subject = report.Code(c.Commits[0])
	} else if c.PR != nil {
		subject = report.Plainf("pull request %d, against its merge base", *c.PR)
	}
	if c.Snippet != "" {
		benchmarks = report.Separated(" in ", report.Join("a snippet of ", report.Counted(strings.Count(c.Snippet, "\n")+1, "line")), codeList("", strings.Fields(c.Language)))
	}
	facts := report.Facts{{Name: "Measures", Value: subject}, {Name: "Benchmarks", Value: benchmarks}, {Name: "Targets", Value: codeList("", c.Targets)}}
	if c.Profiler {
		facts = append(facts, report.Fact{Name: "Profiler", Value: report.Separated(", with ", report.Plain("on"), codeList("", c.Events))})
	}
	if len(c.Variants) > 0 {
		facts = append(facts, report.Fact{Name: "Variants", Value: codeList("", c.Variants)})
	}
	if len(c.Args) > 0 {
		facts = append(facts, report.Fact{Name: "Harness arguments", Value: codeList("", c.Args)})
	}
	return &report.Document{Blocks: []report.Block{facts}}
}
