package git

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

// filesIn maps each file's path to its content.
func filesIn(t *testing.T, dir string, withGit bool) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !withGit && strings.Contains("/"+path, "/.git") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func withSubmodule(t *testing.T) (repo *testenv.Repo, first string) {
	library := testenv.NewRepo(t)
	library.Write("lib.c", "one")
	library.Commit("one")
	repo = testenv.NewRepo(t)
	repo.Write(".gitignore", "ignored\n")
	repo.Write("kept", "old")
	repo.Write("deleted", "old")
	repo.Write("becomes a folder", "old")
	repo.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "third party/lib")
	first = repo.Commit("first")
	repo.Git("tag", "--annotate", "--message=release", "v1")
	return repo, first
}

func TestCheckoutAndSnapshotLeaveTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	repo, first := withSubmodule(t)
	committed := filesIn(t, repo.Dir, false)
	repo.Git("rm", "--quiet", "deleted", "becomes a folder")
	for _, name := range []string{"kept", "new/untracked", "becomes a folder/inner", "third party/lib/lib.c", "third party/lib/new.c"} {
		repo.Write(name, "new")
	}
	current := filesIn(t, repo.Dir, false)
	repo.Write("ignored", "new")
	repo.Write(".stepwatch/history.db", "new")
	before, r := filesIn(t, repo.Dir, true), &Repo{Dir: repo.Dir}

	checkout, snapshot := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	if tree, err := r.Checkout(t.Context(), first, checkout); err != nil || len(tree.Absent) > 0 || !maps.Equal(filesIn(t, checkout, false), committed) {
		t.Errorf("checkout: %v, %v, %v", tree, err, filesIn(t, checkout, false))
	}
	if version, err := (&Repo{Dir: checkout}).Run(t.Context(), "describe", "--dirty"); version != "v1" {
		t.Errorf("git describe: %q, %v", version, err)
	}
	_, digest, err := r.Snapshot(t.Context(), first, snapshot)
	if err != nil || !maps.Equal(filesIn(t, snapshot, false), current) {
		t.Errorf("snapshot: %v, %v", err, filesIn(t, snapshot, false))
	}
	if content, err := r.Content(t.Context(), first); err != nil || content != digest {
		t.Errorf("the content is %s, and the snapshot's %s: %v", content, digest, err)
	}
	if !maps.Equal(filesIn(t, repo.Dir, true), before) {
		t.Error("the repository was written to")
	}
	repo.Write("third party/lib/new.c", "newer")
	if _, later, err := r.Snapshot(t.Context(), first, filepath.Join(t.TempDir(), "c")); err != nil || later == digest {
		t.Errorf("an edit in a submodule left the digest as it was: %v", err)
	}
}

func TestCheckoutOfAShallowSparseCloneNamesTheSubmodulesItLacks(t *testing.T) {
	t.Parallel()
	repo, _ := withSubmodule(t)
	repo.Write("folder/file", "x")
	head := repo.Commit("second")
	clone, dir := filepath.Join(t.TempDir(), "clone"), filepath.Join(t.TempDir(), "checkout")
	repo.Git("clone", "--quiet", "--depth=1", "--sparse", "file://"+filepath.ToSlash(repo.Dir), clone)
	tree, err := (&Repo{Dir: clone}).Checkout(t.Context(), head, dir)
	if err != nil || len(tree.Absent) != 1 || tree.Absent[0] != (Submodule{dir, "third party/lib"}) || filesIn(t, dir, false)["folder/file"] != "x" {
		t.Errorf("%+v, %v", tree, err)
	}
	if count, err := (&Repo{Dir: dir}).Run(t.Context(), "rev-list", "--count", "HEAD"); count != "1" {
		t.Errorf("%q, %v", count, err)
	}
}
