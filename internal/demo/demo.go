// Package demo runs the whole loop on a sample project, for a newcomer to watch.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/demo/sample"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure"
	"stepwatch/internal/store"
	"stepwatch/internal/wait"
	"stepwatch/internal/web"
	"stepwatch/internal/web/source"
)

const (
	// As in a CI that measures each push, only the last of every few commits is measured, which leaves work for bisection.
	pushes, commitsEach = 11, 3
	slowCommit          = 20
	processesEach       = 2
	// longestInquiry ends a wait for experiments that cannot start.
	longestInquiry = 10 * time.Minute

	settingsFile = `[project]
name = "logscan"

[suite.default]
harness = "go"

# The demo's runs are brief, and the machine is probably busy with other things.
[detect]
threshold = "10%"

[alerts]
budget = "10s"
improvements = false
`
)

// Demo is one run of the demonstration.
type Demo struct {
	// Dir is an empty folder for the repository, the database and the builds.
	Dir      string
	Listener net.Listener
	Out      io.Writer
	Colour   bool
	// Progress shows the state of long work, and Clear removes it before other output.
	Progress func(state string)
	Clear    func()

	repo     *git.Repo
	settings *config.Config
	project  *store.Project
	queue    *queue.Queue
	filer    *filer.Filer
	// slow is the commit with the slowdown. The loop is not told of it, and the demo checks the loop's answer by it.
	slow string
}

// UntilInterrupted is a time of serving with no end.
const UntilInterrupted time.Duration = -1

// Run goes through the loop, and then serves the dashboard until ctx ends or for at most that long.
func (d *Demo) Run(ctx context.Context, serving time.Duration) (err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("the demo builds a Go project, so it needs go on PATH")
	}
	pushed, between, err := d.makeRepository(ctx)
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, filepath.Join(d.Dir, "history.db"), store.Create)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	d.project = db.Project(d.settings.Project.Name)
	work := filepath.Join(d.Dir, "work")
	if d.queue, err = queue.Open(ctx, db, queue.Options{Executor: &job.Executor{Dir: work, Unconfined: true}, CacheDir: work}); err != nil {
		return err
	}
	if err := d.queue.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.queue.Close()) }()
	d.filer = &filer.Filer{
		Project: d.project, Settings: d.settings, Origin: job.InCheckout(d.repo),
		Runner: filer.Workers{Queue: d.queue, Project: d.project.Name},
		Links:  web.FilerLinks(d.address(), d.project.Name),
	}
	solved, err := d.findCulprit(ctx, pushed, between)
	if err != nil {
		return err
	}
	if err := d.printIssue(ctx, solved); err != nil || serving == 0 {
		return err
	}
	return d.serve(ctx, serving)
}

func (d *Demo) say(blocks ...document.Block) {
	d.Clear()
	fmt.Fprintln(d.Out, (&document.Document{Blocks: blocks}).Text(d.Colour))
}

func (d *Demo) chapter(title string, blocks ...document.Block) {
	d.say(append([]document.Block{document.Heading{Level: 1, Text: document.Plain(title)}}, blocks...)...)
}

// makeRepository returns the last commit of each push, and the others.
func (d *Demo) makeRepository(ctx context.Context) (pushed, between []string, err error) {
	project, err := sample.Create(filepath.Join(d.Dir, "logscan"), map[string]string{config.FileName: settingsFile})
	if err != nil {
		return nil, nil, err
	}
	for n := 1; n <= pushes*commitsEach; n++ {
		edit := sample.Harmless(n)
		if n == slowCommit {
			edit = sample.Slowdown
		}
		hash, err := project.Apply(edit)
		if err != nil {
			return nil, nil, err
		}
		if n == slowCommit {
			d.slow = hash
		}
		if n%commitsEach == 0 {
			pushed = append(pushed, hash)
		} else {
			between = append(between, hash)
		}
	}
	d.chapter("1. A project", document.Say("A small Go library with four benchmarks and ", pushes*commitsEach+1, " commits, one of which slows it down, is in ", document.Code(project.Dir), "."))
	if d.settings, err = config.Find(project.Dir); err != nil {
		return nil, nil, err
	}
	d.repo, err = git.Open(ctx, project.Dir)
	return pushed, between, err
}

// findCulprit measures the pushed commits, and investigates their alerts. On a machine too noisy for
// that to name the slow commit it measures the other commits, and then all of them again.
func (d *Demo) findCulprit(ctx context.Context, pushed, between []string) (*alert.Alert, error) {
	d.chapter("2. Its history", document.Say("Measuring every third commit, as a CI that runs on each push would."))
	for round, commits := range [][]string{pushed, between, pushed, between, pushed, between} {
		if round > 0 {
			d.say(document.Say("The machine's noise hides the slowdown so far. Measuring more."))
		}
		if err := d.record(ctx, commits); err != nil {
			return nil, err
		}
		open, err := d.openAlerts(ctx)
		if err != nil {
			return nil, err
		}
		if len(open) == 0 {
			continue
		}
		d.say(lab.AlertList(open, d.settings).Blocks...)
		solved, err := d.investigate(ctx)
		if err != nil || solved != nil {
			return solved, err
		}
	}
	return nil, errors.New("the slowdown did not stand out from this machine's noise; try again when it is less busy")
}

// openAlerts lists those on regressions.
func (d *Demo) openAlerts(ctx context.Context) ([]alert.Alert, error) {
	open, err := d.project.Alerts(ctx, store.AlertFilter{States: []alert.State{alert.Open}})
	return slices.DeleteFunc(open, func(a alert.Alert) bool { return a.Verdict != bench.Regression }), err
}

func (d *Demo) record(ctx context.Context, commits []string) error {
	engine := &measure.Engine{Repo: d.repo, CacheDir: filepath.Join(d.Dir, "builds")}
	machine := job.ThisMachine()
	for i, commit := range commits {
		d.Progress(fmt.Sprintf("measuring commit %d of %d", i+1, len(commits)))
		measurement, err := engine.Measure(ctx, measure.MeasureRequest{
			Workload: measure.Workload{Suite: d.settings.Suites["default"]}, Side: measure.Side{Revision: commit},
			// On a busy machine the wall clock varies by more than the slowdown.
			Processes: processesEach, OneCore: true,
		})
		if err != nil {
			return err
		}
		run := &bench.Run{Results: measurement.Results}
		if run.RunInfo, err = d.repo.Describe(ctx, commit); err != nil {
			return err
		}
		run.Branch, run.Time, run.Context = "main", time.Now(), machine.Context()
		run.Config = bench.NewConfig(map[string]string{bench.LabelOS: machine.OS, bench.LabelArch: machine.Arch})
		if _, err := lab.Record(ctx, d.project, run, lab.RecordOptions{Settings: d.settings}); err != nil {
			return err
		}
	}
	return nil
}

// investigate lets the filer work as it does in a server. It returns the alert that
// names the slow commit once all is known of it, or nil if the alerts lead elsewhere.
func (d *Demo) investigate(ctx context.Context) (*alert.Alert, error) {
	d.chapter("3. The cause", document.Say("Confirming by paired runs, then bisecting and profiling."))
	for deadline := time.Now().Add(longestInquiry); time.Now().Before(deadline); {
		stepping := d.filer.Step(ctx)
		due, listing := d.filer.Due(ctx)
		open, err := d.openAlerts(ctx)
		if err := errors.Join(stepping, listing, err); err != nil {
			return nil, err
		}
		solved := slices.IndexFunc(open, d.namesSlowCommit)
		if solved >= 0 && !slices.Contains(due, open[solved].Number) {
			return &open[solved], nil
		}
		if len(due) == 0 {
			return nil, nil
		}
		if jobs, _ := d.queue.List(ctx, queue.Filter{Limit: 1}); len(jobs) > 0 {
			d.Progress(jobs[0].Spec.Title)
		}
		if !wait.Sleep(ctx, 100*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
	const advice = "the experiments had not ended after %s; try again when the machine is less busy"
	return nil, fmt.Errorf(advice, longestInquiry)
}

func (d *Demo) namesSlowCommit(a alert.Alert) bool {
	return slices.ContainsFunc(a.Culprits, func(culprit alert.Culprit) bool { return culprit.Commit.Hash == d.slow })
}

func (d *Demo) printIssue(ctx context.Context, solved *alert.Alert) error {
	issue, err := d.filer.Report(ctx, solved.Number)
	if err != nil {
		return err
	}
	d.chapter("4. What it would file", document.Say("It found the commit with the slowdown, ",
		document.Code(bench.ShortHash(d.slow)), ". A forge would show this issue as Markdown."))
	fmt.Fprintln(d.Out, issue.Text(d.Colour))
	return nil
}

// follow carries out what a visitor asks of an alert on the dashboard.
func (d *Demo) follow(ctx context.Context) {
	wait.Repeat(ctx, time.Second, func() { _ = d.filer.Step(ctx) }) // the next step tries again
}

func (d *Demo) address() string { return "http://" + d.Listener.Addr().String() }

func (d *Demo) serve(ctx context.Context, serving time.Duration) error {
	until := "Ctrl-C ends the demo and removes its files."
	if serving > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, serving)
		defer stop()
		until = fmt.Sprintf("The demo ends in %s, and removes its files.", serving)
	}
	// The sample holds no secret, so the links in the printed issue work without signing in.
	server := web.New(d.Listener, web.Options{PublicRead: true, Background: []func(context.Context){d.follow}, Options: source.Options{
		Store: d.project.Store(), Queue: d.queue, Home: d.project.Name, Repo: d.repo, Settings: func(string) *config.Config { return d.settings },
	}})
	d.chapter("5. The dashboard", document.Say("Open ", document.Code(cmp.Or(server.SignInLink(), d.address()+"/")),
		" for the history, the flame graph and the assembly. ", until))
	return server.Run(ctx)
}
