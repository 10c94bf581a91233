package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const (
	// shownLogBytes is how much of a log's end a job's page shows.
	shownLogBytes = 64 << 10
	// profileSearchJobs is how many jobs one page of profiles looks through.
	profileSearchJobs = 500
)

type jobsPage struct {
	Intro, Nothing, Older string
	Rows                  []jobRow
	Live, ShowsWorkers    bool
	Workers               []workerRow
}

type jobRow struct {
	*queue.Job
	URL, Title, Subject, Detail, Took, When string
	Tone                                    bench.Verdict
}

type workerRow struct {
	Name, State, Detail, Targets string
	Sandbox                      bool
	Tone                         bench.Verdict
}

type jobPage struct {
	jobRow
	MayCancel   bool
	Tiles       []tile
	Report      template.HTML
	Artifacts   []option
	Log, LogURL string
	// Alert leads to the alert that the job is for, and Expired says when its files were dropped.
	Alert   option
	Expired string
}

// JobPath is the path of a job's page.
func JobPath(id int64) string { return "/jobs/" + strconv.FormatInt(id, 10) }

// ArtifactPath is the path of one of a job's files.
func ArtifactPath(id int64, name string) string { return Address(JobPath(id) + "/artifacts/" + name) }

// listJobs fills a page with the jobs before the one that the address names.
func (v *visit) listJobs(body *jobsPage, limit int, wanted func(*queue.Job) bool) error {
	if err := v.openProject(); err != nil {
		return err
	}
	before, _ := strconv.ParseInt(v.query.Get("before"), 10, 64) // anything else means the newest
	jobs, err := v.Source.Jobs(v.ctx, v.project, queue.Filter{Before: max(0, before), Limit: limit})
	if err != nil {
		return err
	}
	if len(jobs) == limit {
		body.Older = v.link(v.r.URL.Path, "before", strconv.FormatInt(jobs[limit-1].ID, 10))
	}
	body.Rows = v.jobRows(slices.DeleteFunc(jobs, func(j *queue.Job) bool { return !wanted(j) }))
	return nil
}

func (v *visit) jobs() error {
	body := &jobsPage{Intro: "Runs, paired comparisons, bisections and profiles.", Nothing: "No job has been queued yet.", Live: true, ShowsWorkers: true}
	if err := v.listJobs(body, pageSize, func(*queue.Job) bool { return true }); err != nil {
		return err
	}
	workers, err := v.Source.Workers(v.ctx)
	if err != nil {
		return err
	}
	for _, worker := range workers {
		row := workerRow{Name: worker.Name, State: "idle", Detail: machineWords(worker.Machine), Targets: cmp.Or(strings.Join(worker.Targets, ", "), "none"), Sandbox: worker.Sandbox}
		switch {
		case !worker.Alive:
			row.State, row.Tone, row.Detail = "silent", bench.Regression, joined("last seen "+v.ago(worker.Seen), row.Detail)
		case worker.Job != 0:
			row.State = "busy"
		}
		body.Workers = append(body.Workers, row)
	}
	return v.show("jobs", "Jobs", body)
}

func (v *visit) profiles() error {
	body := &jobsPage{
		Intro:   "Flame graphs and hot assembly, from the jobs that took a profile.",
		Nothing: "No profile yet. One is taken when an alert is confirmed, or when the bot is asked with -profiler.",
	}
	profiled := func(j *queue.Job) bool {
		return j.State == queue.Done && (j.Spec.Kind == job.Profile || j.Spec.Profiler)
	}
	if err := v.listJobs(body, profileSearchJobs, profiled); err != nil {
		return err
	}
	return v.show("jobs", "Profiles", body)
}

func machineWords(machine job.Machine) string {
	return joined(machine.OS+"/"+machine.Arch, machine.CPU, text.Counted(machine.Cores, "core"))
}

func (v *visit) jobRows(jobs []*queue.Job) []jobRow {
	tones := map[queue.State]bench.Verdict{queue.Done: bench.Improvement, queue.Failed: bench.Regression, queue.Cancelled: "muted"}
	var rows []jobRow
	for _, j := range jobs {
		row := jobRow{Job: j, URL: JobPath(j.ID), Title: text.Line(cmp.Or(j.Spec.Title, string(j.Spec.Kind))), When: v.ago(j.Created), Tone: tones[j.State]}
		commits := bench.ShortHash(j.Spec.Head)
		if j.Spec.Base != "" {
			commits = bench.ShortHash(j.Spec.Base) + " → " + commits
		}
		row.Subject = joined(string(j.Spec.Kind), commits, j.Spec.SuiteName)
		row.Detail = joined(j.Note, row.Subject)
		if !j.Started.IsZero() {
			row.Took = cmp.Or(j.Finished, time.Now()).Sub(j.Started).Round(time.Second).String()
		}
		rows = append(rows, row)
	}
	return rows
}

// openJob finds the job in the path, if the visitor may see it.
func (v *visit) openJob() (*queue.Job, error) {
	id, err := v.number()
	if err != nil {
		return nil, err
	}
	return v.Source.Job(v.ctx, id)
}

func (v *visit) job() error {
	found, err := v.openJob()
	if err != nil {
		return err
	}
	v.query.Set("project", found.Spec.Project)
	if err := v.openProject(); err != nil { // a project may have jobs before it has a history
		v.page.Project, v.settings = found.Spec.Project, v.Source.SettingsOf(found.Spec.Project)
	}
	log, err := v.Source.Queue.Log(v.ctx, found.ID, 0)
	if err != nil {
		return err
	}
	body := &jobPage{
		jobRow: v.jobRows([]*queue.Job{found})[0], MayCancel: !found.Ended() && v.page.Who.May(store.ScopeAdmin, found.Spec.Project),
		Log: text.Block(string(log[max(0, len(log)-shownLogBytes):])), LogURL: JobPath(found.ID) + "/log",
	}
	if number := filer.AlertOfJob(found.Key); number != 0 && v.project != nil {
		body.Alert = option{Name: fmt.Sprint("Alert #", number), URL: v.alertLink(number)}
	}
	if len(log) == 0 && v.expired(found) {
		body.Expired = v.expiry(found)
	}
	body.Tiles = []tile{
		{Name: "Worker", Value: cmp.Or(found.Worker, "none yet"), Note: "for the target " + cmp.Or(found.Spec.Target, "any")},
		{Name: "Took", Value: cmp.Or(body.Took, "not started"), Note: fmt.Sprint("queued ", body.When)},
		{Name: "Attempts", Value: strconv.Itoa(found.Attempts), Note: "of at most " + text.Counted(int(found.Spec.Limit().Minutes()), "minute") + " each"},
	}
	artifacts, err := v.Source.Queue.Artifacts(v.ctx, found.ID)
	if err != nil {
		return err
	}
	for _, artifact := range artifacts {
		row := option{Name: artifact.Name, URL: ArtifactPath(found.ID, artifact.Name)}
		if artifact.Size > 0 {
			row.Note = bench.Bytes.Format(float64(artifact.Size))
		}
		body.Artifacts = append(body.Artifacts, row)
	}
	if found.Outcome != nil {
		body.Tiles[0].Note, body.Report = machineWords(found.Outcome.Machine), outcomeReport(found, len(artifacts) > 0)
	}
	return v.show("job", fmt.Sprint("Job #", found.ID), body)
}

// outcomeReport builds the report afresh from the outcome's figures, since a worker's own markup is not trusted.
func outcomeReport(found *queue.Job, hasFiles bool) template.HTML {
	var blocks []document.Block
	outcome := found.Outcome
	if outcome.Failure != nil && outcome.Failure.Output != "" {
		blocks = append(blocks, document.Listing{Content: outcome.Failure.Output})
	}
	for _, warning := range outcome.Warnings {
		blocks = append(blocks, document.Caution{Text: document.Plain(warning)})
	}
	for _, profiled := range outcome.Profiles {
		flames := document.Plain("flame graph").Link(ArtifactPath(found.ID, profiled.Page))
		assembly := document.Plain("hot assembly").Link(ArtifactPath(found.ID, profiled.Assembly))
		if hasFiles {
			blocks = append(blocks, document.Say(document.Code(profiled.Benchmark), ": ", flames, ", ", assembly))
		}
	}
	if doc := outcome.Report(); doc != nil {
		blocks = slices.Concat(blocks, []document.Block{document.Heading{Level: 1, Text: document.Plain(doc.Title)}}, doc.Blocks)
	}
	if len(blocks) == 0 {
		return ""
	}
	return fragment(blocks...)
}

func (v *visit) cancelJob() error {
	id, err := v.number()
	if err != nil {
		return err
	}
	if err := v.Source.Cancel(v.ctx, id); err != nil {
		return err
	}
	return v.redirect(JobPath(id) + "#job") // the keyboard's focus goes to the job, as its button is gone
}
