package job

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/testenv"
)

func sandboxed(t *testing.T) *Executor {
	t.Helper()
	if err := sandbox.Available(); err != nil {
		testenv.Lacks(t, err.Error())
	}
	return &Executor{Dir: t.TempDir()}
}

// history has a commit for each cost, and returns a job on its ends.
func history(t *testing.T, kind Kind, costs ...string) (*testenv.Repo, []string, Spec) {
	t.Helper()
	repo := testenv.NewRepo(t)
	var commits []string
	for _, cost := range costs {
		repo.Write("lib/cost", "BenchmarkSum 1 "+cost+" ns/op\n")
		commits = append(commits, repo.Commit("Cost "+cost))
	}
	spec := Spec{
		Project: "demo", Kind: kind, Source: Source{URL: repo.Dir}, Head: commits[len(commits)-1], Dir: "lib",
		Suite: config.Suite{Build: "cp cost built", Run: "cat built"},
	}
	if len(commits) > 1 {
		spec.Base = commits[0]
	}
	return repo, commits, spec
}

func execute(t *testing.T, executor *Executor, spec Spec) *Outcome {
	t.Helper()
	outcome, err := executor.Execute(t.Context(), spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func succeed(t *testing.T, executor *Executor, spec Spec) *Outcome {
	t.Helper()
	outcome := execute(t, executor, spec)
	if outcome.Failure != nil {
		t.Fatalf("%+v", outcome.Failure)
	}
	return outcome
}

func TestComparesAPullRequestWithItsMergeBase(t *testing.T) {
	t.Parallel()
	repo, commits, spec := history(t, Compare, "100", "200")
	repo.Git("update-ref", "refs/pull/7/head", spec.Head)
	repo.Git("reset", "--hard", commits[0])
	repo.Write("lib/cost", "BenchmarkSum 1 999 ns/op\n")
	spec.Base, spec.MergeBase, spec.PullRequest = repo.Commit("Move on"), true, 7
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec.Files, spec.Suite.Build = map[string]string{"make.sh": "cp cost built; ln -s " + secret + " link; ! cat link"}, "sh make.sh"

	outcome := succeed(t, sandboxed(t), spec)
	encoded, _ := outcome.Artifact(ResultName)
	var decoded Outcome
	if err := json.Unmarshal(encoded.Data, &decoded); err != nil || decoded.Base.Hash != commits[0] || decoded.Comparison.Verdict != bench.Regression {
		t.Errorf("%v: %s", err, encoded.Data)
	}
	build, _ := outcome.Artifact(HeadBuildName)
	files, err := zip.NewReader(bytes.NewReader(build.Data), build.Size)
	if err != nil {
		t.Fatal(err)
	}
	if built, _ := fs.ReadFile(files, "lib/built"); !bytes.Contains(built, []byte("200")) || len(files.File) != 2 {
		t.Errorf("the head's build has %d files and %q", len(files.File), built)
	}
}

func TestFaultsOfTheJobAreOutcomes(t *testing.T) {
	t.Parallel()
	executor := sandboxed(t)
	for want, spoil := range map[string]func(*Spec){
		"main.c:3: error": func(s *Spec) { s.Suite.Build = "echo main.c:3: error; false" },
		"no such commit":  func(s *Spec) { s.Head = strings.Repeat("1", 40) },
		"full commit":     func(s *Spec) { s.Head = "main" },
		"outside":         func(s *Spec) { s.Files = map[string]string{"../x": ""} },
		"credentials":     func(s *Spec) { s.Source.URL = "http://user:password@127.0.0.1:1/x" },
	} {
		_, _, spec := history(t, Run, "1")
		spoil(&spec)
		if failure := execute(t, executor, spec).Failure; failure == nil || !strings.Contains(failure.Message+failure.Output, want) {
			t.Errorf("%+v, want %q", failure, want)
		}
	}
}

func TestLimitsHold(t *testing.T) {
	t.Parallel()
	executor := sandboxed(t)
	executor.Limits.Processes = 10
	_, _, spec := history(t, Run, "1")
	spec.Suite.Build = "head -c 5000000 /dev/zero; for i in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep 60 & done; wait"
	outcome := execute(t, executor, spec)
	if log, _ := outcome.Artifact(LogName); log.Size > maxLog+100 || outcome.Failure == nil || !strings.Contains(outcome.Failure.Message, "10 processes") {
		t.Errorf("a log of %d bytes, and %+v", log.Size, outcome.Failure)
	}
}

func TestARequestSeesOnlyItsOwnCachesOverTheTrustedOnes(t *testing.T) {
	t.Parallel()
	executor := sandboxed(t)
	_, _, spec := history(t, Run, "1")
	// Each job notes its name in the home folder, and prints the names that are there.
	notes := func(name string, pullRequest int) string {
		spec.Trusted, spec.PullRequest = pullRequest == 0, pullRequest
		spec.Suite.Build = `printf ` + name + ` >>~/notes; echo "notes: $(cat ~/notes)."; cp cost built`
		log, _ := succeed(t, executor, spec).Artifact(LogName)
		_, rest, _ := strings.Cut(string(log.Data), "notes: ")
		seen, _, _ := strings.Cut(rest, ".")
		return seen
	}
	got := []string{notes("T", 0), notes("a", 1), notes("b", 2), notes("c", 1), notes("U", 0)}
	withOverlays, without := []string{"T", "Ta", "Tb", "Tac", "TU"}, []string{"T", "a", "b", "ac", "TU"}
	if !slices.Equal(got, withOverlays) && !slices.Equal(got, without) {
		t.Errorf("the jobs saw %q", got)
	}
	for number := range maxLayers {
		notes("x", 3+number)
	}
	if layers, _ := filepath.Glob(filepath.Join(executor.Dir, "*", "*", "requests", "*")); len(layers) != maxLayers {
		t.Errorf("%d layers are kept", len(layers))
	}
}

func TestTrustedCodeOutsideTheSandboxGetsNoSecrets(t *testing.T) {
	testenv.Program(t, "sh")
	t.Setenv("GITHUB_TOKEN", "private")
	t.Setenv("STEPWATCH_DB", "private")
	_, _, spec := history(t, Run, "1")
	spec.Trusted, spec.Suite.Build = true, `test -z "$GITHUB_TOKEN$STEPWATCH_DB" && cp cost built`
	succeed(t, &Executor{Dir: t.TempDir(), Unconfined: true}, spec)
}

func TestTheSuitesVariablesArriveEvenIfTheWorkerHasThemToo(t *testing.T) {
	t.Setenv("THREADS", "1")
	_, _, spec := history(t, Run, "1")
	spec.Suite.Env, spec.Suite.Build = map[string]string{"THREADS": "1"}, `test "$THREADS" = 1 && cp cost built`
	succeed(t, sandboxed(t), spec)
}

func TestUntrustedCodeNeedsASandbox(t *testing.T) {
	if os.Getenv("PATH") != "" { // the sandbox is looked for once in a process
		self, err := os.Executable()
		cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "PATH=")
		if output, failure := cmd.CombinedOutput(); err != nil || failure != nil {
			t.Errorf("%v %v\n%s", err, failure, output)
		}
		return
	}
	spec := Spec{Kind: Run, Source: Source{URL: t.TempDir()}, Head: strings.Repeat("1", 40), Suite: config.Suite{Run: "true"}}
	if failure := execute(t, &Executor{Dir: t.TempDir(), Unconfined: true}, spec).Failure; failure == nil || !strings.Contains(failure.Message, "refused") {
		t.Errorf("%+v", failure)
	}
}

func TestAPrivateRepositoryReachesAWorkerWithoutCredentials(t *testing.T) {
	t.Parallel()
	repo, commits, spec := history(t, Bisect, "100", "100", "200", "200")
	backend := &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "token private" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	spec.Source = Source{URL: server.URL + "/.git"}
	testenv.Program(t, "cp")
	executor := &Executor{Dir: t.TempDir(), Unconfined: true}
	spec.Trusted = true
	if _, err := executor.Execute(t.Context(), spec, nil); err == nil {
		t.Fatal("the repository is not private")
	}

	spec.Source.Env = []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: token private"}
	pack, err := Pack(t.Context(), t.TempDir(), &spec)
	stored, err2 := json.Marshal(spec)
	var sent Spec
	if err := errors.Join(err, err2, json.Unmarshal(stored, &sent)); err != nil || bytes.Contains(stored, []byte("token")) {
		t.Fatalf("%v: %s", err, stored)
	}
	sent.Source.Pack = pack
	if found := succeed(t, executor, sent).Bisection; found.Culprit == nil || *found.Culprit != commits[2] {
		t.Errorf("%+v", found)
	}
}

func TestAMachineIsReservedByOneAtATime(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		release, err := (&Executor{Dir: dir}).Reserve()
		if _, second := (&Executor{Dir: dir}).Reserve(); err != nil || !errors.Is(second, ErrBusy) {
			t.Fatal(err, second)
		}
		release()
	}
}
