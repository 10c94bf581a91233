//go:build unix

package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/measure"
)

func TestRunResumesFromWhatTheServerHas(t *testing.T) {
	p, lab := newPairedProject(t), t.TempDir()
	hashes := p.history()
	server := command(t, lab, "serve", "--db", "lab.db", "--listen", "127.0.0.1:0", "--log-format", "json", "--no-worker")
	address, log := startServing(t, server)
	defer killLabProcess(server)
	go func() { _, _ = io.Copy(io.Discard, log) }()
	token := func(flags ...string) string {
		return expect(t, 0, lab, append([]string{"token", "create", "--db", "lab.db", "--name", "ci"}, flags...)...).stdout
	}
	own, everywhere := token("--project", "sums"), token("--all-projects")
	for _, step := range []struct {
		token, flags, next string
		earlier            int
	}{
		{own, "--project sums", hashes[7], 0},
		{own, "", hashes[0], 1},
		{own, "--again", hashes[7], 0},
		{own, "--variant slow", hashes[7], 0},
		{everywhere, "--project new", hashes[7], 0},
		{everywhere, "", hashes[7], 0},
		{everywhere, "", hashes[0], 1},
	} {
		cmd := command(t, p.Dir, strings.Fields("run ..main --format json --processes 1 --limit 1 --server "+address+" "+step.flags)...)
		cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+p.cache, "STEPWATCH_TOKEN="+step.token)
		got := finish(t, cmd)
		if got.status != 0 {
			t.Fatalf("%q: %+v", step.flags, got)
		}
		if done := decode[measure.Backfilled](t, got); done.Earlier != step.earlier || done.Measured[0] != step.next {
			t.Errorf("%q: %+v, want %d earlier and then %s", step.flags, done, step.earlier, step.next)
		}
	}
}

func TestRunRecordsTheGoBenchmarksThatWork(t *testing.T) {
	p := newPairedProject(t)
	p.Write("stepwatch.toml", "")
	p.Write("go.mod", "module sums\n")
	const header = "package sums\nimport (\"os\"; \"testing\")\nvar _ = os.Args\nfunc BenchmarkFatal(b *testing.B) { b.Fatal(\"no input\") }\n"
	p.Write("sums_test.go", header)
	broken := p.Commit("nothing works")
	p.Write("sums_test.go", header+fmt.Sprintf(`func BenchmarkFatalNot(b *testing.B) { b.ReportMetric(7, "ns/op") }
func BenchmarkLater(b *testing.B) { if os.Mkdir(%q, 0o700) != nil { panic("second process") } }
`, filepath.Join(t.TempDir(), "ran")))
	p.Commit("one works")
	got := p.expect(0, "run", "..main", "--format", "json", "--processes", "2", "--", "-benchtime=1x")
	if done := decode[measure.Backfilled](t, got); len(done.Measured) != 1 || len(done.Skipped) != 1 || done.Skipped[0].Commit != broken {
		t.Errorf("%+v", done)
	}
	mentions(t, got.stderr, "sums.BenchmarkFatal failed", "sums.BenchmarkLater failed")
	mentions(t, p.expect(0, "runs", "--format", "json").stdout, `"result_count": 3`) // one benchmark's time, bytes and allocations
	mentions(t, p.expect(2, "run", "--fail-on", "regression", "--allow-no-history").stderr, "BenchmarkFatal", "no input")
	mentions(t, p.expect(2, "compare", "HEAD", "HEAD").stderr, "BenchmarkFatal", "no input")
	mentions(t, p.expect(2, "compare", "--score").stderr, "BenchmarkFatal", "no input")
}
