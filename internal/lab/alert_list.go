package lab

import (
	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/report"
)

// AlertList has a row for each alert.
func AlertList(alerts []alert.Alert, settings *config.Config) *report.Document {
	if len(alerts) == 0 {
		return &report.Document{Blocks: []report.Block{report.Say("No alert is open.")}}
	}
	table := report.NewTable(">Alert", "State", "Severity", "Changes", ">Clearest", "In", "Commit")
	for _, stored := range alerts {
		table.Add(
			report.Join(stored.Number), report.Join(stored.State), report.Join(stored.Severity), report.Plain(report.Counted(stored.ChangeCount, string(stored.Verdict))),
			report.Plain(report.PercentChange(stored.Lead.Ratio)).With(report.VerdictStyle(stored.Verdict)), report.Code(stored.Lead.Benchmark),
			report.CommitWithSubject(settings, stored.Commit),
		)
	}
	return &report.Document{Blocks: []report.Block{table}}
}
