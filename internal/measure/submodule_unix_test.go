//go:build unix

package measure

import (
	"os"
	"path/filepath"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/testenv"
)

func TestSubmodulesThatTheCloneLacksAreFetched(t *testing.T) {
	t.Parallel()
	const allow, lib = "protocol.file.allow=always", "third party/lïb"
	deep, library, app := testenv.NewRepo(t), testenv.NewRepo(t), testenv.NewRepo(t)
	deep.Write("value", "deep")
	deep.Commit("first")
	library.Git("-c", allow, "submodule", "add", testenv.Must(filepath.Rel(library.Dir, deep.Dir)), "deep")
	library.Write("value", "old ")
	old := library.Commit("old")
	app.Git("-c", allow, "submodule", "add", testenv.Must(filepath.Rel(app.Dir, library.Dir)), lib)
	app.Commit("old")
	library.Write("value", "new ")
	app.Git("update-index", "--cacheinfo", "160000", library.Commit("new"), lib)
	app.Git("commit", "--message=new")

	suite := config.Suite{Build: "cat third*/*/value third*/*/deep/value >found || :", Run: "true", Env: map[string]string{"GIT_ALLOW_PROTOCOL": "file"}}
	initOuter := []string{"-c", allow, "submodule", "update", "--init"}
	for _, c := range []struct {
		name, revision, want string
		changes              [][]string
	}{
		{"newer pin", "HEAD", "new deep", nil},
		{"older pin", "HEAD~1", "old deep", nil},
		{"remote of another name", "HEAD", "new deep", [][]string{{"remote", "rename", "origin", "upstream"}}},
		{"relative remote", "HEAD", "new deep", [][]string{{"remote", "set-url", "origin", testenv.Must(filepath.Rel(deep.Dir, app.Dir))}}},
		{"no remote", "HEAD", "new deep", [][]string{{"remote", "remove", "origin"}}},
		{"staged pin", "", "old deep", [][]string{{"update-index", "--cacheinfo", "160000", old, lib}}},
		{"removed", "", "", [][]string{{"rm", lib}}},
		{"moved, lacking the inner one", "", "new deep", [][]string{initOuter, {"mv", lib, "third party/moved"}}},
		{"edited, lacking the inner one", "", "old deep", [][]string{initOuter, {"-C", lib, "checkout", old, "--", "value"}}},
	} {
		clone := filepath.Join(t.TempDir(), "clone") // as deep as the others, for the relative addresses
		app.Git("clone", app.Dir, clone)
		for _, change := range c.changes {
			app.Git(append([]string{"-C", clone}, change...)...)
		}
		engine := &Engine{Repo: &git.Repo{Dir: clone}, CacheDir: t.TempDir()}
		built, err := engine.Build(t.Context(), Workload{Suite: suite}, Side{Revision: c.revision})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if found, err := os.ReadFile(filepath.Join(built.Root, "found")); err != nil || string(found) != c.want {
			t.Errorf("%s: the build saw %q, want %q: %v", c.name, found, c.want, err)
		}
		if err := built.Close(); err != nil {
			t.Error(err)
		}
	}
}
