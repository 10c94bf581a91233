package pages

import (
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

// recounts names the alerts at a finding's commit whose number of changes is not the finding's. An alert keeps a
// change while the values show it, takes none that is faint or a recovery, and spans configurations.
func (v *visit) recounts(finding report.Finding) ([]option, error) {
	hash := v.snapshot.Runs[finding.Group.Run].Commit.Hash
	numbers, err := v.project.AlertsAt(v.ctx, hash)
	if err != nil {
		return nil, err
	}
	var recounts []option
	tally := report.TallyOf(finding)
	for _, number := range numbers {
		listed, err := v.project.Alerts(v.ctx, store.AlertFilter{Before: number + 1, Limit: 1})
		if err != nil {
			return nil, err
		}
		for _, a := range listed {
			isHere := a.EstimatedSpan().Commit.Hash == hash && slices.Contains(a.Configs, v.line.Config)
			if !isHere || a.State == alert.Withdrawn || a.ChangeCount == tally[a.Verdict] {
				continue
			}
			counted := text.Counted(a.ChangeCount, string(a.Verdict))
			if len(a.Configs) > 1 {
				counted += " in " + text.Counted(len(a.Configs), "configuration")
			}
			name := fmt.Sprint("Alert #", number)
			recounts = append(recounts, option{Name: name, URL: v.alertLink(number), Note: counted})
		}
	}
	return recounts, nil
}
