package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// tableSite has a project whose benchmarks print a table of allocations, so that every verdict is certain and quick.
type tableSite struct {
	*forgetest.Site
	t *testing.T
}

const tableSuite = "[suite.default]\nrun = 'cat table.txt'\n"

func table(allocations ...int) string {
	var lines strings.Builder
	for i, count := range allocations {
		fmt.Fprintf(&lines, "BenchmarkCase%d 1 %d allocs/op\n", i, count)
	}
	return lines.String()
}

func newTableSite(t *testing.T, start func(testing.TB) *forgetest.Site, files map[string]string) *tableSite {
	t.Parallel()
	s := &tableSite{start(t), t}
	if s.Kind == forge.GitHub {
		s.Bot = forgetest.Actions
	}
	s.commit(map[string]string{"stepwatch.toml": tableSuite, "table.txt": table(10, 10, 10, 10)})
	s.commit(files)
	s.Push("main")
	return s
}

func (s *tableSite) commit(files map[string]string) string {
	for name, content := range files {
		s.Repo.Write(name, content)
	}
	return s.Repo.Commit("Change something")
}

// folder writes files somewhere else.
func (s *tableSite) folder(dir string) *testenv.Repo {
	other := *s.Repo
	other.Dir = dir
	return &other
}

// propose opens a pull request from main, and leaves its branch checked out.
func (s *tableSite) propose(branch string, files map[string]string) (forge.Thread, string) {
	s.Repo.Git("checkout", "--quiet", "-b", branch, "main")
	head := s.commit(files)
	return s.OpenPull(branch, "Change something"), head
}

func pullPayload(action string, pull forge.Thread, head string) string {
	const payload = `{"action": %q, "pull_request": {"number": %d, "head": {"sha": %q}, "base": {"ref": "main"}}}`
	return fmt.Sprintf(payload, action, pull.Number, head)
}

// job prepares stepwatch as a step of a workflow, in a clone.
func (s *tableSite) job(dir, event, payload string, args ...string) *exec.Cmd {
	path := filepath.Join(s.t.TempDir(), "event.json")
	if err := os.WriteFile(path, []byte(payload), 0o644); err != nil {
		s.t.Fatal(err)
	}
	cmd := command(s.t, dir, args...)
	cmd.Env = append(cmd.Env, "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL="+s.Server, "GITHUB_API_URL="+s.Server+"/api/v3",
		"GITHUB_REPOSITORY="+forgetest.Repository, "GITHUB_TOKEN="+s.Bot.Token, "GITHUB_REF=refs/heads/main",
		"GITHUB_SHA="+s.Repo.Git("rev-parse", "HEAD"), "GITHUB_EVENT_NAME="+event, "GITHUB_EVENT_PATH="+path,
		"GITHUB_WORKSPACE="+dir, "STEPWATCH_CACHE="+filepath.Join(filepath.Dir(s.Repo.Dir), "cache"))
	return cmd
}

func (s *tableSite) ends(status int, cmd *exec.Cmd) outcome {
	s.t.Helper()
	got := finish(s.t, cmd)
	if got.status != status {
		s.t.Fatalf("%q: exit status %d, want %d\n%s%s", cmd.Args[1:], got.status, status, got.stdout, got.stderr)
	}
	return got
}

// check runs a pull request's job at the commit that is checked out.
func (s *tableSite) check(status int, pull forge.Thread, args ...string) outcome {
	s.t.Helper()
	payload := pullPayload("synchronize", pull, s.Repo.Git("rev-parse", "HEAD"))
	return s.ends(status, s.job(s.Repo.Dir, "pull_request", payload, append([]string{"ci"}, args...)...))
}

// shows insists on one status of a commit, and on one comment with some words, or on none without them.
func (s *tableSite) shows(pull forge.Thread, commit string, state forge.State, words ...string) {
	s.t.Helper()
	statuses, replies := s.Statuses(commit), s.Replies(pull)
	if len(statuses) != min(1, len(state)) || statuses["stepwatch"] != state || len(replies) != min(1, len(words)) {
		s.t.Fatalf("statuses %v, comments %+v", statuses, replies)
	}
	if len(words) > 0 {
		mentions(s.t, replies[0].Body, words...)
	}
}

func TestTheCommentComesOnlyWithNewsAndIsThenEdited(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, nil)
	pull, head := s.propose("topic", map[string]string{"notes.txt": "harmless"})
	labelled := s.job(s.Repo.Dir, "pull_request", pullPayload("labeled", pull, head), "ci", "--fail-on", "regression")
	mentions(t, s.ends(2, labelled).stderr, "no job has passed")
	s.check(0, pull)
	s.shows(pull, head, forge.Success)
	s.ends(0, s.job(s.Repo.Dir, "pull_request", pullPayload("labeled", pull, head), "ci", "--fail-on", "regression"))

	head = s.commit(map[string]string{"stepwatch.toml": tableSuite + "build = 'test ! -f notes.txt'"})
	s.Push("topic")
	s.check(2, pull)
	s.shows(pull, head, forge.Error, "could not be measured")

	head = s.commit(map[string]string{"stepwatch.toml": tableSuite})
	s.Push("topic")
	s.check(0, pull)
	s.shows(pull, head, forge.Success, "unchanged")
}

func TestTheRequestThatAddsTheSuitePasses(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, map[string]string{"stepwatch.toml": ""})
	suite := "[suite.default]\nrun = 'cat new.txt'\n"
	pull, head := s.propose("first", map[string]string{"stepwatch.toml": suite, "new.txt": table(1)})
	s.check(0, pull, "--fail-on", "regression")
	s.shows(pull, head, forge.Success, "no benchmarks to compare")

	pull, head = s.propose("broken", map[string]string{"stepwatch.toml": suite})
	s.check(2, pull)
	s.shows(pull, head, forge.Error, "could not be measured")
}

func TestResultsWithoutASuiteAreJudgedByTheHistory(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, map[string]string{"stepwatch.toml": ""})
	for range 6 {
		s.commit(nil)
		s.ends(0, s.job(s.Repo.Dir, "push", "{}", "ci", "table.txt"))
	}
	s.Push("main")
	pull, head := s.propose("topic", map[string]string{"table.txt": table(10, 20, 10, 10)})
	checks := t.TempDir()
	s.check(0, pull, "table.txt", "--save", checks)
	s.check(1, pull, "--post", checks, "--fail-on", "regression")
	s.shows(pull, head, forge.Failure, "BenchmarkCase1", "against the history")
	s.Label(pull, "performance-accepted")
	s.ends(0, s.job(s.Repo.Dir, "pull_request", pullPayload("labeled", pull, head), "ci", "--post", t.TempDir()))
	s.shows(pull, head, forge.Success, "BenchmarkCase1", "accepts the slowdown")
}

func TestAMissingShardIsNoPass(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, nil)
	pull, head := s.propose("topic", map[string]string{"notes.txt": "harmless"})
	checks := filepath.Join(t.TempDir(), "checks")
	s.check(2, pull, "--post", checks)
	s.shows(pull, head, forge.Error, "no job saved a result")
	for _, shard := range []string{"1/5", "2/5", "4/5", "5/5"} {
		s.check(0, pull, "--shard", shard, "--save", checks)
	}
	s.check(2, pull, "--post", checks)
	s.shows(pull, head, forge.Error, "shard 3/5")
	s.check(0, pull, "--shard", "3/5", "--save", checks)
	got := s.check(0, pull, "--post", checks)
	s.shows(pull, head, forge.Success, "unchanged")
	if rows := strings.Count(got.stdout, "BenchmarkCase"); rows != 4 {
		t.Errorf("%d rows for 4 benchmarks:\n%s", rows, got.stdout)
	}
}

func TestJobsThatShareACacheAllRecordAndTakeTurns(t *testing.T) {
	turn := filepath.Join(t.TempDir(), "turn")
	suite := fmt.Sprintf("[suite.default]\nrun = 'mkdir %[1]q && cat table.txt && rmdir %[1]q'\n", turn)
	s := newTableSite(t, forgetest.GitHub, map[string]string{"stepwatch.toml": suite})
	const jobs = 4
	var running sync.WaitGroup
	for i := range jobs {
		cmd := s.job(s.Repo.Dir, "push", "{}", "ci", "--label", fmt.Sprint("job=", i))
		running.Go(func() {
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	running.Wait()
	if runs := s.ends(0, s.job(s.Repo.Dir, "push", "{}", "data", "runs")).stdout; strings.Count(runs, "job=") != jobs {
		t.Errorf("some runs are lost:\n%s", runs)
	}
}

func TestABuildHasTheJobsSetUpButNotItsToken(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the build looks into /proc")
	}
	testenv.Program(t, "git-lfs")
	const build = `set -ex
test "$NODE_AUTH_TOKEN $PGHOST $TOKENIZERS_PARALLELISM" = "npm db false"
test "$(cat generated/code.txt) $(cat version.txt) $(cat large.bin)" = "generated stamped large"
test -f library/code.txt && test ! -e target
{ env; cat "$GITHUB_WORKSPACE/.git/config" /proc/"$(cat "$JOB_PID")"/environ; } > seen
! grep -a -e "$(cat secrets.txt)" seen
`
	s := newTableSite(t, forgetest.GitHub, nil)
	header := forge.GitHeader("x-access-token", s.Bot.Token)
	library := testenv.NewRepo(t)
	library.Write("code.txt", "old")
	old := library.Commit("Old")
	library.Write("code.txt", "new")
	newer := library.Commit("New")
	pin := func(path, commit string) {
		s.Repo.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+path)
		if err := os.MkdirAll(filepath.Join(s.Repo.Dir, path), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	pin("library", old)
	pin("private", old)
	s.Repo.Git("lfs", "install", "--local", "--skip-repo")
	s.commit(map[string]string{
		"stepwatch.toml": tableSuite + "build = 'sh build.sh'", "build.sh": build, "version.txt": "unknown",
		"secrets.txt": s.Bot.Token + "\n" + header, ".gitignore": "generated\n", "large.bin": "large",
		".gitattributes": "*.bin filter=lfs -text\n",
		".gitmodules": fmt.Sprintf("[submodule \"library\"]\npath = library\nurl = file://%s\n"+
			"[submodule \"private\"]\npath = private\nurl = %s\n", library.Dir, filepath.Join(t.TempDir(), "closed")),
	})
	s.Repo.Git("config", "core.hooksPath", os.DevNull) // the forge of the tests stores no large files
	s.Push("main")
	s.Repo.Git("checkout", "--quiet", "-b", "topic")
	pin("library", newer)
	head := s.commit(nil)
	pull := s.OpenPull("topic", "Update the library")

	// The job's clone is shallow, and so is its submodule.
	dir := filepath.Join(t.TempDir(), "workspace")
	s.Repo.Git("-c", "filter.lfs.process=git-lfs filter-process", "clone", "--quiet", "--depth=1", "file://"+s.Repo.Dir, dir)
	s.Repo.Git("-C", dir, "lfs", "install", "--local", "--skip-repo")
	s.Repo.Git("-C", dir, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--depth=1", "library")
	s.Repo.Git("-C", dir, "config", "http."+s.Server+"/.extraheader", header)
	clone := s.folder(dir)
	clone.Write("generated/code.txt", "generated")
	clone.Write("version.txt", "stamped")
	clone.Write("target/CACHEDIR.TAG", "")

	cmd := s.job(dir, "pull_request", pullPayload("opened", pull, head), "ci")
	pid := filepath.Join(t.TempDir(), "pid")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo $$ > "$JOB_PID"; exec "$@"`, "sh"}, cmd.Args...)
	cmd.Env = append(cmd.Env, "NODE_AUTH_TOKEN=npm", "PGHOST=db", "TOKENIZERS_PARALLELISM=false",
		"COPY="+s.Bot.Token, "JOB_PID="+pid)
	mentions(t, s.ends(0, cmd).stderr, "withheld", "COPY, GITHUB_TOKEN")
	s.shows(pull, head, forge.Success)
	mentions(t, s.Repo.Git("-C", dir, "config", "--list"), header)
}

func TestAProgramOfAnEarlierStepIsNotComparedWithItself(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, map[string]string{"stepwatch.toml": "[suite.default]\nrun = './bench'"})
	pull, head := s.propose("topic", map[string]string{"notes.txt": "anything"})
	s.Repo.Write("bench", "#!/bin/sh\ncat table.txt")
	s.check(2, pull)
	s.shows(pull, head, forge.Error, "give the suite a build command")
}

func TestAContainerJobTrustsItsWorkspace(t *testing.T) {
	s := newTableSite(t, forgetest.GitHub, nil)
	if os.Geteuid() != 0 {
		testenv.Lacks(t, "only root can give the workspace to another user")
	}
	dir := filepath.Join(t.TempDir(), "workspace")
	s.Repo.Git("clone", "--quiet", s.Repo.Dir, dir)
	if output, err := exec.Command("chown", "-R", "1001", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	mentions(t, s.ends(0, s.job(dir, "push", "{}", "ci")).stdout, "Recorded run 1")
}

func TestADryRunNeedsNoForge(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	repo.Write("stepwatch.toml", tableSuite)
	repo.Write("table.txt", table(10))
	repo.Commit("Start")
	rehearse := func() string {
		cmd := command(t, repo.Dir, "ci", "--dry-run")
		cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+t.TempDir())
		got := finish(t, cmd)
		if got.status != 0 {
			t.Fatalf("%+v", got)
		}
		return got.stdout
	}
	mentions(t, rehearse(), "1 result")
	repo.Git("checkout", "--quiet", "-b", "topic")
	repo.Write("table.txt", table(5))
	repo.Commit("Allocate less")
	mentions(t, rehearse(), "Would set the status stepwatch", "Would comment on the pull request", "| improvement")
	if branches := repo.Git("branch", "--list", "stepwatch-data"); branches != "" {
		t.Error("the dry run made the data branch")
	}
}
