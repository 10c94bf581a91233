package web

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/web/pages"
	"stepwatch/internal/web/source"
)

var links = regexp.MustCompile(`(?:href|src)="((?:&#|[^"#])+)(?:#[^"]*)?"`)

// crawl opens every page that can be reached from the overview.
func (s *site) crawl(look func(answer)) {
	seen := map[string]bool{"/": true}
	for pending := []string{"/"}; len(pending) > 0; pending = pending[1:] {
		page := s.expect(200, "GET "+pending[0], "")
		if !strings.HasPrefix(pending[0], "/assets") {
			look(page)
		}
		for _, match := range links.FindAllStringSubmatch(page.body, -1) {
			if link := html.UnescapeString(match[1]); strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "/signin") && !seen[link] {
				seen[link], pending = true, append(pending, link)
			}
		}
	}
}

func (s *site) publish(project, dir string) error {
	from := source.New(source.Options{Store: s.db})
	defer from.Close()
	_, err := pages.Publish(s.t.Context(), from, project, dir, func() {})
	return err
}

// eachPublished checks a static site's links, and hands over its pages.
func eachPublished(t *testing.T, dir string, look func(name, content string)) {
	for _, name := range testenv.Must(filepath.Glob(filepath.Join(dir, "*.html"))) {
		content := string(testenv.Must(os.ReadFile(name)))
		look(name, content)
		for _, match := range links.FindAllStringSubmatch(content, -1) {
			file, _, _ := strings.Cut(match[1], "?")
			if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
				t.Errorf("%s links to %s", name, match[1])
			}
		}
	}
}

func TestPeoplesTextStaysTextAndEveryLinkWorks(t *testing.T) {
	t.Parallel()
	const markup = `<i x="'>&amp;/../#?%{{.}}`
	s := start(t)
	s.recordStep(markup, bench.NewConfig(map[string]string{markup: markup}), markup, markup, "a."+markup)
	s.recordStep(markup, "", markup, markup, "b")
	check(s.db.Project(markup).SetRelease(t.Context(), git.Tag{Name: markup, Commit: hashOf(3)}))
	s.expect(201, "POST /api/v1/runs?commit="+url.QueryEscape(markup)+"&branch="+url.QueryEscape(markup), oneResult, bearer(s.token(markup, store.ScopeWrite))...)
	s.crawl(func(page answer) { page.lacks(t, "<i x") })
	s.expect(404, "GET /benchmark?name=no"+url.QueryEscape(markup), "").lacks(t, "<i x")
	s.expect(404, "GET /compare?base=no"+url.QueryEscape(markup), "").lacks(t, "<i x")
	dir := t.TempDir()
	check(s.publish(markup, dir))
	eachPublished(t, dir, func(name, content string) {
		if strings.Contains(content, "<i x") {
			t.Errorf("%s has markup from a name", name)
		}
	})
}

func TestPagesAreTheSameWhenValuesAreNotInMemory(t *testing.T) {
	t.Parallel()
	location := database.SQLite(t)
	roomy := startOn(t, location)
	for _, arch := range []string{"amd64", "arm64"} {
		roomy.recordStep("lab", bench.NewConfig(map[string]string{"arch": arch}), "", "Sum", "Sort")
	}
	tight := startOn(t, location, func(options *Options) { options.Room.Points = 1 })
	compare := func(page answer) {
		if other := tight.expect(200, "GET "+page.Request.URL.RequestURI(), ""); other.body != page.body {
			t.Errorf("%s differs", page.Request.URL)
		}
	}
	tight.crawl(func(answer) {}) // the first reader of a history still gets all its values
	roomy.crawl(compare)
	compare(roomy.expect(200, "GET /api/v1/series", ""))
	compare(roomy.expect(200, "GET /api/v1/points?name=Sum", ""))
	check(roomy.db.Project("lab").SetRelease(t.Context(), git.Tag{Name: "v1", Commit: hashOf(5)}))
	compare(roomy.expect(200, "GET /", ""))
}

func TestAwkwardHistoriesMakeSoundPages(t *testing.T) {
	t.Parallel()
	for _, runs := range []int{1, 2, 24} {
		history := &bench.History{}
		for run := range runs {
			history.Runs = append(history.Runs, bench.RunInfo{Commit: numbered(run, runs)})
		}
		for name, value := range map[string]func(half float64) float64{
			"zero": func(float64) float64 { return 0 }, "from zero": func(half float64) float64 { return half }, "to zero": func(half float64) float64 { return 1 - half },
			"negative": func(half float64) float64 { return -5 - half }, "crossing": func(half float64) float64 { return 2*half - 1 }, "gone": func(float64) float64 { return 3 },
		} {
			series := bench.Series{Measure: timing(name)}
			for run := 0; run < runs && (name != "gone" || run == 0); run++ {
				series.At, series.Values = append(series.At, int32(run)), append(series.Values, value(float64(2*run/runs)))
			}
			history.Series = append(history.Series, series)
		}
		s := start(t)
		testenv.Must(s.db.Project("").Import(t.Context(), []*bench.History{history}, "", nil))
		s.crawl(func(page answer) {
			for _, stray := range []string{"NaN", "+Inf", "-Inf", "%!"} {
				page.lacks(t, stray)
			}
		})
		for _, path := range []string{"series", "changes", "compare?base=run-1&head=run-" + fmt.Sprint(runs)} {
			s.expect(200, "GET /api/v1/"+path, "")
		}
	}
}

type listing[T any] struct {
	Items []T
	Next  int64
}

func listAll[T any](s *site, path string) (all []T) {
	for cursor := int64(0); ; {
		page := decode[listing[T]](s.expect(200, fmt.Sprintf("GET /api/v1/%s&cursor=%d", path, cursor), ""))
		if all, cursor = append(all, page.Items...), page.Next; cursor == 0 {
			return all
		}
	}
}

func TestTheAPIPagesThroughAHistory(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("lab", "", "", "Sum", "Sort", "Map")
	if runs := listAll[store.RunHeader](s, "runs?limit=7"); len(runs) != plantedRuns || runs[0].Number != plantedRuns || runs[plantedRuns-1].Number != 1 {
		t.Errorf("the runs are %+v", runs)
	}
	if got := listAll[bench.Key](s, "series?limit=1&q=S"); !slices.Equal(got, []bench.Key{timing("Sort").Key, timing("Sum").Key}) {
		t.Errorf("the search finds %v", got)
	}
	if points := listAll[struct{ Value float64 }](s, "points?limit=11&name=Sum"); len(points) != plantedRuns || points[plantedStep].Value != 1500 {
		t.Errorf("the points are %v", points)
	}
	type row struct{ Benchmark, Commit, Verdict string }
	if got := listAll[row](s, "changes?limit=5"); !slices.Equal(got, []row{{"Sum", hashOf(plantedStep), "regression"}}) {
		t.Errorf("the changes are %v", got)
	}
	compared := decode[struct{ Comparisons listing[row] }](s.expect(200, "GET /api/v1/compare?head=main&base="+hashOf(2)[:8], "")).Comparisons.Items
	if len(compared) != 3 || compared[0] != (row{"Sum", "", "regression"}) || compared[2].Verdict != "unchanged" {
		t.Errorf("the comparison is %v", compared)
	}
	s.expect(422, "GET /api/v1/runs?limit=100000", "")
	s.expect(200, "GET /api/openapi.json", "").has(t, `"/api/v1/runs"`, `"application/octet-stream"`, `"name":"commit"`)
	s.expect(200, "GET /metrics", "").has(t, `stepwatch_http_requests_total{route="GET /api/v1/runs",status="422"} 1`, `stepwatch_jobs{state="queued"} 0`)
}

func TestAnAlertsChangesComeInPages(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, config := range []bench.Config{"a=1", "a=2", "a=3"} {
		s.recordStep("lab", config, "", "Sum")
	}
	var paged []bench.Config
	for _, cursor := range []int64{0, 2} {
		page := decode[struct {
			alert.Alert
			Next int64
		}](s.expect(200, fmt.Sprint("GET /api/v1/alerts/1?limit=2&cursor=", cursor), ""))
		for _, change := range page.Changes {
			paged = append(paged, change.Config)
		}
		if page.Next != 2-cursor {
			t.Errorf("after cursor %d comes %d", cursor, page.Next)
		}
	}
	if slices.Sort(paged); !slices.Equal(paged, []bench.Config{"a=1", "a=2", "a=3"}) {
		t.Errorf("the pages hold %v", paged)
	}
}

func TestPagesFollowTheHistory(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.recordStep("lab", "", "", "Sum")
	s.expect(200, "GET /changes", "").has(t, "50.")
	check(s.db.Project("lab").SetHidden(t.Context(), true, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30))
	s.expect(200, "GET /changes", "").has(t, "No change has been found")
	s.expect(200, "GET /", "").lacks(t, "Results have stopped")
	s.expect(201, "POST /api/v1/runs?commit=a&arch=sparc&time=2020-01-02T00:00:00Z", oneResult, bearer(s.token("lab", store.ScopeWrite))...)
	s.expect(200, "GET /", "").has(t, "Results have stopped", "last result 2020-01-02")
}

func TestACheckoutGivesReleasesAndJobs(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	first := repo.Commit("First")
	repo.Git("tag", "--annotate", "--message", "One", "v1.0")
	second := repo.Commit("Second")
	stray := repo.Git("commit-tree", "-m", "On no branch", "HEAD^{tree}")
	s := start(t, func(options *Options) {
		options.Home, options.Repo = "lab", testenv.Must(git.Open(t.Context(), repo.Dir))
		options.Settings = func(string) *config.Config {
			return &config.Config{Dir: repo.Dir, Suites: map[string]config.Suite{"all": {Run: "make bench"}}}
		}
	})
	admin := bearer(s.token("lab", store.ScopeAdmin))
	s.expect(201, "POST /api/v1/runs?commit="+first, oneResult, admin...)
	s.expect(201, "POST /api/v1/runs?commit="+second+"&parent="+first, oneResult, admin...)
	s.expect(200, "GET /", "").has(t, "Net change since v1.0")

	submit := func(status int, body, key string) answer {
		return s.expect(status, "POST /api/v1/jobs", body, append(admin, "Content-Type", "application/json", "Idempotency-Key", key)...)
	}
	const compare = `{"kind": "compare", "base": "v1.0", "head": "main", "target": "arm64"}`
	queued := decode[queue.Job](submit(200, compare, "once"))
	if spec := queued.Spec; spec.Base != first || spec.Head != second || !spec.Trusted || spec.Suite.Run != "make bench" || decode[queue.Job](submit(200, compare, "once")).ID != queued.ID {
		t.Errorf("queued %+v", queued)
	}
	s.expect(200, "GET /jobs", "").has(t, "no worker serves the target")
	if decode[queue.Job](submit(200, `{"kind": "run", "head": "`+stray+`"}`, "")).Spec.Trusted {
		t.Error("a commit on no branch is trusted")
	}
	submit(422, `{"kind": "run", "head": "--upload-pack=x"}`, "")
	submit(422, `{"kind": "bisect", "head": "main"}`, "").has(t, "base")
}

func TestPublishingReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	s, dir := start(t), t.TempDir()
	s.recordStep("first", "", "", "Former")
	s.recordStep("second", "", "", "Latter")
	check(os.WriteFile(filepath.Join(dir, "CNAME"), nil, 0o644))
	check(s.publish("first", dir))
	check(s.publish("second", dir))
	published := 0
	eachPublished(t, dir, func(name, content string) {
		if published++; strings.Contains(content, "Former") || strings.Contains(content, "<form method") {
			t.Errorf("%s is stale, or not read-only", name)
		}
	})
	if _, err := os.Stat(filepath.Join(dir, "CNAME")); err != nil || published < 7 {
		t.Errorf("%d pages are left, and of the user's own file: %v", published, err)
	}
	foreign := filepath.Join(t.TempDir(), "index.html")
	check(os.WriteFile(foreign, []byte("mine"), 0o644))
	if err := s.publish("first", filepath.Dir(foreign)); err == nil || string(testenv.Must(os.ReadFile(foreign))) != "mine" {
		t.Errorf("publishing over another site: %v", err)
	}
}
