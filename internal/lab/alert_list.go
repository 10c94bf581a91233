package lab

import (
	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// AlertList has a row for each alert.
func AlertList(alerts []alert.Alert, settings *config.Config) *document.Document {
	if len(alerts) == 0 {
		return &document.Document{Blocks: []document.Block{document.Say("No alert is open.")}}
	}
	table := document.NewTable(">Alert", "State", "Severity", "Changes", ">Clearest", "In", "Commit")
	for _, stored := range alerts {
		table.Add(
			document.Join(stored.Number), document.Join(stored.State), document.Join(stored.Severity), document.Plain(text.Counted(stored.ChangeCount, string(stored.Verdict))),
			document.Plain(report.PercentChange(stored.Lead.Ratio)).With(report.VerdictStyle(stored.Verdict)), document.Code(stored.Lead.Benchmark),
			report.CommitWithSubject(settings, stored.Commit),
		)
	}
	return &document.Document{Blocks: []document.Block{table}}
}
