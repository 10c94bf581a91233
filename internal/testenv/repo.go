package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a real git repository in a temporary folder, on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// NewRepo makes an empty repository. Its path has a space, as users' paths do.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	repo := &Repo{Dir: filepath.Join(t.TempDir(), "my repo"), t: t}
	if err := os.Mkdir(repo.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	repo.Git("init", "--quiet", "--initial-branch=main")
	repo.Git("config", "user.name", "stepwatch tests")
	repo.Git("config", "user.email", "tests@example.invalid")
	repo.Git("config", "commit.gpgsign", "false")
	return repo
}

// Git runs git in the repository and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	command := exec.Command("git", args...)
	command.Dir = r.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Write puts a file in the working tree.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// Commit commits the whole working tree and returns the hash.
func (r *Repo) Commit(subject string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", subject)
	return r.Git("rev-parse", "HEAD")
}
