package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

type detected struct {
	Changes []struct {
		Benchmark, Metric, Commit, Verdict string
		Ratio                              *float64
		Group                              int
	}
	Net []struct {
		Benchmark, Verdict string
		Steps              []string
	}
}

const oddName = "System.Span<Byte>.Fill(a|b, `@all`)"

// plantedHistory has 60 daily commits. At c40 two times rise by a fifth and an allocation appears; at c20 one time halves.
func plantedHistory(t *testing.T) (dir string) {
	random := rand.New(rand.NewPCG(3, 4))
	var csv strings.Builder
	csv.WriteString("benchmark,commit,subject,time,metric,value,unit,os,arch,queue\n")
	for commit := range 60 {
		row := func(name, metric, unit string, value float64) {
			fmt.Fprintf(&csv, "\"%s\",c%d,<b>subject %[2]d,2026-%02d-%02d,%s,%g,%s,linux,arm64,ampere\n", name, commit, 3+commit/30, 1+commit%30, metric, value, unit)
		}
		level := func(from int, factor float64) float64 {
			return 100 * math.Pow(factor, float64(min(1, commit/from))) * (1 + 0.01*random.NormFloat64())
		}
		row(oddName, "time", "ns", level(40, 1.2))
		row(oddName, "instructions", "count", float64(1000+200*(commit/40)))
		row("System.Span<Byte>.Clear", "time", "ns", level(40, 1.2))
		row("System.Span<Byte>.Clear", "allocs", "count", float64(commit/40))
		row("Json.Parse", "time", "ns", level(20, 0.5))
		for steady := range 6 {
			row(fmt.Sprint("Json.Steady", steady), "time", "ns", level(1, 1))
		}
		row("Json.Zero", "time", "ns", 0)
		row("Json.Negative", "offset", "count", -3)
		if commit < 10 {
			row("Json.Gone", "time", "ns", level(1, 1))
		}
	}
	dir = t.TempDir()
	for name, content := range map[string]string{"history.csv": csv.String(), "stepwatch.toml": `
[project]
url = "https://forge.example/team/code"
[links]
source = "https://forge.example/search?q={name}"
docs = { "Profiling guide" = "https://forge.example/profiling" }
[repro]
prerequisites = ["The .NET SDK"]
[suite.micro]
harness = "benchmarkdotnet"
build = "dotnet build"
run = "dotnet run -- {filter}"
`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDetectFindsTheSameInAFileAndInTheStore(t *testing.T) {
	t.Parallel()
	dir := plantedHistory(t)
	fromFile := decode[detected](t, expect(t, 0, dir, "detect", "--format", "json", "history.csv"))
	var rows []string
	for _, change := range fromFile.Changes {
		rows = append(rows, fmt.Sprint(change.Group, " ", change.Commit, " ", change.Verdict, " ", change.Benchmark, " ", change.Metric, " ", change.Ratio != nil))
	}
	slices.Sort(rows)
	want := []string{
		"1 c20 improvement Json.Parse time true",
		"2 c40 regression System.Span<Byte>.Clear allocs false", "2 c40 regression System.Span<Byte>.Clear time true",
		"2 c40 regression " + oddName + " instructions true", "2 c40 regression " + oddName + " time true",
	}
	if !slices.Equal(rows, want) {
		t.Errorf("got\n%s", strings.Join(rows, "\n"))
	}
	expect(t, 0, dir, "import", "--db", "h.db", "history.csv")
	if fromStore := decode[detected](t, expect(t, 0, dir, "detect", "--db", "h.db", "--format", "json")); !reflect.DeepEqual(fromStore, fromFile) {
		t.Errorf("the store gives %+v", fromStore)
	}
}

func TestTheReportHasEveryPartInEveryFormat(t *testing.T) {
	t.Parallel()
	dir := plantedHistory(t)
	for format, parts := range map[string][]string{
		"text":     {"Fill(a|b, `@all`)", "▁|", "<b>subject 40"},
		"markdown": {"``Fill(a\\|b, `@all`)``", "(https://forge.example/search?q=Clear)", "```powershell"},
		"html":     {"System.Span&lt;Byte&gt;", "&lt;b&gt;subject 40", `<svg`, `class="bar"`},
	} {
		got := expect(t, 0, dir, "detect", "--format", format, "history.csv").stdout
		mentions(t, got, parts...)
		mentions(t, got, "[Perf] linux/arm64 queue=ampere: 4 regressions on 2026-04-11", "1 improvement on 2026-03-21", "Run Information", "Test/Base",
			"IR Ratio", "https://forge.example/team/code/compare/c39...c40", "The .NET SDK", "dotnet build", "dotnet run -- --filter", "Profiling guide")
		if strings.Contains(got, "NaN") || strings.Contains(got, "\x1b") {
			t.Errorf("the %s report has NaN or colour:\n%s", format, got)
		}
	}
}

func TestSinceFilterExplainAndNoise(t *testing.T) {
	t.Parallel()
	dir := plantedHistory(t)
	for _, since := range []string{"c30", "2026-04-01"} {
		got := decode[detected](t, expect(t, 0, dir, "detect", "history.csv", "--format", "json", "--since", since, "--filter", "Fill(a|b"))
		if len(got.Changes) != 2 || len(got.Net) != 2 || got.Net[0].Verdict != "regression" || !slices.Equal(got.Net[0].Steps, []string{"c40"}) {
			t.Errorf("since %s: %+v", since, got)
		}
	}
	mentions(t, expect(t, 2, dir, "detect", "history.csv", "--since", "v9").stderr, `"v9"`)
	mentions(t, expect(t, 2, dir, "detect", "history.csv", "--filter", "Nothing").stderr, "no benchmark matches")
	mentions(t, expect(t, 0, dir, "detect", "history.csv", "--filter", "Steady1", "--explain").stdout, "no changes", "Description of detection logic")
	mentions(t, expect(t, 0, dir, "detect", "history.csv", "--rules", "autofiler").stdout, "Edge Detector")
	mentions(t, expect(t, 0, dir, "noise", "history.csv", "--filter", "Gone").stdout, "stopped 50 commits ago")
}

func TestSinceATagThatWasNotMeasured(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	csv, before := "benchmark,commit,value,unit\n", ""
	for i := range 12 {
		hash := repo.Commit(fmt.Sprint("Commit ", i))
		csv += fmt.Sprintf("Size,%s,%d,bytes\n", hash, 1000+500*(i/8))
		if i == 5 {
			before = hash
			repo.Git("tag", "v1.2", repo.Commit("Release"))
		}
	}
	repo.Write("history.csv", csv)
	mentions(t, expect(t, 0, repo.Dir, "detect", "history.csv", "--since", "v1.2").stdout, "Net change since "+before[:10], "+50.0% at")
}
