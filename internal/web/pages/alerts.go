package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/view"
)

var severities = []store.Severity{store.SeverityHigh, store.SeverityMedium, store.SeverityLow}

// bySeverity puts regressions before improvements, and the gravest first.
func bySeverity(a, b store.Alert) int {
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
		filter.States = []store.AlertState{store.AlertOpen}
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

func (v *visit) alertRows(alerts []store.Alert) []findingRow {
	var rows []findingRow
	for _, alert := range alerts {
		lead := alert.Lead
		row := findingRow{
			Move: newMove(alert.Verdict, lead.Ratio, lead.Before), URL: v.alertLink(alert.Number), State: string(alert.State),
			Title: andOthers(lead.Measure, alert.ChangeCount), Detail: joined(fmt.Sprint("#", alert.Number), runWords(bench.RunInfo{Commit: alert.Commit})),
		}
		if alert.State == store.AlertOpen {
			row.State = string(alert.Severity)
		}
		index, measured := v.snapshot.SeriesOf(lead.Key)
		if run, placed := v.snapshot.RunOf(lead.Commit.Hash); measured && placed && slices.Contains(alert.Configs, v.line.Config) {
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
	alert, err := v.project.AlertPart(v.ctx, number, 0, mostReportRows)
	if err != nil {
		return err
	}
	body := &findingPage{
		State: string(alert.State), Detail: joined(string(alert.Severity)+" severity", runWords(bench.RunInfo{Commit: alert.Commit})),
		Actions: v.alertActions(alert), Locked: !v.page.Who.May(store.ScopeAdmin, v.project.Name),
	}
	if err := v.addAlertReports(body, alert); err != nil {
		return err
	}
	jobs, err := v.Source.AlertJobs(v.ctx, v.project, number)
	if err != nil {
		return err
	}
	body.Jobs, body.Live = v.jobRows(jobs), slices.ContainsFunc(jobs, func(job *queue.Job) bool { return !job.Ended() })
	return v.show("finding", fmt.Sprintf("Alert #%d: %s", number, report.Counted(alert.ChangeCount, string(alert.Verdict))), body)
}

func (v *visit) alertActions(alert *store.Alert) []choice {
	var actions []choice
	switch {
	case v.site != nil || alert.State == store.AlertRecovered || alert.State == store.AlertWithdrawn:
		return nil
	case alert.State != store.AlertOpen:
		return []choice{{"reopen", "Reopen", "Take the triage back"}}
	case v.Source.Queue != nil:
		actions = []choice{{"confirm", "Confirm", "Measure both sides again, in pairs"}, {"bisect", "Bisect", "Find the commit behind it"}}
	}
	return append(actions, choice{"accept", "Accept", "The change is real, and intended"}, choice{"noise", "Noise", "The change is not real"})
}

func (v *visit) addAlertReports(body *findingPage, alert *store.Alert) error {
	events, err := v.project.AlertEvents(v.ctx, alert.Number)
	if err != nil {
		return err
	}
	var links filer.Links
	if v.site == nil {
		links.Artifact = ArtifactPath
	}
	evidence, err := (&filer.Filer{Project: v.project, Settings: v.settings, Links: links}).Evidence(v.ctx, alert)
	if err != nil {
		return err
	}
	if len(evidence) > 0 {
		body.Evidence = fragment(evidence...)
	}
	findings, err := v.Source.AlertFindings(v.ctx, v.project, alert)
	if err != nil {
		return err
	}
	for _, finding := range findings {
		v.addFinding(body, finding, alert.ChangeCount-len(alert.Changes))
	}
	body.Reports = append(body.Reports, fragment(report.Heading{Level: 1, Text: report.Plain("Log")}, v.eventTable(events)))
	return nil
}

func (v *visit) eventTable(events []store.AlertEvent) report.Table {
	table := report.NewTable("When", "What", "By", "Note")
	for _, event := range events {
		note := report.Plain(event.Note)
		if event.Commit != "" {
			note = report.Join(report.CommitLink(v.settings, event.Commit), " ", note)
		}
		table.Add(report.Plain(v.ago(event.Time)), report.Plain(event.Kind), report.Plain(cmp.Or(event.Actor, "stepwatch")), note)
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
