package web

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/testenv"
)

// The subtests share a browser and a server, and each has projects of its own.
func TestChromiumListsAndCharts(t *testing.T) {
	t.Parallel()
	browse(t, func(t *testing.T, b *tab, s *site) {
		for name, use := range map[string]func(*tab, *site){
			"a busy commit": useABusyCommit, "search": searchAmongConfigurations, "the report": readTheReport,
			"severities": followSeverities,
			"overlays":   useOverlays, "zoom": keepAZoom, "renames": followARename, "data.js": followImportedCommits,
		} {
			t.Run(name, func(t *testing.T) { use(&tab{t, b.ctx, b.errors}, s) })
		}
	})
}

func (b *tab) open(address string) {
	b.t.Helper()
	if strings.Contains(address, "#") { // which loads no page if it is all that differs
		b.do(chromedp.Navigate("about:blank"))
	}
	b.do(chromedp.Navigate(address))
}

// followLink opens the first link within an element that has these words.
func (b *tab) followLink(within, words string) {
	b.t.Helper()
	link := fmt.Sprintf("[...document.querySelectorAll(%q)].find(a => a.text.includes(%q))", within+" a", words)
	b.await(link)
	b.open(ask[string](b, link+".href"))
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return ask[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent.trim())", selector))
}

// expectTexts waits for elements to have exactly these texts.
func (b *tab) expectTexts(selector string, want ...string) {
	b.t.Helper()
	b.expectCount(selector, len(want))
	if got := b.texts(selector); !slices.Equal(got, want) {
		b.t.Errorf("%s has %q, want %q", selector, got, want)
	}
}

func (b *tab) expectCount(selector string, want int) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelectorAll(%q).length == %d", selector, want))
}

// expectInSight insists that elements can be read whole, without scrolling sideways, on a phone and on a desk.
func (b *tab) expectInSight(selector string) {
	b.t.Helper()
	const hidden = `(all => all.length ? all.filter(e => {
		const box = e.getBoundingClientRect()
		if (e.textContent && !box.width || box.right > innerWidth) return true
		for (let around = e; around; around = around.parentElement) {
			const clips = getComputedStyle(around).overflowX != 'visible'
			if (clips && around.scrollWidth > around.clientWidth + 1) return true
		}
	}).map(e => e.textContent) : ['there is none'])([...document.querySelectorAll(%q)])`
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 900))
		if cut := ask[[]string](b, fmt.Sprintf(hidden, selector)); len(cut) > 0 {
			b.t.Errorf("at %d pixels, %d of %s are cut off, such as %q", width, len(cut), selector, cut[0])
		}
	}
}

// published writes a project's static site, and returns the address of its first page.
func (s *site) published(project string) string {
	dir := s.t.TempDir()
	check(s.publish(project, dir))
	return "file://" + filepath.ToSlash(dir) + "/index.html"
}

// stepping is a history of the runs from first up to end, in which each series moves by its factor at plantedStep.
func stepping(labels bench.Config, first, end int, factors map[bench.Measure]float64) *bench.History {
	history := &bench.History{Config: labels}
	for run := first; run < end; run++ {
		commit := bench.Commit{Hash: hashOf(run), Subject: "Keep the scheduler's queue in a heap, not a sorted list"}
		history.Runs = append(history.Runs, bench.RunInfo{Config: labels, Commit: commit})
	}
	for measure, factor := range factors {
		series := bench.Series{Measure: measure}
		for run := first; run < end; run++ {
			value := 1000 + float64(hashOf(run)[len(measure.Benchmark)%40]%5)
			if run >= plantedStep {
				value *= factor
			}
			series.At, series.Values = append(series.At, int32(run-first)), append(series.Values, value)
		}
		history.Series = append(history.Series, series)
	}
	return history
}

func (s *site) add(project string, histories ...*bench.History) {
	testenv.Must(s.db.Project(project).Import(s.t.Context(), histories, "main", nil))
}

func pytestCase(parameter string) bench.Measure {
	return timing("tests/benchmark/engine/test_processes.py::test_workchain_with_a_daemon[" + parameter + "]")
}

// busyHistory has a commit with 204 regressions and 61 larger improvements. One of those was not measured at it.
func busyHistory() *bench.History {
	factors := map[bench.Measure]float64{pytestCase("worst"): 1.4, pytestCase("late"): 0.46}
	for i := range 203 {
		factors[pytestCase(fmt.Sprint("slower-", i))] = 1.2
	}
	for i := range 60 {
		factors[pytestCase(fmt.Sprint("faster-", i))] = 0.5
	}
	history := stepping("", 0, plantedRuns, factors)
	isLate := func(series bench.Series) bool { return series.Measure == pytestCase("late") }
	late := &history.Series[slices.IndexFunc(history.Series, isLate)]
	late.At = slices.Delete(late.At, plantedStep, plantedStep+1)
	late.Values = slices.Delete(late.Values, plantedStep, plantedStep+1)
	return history
}

func useABusyCommit(b *tab, s *site) {
	const reportRows = "#rows .cells tbody tr"
	s.add("busy", busyHistory())
	for _, home := range []string{s.url + "/?project=busy", s.published("busy")} {
		b.open(home)
		b.expectTexts(".findings .fill > a", "test_workchain_with_a_daemon[worst]")
		b.expectTexts(".findings .count", "204 regressions", "61 improvements")
		b.expectCount(".findings .badge.regression", 1)
		b.expectCount(".share.regression", 3)
		b.expectInSight(".fill > a, .badge, .count, .heat > a")
		b.followLink(".findings", "61 improvements")
		b.expectCount(reportRows, 61)
		b.expectCount(reportRows+" .good", 61)
		b.expectInSight(reportRows + " td")
		b.followLink("#rows", "204 regressions")
		b.expectCount(reportRows+" .bad", 200)
		b.expectTexts(reportRows+":first-child td:first-child", "test_workchain_with_a_daemon[worst]")
		b.followLink(".pager", "Next")
		b.expectCount(reportRows, 4)

		b.open(home)
		b.followLink(".tiles", "61 better")
		b.expectTexts(".pager > :first-child", "1–50 of 61")
		b.expectCount(".list .badge.improvement", 50)
		b.followLink(".list", "[late]")
		b.expectInSight(".list .fill > a")
		b.followLink(".list", hashOf(plantedStep + 1)[:10])
		b.expectTexts("#rows .detail", "first seen here, reported at "+hashOf(plantedStep)[:10])

		b.followLink("nav", "Benchmarks")
		b.expectInSight(".fill > a, .badge")
		b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "slow"))
		for page := range 4 {
			b.await(fmt.Sprintf("document.querySelector('.pager').textContent.includes('%d of 203')", 50*page+50))
			b.followLink(".pager", "Next")
		}
		b.expectCount("#results tbody tr", 3)
	}
}

func searchAmongConfigurations(b *tab, s *site) {
	s.add("search",
		stepping("", 0, 25, map[bench.Measure]float64{timing("Sort"): 2, timing("Map"): 1}),
		stepping("os=linux", 0, 30, map[bench.Measure]float64{timing("Sort"): 5, timing("Map"): 1}))
	for _, home := range []string{s.url + "/?project=search", s.published("search")} {
		b.open(home)
		b.followLink("nav", "Benchmarks")
		b.followLink(".heading", "no labels")
		b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "sort"))
		expectSort := func(heading, change string) {
			b.expectTexts("#results .fill > a", "Sort")
			b.expectTexts(".heading p", heading)
			if got := b.texts("#results .badge"); !strings.Contains(got[0], change) {
				b.t.Errorf("under %q, Sort has %q", heading, got)
			}
		}
		expectSort("main · no labels", "+100%")
		b.do(chromedp.Reload())
		expectSort("main · no labels", "+100%")
		b.followLink(".heading", "linux")
		expectSort("main · linux", "+400%")
	}
}

func followSeverities(b *tab, s *site) {
	s.recordStep("alerts", "", "Use a map", pytestCase("a").Benchmark, pytestCase("b").Benchmark)
	b.open(s.url + "/?project=alerts")
	b.expectInSight(".fill > a, .badge")
	b.followLink(".tiles", "1 high")
	b.expectTexts(".findings .fill > a", "test_workchain_with_a_daemon[a]")
	b.open(s.url + "/alerts?project=alerts&show=low")
	b.expectCount(".findings", 0)
}

func readTheReport(b *tab, s *site) {
	history := busyHistory()
	for _, series := range history.Series { // for the widest table there is
		if series.Measure == pytestCase("late") || series.Measure == pytestCase("faster-1") {
			series.Metric, series.Unit = bench.MetricInstructions, bench.Count
			history.Series = append(history.Series, series)
		}
	}
	detections := []*report.Detection{
		{History: history, Result: detect.Detect(history, policy.Policy{})},
		{History: history, Result: detect.Detect(history, policy.Policy{})},
	}
	file := filepath.Join(s.t.TempDir(), "report.html")
	page := report.Changes(detections, report.ChangeOptions{Settings: &config.Config{}}).HTML()
	check(os.WriteFile(file, []byte(page), 0o644))
	b.open("file://" + filepath.ToSlash(file))
	b.expectInSight("td")
	b.expectTexts(".scroll:first-of-type [data-title=Note]", "whole suite", "whole suite")
	b.await("document.querySelector('[data-title=Subject]').textContent.startsWith('Keep the scheduler')")
	b.followLink("tr + tr", "improvements")
	b.expectTexts("#finding-2-improvements:target", "Improvements in tests/benchmark/engine/test_processes.py")
}
