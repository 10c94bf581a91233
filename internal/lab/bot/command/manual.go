package command

import (
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/text"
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

func codeList(prefix string, names []string) document.Text {
	var parts []document.Text
	for _, name := range names {
		parts = append(parts, document.Code(prefix+name))
	}
	return document.Separated(", ", parts...)
}

// Manual is the answer to -help, with a project's own targets, variants and templates.
func Manual(settings *config.Config, known Vocabulary) *document.Document {
	code, plain, join := document.Code, document.Plain, document.Join
	options := document.Table{Columns: []document.Column{{Title: "Option"}, {Title: "Effect"}}, Rows: [][]document.Text{
		{codeList("-", known.Targets), join("The machines to run on, side by side. The default is ", code("-"+known.DefaultTarget), ".")},
		{codeList("-", []string{"profiler", "perf"}), plain("Adds a flame graph and the hot assembly.")},
		{code("-perf_events E,F"), join("Profiles these events. The artifact ", code("events.txt"), " of a profiled job lists a machine's events.")},
		{code("-commit A"), plain("Measures that commit, in place of the pull request.")},
		{code("-commit A vs B"), plain("Compares B with the base A.")},
		{code("-pr N"), plain("Compares that pull request with its merge base. On a pull request, that one is the default.")},
	}}
	if len(known.Variants) > 0 {
		options.Rows = append(options.Rows, []document.Text{codeList("-", known.Variants), plain("Builds and runs both sides as that variant.")})
	}
	options.Rows = append(options.Rows,
		[]document.Text{code("-help"), plain("Shows this manual.")},
		[]document.Text{plain("Anything else"), join("Goes to the harness, as does all that follows ", code("--"), ".")})
	return &document.Document{Blocks: []document.Block{
		document.Listing{Content: "@" + Name + " [-" + strings.Join(known.Targets, " -") + "] [OPTION...] [HARNESS ARGUMENT...]"},
		options,
		document.Say("The project's suite runs, unless a fenced snippet follows the command. A snippet needs no entry point, and may be in ",
			codeList("", snippet.Languages(settings.Bot.Templates)), "."),
		document.Say("On an alert's issue, ", codeList("@"+Name+" ", triageActions), " triage it."),
		document.Say("People with write access or on the allow-list may start ", text.Counted(Quota(settings.Bot), "job"), " a day, one for each target."),
	}}
}

// Summary says what a command would start.
func (c *Command) Summary() *document.Document {
	if c.Triage != "" {
		return &document.Document{Blocks: []document.Block{document.Say("Triages the alert of the issue: ", document.Code(c.Triage))}}
	}
	subject, benchmarks := document.Plain("the pull request that the comment is on, against its merge base"), document.Plain("the project's suite")
	if len(c.Commits) == 2 {
		subject = document.Join(document.Code(c.Commits[1]), " against the base ", document.Code(c.Commits[0]))
	} else if len(c.Commits) == 1 {
		subject = document.Code(c.Commits[0])
	} else if c.PR != nil {
		subject = document.Plainf("pull request %d, against its merge base", *c.PR)
	}
	if c.Snippet != "" {
		benchmarks = document.Separated(" in ", document.Join("a snippet of ", text.Counted(strings.Count(c.Snippet, "\n")+1, "line")), codeList("", strings.Fields(c.Language)))
	}
	facts := document.Facts{{Name: "Measures", Value: subject}, {Name: "Benchmarks", Value: benchmarks}, {Name: "Targets", Value: codeList("", c.Targets)}}
	if c.Profiler {
		facts = append(facts, document.Fact{Name: "Profiler", Value: document.Separated(", with ", document.Plain("on"), codeList("", c.Events))})
	}
	if len(c.Variants) > 0 {
		facts = append(facts, document.Fact{Name: "Variants", Value: codeList("", c.Variants)})
	}
	if len(c.Args) > 0 {
		facts = append(facts, document.Fact{Name: "Harness arguments", Value: codeList("", c.Args)})
	}
	return &document.Document{Blocks: []document.Block{facts}}
}
