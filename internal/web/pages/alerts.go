package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/view"
)

var severities = []alert.Severity{alert.SeverityHigh, alert.SeverityMedium, alert.SeverityLow}

// bySeverity puts regressions before improvements, and the gravest first.
func bySeverity(a, b alert.Alert) int {
	return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
		cmp.Compare(view.Size(b.Lead.Ratio), view.Size(a.Lead.Ratio)))
}

func (v *visit) alerts() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	show := v.query.Get("show")
	body := &listPage{
		Intro:   "Changes that recorded runs have revealed, across all configurations.",
		Nothing: "There is no such alert. Imported history raises none: its steps are under Changes.",
		Tabs:    []option{{Name: "Open", URL: v.link("/alerts"), Current: show != "all"}, {Name: "All", URL: v.link("/alerts", "show", "all"), Current: show == "all"}},
	}
	var filter store.AlertFilter
	if show != "all" {
		filter.States = []alert.State{alert.Open}
	}
	alerts, err := v.project.Alerts(v.ctx, filter)
	if err != nil {
		return err
	}
	if show != "all" {
		slices.SortStableFunc(alerts, bySeverity)
	}
	alerts, body.Pager = paginate(v, alerts, "show", show)
	body.Rows = v.alertRows(alerts)
	return v.show("alerts", "Alerts", body)
}

func (v *visit) alertRows(alerts []alert.Alert) []findingRow {
	var rows []findingRow
	for _, stored := range alerts {
		lead := stored.Lead
		row := findingRow{
			Move: newMove(stored.Verdict, lead.Ratio, lead.Before), URL: v.alertLink(stored.Number), State: string(stored.State),
			Title: andOthers(lead.Measure, stored.ChangeCount), Detail: joined(fmt.Sprint("#", stored.Number), runWords(bench.RunInfo{Commit: stored.Commit})),
		}
		if stored.State == alert.Open {
			row.State = string(stored.Severity)
		}
		index, measured := v.snapshot.SeriesOf(lead.Key)
		if run, placed := v.snapshot.RunOf(lead.Commit.Hash); measured && placed && slices.Contains(stored.Configs, v.line.Config) {
			row.Sparkline = sparkline(&v.snapshot.Series[index], v.snapshot.Series[index].Search(run))
		}
		rows = append(rows, row)
	}
	return rows
}

// AlertPath is the path of an alert's page, which also needs the project.
func AlertPath(number int64) string { return "/alerts/" + strconv.FormatInt(number, 10) }

func (v *visit) alertLink(number int64) string {
	return v.to(AlertPath(number), "project", v.project.Name)
}

func (v *visit) alert() error {
	number, err := v.number()
	if err != nil {
		return err
	}
	if err := v.openProject(); err != nil {
		return err
	}
	stored, err := v.project.AlertPart(v.ctx, number, 0, mostReportRows)
	if err != nil {
		return err
	}
	body := &findingPage{
		State: string(stored.State), Detail: joined(string(stored.Severity)+" severity", runWords(bench.RunInfo{Commit: stored.Commit})),
		Actions: v.alertActions(stored), Locked: !v.page.Who.May(store.ScopeAdmin, v.project.Name),
	}
	if err := v.addAlertReports(body, stored); err != nil {
		return err
	}
	jobs, err := v.Source.AlertJobs(v.ctx, v.project, number)
	if err != nil {
		return err
	}
	body.Jobs, body.Live = v.jobRows(jobs), slices.ContainsFunc(jobs, func(job *queue.Job) bool { return !job.Ended() })
	return v.show("finding", fmt.Sprintf("Alert #%d: %s", number, text.Counted(stored.ChangeCount, string(stored.Verdict))), body)
}

func (v *visit) alertActions(stored *alert.Alert) []choice {
	var actions []choice
	switch {
	case v.site != nil || stored.State == alert.Recovered || stored.State == alert.Withdrawn:
		return nil
	case stored.State != alert.Open:
		return []choice{{"reopen", "Reopen", "Take the triage back"}}
	case v.Source.Queue != nil:
		actions = []choice{{"confirm", "Confirm", "Measure both sides again, in pairs"}, {"bisect", "Bisect", "Find the commit behind it"}}
	}
	return append(actions, choice{"accept", "Accept", "The change is real, and intended"}, choice{"noise", "Noise", "The change is not real"})
}

func (v *visit) addAlertReports(body *findingPage, stored *alert.Alert) error {
	events, err := v.project.AlertEvents(v.ctx, stored.Number)
	if err != nil {
		return err
	}
	var links filer.Links
	if v.site == nil {
		links.Artifact = ArtifactPath
	}
	evidence, err := (&filer.Filer{Project: v.project, Settings: v.settings, Links: links}).Evidence(v.ctx, stored)
	if err != nil {
		return err
	}
	if len(evidence) > 0 {
		body.Evidence = fragment(evidence...)
	}
	accounts, err := v.Source.AlertAccounts(v.ctx, v.project, stored)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		v.addAccount(body, account, stored.ChangeCount-len(stored.Changes))
	}
	body.Reports = append(body.Reports, fragment(document.Heading{Level: 1, Text: document.Plain("Log")}, v.eventTable(events)))
	return nil
}

func (v *visit) eventTable(events []alert.Event) document.Table {
	table := document.NewTable("When", "What", "By", "Note")
	for _, event := range events {
		note := document.Plain(event.Note)
		if event.Commit != "" {
			note = document.Join(report.CommitLink(v.settings, event.Commit), " ", note)
		}
		table.Add(document.Plain(v.ago(event.Time)), document.Plain(event.Kind), document.Plain(cmp.Or(event.Actor, "stepwatch")), note)
	}
	return table
}

func (v *visit) actOnAlert() error {
	number, err := v.number()
	if err != nil {
		return err
	}
	if err := v.openProject(); err != nil {
		return err
	}
	if err := v.Source.Act(v.ctx, v.project, number, v.r.PostFormValue("action")); err != nil {
		return err
	}
	return v.redirect(v.alertLink(number))
}
