package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/web/api"
	"stepwatch/internal/web/client"
)

func packed(content string) string {
	var out bytes.Buffer
	packer := testenv.Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	testenv.Must(io.WriteString(packer, content))
	check(packer.Close())
	return out.String()
}

func (s *site) runs(project string) []store.RunHeader {
	return testenv.Must(s.db.Project(project).Runs(s.t.Context(), store.RunFilter{}))
}

func TestUploadingAResultFile(t *testing.T) {
	t.Parallel()
	s := start(t)
	token := bearer(s.token("lab", store.ScopeWrite))
	const upload = "POST /api/v1/runs?commit=b&parent=a&branch=main&subject=Tidy&os=linux&label=pool=a,b&label=gc=off&context=cpu=Zen&release=v1&commit_time=2026-03-01T10:00:00Z"
	first := decode[lab.Recorded](s.expect(201, upload, oneResult, token...))
	want := bench.Commit{Hash: "b", Parent: "a", Subject: "Tidy", Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)}
	if run := s.runs("lab")[0]; first.Project != "lab" || run.Commit != want || run.Config.Title() != "linux gc=off pool=a,b" || run.Context["cpu"] != "Zen" {
		t.Errorf("recorded %+v in %q", run, first.Project)
	}
	s.expect(200, upload, "\ufeff"+strings.ReplaceAll(oneResult, "\n", "\r\n"), token...).has(t, `"duplicate":true`)
	s.expect(200, upload, packed(oneResult), append(token, "Content-Encoding", "gzip")...)
	s.expect(201, "POST /api/v1/runs?commit=c&parent=b&os=linux&label=pool=a,b&label=gc=off", oneResult, token...)
	s.expect(200, "GET /", "").has(t, "since v1")
	if runs := s.runs("lab"); len(runs) != 2 {
		t.Errorf("%d runs are stored, want 2", len(runs))
	}
}

func TestABadUploadIsExplainedAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	token := bearer(s.token("lab", store.ScopeWrite))
	huge := strings.Repeat("\n", api.MaxUploadBytes+1)
	for _, bad := range []struct {
		status             int
		query, body, words string
		headers            []string
	}{
		{422, "", oneResult, "?commit=", nil},
		{422, "commit=a", "", "results", nil},
		{422, "commit=a&file=out.txt", "nothing to see", "out.txt", nil},
		{422, "commit=a&format=nonesuch", oneResult, "nonesuch", nil},
		{422, "commit=a&label=pool", oneResult, "NAME=VALUE", nil},
		{422, "commit=a&brnach=main", oneResult, "brnach", nil},
		{422, "commit=a%00", oneResult, "control characters", nil},
		{422, "commit=a", oneResult, "--data-binary", []string{"Content-Type", "multipart/form-data; boundary=x"}},
		{422, "", `{"run": {"commit": {"hash": "a"}}}`, "result", []string{"Content-Type", client.UploadType}},
		{422, "", `{"run": {"results": [` + strings.Repeat("{},", 1_000_000), "at most", []string{"Content-Type", client.UploadType}},
		{400, "commit=a", packed(oneResult)[:20], "cannot be read", nil},
		{413, "commit=a", packed(huge), "64 MiB", nil},
		{415, "commit=a", packed(packed(oneResult)), "twice", nil},
	} {
		s.expect(bad.status, "POST /api/v1/runs?"+bad.query, bad.body, append(token, bad.headers...)...).has(t, bad.words)
	}
	if projects := testenv.Must(s.db.Projects(t.Context())); len(projects) > 0 {
		t.Errorf("the projects %q were made", projects)
	}
}

func runOf(commit int, value float64) *client.Upload {
	return &client.Upload{Run: bench.Run{
		RunInfo: bench.RunInfo{Branch: "main", Commit: bench.Commit{Hash: hashOf(commit), Parent: hashOf(commit - 1)}},
		Results: []bench.Result{{Measure: timing("Sum"), Value: value}},
	}}
}

func TestARetryAfterALostAnswerDoublesNothingAndStillFailsTheGate(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("lab", "", "", "Other", "Sum")
	var tries atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(s.url)))
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch tries.Add(1) {
		case 1:
			http.Error(w, "restarting", http.StatusBadGateway)
		case 2:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	defer flaky.Close()
	recorded := testenv.Must(testenv.Must(client.New(flaky.URL+"/", s.token("lab", store.ScopeWrite))).Record(t.Context(), "", runOf(plantedRuns, 5000)))
	if stored := len(s.runs("lab")); tries.Load() != 3 || stored != plantedRuns+1 || !recorded.Run.Duplicate || len(recorded.Gate.Regressed) != 1 {
		t.Errorf("after %d tries %d runs are stored, and the answer is %+v", tries.Load(), stored, recorded)
	}
}

func TestTheClientDoesNotRetryARefusal(t *testing.T) {
	t.Parallel()
	s := start(t)
	uploader := testenv.Must(client.New(s.url, s.token("lab", store.ScopeRead)))
	uploader.Retrying = func(err error, _ time.Duration) { t.Errorf("retrying after %v", err) }
	if _, err := uploader.Record(t.Context(), "", runOf(0, 1)); err == nil || !strings.Contains(err.Error(), `scope "write"`) {
		t.Errorf("got %v, want the server's reason", err)
	}
}

func TestFiftyUploadersLoseNothing(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		const uploaders = 50
		s := startOn(t, location, func(options *Options) { options.RateLimit = 20 }) // so that some are turned away at first
		uploader := testenv.Must(client.New(s.url, s.token("lab", store.ScopeWrite)))
		var all sync.WaitGroup
		for i := range uploaders {
			all.Go(func() {
				if _, err := uploader.Record(t.Context(), "lab", runOf(i, float64(1000+i))); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		history := testenv.Must(s.db.Project("lab").History(t.Context(), "", "", store.Selection{}))
		for i, value := range history.Series[0].Values {
			if value != float64(1000+i) {
				t.Errorf("run %d has the value %v", i, value)
			}
		}
		if stored := len(s.runs("lab")); stored != uploaders || len(history.Runs) != uploaders {
			t.Errorf("%d runs of %d commits are stored", stored, len(history.Runs))
		}
	})
}

func TestAnUploadWaitsForNoOtherProjects(t *testing.T) {
	t.Parallel()
	busy, release := make(chan struct{}), make(chan struct{})
	s := start(t, func(options *Options) {
		options.Settings = func(project string) *config.Config { // which is asked for in the midst of recording
			if project == "slow" {
				close(busy)
				<-release
			}
			return nil
		}
	})
	token := bearer(s.token("", store.ScopeWrite))
	var slow sync.WaitGroup
	slow.Go(func() { s.expect(422, "POST /api/v1/runs?project=slow&commit=a%00", oneResult, token...) })
	<-busy
	s.expect(201, "POST /api/v1/runs?project=quick&commit=a", oneResult, token...)
	close(release)
	slow.Wait()
}

func TestShutdownLetsAnUploadFinish(t *testing.T) {
	t.Parallel()
	s := start(t)
	body, rest := io.Pipe()
	request := testenv.Must(http.NewRequest(http.MethodPost, s.url+"/api/v1/runs?commit=a", body))
	request.Header = http.Header{"Authorization": {"Bearer " + s.token("lab", store.ScopeWrite)}, "Expect": {"100-continue"}}
	go func() {
		testenv.Must(fmt.Fprint(rest, oneResult[:5])) // taken only once the handler reads
		go s.stop()
		for listening := true; listening; time.Sleep(5 * time.Millisecond) {
			response, err := s.browser.Get(s.url + "/healthz")
			if listening = err == nil; listening {
				response.Body.Close()
			}
		}
		testenv.Must(fmt.Fprint(rest, oneResult[5:]))
		rest.Close()
	}()
	response := testenv.Must((&http.Transport{ExpectContinueTimeout: time.Minute, DisableKeepAlives: true}).RoundTrip(request))
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated || len(s.runs("lab")) != 1 {
		t.Errorf("the upload ended with %s", response.Status)
	}
}
