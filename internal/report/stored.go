package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/store"
)

// Imported says what an import added.
func Imported(imported store.Imported) Paragraph {
	line := Plain("Nothing new to import")
	if imported.Runs > 0 {
		line = Join("Imported ", Counted(imported.Runs, "run"), " with ", Counted(imported.Results, "result"))
	}
	if imported.Labelled > 0 {
		line = Join(line, "; gave the labels to ", Counted(imported.Labelled, "run"), " that had none")
	}
	if imported.Known > 0 {
		line = Join(line, "; already there: ", Counted(imported.Known, "run"))
	}
	return Say(line, ".")
}

// Restored says what came of importing an export.
func Restored(restored *store.Restored) *Document {
	facts := Facts{{"Projects", Code(strings.Join(restored.Projects, ", "))}}
	for _, table := range slices.Sorted(maps.Keys(restored.Rows)) {
		facts = append(facts, Fact{table, Plain(Counted(restored.Rows[table], "row"))})
	}
	return &Document{Blocks: []Block{Imported(restored.Imported), facts}}
}

// Lines lists a project's histories.
func Lines(lines []store.Line) Table {
	table := NewTable("Configuration", "Branch", ">Runs", "Latest")
	for _, line := range lines {
		table.Add(ConfigName(line.Config), Code(cmp.Or(line.Branch, "(main)")), Join(line.Runs), minuteOf(line.Latest))
	}
	return table
}

// ConfigName is a configuration's title, also where it has no labels.
func ConfigName(labels bench.Config) Text { return Code(cmp.Or(labels.Title(), "(no labels)")) }

// Runs lists runs.
func Runs(runs []store.RunHeader, settings *config.Config) *Document {
	if len(runs) == 0 {
		return &Document{Blocks: []Block{Say("No runs.")}}
	}
	table := NewTable(">Run", "Measured (UTC)", "Branch", "Configuration", ">Results", "Marks", "Commit")
	for _, run := range runs {
		var marks []Text
		mark := func(applies bool, words ...any) {
			if applies {
				marks = append(marks, Join(words...))
			}
		}
		mark(run.Hidden, "hidden")
		mark(run.Dirty, "dirty")
		mark(run.PullRequest != 0, "pull request ", run.PullRequest)
		mark(run.Imported, "imported")
		table.Add(
			Join(run.Number), minuteOf(cmp.Or(run.Time, run.Commit.Time)), Code(cmp.Or(run.Branch, "(main)")), ConfigName(run.Config),
			Join(run.ResultCount), Separated(", ", marks...), CommitWithSubject(settings, run.Commit),
		)
	}
	return &Document{Blocks: []Block{table}}
}

func minuteOf(moment time.Time) Text {
	if moment.IsZero() {
		return nil
	}
	return Plain(moment.UTC().Format("2006-01-02 15:04"))
}

// Renames lists renames.
func Renames(renames []store.Rename) *Document {
	if len(renames) == 0 {
		return &Document{Blocks: []Block{Say("No renames.")}}
	}
	table := NewTable("Old name", "New name")
	for _, rename := range renames {
		table.Add(Code(rename.Old), Code(rename.New))
	}
	return &Document{Blocks: []Block{table}}
}
