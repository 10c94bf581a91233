package api

import (
	"context"

	"stepwatch/internal/alert"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/store"
)

func (s *service) mountAlerts() {
	route(s, store.ScopeRead, "list-alerts", "GET /alerts", "List alerts, newest first", s.alerts)
	route(s, store.ScopeRead, "get-alert", "GET /alerts/{number}", "Get an alert with its log and a page of its changes", s.alert)
	route(s, store.ScopeAdmin, "act-on-alert", "POST /alerts/{number}/{action}", "Confirm, bisect or triage an alert", s.actOnAlert)
}

type alertsInput struct {
	InProject
	Paging
	State string `query:"state" enum:"open,recovered,withdrawn,accepted,noise,machine"`
}

func (s *service) alerts(ctx context.Context, in *alertsInput) (none page[alert.Alert], _ error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return none, err
	}
	filter := store.AlertFilter{Before: in.Cursor, Limit: in.Limit + 1}
	if in.State != "" {
		filter.States = []alert.State{alert.State(in.State)}
	}
	alerts, err := project.Alerts(ctx, filter)
	return numbered(alerts, in.Paging, func(stored alert.Alert) int64 { return stored.Number }), err
}

// OnAlert picks an alert.
type OnAlert struct {
	InProject
	Paging
	Number int64 `path:"number"`
}

type alertDetail struct {
	alert.Alert
	Next   int64         `json:"next,omitempty" doc:"The cursor of the next page of changes."`
	Events []alert.Event `json:"events"`
}

func (s *service) alert(ctx context.Context, in *OnAlert) (*alertDetail, error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return nil, err
	}
	stored, err := project.AlertPart(ctx, in.Number, int(in.Cursor), in.Limit+1)
	if err != nil {
		return nil, err
	}
	detail := &alertDetail{Alert: *stored}
	if len(stored.Changes) > in.Limit {
		detail.Changes, detail.Next = stored.Changes[:in.Limit], in.Cursor+int64(in.Limit)
	}
	detail.Events, err = project.AlertEvents(ctx, in.Number)
	return detail, err
}

type actionInput struct {
	OnAlert
	Action string `path:"action" enum:"confirm,bisect,accept,noise,reopen"`
}

func (s *service) actOnAlert(ctx context.Context, in *actionInput) (*alertDetail, error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return nil, err
	}
	if err := s.source.Act(ctx, project, in.Number, filer.Action{Verb: in.Action}); err != nil {
		return nil, err
	}
	return s.alert(ctx, &in.OnAlert)
}
