package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

func identify(t *testing.T, dir string, variables map[string]string, given Given) Identity {
	t.Helper()
	found, err := Identify(t.Context(), dir, FromCI(func(name string) string { return variables[name] }), given)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func expect(t *testing.T, found Identity, hash, branch string, pull int, dirty bool) {
	t.Helper()
	if found.Commit.Hash != hash || found.Branch != branch || found.PullRequest != pull || found.Dirty != dirty {
		t.Errorf("got %+v, want %s on %q, pull request %d, dirty %v", found, hash, branch, pull, dirty)
	}
}

func TestOnlyTrackedSourcesMakeATreeDirty(t *testing.T) {
	repo := testenv.NewRepo(t)
	for _, name := range []string{"src/a b.go", "out/results.txt", "src/.stepwatch/history.db"} {
		repo.Write(name, "old")
	}
	head := repo.Commit("First")
	for _, name := range []string{"untracked.json", "out/results.txt", "src/.stepwatch/history.db", ".stepwatch/history.db"} {
		repo.Write(name, "new")
	}
	given := Given{ResultFiles: []string{filepath.Join(repo.Dir, "out"), repo.Dir}}
	expect(t, identify(t, filepath.Join(repo.Dir, "src"), nil, given), head, "main", 0, false)
	repo.Write("src/a b.go", "new")
	given.Commit = head[:8]
	if found := identify(t, repo.Dir, nil, given); !found.Dirty || !slices.Equal(found.Changed, []string{"src/a b.go"}) {
		t.Errorf("got %+v", found)
	}
	expect(t, identify(t, repo.Dir, nil, Given{Clean: true}), head, "main", 0, false)
}

func TestDetachedHeadBelongsToTheBranchWhoseLineHasIt(t *testing.T) {
	repo := testenv.NewRepo(t)
	root, old := repo.Commit("Root"), repo.Commit("Old")
	repo.Git("checkout", "--quiet", "-b", "feature")
	feature := repo.Commit("Feature")
	repo.Git("checkout", "--quiet", "main")
	repo.Git("merge", "--quiet", "--no-ff", "feature", "--message", "Merge")
	if found := identify(t, repo.Dir, nil, Given{}); found.Commit.Parent != old || !slices.Equal(found.Ancestors, []string{root}) || found.Commit.Subject != "Merge" {
		t.Errorf("got %+v", found)
	}
	for hash, branch := range map[string]string{root: "main", old: "main", feature: "feature"} {
		expect(t, identify(t, repo.Dir, nil, Given{Commit: hash}), hash, branch, 0, false)
	}
	repo.Git("checkout", "--quiet", "--detach", old)
	expect(t, identify(t, repo.Dir, nil, Given{}), old, "main", 0, false)
	stray := repo.Commit("On no branch")
	expect(t, identify(t, repo.Dir, nil, Given{}), stray, Detached, 0, false)
	expect(t, identify(t, repo.Dir, nil, Given{Branch: "main"}), stray, "main", 0, false)
}

func TestShallowCloneKnowsTheParent(t *testing.T) {
	repo := testenv.NewRepo(t)
	parent, head := repo.Commit("Parent"), repo.Commit("Head")
	clone := filepath.Join(t.TempDir(), "clone")
	repo.Git("clone", "--quiet", "--no-local", "--depth=1", ".", clone)
	if found := identify(t, clone, nil, Given{}); found.Commit.Hash != head || found.Commit.Parent != parent || found.MainBranch != "main" || found.Commit.Time.IsZero() {
		t.Errorf("got %+v", found)
	}
	if _, err := (&Repo{Dir: clone}).Commit(t.Context(), parent); !errors.Is(err, ErrNoCommit) || !strings.Contains(err.Error(), "shallow") {
		t.Errorf("got %v", err)
	}
}

func TestPullRequestIsItsHeadAndNotTheMadeUpMerge(t *testing.T) {
	repo := testenv.NewRepo(t)
	repo.Commit("Root")
	repo.Git("checkout", "--quiet", "-b", "fix")
	head := repo.Commit("Fix")
	repo.Git("checkout", "--quiet", "main")
	base := repo.Commit("Meanwhile")
	repo.Git("checkout", "--quiet", "--detach")
	repo.Git("merge", "--quiet", "--no-ff", "fix", "--message", "Made up")
	merge, event := repo.Git("rev-parse", "HEAD"), filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(event, fmt.Appendf(nil, `{"pull_request": {"number": 7, "head": {"sha": %q}}}`, head), 0o644); err != nil {
		t.Fatal(err)
	}
	shallow := filepath.Join(t.TempDir(), "shallow") // as actions/checkout leaves it, without the head
	repo.Git("clone", "--quiet", "--no-local", "--depth=1", ".", shallow)
	actions := func(system, prefix string) map[string]string {
		return map[string]string{system + "_ACTIONS": "true", prefix + "_SHA": merge, prefix + "_REF": "refs/pull/7/merge",
			prefix + "_HEAD_REF": "fix", prefix + "_BASE_REF": "main", prefix + "_EVENT_PATH": event}
	}
	for _, variables := range []map[string]string{actions("GITHUB", "GITHUB"), actions("GITEA", "GITHUB"), actions("FORGEJO", "FORGEJO"), {
		"GITLAB_CI": "true", "CI_COMMIT_SHA": merge, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head, "CI_MERGE_REQUEST_IID": "7",
		"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "fix", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
	}} {
		for _, dir := range []string{repo.Dir, shallow} {
			found := identify(t, dir, variables, Given{})
			if expect(t, found, head, "fix", 7, false); found.BaseBranch != "main" || found.BaseCommit != base {
				t.Errorf("got %+v", found)
			}
		}
		expect(t, identify(t, t.TempDir(), variables, Given{}), head, "fix", 7, false)
	}
}

func TestPushInCI(t *testing.T) {
	repo := testenv.NewRepo(t)
	head := repo.Commit("Pushed")
	repo.Git("checkout", "--quiet", "--detach")
	push := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_SHA": head, "GITHUB_REF": "refs/heads/release/2"}
	expect(t, identify(t, repo.Dir, push, Given{}), head, "release/2", 0, false)
	expect(t, identify(t, repo.Dir, map[string]string{"GITLAB_CI": "true", "CI_COMMIT_SHA": head}, Given{}), head, "main", 0, false) // a tag

	// A job of main that checks out other code, as a workflow_run or issue_comment job does.
	other := repo.Commit("A stranger's")
	push["GITHUB_REF"] = "refs/heads/main"
	expect(t, identify(t, repo.Dir, push, Given{}), other, Detached, 0, false)
	shallow := filepath.Join(t.TempDir(), "shallow")
	repo.Git("clone", "--quiet", "--no-local", "--depth=1", ".", shallow)
	expect(t, identify(t, shallow, push, Given{}), other, Detached, 0, false)
}

func TestNoCommitIsAnError(t *testing.T) {
	for _, dir := range []string{t.TempDir(), testenv.NewRepo(t).Dir} {
		if _, err := Identify(t.Context(), dir, CI{}, Given{}); err == nil || !strings.Contains(err.Error(), "--commit") {
			t.Errorf("got %v", err)
		}
		if found := identify(t, dir, nil, Given{Commit: "--build-7"}); found.Commit.Hash != "--build-7" {
			t.Errorf("got %+v", found)
		}
	}
}
