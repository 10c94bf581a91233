package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

// Imported says what an import added.
func Imported(imported store.Imported) document.Paragraph {
	line := document.Plain("Nothing new to import")
	if imported.Runs > 0 {
		line = document.Join("Imported ", text.Counted(imported.Runs, "run"),
			" with ", text.Counted(imported.Results, "result"))
	}
	if imported.Labelled > 0 {
		line = document.Join(line, "; gave the labels to ", text.Counted(imported.Labelled, "run"), " that had none")
	}
	if imported.Known > 0 {
		line = document.Join(line, "; already there: ", text.Counted(imported.Known, "run"))
	}
	return document.Say(line, ".")
}

// Restored says what came of importing an export.
func Restored(restored *store.Restored) *document.Document {
	facts := document.Facts{{Name: "Projects", Value: document.Code(strings.Join(restored.Projects, ", "))}}
	for _, table := range slices.Sorted(maps.Keys(restored.Rows)) {
		rows := document.Plain(text.Counted(restored.Rows[table], "row"))
		facts = append(facts, document.Fact{Name: table, Value: rows})
	}
	return &document.Document{Blocks: []document.Block{Imported(restored.Imported), facts}}
}

// Lines lists a project's histories.
func Lines(lines []store.Line) document.Table {
	table := document.NewTable("Configuration", "Branch", ">Runs", "Latest")
	for _, line := range lines {
		table.Add(ConfigName(line.Config), document.Code(cmp.Or(line.Branch, "(main)")), document.Join(line.Runs),
			minuteOf(line.Latest))
	}
	return table
}

// ConfigName is a configuration's title, also where it has no labels.
func ConfigName(labels bench.Config) document.Text {
	return document.Code(cmp.Or(labels.Title(), "(no labels)"))
}

// Runs lists runs.
func Runs(runs []store.RunHeader, settings *config.Config) *document.Document {
	if len(runs) == 0 {
		return &document.Document{Blocks: []document.Block{document.Say("No runs.")}}
	}
	table := document.NewTable(">Run", "Measured (UTC)", "Branch", "Configuration", ">Results", "Marks", "Commit")
	for _, run := range runs {
		var marks []document.Text
		mark := func(applies bool, words ...any) {
			if applies {
				marks = append(marks, document.Join(words...))
			}
		}
		mark(run.Hidden, "hidden")
		mark(run.Dirty, "dirty")
		mark(run.PullRequest != 0, "pull request ", run.PullRequest)
		mark(run.Imported, "imported")
		table.Add(
			document.Join(run.Number), minuteOf(cmp.Or(run.Time, run.Commit.Time)),
			document.Code(cmp.Or(run.Branch, "(main)")), ConfigName(run.Config),
			document.Join(run.ResultCount), document.Separated(", ", marks...), CommitWithSubject(settings, run.Commit),
		)
	}
	return &document.Document{Blocks: []document.Block{table}}
}

func minuteOf(moment time.Time) document.Text {
	if moment.IsZero() {
		return nil
	}
	return document.Plain(moment.UTC().Format("2006-01-02 15:04"))
}

// Renames lists renames.
func Renames(renames []store.Rename) *document.Document {
	if len(renames) == 0 {
		return &document.Document{Blocks: []document.Block{document.Say("No renames.")}}
	}
	table := document.NewTable("Old name", "New name")
	for _, rename := range renames {
		table.Add(document.Code(rename.Old), document.Code(rename.New))
	}
	return &document.Document{Blocks: []document.Block{table}}
}
