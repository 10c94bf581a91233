package lab

import (
	"stepwatch/internal/config"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// AlertList has a row for each alert.
func AlertList(alerts []store.Alert, settings *config.Config) *report.Document {
	if len(alerts) == 0 {
		return &report.Document{Blocks: []report.Block{report.Say("No alert is open.")}}
	}
	table := report.NewTable(">Alert", "State", "Severity", "Changes", ">Clearest", "In", "Commit")
	for _, alert := range alerts {
		table.Add(
			report.Join(alert.Number), report.Join(alert.State), report.Join(alert.Severity), report.Plain(report.Counted(alert.ChangeCount, string(alert.Verdict))),
			report.Plain(report.PercentChange(alert.Lead.Ratio)).With(report.VerdictStyle(alert.Verdict)), report.Code(alert.Lead.Benchmark),
			report.CommitWithSubject(settings, alert.Commit),
		)
	}
	return &report.Document{Blocks: []report.Block{table}}
}
