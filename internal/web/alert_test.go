package web

import (
	"context"
	"fmt"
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
	"stepwatch/internal/testenv/database"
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

func TestChromiumFollowsAnAlertToItsVerdict(t *testing.T) {
	t.Parallel()
	browse(t, func(t *testing.T, b *tab, s *site) {
		s.recordStep("lab", "", "Use a map", "Decode", "Encode")
		lease, f := s.startJob("lab", job.Profile), s.filer("lab")
		s.finishJob(lease, map[string][]byte{"profile-1.html": []byte(`<script>parent.postMessage("drawn", "*")</script>`)})

		b.do(chromedp.Navigate(s.url + "/signin?next=/alerts/1"))
		ask[string](b, fmt.Sprintf("document.querySelector('[name=token]').value = %q", s.token("lab", store.ScopeAdmin)))
		b.do(chromedp.Click(chromedp.CSS("main button")))
		b.await("location.pathname == '/alerts/1'")
		b.do(chromedp.Focus(chromedp.CSS("#confirm")), chromedp.KeyEvent(kb.Enter))
		b.await("location.hash == '#confirm' && document.activeElement.id == 'confirm'")
		ask[bool](b, "addEventListener('message', event => window.framed = event.data + ' ' + event.origin) || true")

		check(f.Step(t.Context()))
		b.await("document.querySelector('#standing').textContent.includes('there is no worker')")
		f.Runner = confirming{lease.Job}
		check(f.Step(t.Context()))
		b.await("document.querySelector('#standing').textContent.includes('Culprit:') && window.framed == 'drawn null'")
		b.await("document.querySelector('#reports').textContent.includes('2.00') && document.activeElement.id == 'confirm'")
		b.inspect("confirmed")
	})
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

func TestAnAlertsJobKeepsItsFilesWhileTheAlertIsOpen(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		s := startOn(t, location)
		s.recordStep("lab", "", "Use a map", "Decode", "Encode")
		admin := bearer(s.token("lab", store.ScopeAdmin))
		s.finishJob(s.startJob("lab", job.Profile), map[string][]byte{"profile-1.html": []byte("flames")})
		testenv.Must(s.db.Exec(t.Context(), "UPDATE jobs SET key = 'alert-1-profile', finished = 0"))

		check(s.db.Jobs().Expire(t.Context(), 0, 0))
		s.expect(200, "GET /jobs/1/artifacts/profile-1.html", "")
		s.expect(200, "GET /jobs/1", "").has(t, `href="/alerts/1?project=lab"`)

		s.expect(200, "POST /api/v1/alerts/1/accept", "", admin...)
		check(s.db.Jobs().Expire(t.Context(), 0, 0))
		s.expect(404, "GET /jobs/1/artifacts/profile-1.html", "").has(t, "expired on")
		s.expect(200, "GET /jobs/1", "").has(t, "expired on")

		s.startJob("lab", job.Run)
		s.expect(303, "POST /jobs/2", "action=cancel", admin...)
		s.expect(200, "GET /jobs/2", "").has(t, "cancelled by the admin token")
	})
}
