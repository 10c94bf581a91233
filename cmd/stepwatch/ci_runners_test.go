//go:build linux

package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// These tests run the shipped action, template and workflows through act and gitlab-ci-local, in shells on this machine.

func shipped(t *testing.T, name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), filepath.FromSlash(name)))))
}

// standIns are the bodies of GitHub's own actions, which need its services. Artifacts go to a folder.
var standIns = map[string]string{
	"actions/cache@v4":                 "true",
	"actions/setup-go@v5":              "false",
	"actions/upload-pages-artifact@v3": `cp -r "$FROM" "$ARTIFACTS/site"`,
	"actions/deploy-pages@v4":          "true",
	"actions/upload-artifact@v4":       upload,
	"actions/upload-artifact@v3":       upload,
	"actions/download-artifact@v4":     download,
	"actions/download-artifact@v3":     download,
}

const (
	upload   = `mkdir -p "$ARTIFACTS/$NAME" && cp -r "$FROM/." "$ARTIFACTS/$NAME"`
	download = `mkdir -p "$FROM" && cp -r "$ARTIFACTS/." "$FROM"`
	standIn  = `inputs: { name: {}, path: {} }
runs:
  using: composite
  steps:
    - shell: bash
      env: { NAME: "${{ inputs.name }}", FROM: "${{ inputs.path }}" }
      run: |
        %s
`
	// launcher is what the action builds here in place of stepwatch, which would take a minute.
	launcher = `package main
import ("os"; "syscall")
func main() { panic(syscall.Exec(%q, os.Args, os.Environ())) }
`
)

// runner has what act needs beside a repository.
type runner struct {
	*tableSite
	program, artifacts string
	actions            []string
}

func newRunner(t *testing.T, start func(testing.TB) *forgetest.Site, files map[string]string) *runner {
	r := &runner{program: testenv.Program(t, "act"), artifacts: t.TempDir()}
	r.tableSite = newTableSite(t, start, files)
	folder := r.folder(t.TempDir())
	for name, body := range standIns {
		for _, within := range []string{"", "/restore", "/save"} {
			folder.Write(name+within+"/action.yml", fmt.Sprintf(standIn, body))
		}
		r.actions = append(r.actions, "--local-repository", name+"="+filepath.Join(folder.Dir, name))
	}
	for name, content := range map[string]string{
		"action.yml": shipped(t, "action.yml"), "go.mod": "module stepwatch\n\ngo 1.21\n", "go.sum": "", "internal/none": "",
		"cmd/stepwatch/main.go": fmt.Sprintf(launcher, testenv.Must(os.Executable())),
	} {
		folder.Write("own/"+name, content)
	}
	r.actions = append(r.actions, "--local-repository", "YOUR-COPY/stepwatch@main="+filepath.Join(folder.Dir, "own"))
	return r
}

// workflow is what init writes for a forge.
func (s *tableSite) workflow(forge string) string {
	return expect(s.t, 0, s.Repo.Dir, "init", "--ci", "--forge", forge, "--print").stdout
}

// act runs a workflow at the commit that is checked out, and insists that it succeeds.
func (r *runner) act(workflow, event, payload string, flags ...string) string {
	r.t.Helper()
	home := r.folder(r.t.TempDir())
	home.Write("workflow.yml", workflow)
	home.Write("event.json", payload)
	api := map[forge.Kind]string{forge.GitHub: "/api/v3", forge.Gitea: "/api/v1"}[r.Kind]
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	cmd := command(r.t, r.Repo.Dir, event, "-W", filepath.Join(home.Dir, "workflow.yml"),
		"-e", filepath.Join(home.Dir, "event.json"), "-P", "ubuntu-latest=-self-hosted", "--action-offline-mode",
		"--no-cache-server", "--container-daemon-socket", "-", "-s", "GITHUB_TOKEN="+r.Bot.Token,
		"--env", "GITHUB_SERVER_URL="+r.Server, "--env", "GITHUB_API_URL="+r.Server+api,
		"--env", "GITHUB_REPOSITORY="+forgetest.Repository, "--env", "ARTIFACTS="+r.artifacts)
	cmd.Path, cmd.Args = r.program, append(append(cmd.Args, r.actions...), flags...)
	cmd.Env = append(cmd.Env, "HOME="+home.Dir, "XDG_CACHE_HOME="+home.Dir, "XDG_CONFIG_HOME="+home.Dir,
		"GOCACHE="+strings.TrimSpace(string(goCache)), "ACT_DISABLE_VERSION_CHECK=1")
	return r.ends(0, cmd).stdout
}

func TestTheExampleIsWhatInitWrites(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	repo.Write("go.mod", "module example")
	repo.Write("speed_test.go", "package example\nfunc BenchmarkNothing(b *testing.B) {}")
	repo.Git("remote", "add", "origin", "git@github.com:owner/example.git")
	mentions(t, expect(t, 0, repo.Dir, "init", "--ci").stderr, "stepwatch.toml", ".github/workflows/performance.yml")
	written := string(testenv.Must(os.ReadFile(filepath.Join(repo.Dir, ".github", "workflows", "performance.yml"))))
	if written != shipped(t, "examples/ci/performance.yml") {
		t.Errorf("examples/ci/performance.yml should be:\n%s", written)
	}
	_, measuring, _ := strings.Cut(written, "  measure:")
	if measuring, _, _ = strings.Cut(measuring, "  report:"); strings.Contains(measuring, ": write") {
		t.Errorf("the job that runs a request's code can write:\n%s", measuring)
	}
	mentions(t, measuring, "permissions:", "persist-credentials: false")
	mentions(t, expect(t, 2, repo.Dir, "init", "--ci").stderr, "there already")
}

func TestActRunsAPushAndItsSiteAndAMergeQueue(t *testing.T) {
	r := newRunner(t, forgetest.GitHub, nil)
	workflow := r.workflow("github")
	mentions(t, r.act(workflow, "push", `{"ref": "refs/heads/main"}`, "--var", "STEPWATCH_PAGES=true"), "Recorded run 1")
	if _, err := os.Stat(filepath.Join(r.artifacts, "site", "index.html")); err != nil {
		t.Error(err)
	}

	base := r.Repo.Git("rev-parse", "main")
	pull, _ := r.propose("topic", map[string]string{"table.txt": table(5, 10, 10, 10)})
	queued := r.commit(nil)
	r.act(workflow, "merge_group", fmt.Sprintf(`{"action": "checks_requested", "merge_group": {"head_sha": %q,
		"base_sha": %q, "head_ref": "refs/heads/gh-readonly-queue/main/pr-%d-%[2]s"}}`, queued, base, pull.Number))
	r.shows(pull, queued, forge.Success)
}

func TestActRunsAPullRequestAndItsLabelOnGitea(t *testing.T) {
	r := newRunner(t, forgetest.Gitea, nil)
	workflow := r.workflow("gitea")
	pull, head := r.propose("topic", map[string]string{"table.txt": table(10, 20, 10, 10)})
	r.act(workflow, "pull_request", pullPayload("opened", pull, head))
	r.shows(pull, head, forge.Failure, "BenchmarkCase1")
	r.Label(pull, "performance-accepted")
	r.artifacts = t.TempDir()
	if log := r.act(workflow, "pull_request", pullPayload("label_updated", pull, head)); strings.Contains(log, "/measure") {
		t.Errorf("a label measured again:\n%s", log)
	}
	r.shows(pull, head, forge.Success, "BenchmarkCase1", "accepts the slowdown")
}

func TestActPostsForAFork(t *testing.T) {
	r := newRunner(t, forgetest.GitHub, nil)
	r.Repo.Git("checkout", "--quiet", "-b", "topic")
	head := r.commit(map[string]string{"table.txt": table(5, 10, 10, 10)})
	pull := r.OpenForkPull("topic", "Allocate less")
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.Method != http.MethodGet && strings.HasPrefix(request.URL.Path, "/api/") {
			http.Error(w, "Resource not accessible by integration", http.StatusForbidden)
		} else {
			next.ServeHTTP(w, request)
		}
	})
	mentions(t, r.act(r.workflow("github"), "pull_request", pullPayload("opened", pull, head)), "may not post")
	r.Intercept(nil)
	r.Repo.Git("checkout", "--quiet", "main")
	r.act(shipped(t, "examples/ci/fork-post.yml"), "workflow_run", fmt.Sprintf(`{"workflow_run":
		{"head_sha": %q, "conclusion": "success", "head_repository": {"full_name": "stranger/demo"}}}`, head))
	r.shows(pull, head, forge.Success, "improvement")
}

func TestActEndsAMonoreposMatrixInOneComment(t *testing.T) {
	lenient := tableSuite + "[[detect.override]]\nbenchmark = 'Case'\nreport_only = true"
	r := newRunner(t, forgetest.GitHub, map[string]string{
		"api/stepwatch.toml": tableSuite, "api/table.txt": table(10, 10, 10, 10),
		"web/stepwatch.toml": lenient, "web/table.txt": table(10),
	})
	pull, head := r.propose("topic", map[string]string{"api/table.txt": table(5, 10, 10, 5), "web/table.txt": table(20)})
	workflow := strings.NewReplacer(
		"  measure:\n", "  measure:\n    strategy: { matrix: { dir: [api, web], shard: [1/2, 2/2] } }\n",
		"          save:", "          working-directory: ${{ matrix.dir }}\n          shard: ${{ matrix.shard }}\n"+
			"          binary: "+testenv.Must(os.Executable())+"\n          save:",
	).Replace(r.workflow("github"))
	r.act(workflow, "pull_request", pullPayload("opened", pull, head))
	r.shows(pull, head, forge.Success, "api", "2 improvements", "web", "1 regression")
}

// pipeline runs jobs of the file that init writes for GitLab. The token is scoped as the template asks.
func (s *tableSite) pipeline(token string, variables []string, jobs ...string) string {
	s.t.Helper()
	_, own, _ := strings.Cut(s.workflow("gitlab"), "file: gitlab-template.yml\n")
	home := s.folder(s.t.TempDir())
	dir := filepath.Join(home.Dir, "clone")
	s.Repo.Git("clone", "--quiet", s.Repo.Dir, dir)
	s.Repo.Git("-C", dir, "remote", "set-url", "origin", s.URL()+".git")
	home.Write("clone/template.yml", shipped(s.t, "gitlab-template.yml"))
	home.Write("clone/.gitlab-ci.yml", "include: { local: template.yml }\n"+own)
	home.Write("clone/.gitlab-ci-local-variables.yml", fmt.Sprintf("GITLAB_TOKEN: { values: { stepwatch: %q } }", token))
	s.Repo.Git("-C", dir, "add", "template.yml")
	if err := os.Symlink(testenv.Must(os.Executable()), filepath.Join(home.Dir, "stepwatch")); err != nil {
		s.t.Fatal(err)
	}
	cmd := command(s.t, dir, append(jobs, "--force-shell-executor", "--shell-isolation", "--no-color")...)
	cmd.Path = testenv.Program(s.t, "gitlab-ci-local")
	for _, variable := range append(variables, "CI_SERVER_URL="+s.Server, "CI_PROJECT_PATH="+forgetest.Repository,
		"CI_DEFAULT_BRANCH=main", "CI_JOB_TOKEN="+s.Stranger.Token) {
		cmd.Args = append(cmd.Args, "--variable", variable)
	}
	cmd.Env = append(cmd.Env, "HOME="+home.Dir, "PATH="+home.Dir+":"+os.Getenv("PATH"),
		"XDG_CACHE_HOME="+filepath.Join(home.Dir, "cache"))
	got := s.ends(0, cmd)
	return got.stdout + got.stderr
}

func TestGitLabsRunnerRunsTheTemplate(t *testing.T) {
	testenv.Program(t, "gitlab-ci-local")
	s := newTableSite(t, forgetest.GitLab, nil)
	mentions(t, s.pipeline(s.Bot.Token, nil, "performance-record"), "Recorded run 1")

	pull, head := s.propose("topic", map[string]string{"table.txt": table(10, 20, 10, 10)})
	jobs := []string{"performance-measure", "performance-report"}
	inBranch := []string{fmt.Sprint("CI_OPEN_MERGE_REQUESTS=", forgetest.Repository, "!", pull.Number)}
	mentions(t, s.pipeline("", inBranch, jobs...), "posts and stores nothing", "found 1 regression")
	s.shows(pull, head, "")
	s.pipeline(s.Bot.Token, inBranch, jobs...)
	s.shows(pull, head, "", "BenchmarkCase1")
}
