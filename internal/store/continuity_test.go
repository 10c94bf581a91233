package store

import (
	"fmt"
	"strings"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/testenv/database"
)

func addRead(t *testing.T, p *Project, commits, content string) {
	t.Helper()
	run := runOf(commits)
	run.Results = must(format.Read("input", strings.NewReader(content), format.Options{}))(t).Results
	addAll(t, p, run)
}

func seriesListing(t *testing.T, p *Project) (listing []string) {
	t.Helper()
	for _, h := range must(p.Histories(t.Context(), "", Selection{Samples: true}))(t) {
		for _, s := range h.Series {
			listing = append(listing, fmt.Sprint(s.Benchmark, " ", s.Metric, " ", s.Unit, " ", s.Better, " ", s.Values))
		}
	}
	return listing
}

func TestSeriesStoredInEarlierUnitsStayWhole(t *testing.T) {
	stored := func(name, metric string, unit bench.Unit, harness string, value float64) bench.Result {
		key := bench.Key{Benchmark: name, Metric: metric, Unit: unit}
		return bench.Result{Measure: bench.Measure{Key: key, Harness: harness}, Value: value, Samples: []float64{value, value}}
	}
	onBoth(t, func(t *testing.T, p *Project) {
		old := runOf("a")
		old.Results = []bench.Result{
			stored("copy", "bandwidth", "GB/s", "", 1.2), stored("forward", "value", "kpps", "", 500),
			stored("tail", "value", "ms (p95)", "", 2), stored("t.py::a", "throughput", "ops/s", bench.HarnessPytest, 1000),
		}
		addAll(t, p, old)
		addRead(t, p, "b<a", `[{"name":"copy","unit":"MB/s","value":600},{"name":"forward","unit":"Mpps","value":1},
			{"name":"tail","unit":"us (p95)","value":3}]`+"\n"+`{"benchmarks":[{"fullname":"t.py::a","stats":{"mean":0.002}}]}`)
		want := []string{
			"copy bandwidth MB/s higher [1200 600]", "forward value Mpps higher [0.5 1]",
			"tail time (p95) ns lower [2e+06 3000]", "t.py::a time ns lower [1e+06 2e+06]",
		}
		same(t, seriesListing(t, p), want)
		first := must(p.At(t.Context(), Point{Config: old.Config, Commit: "a"}))(t)
		same(t, first.Results[0].Samples, []float64{1200, 1200})
		moved := openAt(t, database.SQLite(t))
		must(restore(t, moved, exported(t, p.Store(), Scope{}), Scope{}))(t)
		same(t, seriesListing(t, moved.Project("")), want)
	})
}

func TestHistoryOfTheActionContinues(t *testing.T) {
	entry := func(name, unit string) string { return fmt.Sprintf(`{"name":%q,"value":1,"unit":%q}`, name, unit) }
	twoPackages := "pkg: p\nBenchmarkA 1 2 ns/op\npkg: q\nBenchmarkA 1 3 ns/op"
	for _, c := range []struct{ tool, benches, recorded, want string }{
		{"go", entry("BenchmarkA", "ns/op"), "pkg: p\nBenchmarkA-2 1 2 ns/op", "[p.BenchmarkA time ns lower [1 2]]"},
		{"go", entry("BenchmarkA", "ns/op") + "," + entry("BenchmarkB", "ns/op") + "," + entry("BenchmarkA", "ns/op"), twoPackages,
			"[p.BenchmarkA time ns lower [1 2] BenchmarkB time ns lower [1] q.BenchmarkA time ns lower [1 3]]"},
		{"go", entry("BenchmarkA", "ns/op"), twoPackages,
			"[BenchmarkA time ns lower [1] p.BenchmarkA time ns lower [2] q.BenchmarkA time ns lower [3]]"},
		{"catch2", entry("ten", "ns"), `<Catch><TestCase name="sums"><BenchmarkResults name="ten"><mean value="2"/></BenchmarkResults></TestCase></Catch>`,
			"[sums / ten time ns lower [1 2]]"},
		{"jmh", entry("p.A.b", "ns/op"), `[{"benchmark":"p.A.b","mode":"ss","primaryMetric":{"score":2,"scoreUnit":"ns/op"}}]`,
			"[p.A.b single_shot_time ns lower [1 2]]"},
		{"customBiggerIsBetter", entry("a", "points"), `[{"name":"a","unit":"points","value":2}]`, "[a value points higher [1 2]]"},
	} {
		p := openAt(t, database.SQLite(t)).Project("")
		addRead(t, p, "a", fmt.Sprintf(`{"lastUpdate":1,"entries":{"s":[{"tool":%q,"benches":[%s]}]}}`, c.tool, c.benches))
		addRead(t, p, "b<a", c.recorded)
		same(t, fmt.Sprint(seriesListing(t, p)), c.want)
	}
}

func TestAlertInAnEarlierUnitFollowsItsSeries(t *testing.T) {
	p := openAt(t, database.SQLite(t)).Project("")
	change := alert.Change{Change: bench.NewChange(1.2, 0.6)}
	change.Key = bench.Key{Benchmark: "copy", Metric: "bandwidth", Unit: "GB/s"}
	noError(t, p.UpdateAlerts(t.Context(), func(alerts *AlertTx) error {
		return alerts.Save(t.Context(), &alert.Alert{State: alert.Open, Changes: []alert.Change{change}}, nil)
	}))
	read := must(p.Alert(t.Context(), 1))(t).Changes[0]
	same(t, fmt.Sprint(read.Before, read.After, read.Unit), "1200 600MB/s")
}
