package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"stepwatch/internal/forge"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// botServer is a real server whose project is connected to a site.
type botServer struct {
	t            *testing.T
	site         *forgetest.Site
	dir, address string
	process      *exec.Cmd
}

func newBotServer(t *testing.T, site *forgetest.Site) *botServer {
	s := &botServer{t: t, site: site, dir: t.TempDir(), address: fmt.Sprint("127.0.0.1:", testenv.Must(testenv.FreePort()))}
	t.Cleanup(func() {
		if log, _ := os.ReadFile(filepath.Join(s.dir, "log")); t.Failed() {
			t.Logf("the server's log:\n%s", log)
		}
	})
	return s
}

func (s *botServer) start(poll string, flags ...string) {
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err == nil {
		defer log.Close()
		err = os.WriteFile(filepath.Join(s.dir, "demo.toml"), []byte(strings.Replace(s.site.Settings("demo"), "300ms", poll, 1)), 0o644)
	}
	cmd := command(s.t, s.dir, "serve", "--public-read", "--db", "lab.db", "--listen", s.address, "--work-dir", "work", "--connect", "demo.toml", "--target", "arm64")
	cmd.Args, cmd.Env = append(cmd.Args, flags...), append(cmd.Env, s.site.Env()...)
	cmd.Stdout, cmd.Stderr, s.process = log, log, cmd
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { killLabProcess(cmd) })
	testenv.Await(s.t, "the server", func() bool { return s.get("http://"+s.address+"/healthz") != "" })
}

func (s *botServer) get(address string) string {
	response, err := http.Get(address)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

// finished waits until a thread has so many results, each followed by a mention, and insists that it has no other replies.
func (s *botServer) finished(thread forge.Thread, count int) string {
	s.t.Helper()
	var replies []forge.Comment
	testenv.Await(s.t, "the bot's result", func() bool {
		if replies = s.site.Replies(thread); len(replies) > 2*count {
			s.t.Fatalf("%d replies, want %d: %+v", len(replies), 2*count, replies)
		}
		return len(replies) > 2*count-2 && strings.Contains(replies[len(replies)-1].Body, "@maintainer")
	})
	if len(replies) != 2*count {
		s.t.Fatalf("the request was refused: %+v", replies)
	}
	return replies[2*count-2].Body
}

const botWorkSource = "unsigned work(unsigned n) { for (unsigned i = 0; i < %d; i++) n = n * 31 ^ i; return n; }\n"

const botSnippet = "```cpp\n" + `unsigned work(unsigned);
void Work(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(%s);
}
` + "```"

func TestTheBotOnARealGitea(t *testing.T) {
	t.Parallel()
	if err := sandbox.Available(); err != nil {
		testenv.Lacks(t, err.Error())
	}
	if exec.Command("sh", "-c", "echo '#include <benchmark/benchmark.h>' | c++ -E -x c++ -").Run() != nil {
		testenv.Lacks(t, "Google Benchmark is not installed")
	}
	testenv.Program(t, "perf")
	site := forgetest.Gitea(t)
	site.Repo.Write("work.cc", fmt.Sprintf(botWorkSource, 100_000))
	site.Repo.Commit("Start")
	site.Push("main")
	site.Repo.Git("checkout", "--quiet", "-b", "faster")
	site.Repo.Write("work.cc", fmt.Sprintf(botWorkSource, 100))
	head := site.Repo.Commit("Loop less")
	pull := site.OpenPull("faster", "Loop less")

	// Only the webhook can bring the first comments. The server dies once the forge has its first post.
	server := newBotServer(t, site)
	server.start("1h")
	site.AddHook("http://" + server.address + "/hooks/demo")
	first, killed := server.process, make(chan struct{})
	site.LoseNextAnswer(func() { killLabProcess(first); close(killed) })
	site.Say(site.Stranger, pull, "@stepwatch -arm64\n"+fmt.Sprintf(botSnippet, "0"))
	site.Say(site.Maintainer, pull, "@stepwatch -arm64 -profiler --benchmark_min_time=0.01\n"+fmt.Sprintf(botSnippet, "work(1)"))
	testenv.Await(t, "the acknowledgement", func() bool { return len(site.Replies(pull)) > 0 })
	<-killed

	server.start("1h")
	result := server.finished(pull, 1)
	mentions(t, result, "# arm64\n", "`Work`", "improvement", "/commit/"+head, "/jobs/1)")
	for words, content := range map[string]string{`all artifacts \(zip\)`: "PK", "flame graph": "work", "hot assembly": "work"} {
		link := regexp.MustCompile(`\[` + words + `\]\((http://[^)]*)\)`).FindStringSubmatch(result)
		if link == nil || !strings.Contains(server.get(link[1]), content) {
			t.Errorf("no link leads to the %s:\n%s", words, result)
		}
	}

	// Only polling can find a comment that was made while the server was down.
	killLabProcess(server.process)
	site.Say(site.Maintainer, pull, "@stepwatch\n"+fmt.Sprintf(botSnippet, "nowhere()"))
	server.start("100ms")
	mentions(t, server.finished(pull, 2), "snippet.cc:3:", "nowhere", "/jobs/2)")
}
