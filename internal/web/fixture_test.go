package web

import (
	"compress/gzip"
	"context"
	"crypto/sha1"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// site is a running server, and a client that keeps cookies and does not follow redirects.
type site struct {
	t         *testing.T
	db        *store.Store
	queue     *queue.Queue
	url, link string
	browser   *http.Client
	stop      func()
}

func start(t *testing.T, adjust ...func(*Options)) *site {
	return startOn(t, database.SQLite(t), adjust...)
}

func startOn(t *testing.T, location string, adjust ...func(*Options)) *site {
	t.Helper()
	db := testenv.Must(store.Open(t.Context(), location, store.Create))
	options := Options{Options: source.Options{Store: db, Queue: testenv.Must(queue.Open(t.Context(), db, queue.Options{}))}}
	options.PublicRead = true
	for _, change := range adjust {
		change(&options)
	}
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(context.Background())
	server, ended := New(listener, options), make(chan struct{})
	go func() {
		defer close(ended)
		if err := server.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	s := &site{t: t, db: db, queue: options.Queue, url: ListenerURL(listener).String(), stop: func() { cancel(); <-ended }}
	s.link = server.SignInLink()
	s.browser = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Jar: testenv.Must(cookiejar.New(nil)),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	t.Cleanup(func() {
		s.stop()
		check(db.Close())
	})
	return s
}

func (s *site) token(project string, scope store.TokenScope) string {
	return testenv.Must(auth.Issue(s.t.Context(), s.db, &store.Token{Name: "the " + string(scope) + " token", Project: project, Scope: scope}))
}

type answer struct {
	*http.Response
	body string
}

// expect sends "METHOD /path" with a body and headers, given as names and values in turn, and insists on a status.
func (s *site) expect(status int, request, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if strings.HasPrefix(path, "/") {
		path = s.url + path
	}
	r := testenv.Must(http.NewRequest(method, path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as browsers and curl do
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response := testenv.Must(s.browser.Do(r))
	defer response.Body.Close()
	got := answer{response, string(testenv.Must(io.ReadAll(response.Body)))}
	if got.StatusCode != status {
		s.t.Fatalf("%s: status %d, want %d\n%.2000s", request, got.StatusCode, status, got.body)
	}
	return got
}

func bearer(token string) []string { return []string{"Authorization", "Bearer " + token} }

func (a answer) has(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			t.Errorf("%s lacks %q:\n%.3000s", a.Request.URL, part, a.body)
		}
	}
}

func (a answer) lacks(t *testing.T, part string) {
	t.Helper()
	if at := strings.Index(a.body, part); at >= 0 {
		t.Errorf("%s has %q, in %.200s", a.Request.URL, part, a.body[max(0, at-80):])
	}
}

func decode[T any](a answer) (document T) {
	check(json.Unmarshal([]byte(a.body), &document))
	return document
}

func hashOf(run int) string { return fmt.Sprintf("%x", sha1.Sum([]byte(strconv.Itoa(run)))) }

func timing(benchmark string) bench.Measure {
	return bench.Measure{Key: bench.Key{Benchmark: benchmark, Metric: bench.MetricTime, Unit: bench.Nanoseconds}}
}

const (
	plantedRuns = 30
	plantedStep = 20
)

// recordStep records a history in which the first benchmark gets half as slow again at plantedStep.
func (s *site) recordStep(project string, config bench.Config, subject string, benchmarks ...string) {
	for i := range plantedRuns {
		run := &bench.Run{RunInfo: bench.RunInfo{Branch: "main", Config: config, Time: time.Now().Add(time.Duration(i-plantedRuns) * time.Hour),
			Commit: bench.Commit{Hash: hashOf(i), Parent: hashOf(i - 1), Subject: subject}}}
		for k, benchmark := range benchmarks {
			value := 1000 + float64((i*7+k*3)%5)
			if k == 0 && i >= plantedStep {
				value *= 1.5
			}
			run.Results = append(run.Results, bench.Result{Measure: timing(benchmark), Value: value})
		}
		testenv.Must(lab.Record(s.t.Context(), s.db.Project(project), run, lab.RecordOptions{}))
	}
}

// realHistory reads a public project's results, which have a column for each benchmark and no commits.
func realHistory(t *testing.T, name string, commit func(run, runs int) bench.Commit) *bench.History {
	file := testenv.Must(os.Open(testenv.Shared(t, "scoreboard/histories/"+name+".csv.gz")))
	defer file.Close()
	rows := testenv.Must(csv.NewReader(testenv.Must(gzip.NewReader(file))).ReadAll())
	history := &bench.History{}
	for _, benchmark := range rows[0] {
		history.Series = append(history.Series, bench.Series{Measure: timing(benchmark)})
	}
	for run, row := range rows[1:] {
		history.Runs = append(history.Runs, bench.RunInfo{Commit: commit(run, len(rows)-1)})
		for i, cell := range row {
			if series := &history.Series[i]; cell != "" {
				series.At, series.Values = append(series.At, int32(run)), append(series.Values, testenv.Must(strconv.ParseFloat(cell, 64)))
			}
		}
	}
	return history
}

// startJob queues a job and takes it as a worker would.
func (s *site) startJob(project string, kind job.Kind) store.Lease {
	spec := job.Spec{Project: project, Kind: kind, Head: hashOf(1), Source: job.Source{URL: "somewhere"}}
	spec.Suite.Run, spec.Suite.Env = "true", map[string]string{"LICENCE": "the operator's secret"}
	queued := testenv.Must(s.queue.Submit(s.t.Context(), "", spec))
	lease, _, err := s.db.Jobs().Claim(s.t.Context(), queued.ID, testenv.Must(s.db.Jobs().ByID(s.t.Context(), queued.ID)).Ticket, "bench-1")
	check(err)
	return lease
}

func (s *site) finishJob(lease store.Lease, artifacts map[string][]byte) {
	outcome := testenv.Must(json.Marshal(job.Outcome{Machine: job.ThisMachine()}))
	check(s.db.Jobs().HandIn(s.t.Context(), lease, store.JobResult{State: store.JobDone, Outcome: outcome, Artifacts: artifacts}))
}
