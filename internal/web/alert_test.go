package web

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

// confirming is a runner whose every paired run shows a doubling, and whose profile is among the files of one job.
type confirming struct{ profileJob int64 }

func (confirming) Places(context.Context) ([]filer.Place, error) { return []filer.Place{{}}, nil }

func (confirming) Cancel(context.Context, string, string) error { return nil }

func (c confirming) Run(_ context.Context, _ string, build func() (job.Spec, error)) (filer.Attempt, error) {
	spec, err := build()
	doubled := compare.Comparison{Measure: timing("Decode"), Base: 1000, Head: 2000, Ratio: 2, Verdict: bench.Regression}
	outcome := &job.Outcome{Comparison: &measure.Outcome{}, Artifacts: []job.Artifact{{Name: "log.txt"}}}
	outcome.Comparison.Comparisons = []compare.Comparison{doubled}
	if spec.Profiler {
		outcome.Profiles = []job.Profiled{{Difference: &profile.Difference{Headline: "It is decode."}, Page: "profile-1.html"}}
		outcome.Artifacts = append(outcome.Artifacts, job.Artifact{Name: "profile-1.html"})
	}
	return filer.Attempt{Job: c.profileJob, Spec: spec, Outcome: outcome}, err
}

func (s *site) filer(project string) *filer.Filer {
	f := &filer.Filer{Project: s.db.Project(project), Settings: &config.Config{}}
	f.Settings.Suites = map[string]config.Suite{"default": {Run: "true"}}
	f.Origin.Source = func(context.Context) (job.Source, error) { return job.Source{URL: "somewhere"}, nil }
	return f
}

// queueing is a runner whose jobs wait on a real queue.
type queueing struct{ filer.Workers }

func (queueing) Places(context.Context) ([]filer.Place, error) { return []filer.Place{{}}, nil }

// press uses a button by keyboard, and waits for the page that follows to give the focus to its heir.
func (b *tab) press(button, heir string) {
	b.t.Helper()
	ask[bool](b, "window.pressed = true")
	b.do(chromedp.Focus(chromedp.CSS("#"+button)), chromedp.KeyEvent(kb.Enter))
	b.await(fmt.Sprintf("!window.pressed && document.activeElement.id == %q", heir))
}

// awaitWords waits for a part of the page to follow, without a reload.
func (b *tab) awaitWords(selector, words string) {
	b.t.Helper()
	ask[bool](b, "refreshParts(location.href).then(() => true)") // sooner than the page would
	b.await(fmt.Sprintf("document.querySelector(%q).textContent.includes(%q)", selector, words))
}

func TestChromiumFollowsAnAlertToItsVerdict(t *testing.T) {
	t.Parallel()
	browse(t, func(t *testing.T, b *tab, s *site) {
		s.recordStep("lab", "", "Use a map", "Decode", "Encode")
		lease, f := s.startJob("lab", job.Profile), s.filer("lab")
		s.finishJob(lease, map[string][]byte{"profile-1.html": []byte(`<script>parent.postMessage("drawn", "*")</script>`)})
		testenv.Must(s.db.Exec(t.Context(), "UPDATE jobs SET key = 'alert-1-profile', started = 1, finished = 1"))
		showsBadge(b, s, "1 open regression")

		b.do(chromedp.Navigate(s.url + "/signin?next=/alerts/1"))
		ask[string](b, fmt.Sprintf("document.querySelector('[name=token]').value = %q", s.token("lab", store.ScopeAdmin)))
		b.do(chromedp.Click(chromedp.CSS("main button")))
		b.await("location.pathname == '/alerts/1'")
		saysWhyNoJobStarts(b, f)
		followsAJobUntilItIsCancelled(b, s, f)

		b.press("confirm", "confirm")
		ask[bool](b, "addEventListener('message', event => window.framed = event.data + ' ' + event.origin) || true")
		f.Runner = confirming{lease.Job}
		check(f.Step(t.Context()))
		b.await("document.querySelector('#standing').textContent.includes('Culprit:') && window.framed == 'drawn null'")
		b.await("document.querySelector('#reports').textContent.includes('2.00') && document.activeElement.id == 'confirm'")
		b.await("!document.querySelector('[data-live]')")
		b.inspect("confirmed")

		keepsEvidenceWhileOpen(b, s, f)
		showsBadge(b, s, "no open regression")
	})
}

// showsBadge loads it as a README on another site does.
func showsBadge(b *tab, s *site, words string) {
	const badge = "/badge.svg?project=lab"
	readme := filepath.Join(b.t.TempDir(), "README.html")
	check(os.WriteFile(readme, []byte(`<img src="`+s.url+badge+`">`), 0o644))
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(readme)))
	b.await("document.images[0].naturalHeight == 20")
	s.expect(200, "GET "+badge, "").has(b.t, words)
}

func saysWhyNoJobStarts(b *tab, f *filer.Filer) {
	b.press("confirm", "confirm")
	b.expectWords("#standing", "an experiment is due")
	suites := f.Settings.Suites
	f.Settings.Suites = nil
	check(f.Step(b.t.Context()))
	b.awaitWords("#standing", "Not measured again yet, as the settings have no suite")

	f.Settings.Suites = suites
	b.press("bisect", "bisect")
	check(f.Step(b.t.Context()))
	b.awaitWords("#standing", "Not bisected yet, as there is no worker")
	b.await("document.activeElement.id == 'bisect'")
	b.inspect("blocked")
}

func followsAJobUntilItIsCancelled(b *tab, s *site, f *filer.Filer) {
	f.Runner = queueing{filer.Workers{Queue: s.queue, Project: "lab"}}
	check(f.Step(b.t.Context()))
	b.awaitWords("#standing", "Under way: job #2")
	b.expectWords("#standing", "is queued · no worker is running")
	b.inspect("queued")
	b.follow("job #2")
	b.press("cancel", "job")
	b.expectWords("#job", "cancelled by the admin token")
	b.inspect("cancelled")
	b.follow("Alert #1")
	check(f.Runner.Cancel(b.t.Context(), "alert-1-", "for the test"))
}

func keepsEvidenceWhileOpen(b *tab, s *site, f *filer.Filer) {
	const profile = "/jobs/1/artifacts/profile-1.html"
	ctx := b.t.Context()
	b.press("confirm", "confirm")
	check(f.Step(ctx))
	check(s.db.Jobs().Expire(ctx, 0, 0))
	b.do(chromedp.Reload())
	b.await(fmt.Sprintf("document.querySelector('iframe[src^=%q]')", profile))
	b.await(fmt.Sprintf("document.querySelector('#standing a[href=%q]')", profile))
	s.expect(200, "GET "+profile, "")

	b.press("accept", "reopen")
	check(s.db.Jobs().Expire(ctx, 0, 0))
	b.do(chromedp.Reload())
	b.expectWords("#standing", "files of job #1 expired on")
	b.do(chromedp.Navigate(s.url + "/jobs/1"))
	b.expectWords("#log", "expired on")
	s.expect(410, "GET "+profile, "").has(b.t, "expired on")
	s.expect(410, "GET /jobs/1/log", "").has(b.t, "expired on")
}

func TestAnAlertsPageKeepsItsProfileAndJudgesWhatItShowed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("lab", "", "Use a map", "Decode", "Encode")
	admin, f := bearer(s.token("lab", store.ScopeAdmin)), s.filer("lab")
	s.expect(200, "GET /badge.svg", "").has(t, "1 open regression")
	f.Runner = confirming{7}
	for range 2 {
		s.expect(303, "POST /alerts/1", "action=confirm", admin...)
		check(f.Step(t.Context()))
		s.expect(200, "GET /alerts/1", "").has(t, "/jobs/7/artifacts/profile-1.html", `name="ratio" value="2"`)
	}
	form := "action=accept&commit=" + hashOf(plantedStep)
	s.expect(422, "POST /alerts/1", form+"&ratio=1.5", admin...).has(t, "look at it again")
	s.expect(303, "POST /alerts/1", form+"&ratio=2", admin...)
	s.expect(200, "GET /badge.svg", "").has(t, "no open regression")
}
