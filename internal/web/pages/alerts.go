package pages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

var severities = []alert.Severity{alert.SeverityHigh, alert.SeverityMedium, alert.SeverityLow}

// bySeverity puts regressions before improvements, and the gravest first.
func bySeverity(a, b alert.Alert) int {
	return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
		cmp.Compare(b.Lead.Size(), a.Lead.Size()))
}

func (v *visit) alerts() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	show := v.query.Get("show")
	body := &listPage{
		Intro:   "Changes as they were found when each run came in, across all configurations.",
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
	severity := alert.Severity(show)
	if slices.Contains(severities, severity) {
		alerts = slices.DeleteFunc(alerts, func(a alert.Alert) bool { return a.Severity != severity })
		body.Tabs[0].Current = false
		tab := option{Name: "Open, " + show, URL: v.link("/alerts", "show", show), Current: true}
		body.Tabs = slices.Insert(body.Tabs, 0, tab)
	}
	alerts, body.Pager = paginate(v, alerts, "show", show)
	body.Rows, err = v.alertRows(alerts)
	if err != nil {
		return err
	}
	return v.show("alerts", "Alerts", body)
}

func (v *visit) alertRows(alerts []alert.Alert) ([]findingRow, error) {
	var leads []int
	for _, stored := range alerts {
		if index, measured := v.snapshot.SeriesOf(stored.Lead.Key); measured {
			leads = append(leads, index)
		}
	}
	if err := v.readValues(leads...); err != nil {
		return nil, err
	}
	var rows []findingRow
	for _, stored := range alerts {
		lead := stored.Lead
		row := findingRow{
			Move: newMove(stored.Verdict, lead.Ratio, lead.Before), URL: v.alertLink(stored.Number), State: string(stored.State),
			Title:  v.nameAt(lead.Measure, "").Label(),
			Detail: joined(fmt.Sprint("#", stored.Number), runWords(bench.RunInfo{Commit: stored.Commit})),
		}
		if stored.ChangeCount > 1 {
			tally := report.Tally{stored.Verdict: stored.ChangeCount}
			row.Tally = []count{{tally.String(), row.URL + "#reports", stored.Verdict}}
		}
		if stored.State == alert.Open {
			row.State = string(stored.Severity)
		}
		index, measured := v.snapshot.SeriesOf(lead.Key)
		if run, placed := v.snapshot.RunOf(lead.Estimate().Commit.Hash); measured && placed && slices.Contains(stored.Configs, v.line.Config) {
			row.Sparkline = sparkline(&v.snapshot.Series[index], v.snapshot.Series[index].Search(run))
		}
		rows = append(rows, row)
	}
	return rows, nil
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
	var links filer.Links
	if v.site == nil {
		links.Artifact = ArtifactPath
	}
	reader := &filer.Filer{Project: v.project, Settings: v.settings, Links: links}
	found, err := reader.Findings(v.ctx, number, mostReportRows)
	if err != nil {
		return err
	}
	shown := found.Alert
	body := &findingPage{
		State:   string(shown.State),
		Detail:  joined(string(shown.Severity)+" severity", runWords(bench.RunInfo{Commit: shown.Commit})),
		Actions: v.alertActions(shown), Locked: !v.page.Who.May(store.ScopeAdmin, v.project.Name),
		Saw: shown.Sight(),
	}
	if err := v.addAlertReports(body, shown); err != nil {
		return err
	}
	if err := v.addAlertJobs(body, found); err != nil {
		return err
	}
	body.Evidence = fragment(found.Blocks...)
	changes := text.Counted(shown.ChangeCount, string(shown.Verdict))
	return v.show("finding", fmt.Sprintf("Alert #%d: %s", number, changes), body)
}

// addAlertJobs has the page follow the alert's experiments, and adds how they stand to what was found.
func (v *visit) addAlertJobs(body *findingPage, found *filer.Findings) error {
	if v.site != nil || v.Source.Queue == nil {
		return nil
	}
	jobs, err := v.Source.AlertJobs(v.ctx, v.project, found.Alert.Number)
	if err != nil {
		return err
	}
	body.Jobs = v.jobRows(jobs)
	work := workInProgress(jobs, found)
	found.Blocks = append(work, found.Blocks...)
	body.Live = found.Awaited || len(work) > 0
	// The profile may arrive while the page is open.
	const policy = "Content-Security-Policy"
	v.w.Header().Set(policy, v.w.Header().Get(policy)+"; frame-src 'self'")
	return v.addProfile(body, found)
}

// workInProgress says what is being done about an alert, next to the buttons that ask for it.
func workInProgress(jobs []*queue.Job, found *filer.Findings) (blocks []document.Block) {
	lead := document.Plain("Under way:").With(document.StyleStrong)
	for _, started := range slices.Backward(jobs) {
		if !started.Ended() {
			link := document.Plainf("job #%d", started.ID).Link(JobPath(started.ID))
			state := joined(string(started.State), started.Note)
			blocks = append(blocks, document.Say(lead, " ", link, " (", started.Spec.Title, ") is ", state, "."))
		}
	}
	if len(blocks) == 0 && found.Awaited && !found.Blocked {
		blocks = append(blocks, document.Say(lead, " an experiment is due, and waits for its job."))
	}
	return blocks
}

// addProfile shows the profile that an experiment made, or says that it has expired.
func (v *visit) addProfile(body *findingPage, found *filer.Findings) error {
	if found.Job == 0 {
		return nil
	}
	kept, err := v.Source.Queue.Artifacts(v.ctx, found.Job)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(kept, func(artifact job.Artifact) bool { return artifact.Name == found.Page }) {
		// The page's first part is already among the findings.
		body.ProfileURL = ArtifactPath(found.Job, found.Page) + "#" + report.FlameAnchor
		return nil
	}
	profiler, err := v.Source.Queue.Job(v.ctx, found.Job)
	if errors.Is(err, queue.ErrNotFound) { // an export may have left the job out
		return nil
	}
	if err == nil && v.expired(profiler) {
		found.Blocks = append(found.Blocks, document.Caution{Text: document.Plain(v.expiry(profiler))})
	}
	return err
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
	accounts, err := v.Source.AlertAccounts(v.ctx, v.project, stored)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		v.addAccount(body, account, stored.ChangeCount-len(stored.Changes))
	}
	body.Log = fragment(document.Heading{Level: 1, Text: document.Plain("Log")}, v.eventTable(events))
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
	action := filer.Action{Verb: v.r.PostFormValue("action")}
	action.Saw = alert.Sight{Commit: v.r.PostFormValue("commit"), Ratio: bench.None()}
	if ratio, err := strconv.ParseFloat(v.r.PostFormValue("ratio"), 64); err == nil {
		action.Saw.Ratio = bench.Optional(ratio)
	}
	if err := v.Source.Act(v.ctx, v.project, number, action); err != nil {
		return err
	}
	// The keyboard's focus stays on the button, or goes to the one that takes its place.
	successors := map[string]string{"accept": "reopen", "noise": "reopen", "reopen": "accept"}
	return v.redirect(v.alertLink(number) + "#" + cmp.Or(successors[action.Verb], action.Verb))
}
