package web

import (
	"net/http"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/store"
)

func TestAChangeSaysWhyItsAlertCountsOtherwise(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("shop", "os=linux", "Use a map", "Decode", "Encode")
	commit := "GET /commit?project=shop&at=" + hashOf(plantedStep)
	pages := []string{"GET /?project=shop", "GET /changes?project=shop", commit}
	const why = "An alert counts what was found as the runs came in"
	for _, page := range pages {
		s.expect(http.StatusOK, page, "").lacks(t, why)
	}
	// The alert keeps a change that the detector has since stopped reporting.
	check(s.db.Project("shop").UpdateAlerts(t.Context(), func(alerts *store.AlertTx) error {
		stored, err := alerts.Get(t.Context(), 1)
		check(err)
		kept := alert.Change{Config: stored.Lead.Config, Measure: timing("Encode"), Span: stored.Span}
		stored.Changes, stored.ChangeCount = append(stored.Changes, kept), 2
		return alerts.Save(t.Context(), stored, nil)
	}))
	for _, page := range pages {
		s.expect(http.StatusOK, page, "").has(t, "Alert #1</a> has 2 regressions.", why)
	}
}
