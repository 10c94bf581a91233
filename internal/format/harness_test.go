package format

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"stepwatch/internal/bench"
)

var update = flag.Bool("update", false, "rewrite testdata/expected/results.txt")

func TestRealOutputOfEachHarness(t *testing.T) {
	outputs := harnessOutputs(t)
	var got strings.Builder
	for _, name := range append(slices.Sorted(maps.Keys(outputs)), "criterion") {
		file, err := ReadPath("testdata/"+name, Options{})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&got, "== %s: %s %v\n%s", name, file.Format, file.Context, listing(file.Results))
		for _, warning := range file.Warnings {
			fmt.Fprintln(&got, "warning:", warning)
		}
	}
	const golden = "testdata/expected/results.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if got.String() != string(want) {
		t.Errorf("results differ from %s; run with -update and see git diff", golden)
	}
}

// Two reports of one run are read by different code, so each checks the other.
func TestReportsOfOneRunAgree(t *testing.T) {
	outputs := harnessOutputs(t)
	for rounded, exact := range map[string]string{
		"jmh.txt": "jmh.json", "jmh-german.txt": "jmh-german.csv", "vitest.txt": "vitest.json", "vegeta.txt": "vegeta.json",
		"hyperfine.csv": "hyperfine.json", "hyperfine.md": "hyperfine.json", "google.txt": "google.json", "k6.txt": "k6-export.json",
		"hyperfine2.txt": "hyperfine2.json", "hyperfine2.csv": "hyperfine2.json", "hyperfine2.md": "hyperfine2.json",
		"gungraun.txt": "gungraun.jsonl",
	} {
		values := map[bench.Key]float64{}
		for _, result := range mustRead(t, outputs[exact]).Results {
			values[result.Key] = result.Value
		}
		for _, result := range mustRead(t, outputs[rounded]).Results {
			want, ok := values[result.Key]
			if !ok && !strings.HasPrefix(result.Metric, "checks_") || ok && math.Abs(result.Value-want) > 0.03*want+0.5 {
				t.Errorf("%s has %v = %g, but %s has %g (%v)", rounded, result.Key, result.Value, exact, want, ok)
			}
		}
	}
}

func eachLine(change func(string) string) func(string) string {
	return func(content string) string {
		var changed strings.Builder
		for line := range strings.Lines(content) {
			changed.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return changed.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func TestOutputAsItArrives(t *testing.T) {
	changes := map[string]func(string) string{
		"CRLF":    eachLine(func(line string) string { return line + "\r" }),
		"BOM":     func(s string) string { return "\ufeff" + s },
		"colour":  eachLine(func(line string) string { return "\x1b[1;32m" + line + "\x1b[0m\x1b[K" }),
		"trimmed": eachLine(func(line string) string { return strings.TrimRight(line, " ") }),
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
		"gzip": func(s string) string {
			var zipped bytes.Buffer
			writer := gzip.NewWriter(&zipped)
			_, _ = writer.Write([]byte(s))
			_ = writer.Close()
			return zipped.String()
		},
		"build noise": func(s string) string {
			return "[1/2] Building CXX object a.o\n{not json}\n{\"level\":\"info\"}\nBenchmark results follow\n\n" + s + "\n\nDone in 3 s\n"
		},
		"GitHub":    prefixed("2026-01-02T10:11:12.1234567Z "),
		"gh":        prefixed("bench\tRun the benchmarks\t2026-01-02T10:11:12.1234567Z "),
		"GitLab":    prefixed("2026-01-02T10:11:12.123456Z 01O "),
		"Jenkins":   prefixed("[2026-01-02T10:11:12.123Z] "),
		"Buildkite": prefixed("\x1b_bk;t=1767348672000\a"),
		"sbt":       prefixed("[info] "),
		"Compose":   prefixed("bench-1  | "),
		"BuildKit":  prefixed("#12 3.456 "),
		"CTest":     func(s string) string { return prefixed("4: ")("Test command: /b/bench1\n" + s) },
		"kubectl":   prefixed("[pod/bench-x7/main] "),
	}
	for name, content := range harnessOutputs(t) {
		want := listing(mustRead(t, content).Results)
		for kind, change := range changes {
			file, err := Read(name, strings.NewReader(change(content)), Options{})
			if err != nil {
				t.Errorf("%s: %v", kind, err)
			} else if got := listing(file.Results); got != want {
				t.Errorf("%s with %s: got\n%.400s\nwant\n%.400s", name, kind, got, want)
			}
		}
	}
}

func TestSeveralHarnessesInOneLog(t *testing.T) {
	outputs := harnessOutputs(t)
	var log, want string
	for _, name := range strings.Fields("go.txt criterion.txt google.txt jmh.txt catch2.txt pytest.txt vitest.txt perf.txt wrk.txt k6.txt hyperfine.json vegeta.txt benchmarkjs.txt") {
		log += outputs[name]
		want += listing(mustRead(t, outputs[name]).Results)
	}
	// perf and hyperfine timed the same command, so each has what sets it apart added.
	got := strings.NewReplacer(" [hyperfine, t=0.01]", "", " [perf-stat]", "").Replace(listing(mustRead(t, log).Results))
	if !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNamedFormatReadsOnlyThat(t *testing.T) {
	outputs := harnessOutputs(t)
	file, err := Read("log", strings.NewReader(outputs["go.txt"]+outputs["wrk.txt"]), Options{Format: "wrk"})
	if err != nil || file.Format != "wrk" {
		t.Errorf("got %+v, %v", file, err)
	}
	if _, err := Read("log", strings.NewReader(""), Options{Format: "jmh-jsn"}); err == nil || !strings.Contains(err.Error(), "jmh-json") {
		t.Errorf("a misspelt format gave %v", err)
	}
}

func TestEveryFormatIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/formats.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/formats.md lacks %s", name)
		}
	}
}
