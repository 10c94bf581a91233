package report

import (
	"maps"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/harness"
	"stepwatch/internal/text"
)

// reproShell is how one shell spells what the steps to reproduce need.
type reproShell struct {
	title, language string
	quote           func(string) string
	setVariable     func(name, value string) string
}

var reproShells = []reproShell{
	{"Linux and macOS", "sh", text.QuotePOSIX, func(name, value string) string {
		return "export " + text.QuotePOSIX(name+"="+value)
	}},
	{"Windows", "powershell", text.QuotePowerShell, func(name, value string) string {
		return "Set-Item " + text.QuotePowerShell("env:"+name) + " " + text.QuotePowerShell(value)
	}},
}

func (s reproShell) words(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = s.quote(text.Line(word))
	}
	return strings.Join(quoted, " ")
}

// revision keeps an imported commit label from being read as an option.
func revision(label string) string { return strings.TrimLeft(bench.ShortHash(label), "-") }

func quoteRevision(label string) string { return text.QuotePOSIX(revision(label)) }

// reproCases is how many cases a command names; for more, it runs them all.
const reproCases = 40

// Repro gives the commands that measure the account's benchmarks at both commits.
func (a Account) Repro(options ChangeOptions) []document.Block {
	byHarness := map[string][]bench.Measure{}
	for _, row := range a.Rows {
		byHarness[row.Harness] = append(byHarness[row.Harness], row.Measure)
	}
	blocks := []document.Block{document.Heading{Level: 2, Text: document.Plain("Repro")}}
	if prerequisites := options.Settings.Repro.Prerequisites; len(prerequisites) > 0 {
		var list document.List
		for _, item := range prerequisites {
			list.Items = append(list.Items, document.Plain(item))
		}
		blocks = append(blocks, document.Say("Prerequisites:"), list)
	}
	base, head := revision(a.Base.Hash), revision(a.Head.Hash)
	for _, shell := range reproShells {
		var measuring []string
		for _, harness := range slices.Sorted(maps.Keys(byHarness)) {
			measuring = append(measuring, shell.measuring(options.Settings, harness, byHarness[harness])...)
		}
		if len(measuring) == 0 {
			return append(blocks, document.Say("Run these benchmarks at ", document.Code(base), " and at ", document.Code(head), ". With a suite in ", document.Code(config.FileName),
				", which ", document.Code("stepwatch init"), " writes, the commands appear here."))
		}
		var lines []string
		if address := options.Settings.Address(); address != "" {
			lines = append(lines, "git clone "+shell.words(address)+" repro", "cd repro")
		}
		for _, commit := range []string{base, head} {
			lines = append(append(lines, "git checkout "+shell.words(commit)), measuring...)
		}
		blocks = append(blocks, document.Details{Summary: document.Plain(shell.title), Blocks: []document.Block{document.Listing{Language: shell.language, Content: strings.Join(lines, "\n")}}})
	}
	return append(blocks, document.Say("Or measure both in alternation, with a verdict: ", document.Code("stepwatch compare "+quoteRevision(base)+" "+quoteRevision(head))))
}

// measuring is the lines that build and run some cases: the project's own commands, or else the harness's usual ones.
func (s reproShell) measuring(settings *config.Config, name string, cases []bench.Measure) []string {
	suite, configured := settings.SuiteOf(name)
	if configured && name == "" {
		name = suite.Harness
	}
	if len(cases) > reproCases {
		cases = nil
	}
	rerun, usual := harness.RerunOf(name, cases)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(suite.Env)) {
		lines = append(lines, s.setVariable(name, suite.Env[name]))
	}
	lines = append(lines, suite.Fetch, suite.Build)
	switch {
	case suite.Run != "":
		run := suite.Run
		if !strings.Contains(run, config.FilterPlaceholder) {
			run, rerun.Filter = run+" "+config.FilterPlaceholder, nil
		}
		arguments := s.words(slices.Concat(suite.Args, rerun.Filter)...)
		lines = append(lines, strings.TrimSpace(strings.NewReplacer(config.FilterPlaceholder, arguments, config.OutputPlaceholder, "results.out").Replace(run)))
	case usual:
		lines = append(lines, s.words(rerun.Build...), s.words(slices.Concat(rerun.Command, suite.Args, rerun.Filter, rerun.Targets)...))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
