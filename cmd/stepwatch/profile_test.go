package main

import (
	"os"
	"path/filepath"
	"testing"
)

// profileContract is what outside scripts read from profile --format json.
type profileContract struct {
	Methods []struct {
		Name  string
		Share float64
	}
	Regions []struct {
		Method       string
		Share        float64
		Instructions []struct {
			Address, Text, Source string
			Share                 float64
		}
	}
	Sources []struct {
		Name  string
		Share float64
	}
}

func TestProfileOpensExportsAndComparesFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, stacks := range map[string]string{"old.folded": "main;decode 200\nmain;load 800\n", "new.folded": "main;decode 1200\nmain;load 800\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(stacks), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got := expect(t, 0, dir, "profile", "old.folded", "--json", "old.json", "--pprof", "old.pprof", "--html", "old.html")
	mentions(t, got.stdout, "Hottest methods", "80.00%", "Distribution by source")
	if got := expect(t, 0, dir, "profile", "old.pprof", "--format", "folded"); got.stdout != "main;decode 200\nmain;load 800\n" {
		t.Errorf("through pprof and back: %q", got.stdout)
	}
	mentions(t, expect(t, 0, dir, "profile", "--base", "old.json", "new.folded").stdout, "All of the increase is in decode")

	mentions(t, expect(t, 2, dir, "profile").stderr, "say what to profile")
	mentions(t, expect(t, 2, dir, "profile", "missing.pprof").stderr, "missing.pprof")
	mentions(t, expect(t, 2, dir, "profile", "old.html").stderr, "old.html", "perf.data")
	mentions(t, expect(t, 2, dir, "profile", "NoSuchThing").stderr, "NoSuchThing is not a file or a program")
	mentions(t, expect(t, 2, dir, "profile", "--html", "nowhere/page.html", "--", "go", "version").stderr, "no folder nowhere")
	mentions(t, expect(t, 2, dir, "compare", "--profile", "a.txt", "b.txt").stderr, "two sides to run")
}

func TestDoctorJudgesAProgramsSymbols(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	mentions(t, expect(t, 0, t.TempDir(), "doctor").stdout, "Profiling", "sampling", "Noise", "steadiness")
	got := expect(t, 1, t.TempDir(), "doctor", "--format", "json", "--fail-on", "problem", self, "no-such-program")
	status := map[string]string{}
	for _, check := range decode[struct {
		Checks []struct{ Name, Status string }
	}](t, got).Checks {
		status[check.Name] = check.Status
	}
	if status["symbols of "+self] == "problem" || status["symbols of no-such-program"] != "problem" {
		t.Errorf("%v", status)
	}
}
