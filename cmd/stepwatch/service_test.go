package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/measure/process"
	"stepwatch/internal/measure/service"
	"stepwatch/internal/testenv"
)

func studyService(t *testing.T, status int, dir string, args ...string) outcome {
	t.Helper()
	cmd := command(t, dir, append([]string{"service", "--duration", "200ms", "--warmup", "0", "--rate", "50"}, args...)...)
	cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+t.TempDir())
	got := finish(t, cmd)
	if got.status != status {
		t.Fatalf("exit status %d, want %d\n%s%s", got.status, status, got.stdout, got.stderr)
	}
	return got
}

func TestService(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "service.exe")
	if output, err := exec.Command("go", "build", "-o", program, "./testdata/service").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	start := process.Quote(program) + " -port {port}"
	commands := func(head string, more ...string) []string {
		return append([]string{"--url", "http://127.0.0.1:{port}/", "--base-cmd", start, "--head-cmd", start + " " + head}, more...)
	}

	t.Run("finds a planted overhead between revisions", func(t *testing.T) {
		t.Parallel()
		testenv.Program(t, "sh")
		repo := testenv.NewRepo(t)
		repo.Write("stepwatch.toml", "[service]\nurl = 'http://127.0.0.1:{port}/'\n[service.mode.go]\nbuild = 'cp start.sh built'\nrun = 'sh built {port}'\nartifact = 'built'\n")
		script := process.Quote(program) + " -port $1"
		repo.Write("start.sh", script+"; true")
		repo.Commit("Add the service")
		repo.Write("start.sh", script+" -ballast 64 -delay 300ms; true")
		study := decode[service.Study](t, studyService(t, 1, repo.Dir, "--iterations", "4", "--format", "json", "--fail-on", "regression"))
		mode, growth := study.Modes[0], map[string]float64{}
		for _, c := range study.Comparisons {
			if growth[c.Benchmark] = c.Head - c.Base; c.Pairs != 4 {
				t.Errorf("%s has %d pairs", c.Benchmark, c.Pairs)
			}
		}
		// The memory is that of the shell's child.
		if len(growth) != 9 || growth["go/rss"] < 60<<20 || growth["go/rss"] > 80<<20 || growth["go/p50"] < 150e6 {
			t.Errorf("growth: %v", growth)
		}
		if mode.Head.ArtifactSize-mode.Base.ArtifactSize != int64(len(" -ballast 64 -delay 300ms")) || mode.Base.Requests != 40 {
			t.Errorf("%+v", mode)
		}
	})
	t.Run("reports four sections with plots", func(t *testing.T) {
		t.Parallel()
		mentions(t, studyService(t, 0, ".", commands("", "--iterations", "2", "--format", "html")...).stdout,
			"Average performance difference", "Average measurements", "Performance difference", "Raw measurements", "service/p99", "<svg")
	})
	for fault, want := range map[string]string{"mute": "not ready after", "errors": "503", "crash": "out of luck"} {
		t.Run("fails with the log on "+fault, func(t *testing.T) {
			t.Parallel()
			args := commands("-fault " + fault)
			if fault == "mute" {
				args = append(args, "--start-timeout", "3s")
			}
			mentions(t, studyService(t, 2, ".", args...).stderr, want, "head", "starting up")
		})
	}
	t.Run("takes the load from wrk", func(t *testing.T) {
		t.Parallel()
		testenv.Program(t, "wrk")
		load := []string{"--iterations", "1", "--load", "wrk -t1 -c1 -d1s --latency {url}"}
		mentions(t, studyService(t, 0, ".", commands("-delay 1ms", load...)...).stdout, "latency_p99", "service/rss")
		mentions(t, studyService(t, 2, ".", commands("-fault errors", load...)...).stderr, "met errors")
	})
	t.Run("takes the load from k6", func(t *testing.T) {
		t.Parallel()
		testenv.Program(t, "k6")
		dir := t.TempDir()
		script := "import http from 'k6/http'; export default () => { http.get(__ENV.URL); };"
		if err := os.WriteFile(filepath.Join(dir, "load.js"), []byte(script), 0o644); err != nil {
			t.Fatal(err)
		}
		load := []string{"--iterations", "1", "--load", "k6 run -q -i 10 --no-usage-report --address 127.0.0.1:0 -e URL={url} --summary-export {output} load.js"}
		if got := studyService(t, 0, dir, commands("", load...)...).stdout; !strings.Contains(got, "http_req_duration_p90") || strings.Contains(got, "http_req_sending") {
			t.Error(got)
		}
		mentions(t, studyService(t, 2, dir, commands("-fault errors", load...)...).stderr, "met errors")
	})
	t.Run("refuses a port that is taken", func(t *testing.T) {
		t.Parallel()
		other := httptest.NewServer(http.NotFoundHandler())
		defer other.Close()
		mentions(t, studyService(t, 2, ".", commands("", "--url", other.URL)...).stderr, "already listens")
	})
}

func TestServiceOnAJVMWithNativeMemoryTracking(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "javac")
	source, err := os.ReadFile("testdata/service/Service.java")
	if err != nil {
		t.Fatal(err)
	}
	repo := testenv.NewRepo(t)
	repo.Write("Service.java", string(source))
	repo.Write("stepwatch.toml", `[service]
url = "http://127.0.0.1:{port}/"
[service.mode.java]
build = "javac Service.java"
artifact = "*.class"
toolchain = "java --version"
base.run = "java Service {port}"
head.run = "java -XX:NativeMemoryTracking=detail Service {port}"
`)
	repo.Commit("Add the service")
	study := decode[service.Study](t, studyService(t, 0, repo.Dir, "--iterations", "1", "--format", "json"))
	if head := study.Modes[0].Head; !strings.Contains(head.Command, "NativeMemoryTracking") || head.Toolchain == "" || head.Requests != 10 || len(study.Comparisons) != 9 {
		t.Errorf("%+v", study)
	}
}
