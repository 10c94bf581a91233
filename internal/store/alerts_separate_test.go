package store

import (
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

func TestAReopenedAlertLeavesItsStepToTheOneThatHasIt(t *testing.T) {
	ctx := t.Context()
	s := must(Open(ctx, database.SQLite(t), Create))(t)
	t.Cleanup(func() { noError(t, s.Close()) })
	p := s.Project("shop")
	addAll(t, p, runOf("a", "Parse", 1))
	save := func(state alert.State, after float64) {
		change := alert.Change{Measure: timeOf("Parse"), Change: bench.NewChange(1, after)}
		change.Commit.Hash = "b"
		noError(t, p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
			return alerts.Save(ctx, &alert.Alert{State: state, Changes: []alert.Change{change}}, nil)
		}))
	}
	save(alert.Accepted, 1.2)
	save(alert.Open, 2)
	noError(t, p.StepAlert(ctx, 1, alert.Judgement{State: alert.Open, Actor: "maintainer"}))
	first, second := must(p.Alert(ctx, 1))(t), must(p.Alert(ctx, 2))(t)
	if first.State != alert.Withdrawn || first.MergedInto != 2 || second.State != alert.Open {
		t.Errorf("the first is %s, merged into %d, and the second %s", first.State, first.MergedInto, second.State)
	}
}
