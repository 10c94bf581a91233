package filer

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/job"
)

// merged is a forge on which every commit came with one pull request.
type merged struct {
	forge.Forge
	labels           []string
	lookUp, comments error
}

func (m *merged) PullRequestOf(context.Context, string) (forge.PullRequest, error) {
	return forge.PullRequest{Number: 1, Labels: m.labels}, m.lookUp
}

func (m *merged) Comments(ctx context.Context, thread forge.Thread) ([]forge.Comment, error) {
	if thread.Pull && m.comments != nil {
		return nil, m.comments
	}
	return m.Forge.Comments(ctx, thread)
}

func newMergedWorld(t *testing.T, pulls merged) (*world, *script, *merged) {
	runner := &script{machine: labMachine, verdict: bench.Regression}
	w := newWorld(t, runner)
	pulls.Forge, w.Forge = w.Forge, &pulls
	w.slowDown()
	return w, runner, &pulls
}

var acceptedPull = merged{labels: []string{"performance-accepted"}, comments: forge.ErrNotFound}

func TestALabelAcceptsASlowdownUntilAPersonReopensIt(t *testing.T) {
	w, _, _ := newMergedWorld(t, acceptedPull)
	var printed bytes.Buffer
	connected := w.Forge
	w.Forge, w.Rehearsal = forge.DryRun(connected, &printed), &Rehearsal{}
	if w.issues(0); printed.Len() > 0 || w.state() != alert.Open {
		t.Errorf("a dry run left the alert %s, and printed:\n%s", w.state(), &printed)
	}
	w.Forge, w.Rehearsal = connected, nil
	if w.issues(0); w.state() != alert.Accepted {
		t.Errorf("the alert is %s", w.state())
	}
	w.must(Act(t.Context(), w.Project, 1, Action{Verb: "reopen", Actor: "maintainer"}))
	w.issues(1)
}

func TestALabelClosesAnIssueWhoseCulpritIsFoundLater(t *testing.T) {
	w, runner, _ := newMergedWorld(t, acceptedPull)
	w.Runner = nil
	w.issues(1) // two commits are candidates
	w.Runner = runner
	w.says(w.lastReply(false, 1), "**Accepted**", "performance-accepted")
}

func TestALabelOnOneOfSeveralSuspectsAcceptsNothing(t *testing.T) {
	w, runner, _ := newMergedWorld(t, acceptedPull)
	runner.suspects = []string{hashOf(31), hashOf(32)}
	w.issues(1)
}

func TestAPullRequestThatIsOutOfReachHoldsNothingUp(t *testing.T) {
	for name, pulls := range map[string]merged{"unreadable": {lookUp: forge.ErrForbidden}, "locked": {comments: forge.ErrForbidden}} {
		t.Run(name, func(t *testing.T) {
			w, _, _ := newMergedWorld(t, pulls)
			w.issues(1)
		})
	}
}

func TestADeletedIssueIsLeftDeleted(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	path := fmt.Sprint("/issues/", w.issues(1)[0].Number)
	w.site.Intercept(func(answer http.ResponseWriter, request *http.Request, next http.Handler) {
		switch {
		case strings.Contains(request.URL.Path, path):
			answer.WriteHeader(http.StatusGone)
		case strings.HasSuffix(request.URL.Path, "/issues") && request.Method == http.MethodGet:
			_, _ = answer.Write([]byte("[]"))
		case request.Method != http.MethodGet:
			t.Errorf("%s %s", request.Method, request.URL)
		default:
			next.ServeHTTP(answer, request)
		}
	})
	w.record(8, 100)
	w.issues(0)
}

func TestABrokenWebhookHoldsUpNoIssue(t *testing.T) {
	w := newWorld(t, nil)
	var status atomic.Int32
	status.Store(http.StatusBadGateway)
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) { answer.WriteHeader(int(status.Load())) }))
	defer server.Close()
	w.notifyAt(server.URL)
	w.slowDown()
	w.record(8, 300)
	err := w.Step(t.Context())
	if issues, _ := w.Forge.OwnIssues(t.Context()); err == nil || len(issues) != 2 {
		t.Fatalf("%d issues, want 2 and an error: %v", len(issues), err)
	}
	status.Store(http.StatusNotFound) // a revoked address is reported once, and not for ever
	if err := w.Step(t.Context()); err == nil {
		t.Error("the refusal was not reported")
	}
	w.issues(2)
}

func TestARequestThatArrivesDuringAStepIsNotLost(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Inconclusive}
	w := newWorld(t, runner)
	w.slowDown()
	ask := func() { w.must(Act(t.Context(), w.Project, 1, Action{Verb: "bisect", Actor: "maintainer"})) }
	w.site.LoseNextAnswer(ask)
	if w.issues(1); !slices.ContainsFunc(runner.ran, func(spec job.Spec) bool { return spec.Kind == job.Bisect }) {
		t.Errorf("none of %d experiments is a bisection", len(runner.ran))
	}
}

func TestABisectionThatCannotRunSaysSo(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Inconclusive}
	w := newWorld(t, runner)
	w.slowDown()
	w.issues(1)
	w.Runner = nil
	w.must(Act(t.Context(), w.Project, 1, Action{Verb: "bisect", Actor: "maintainer"}))
	w.says(w.issues(1)[0].Body, "Not bisected yet, as there is no worker")
}
