package web

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/browser"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/web/pages"
)

// tab is a browser that fails its test on any error in its console.
type tab struct {
	t      *testing.T
	ctx    context.Context
	errors chan string
}

func openTab(t *testing.T) *tab {
	b := &tab{t, browser.Open(t), make(chan string, 1000)}
	messages := chromedp.Console(b.ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				b.errors <- message.Text + " at " + message.URL
			}
		}
	}()
	b.do(chromedp.EmulateViewport(1280, 900))
	return b
}

// browse runs a test twice, each time with a browser and an empty server: on SQLite, and on PostgreSQL.
func browse(t *testing.T, test func(t *testing.T, b *tab, s *site), adjust ...func(*Options)) {
	t.Helper()
	database.Each(t, func(t *testing.T, location string) {
		b := openTab(t)
		test(t, b, startOn(t, location, adjust...))
		b.expectQuiet()
	})
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func ask[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await polls from outside the page, and so lasts through a navigation.
func (b *tab) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && !!("+condition+")")); met {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s never held on %s", condition, ask[string](b, "location.href"))
		}
	}
}

// expectQuiet sends a last error of its own, so that all before it have arrived.
func (b *tab) expectQuiet() {
	b.t.Helper()
	ask[bool](b, "console.error('the end') || true")
	for message := <-b.errors; !strings.HasPrefix(message, "the end"); message = <-b.errors {
		b.t.Error("in the console:", message)
	}
}

const settled = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => done(true)))))"

// inspect looks at the open page on a phone and on a desk, and saves pictures if STEPWATCH_SCREENSHOTS names a folder.
func (b *tab) inspect(name string) {
	b.t.Helper()
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", 375}, {"dark", "dark", 1280}, {"light", "light", 1280}} {
		folder := os.Getenv("STEPWATCH_SCREENSHOTS")
		if folder == "" && look.name == "dark" {
			continue
		}
		b.do(chromedp.EmulateViewport(look.width, 900))
		testenv.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}}))
		if ask[bool](b, settled+".then(() => document.documentElement.scrollWidth > document.documentElement.clientWidth)") {
			b.t.Errorf("%s is wider than a screen of %d pixels", name, look.width)
		}
		if folder != "" {
			check(os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), testenv.Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o644))
		}
	}
	if stray := regexp.MustCompile(`NaN|[+-]Inf|%!|ZgotmplZ|<nil>`).FindString(ask[string](b, "document.body.innerHTML")); stray != "" {
		b.t.Errorf("%s shows %s", name, stray)
	}
}

// walk follows links from a page until it has opened one page of each kind, and returns the kinds.
func (b *tab) walk(prefix, home string, kindOf func(*url.URL) string) []string {
	b.t.Helper()
	seen := map[string]bool{kindOf(testenv.Must(url.Parse(home))): true}
	for pending := []string{home}; len(pending) > 0; pending = pending[1:] {
		b.do(chromedp.Navigate(pending[0]))
		b.inspect(prefix + "-" + kindOf(testenv.Must(url.Parse(pending[0]))))
		for _, link := range ask[[]string](b, "[...document.links].filter(a => a.protocol == location.protocol && a.host == location.host).map(a => a.href.split('#')[0])") {
			if kind := kindOf(testenv.Must(url.Parse(link))); kind != "" && !seen[kind] {
				seen[kind], pending = true, append(pending, link)
			}
		}
	}
	b.expectQuiet()
	return slices.Sorted(maps.Keys(seen))
}

func servedKind(address *url.URL) string {
	if strings.Contains(address.Path, "/artifacts/") || strings.HasSuffix(address.Path, "/log") {
		return ""
	}
	kind := regexp.MustCompile(`s/\d+`).ReplaceAllString(strings.Trim(address.Path, "/"), "")
	if address.Query().Has("with") {
		return "overlay"
	}
	if kind == "" {
		return "overview"
	}
	return kind
}

func publishedKind(address *url.URL) string {
	words := strings.Split(strings.TrimSuffix(filepath.Base(address.Path), ".html"), "-")
	switch {
	case len(words) == 1:
		return "overview"
	case words[0] == "alerts" && len(words) == 3:
		return "alert"
	}
	return words[0]
}

// addReal imports a history up to its last runs, and records those, as a team that moves in would.
func (s *site) addReal(project string, history *bench.History, recorded int) {
	imported := len(history.Runs) - recorded
	head := &bench.History{Config: history.Config, Runs: slices.Clone(history.Runs[:imported])}
	for _, series := range history.Series {
		end := series.Search(imported)
		head.Series = append(head.Series, bench.Series{Measure: series.Measure, At: series.At[:end], Values: series.Values[:end]})
	}
	testenv.Must(s.db.Project(project).Import(s.t.Context(), []*bench.History{head}, "main", nil))
	for at := imported; at < len(history.Runs); at++ {
		run := &bench.Run{RunInfo: history.Runs[at]}
		run.Config = history.Config
		for _, series := range history.Series {
			if value, ok := series.ValueAt(at); ok {
				run.Results = append(run.Results, bench.Result{Measure: series.Measure, Value: value})
			}
		}
		testenv.Must(lab.Record(s.t.Context(), s.db.Project(project), run, lab.RecordOptions{}))
	}
}

func numbered(run, _ int) bench.Commit {
	return bench.Commit{Hash: fmt.Sprint("run-", run+1), Parent: fmt.Sprint("run-", run)}
}

func daily(run, runs int) bench.Commit {
	return bench.Commit{Hash: hashOf(run), Parent: hashOf(run - 1), Subject: fmt.Sprint("Nightly build ", run+1), Time: time.Now().AddDate(0, 0, run+1-runs)}
}

func TestChromium(t *testing.T) {
	t.Parallel()
	t.Run("dashboard", useDashboard)
	t.Run("large static site", useLargeStaticSite)
}

func useDashboard(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), start(t)
	b.do(chromedp.Navigate(s.url))
	b.inspect("empty")
	b.await("document.body.textContent.includes('stepwatch record')")

	s.addReal("django", realHistory(t, "django", numbered), 60)
	s.addReal("numpy", realHistory(t, "numpy", daily), 0)
	check(s.db.Project("numpy").SetRelease(t.Context(), git.Tag{Name: "v2.0", Commit: hashOf(700)}))
	for _, arch := range []string{"amd64", "arm64"} {
		s.recordStep("planted", bench.NewConfig(map[string]string{"os": "linux", "arch": arch}), "Use a <b>map</b>", "codec.Decode", "codec.Encode", "codec."+arch)
	}
	s.finishJob(s.startJob("planted", job.Profile), map[string][]byte{"profile.html": []byte(
		`<script>try { document.title = "read " + document.cookie + localStorage.length } catch { document.title = "confined to " + origin }</script>`)})

	history := []string{"benchmark", "benchmarks", "changes", "commit", "compare", "overview", "alerts"}
	for project, want := range map[string][]string{"django": append(history, "alert"), "numpy": history, "planted": append(history, "alert", "overlay", "jobs", "job", "profiles", "signin")} {
		expectKinds(t, project, b.walk(project, s.url+"/?project="+project, func(address *url.URL) string {
			if other := address.Query().Get("project"); other != "" && other != project || !slices.Contains(want, servedKind(address)) {
				return ""
			}
			return servedKind(address)
		}), want)
	}
	useChart(b, s.url+"/benchmark?project=planted&name=codec.Decode")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await("location.pathname == '/commit'")
	search(b, s.url+"/benchmarks?project=numpy", "SORT heap", "bench_function_base.Sort")
	triage(b, s)
	followJob(b, s)

	dir := t.TempDir()
	check(s.publish("django", dir))
	expectKinds(t, "the static site", b.walk("static", "file://"+filepath.ToSlash(dir)+"/index.html", publishedKind), history)
	search(b, ask[string](b, `document.querySelector('nav a[href^="benchmarks"]').href`), "urlize", "Urlize.time_urlize")
	useChart(b, ask[string](b, `document.querySelector('#results a').href`))
	b.expectQuiet()

	b.do(chromedp.Navigate(s.url + "/jobs/1/artifacts/profile.html"))
	if title := ask[string](b, "document.title"); title != "confined to null" {
		t.Errorf("an artifact's script says %q", title)
	}
}

func useLargeStaticSite(t *testing.T) {
	t.Parallel()
	const benchmarks = 501
	b, s, dir := openTab(t), start(t), t.TempDir()
	for _, arch := range []string{"amd64", "arm64"} {
		history := &bench.History{Config: bench.NewConfig(map[string]string{"arch": arch})}
		for i := range benchmarks {
			history.Series = append(history.Series, bench.Series{Measure: timing(fmt.Sprintf("<b>Case%03d", i))})
		}
		for run := range plantedRuns {
			history.Runs = append(history.Runs, bench.RunInfo{Config: history.Config, Commit: daily(run, plantedRuns)})
			for i := range history.Series {
				series := &history.Series[i]
				series.At, series.Values = append(series.At, int32(run)), append(series.Values, float64(1000+(run*7+i)%5))
			}
		}
		s.addReal("large", history, 0)
	}
	check(s.publish("large", dir))
	if files := testenv.Must(filepath.Glob(filepath.Join(dir, "benchmark*"))); len(files) != 3 {
		t.Errorf("beside the shell and a list for each configuration there are %d files", len(files)-3)
	}
	eachPublished(t, dir, func(string, string) {})

	b.do(chromedp.Navigate("file://" + filepath.ToSlash(dir) + "/index.html"))
	list := ask[string](b, `document.querySelector('nav a[href^="benchmarks"]').href`)
	b.do(chromedp.Navigate(list), chromedp.Click(chromedp.CSS(".pager a")))
	b.await("document.querySelector('#results td a').title == '<b>Case050' && document.querySelectorAll('.pager a').length == 2")
	search(b, list, "case49", "Case49")
	useChart(b, ask[string](b, `document.querySelector('#results a').href`))
	b.await("document.querySelector('h1').textContent == '<b>Case490' && document.title.includes('Case490')")
	b.do(chromedp.Navigate(ask[string](b, `[...document.links].find(a => a.text == 'Other configurations').href`)))
	b.await(fmt.Sprint("document.querySelectorAll('.history .point').length == ", 2*plantedRuns))
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(dir) + "/benchmark.html?gone-0123456789ab"))
	b.await("document.body.textContent.includes('no such benchmark')")
	b.expectQuiet()
}

func expectKinds(t *testing.T, where string, got, want []string) {
	t.Helper()
	for _, kind := range want {
		if !slices.Contains(got, kind) {
			t.Errorf("no link in %s leads to a page of the kind %q, only to %q", where, kind, got)
		}
	}
}

// useChart leaves the chart with the focus and a point chosen.
func useChart(b *tab, address string) {
	const points = "document.querySelectorAll('.history .point').length"
	b.do(chromedp.Navigate(address))
	b.await(points)
	all := ask[int](b, settled+".then(() => "+points+")")
	box := ask[struct{ X, Y, Width float64 }](b, "document.querySelector('.history').getBoundingClientRect().toJSON()")
	b.do(chromedp.MouseEvent("mouseMoved", box.X+box.Width-12, box.Y+100))
	b.await("document.querySelector('#tip.shown').textContent.includes([...document.querySelectorAll('.history .point')].pop().dataset.commit.slice(0, 3))")
	b.do(chromedp.MouseEvent("mousePressed", box.X+box.Width/2, box.Y+100, chromedp.ButtonLeft), chromedp.MouseEvent("mouseReleased", box.X+box.Width*0.9, box.Y+100, chromedp.ButtonLeft))
	zoomed := fmt.Sprintf("location.hash.startsWith('#zoom') && %s < %d", points, all*2/3)
	b.await(zoomed)
	b.do(chromedp.Reload())
	b.await(zoomed)
	b.inspect("zoomed")
	b.do(chromedp.Focus(chromedp.CSS(".history")), chromedp.KeyEvent(kb.Escape))
	b.await(fmt.Sprint(points, " == ", all))
	b.do(chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	b.await("document.querySelector('#tip.shown').textContent.includes(document.querySelectorAll('.history .point')[1].dataset.commit.slice(0, 7))")
}

func search(b *tab, address, words, expected string) {
	found := fmt.Sprintf("(names => names.length && names.every(a => a.title.includes(%q)))([...document.querySelectorAll('#results td a')])", expected)
	b.do(chromedp.Navigate(address), chromedp.KeyEvent("/"))
	ask[bool](b, "document.activeElement.select() || true") // chromedp types the slash whatever the page says
	b.do(chromedp.KeyEvent(words))
	b.await(fmt.Sprintf("%s && new URLSearchParams(location.search).get('q') == %q", found, words))
	b.do(chromedp.Reload())
	b.await(found)
}

func triage(b *tab, s *site) {
	b.do(chromedp.Navigate(s.url+"/alerts/1?project=planted"), chromedp.Click(chromedp.CSS(".account a")))
	b.await("location.pathname == '/signin'")
	ask[string](b, fmt.Sprintf("document.querySelector('[name=token]').value = %q", s.token("planted", store.ScopeAdmin)))
	b.do(chromedp.Click(chromedp.CSS("main button")))
	b.await("location.pathname == '/alerts/1'")
	b.inspect("signed-in")
	b.do(chromedp.Click(chromedp.CSS("button[value=accept]")))
	b.await("document.querySelector('button[value=reopen]')")
}

func followJob(b *tab, s *site) {
	lease := s.startJob("planted", job.Run)
	b.do(chromedp.Navigate(s.url + pages.JobPath(lease.Job)))
	check(s.db.Jobs().AppendLog(s.t.Context(), lease.Job, 0, []byte("building <b>now</b>\n")))
	b.await("document.querySelector('#log').textContent.includes('building <b>now</b>')")
}
