package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

const chartPoints = ".history .point"

var allocations = bench.Measure{Key: bench.Key{Benchmark: "Sort", Metric: "allocations", Unit: bench.Count}}

func (b *tab) clickPoint(selector string) {
	b.t.Helper()
	place := fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)
	box := ask[struct{ X, Y, Width, Height float64 }](b, settled+".then(() => "+place+")")
	b.do(chromedp.MouseClickXY(box.X+box.Width/2, box.Y+box.Height/2))
}

func zoomOn(first, last int) string { return "#zoom=" + hashOf(first) + ".." + hashOf(last) }

// The commits have no dates, and the overlay's begin before the page's own.
func useOverlays(b *tab, s *site) {
	s.add("overlay",
		stepping("arch=arm64", 13, 40, map[bench.Measure]float64{timing("Sort"): 2, allocations: 1}),
		stepping("arch=amd64", 0, 40, map[bench.Measure]float64{timing("Sort"): 3, allocations: 1, timing("Map"): 1}))
	expectLines := func(own, overlaid int) {
		b.t.Helper()
		b.expectCount(".set0 .point", own)
		b.expectCount(".set1 .point", overlaid)
	}
	page := s.url + "/benchmark?project=overlay&config=arch%3Darm64&name=Sort"
	b.open(page)
	b.followLink(".card .menu", "amd64")
	expectLines(27, 40)
	b.expectInSight(".key li")
	b.expectCount(fmt.Sprintf(".set1 .point[data-position='0'][data-commit='%s']", hashOf(0)), 1)
	b.followLink(".tabs", "30 runs")
	expectLines(27, 30)
	b.followLink(".tabs", "allocations")
	expectLines(27, 30)
	b.followLink(".heading .menu", "amd64")
	expectLines(30, 27)
	b.expectTexts(".tabs [aria-current]", "allocations", "30 runs")

	for _, run := range []int{2, 35} {
		b.open(page + "&with=all")
		b.clickPoint(fmt.Sprintf(".set1 .point[data-commit='%s']", hashOf(run)))
		b.await("location.pathname == '/commit'")
		b.expectTexts("h1, main > .notice", "Commit "+hashOf(run)[:10])
		b.await("document.querySelector('.heading p').textContent.endsWith('amd64')")
	}

	const moved = "There is no result for this %s on main · arm64. This page shows main · amd64."
	b.open(s.url + "/commit?project=overlay&config=arch%3Darm64&at=" + hashOf(2))
	b.expectTexts("main > .notice", fmt.Sprintf(moved, "commit"))
	b.open(s.url + "/benchmark?project=overlay&config=arch%3Darm64&name=Map&metric=time&unit=ns")
	b.expectTexts("main > .notice", fmt.Sprintf(moved, "benchmark"))

	b.open(s.published("overlay"))
	b.followLink(".heading", "arm64")
	b.followLink(".heat", "Sort")
	b.followLink(".card .menu", "Other configurations")
	b.followLink(".tabs", "allocations")
	expectLines(27, 40)
	b.await("!document.querySelector('#chart-help').textContent.includes('Click')")
}

func keepAZoom(b *tab, s *site) {
	add := func(first, end int) {
		for _, labels := range []bench.Config{"arch=amd64", "arch=arm64"} {
			s.add("zoom", stepping(labels, first, end, map[bench.Measure]float64{timing("Sort"): 2, allocations: 1}))
		}
	}
	add(0, 40)
	page := s.url + "/benchmark?project=zoom&name=Sort"
	b.open(page + "&runs=30" + zoomOn(10, 19))
	b.expectCount(chartPoints, 10)
	add(40, 41)
	b.do(chromedp.Reload())
	b.await("location.search.includes('runs=all')")
	b.expectCount(chartPoints, 10)
	b.followLink(".tabs", "allocations")
	b.expectCount(chartPoints, 10)
	b.followLink(".card .menu", "Other configurations")
	b.expectCount(chartPoints, 20)
	b.followLink(".tabs", "30 runs") // which the zoom does not fit in
	b.expectCount(chartPoints, 60)

	b.open(page + zoomOn(30, 34))
	b.followLink(".tabs", "30 runs")
	b.expectCount(chartPoints, 5)
	b.expectCount(".zoom-lost[hidden]", 1)
	b.open(page + zoomOn(-1, 4))
	b.expectCount(chartPoints, 5)
	b.expectCount(".zoom-lost:not([hidden])", 1)
}

func followARename(b *tab, s *site) {
	s.add("rename", stepping("", 0, plantedRuns, map[bench.Measure]float64{timing("Sort"): 2}))
	home := s.published("rename")
	addresses := []string{s.url + "/benchmarks?project=rename", home}
	for i, address := range addresses {
		b.open(address)
		b.followLink("nav", "Benchmarks")
		addresses[i] = ask[string](b, "document.querySelector('#results a').href")
	}
	check(s.db.Project("rename").Rename(s.t.Context(), store.Rename{Old: "Sort", New: "Order"}))
	check(s.publish("rename", filepath.Dir(filepath.FromSlash(strings.TrimPrefix(home, "file://")))))
	for _, address := range addresses {
		b.open(address + zoomOn(3, 9))
		b.expectTexts("main > .notice, h1", "This benchmark was called Sort.", "Order")
		b.expectCount(chartPoints, 7)
	}
	s.expect(200, "GET /api/v1/points?project=rename&name=Sort", "")
}

func followImportedCommits(b *tab, s *site) {
	forge := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s.t.Cleanup(forge.Close)
	repository := forge.URL + "/shop/cart"
	var entries []string
	for run := range 5 {
		const entry = `{"commit": {"id": %q, "url": "%s/commit/%[1]s"}, "date": %[3]d, "tool": "cargo",
			"benches": [{"name": "sort", "value": 100, "unit": "ns/iter"}]}`
		entries = append(entries, fmt.Sprintf(entry, hashOf(run), "https://forge.example/old/name", 1700000000000+run))
	}
	for project, c := range map[string]struct{ field, want string }{
		"early": {`"lastUpdate": 1`, "https://forge.example/old/name"},
		"later": {fmt.Sprintf(`"repoUrl": %q`, repository), repository},
	} {
		const script = `window.BENCHMARK_DATA = {%s, "entries": {"All": [%s]}}`
		content := strings.NewReader(fmt.Sprintf(script, c.field, strings.Join(entries, ",")))
		s.add(project, testenv.Must(format.ReadHistoryFrom("data.js", content, format.Options{})).Histories...)
		b.open(s.url + "/commit?project=" + project + "&at=" + hashOf(1))
		b.expectCount(fmt.Sprintf("a[href='%s/commit/%s']", c.want, hashOf(1)), 1)
	}
	b.open(s.published("later"))
	b.followLink(".heat", "sort")
	b.do(chromedp.Focus(chromedp.CSS(".history")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.Enter))
	b.await(fmt.Sprintf("location.href == '%s/commit/%s'", repository, hashOf(0)))
}
