package git

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Worktree says what a checkout still needs.
type Worktree struct {
	// Objects are the folders that its repositories borrow their objects from.
	Objects []string
	// Absent are the submodules that this clone cannot supply, which must be fetched.
	Absent []Submodule
}

// Submodule is at Path within the checkout at Parent.
type Submodule struct{ Parent, Path string }

// Tree returns the hash of a commit's content.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	return r.Run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// Checkout writes a commit, with its submodules, into the new folder dir.
//
// The folder is a small repository that borrows this one's objects, so that a
// build can ask git for its version. Unlike 'git worktree', this writes nothing
// into the user's repository, and deleting the folder leaves nothing behind.
func (r *Repo) Checkout(ctx context.Context, commit, dir string) (Worktree, error) {
	var tree Worktree
	gitDir, err := r.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return tree, err
	}
	from := source{gitDir: gitDir, workTree: r.Dir, env: r.Env, fetches: r.SetUp != nil}
	if err := from.checkout(ctx, commit, dir, &tree); err != nil || r.SetUp == nil {
		return tree, err
	}
	err = r.applySetUp(ctx, commit, dir, &tree)
	return tree, err
}

// source is a repository to check out from. Its working tree need not exist.
type source struct {
	gitDir, workTree string
	env              []string
	// fetches is set for a CI job's clone, which gets more of whatever the job chose to fetch, and nothing else.
	fetches bool
}

// WithoutRepository drops the variables by which git, in a hook say, points at one repository.
func WithoutRepository(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
}

// run runs git on the source's objects, but with the files and the index of the checkout at dir.
func (s source) run(ctx context.Context, dir string, args ...string) (string, error) {
	settings := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	command := (&Repo{Dir: dir, Env: s.env}).Command(ctx, append(settings, args...)...)
	command.Env = append(WithoutRepository(command.Env),
		"GIT_DIR="+s.gitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	return outputOf(ctx, command, args[0])
}

func (s source) checkout(ctx context.Context, commit, dir string, tree *Worktree) error {
	common, err := s.lend(ctx, commit, dir, tree)
	if err != nil {
		return err
	}
	reader := s
	if large, _ := os.ReadDir(filepath.Join(common, "lfs", "objects")); s.fetches && len(large) == 0 {
		reader.env = append(slices.Clip(s.env), "GIT_LFS_SKIP_SMUDGE=1")
	}
	if _, err := reader.run(ctx, dir, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	for path, name := range s.submodules(ctx, commit, dir) {
		pinned, err := s.run(ctx, dir, "ls-tree", "-z", commit, "--", path)
		fields := strings.Fields(pinned)
		if err != nil || len(fields) < 3 || fields[1] != "commit" {
			continue // .gitmodules lists it, but the commit does not have it
		}
		inner := filepath.Join(dir, path)
		if local, found := s.submodule(ctx, common, path, name, fields[2], inner); !found {
			tree.Absent = append(tree.Absent, Submodule{dir, path})
		} else if err := local.checkout(ctx, fields[2], inner, tree); err != nil {
			return fmt.Errorf("submodule %s: %w", path, err)
		}
	}
	return nil
}

// lend makes dir a repository at commit with the source's objects, tags and
// origin, and returns the folder that the source's worktrees share.
func (s source) lend(ctx context.Context, commit, dir string, tree *Worktree) (string, error) {
	for _, folder := range []string{"objects/info", "refs"} {
		if err := os.MkdirAll(filepath.Join(dir, ".git", folder), 0o755); err != nil {
			return "", err
		}
	}
	common, err := s.run(ctx, dir, "rev-parse", "--git-common-dir")
	if err != nil {
		return "", err
	}
	tags, err := s.run(ctx, dir, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return "", err
	}
	objects := filepath.Join(common, "objects")
	tree.Objects = append(tree.Objects, objects)
	files := map[string]string{"HEAD": commit, "objects/info/alternates": filepath.ToSlash(objects), "packed-refs": tags, "config": s.settings(ctx, commit, dir)}
	if shallow, err := os.ReadFile(filepath.Join(common, "shallow")); err == nil {
		files["shallow"] = strings.TrimSpace(string(shallow))
	}
	for name, content := range files {
		if content == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, ".git", name), []byte(content+"\n"), 0o644); err != nil {
			return "", err
		}
	}
	return common, nil
}

// settings name the origin, without its credentials, since submodules' addresses may be relative to it.
func (s source) settings(ctx context.Context, commit, dir string) string {
	const sha256Length = 64
	settings := "[core]\nrepositoryformatversion = 0"
	if len(commit) == sha256Length {
		settings = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256"
	}
	origin, _ := s.run(ctx, dir, "config", "remote.origin.url")
	if origin == "" { // a remote of another name, if there is one
		remotes, _ := s.run(ctx, dir, "config", "-z", "--get-regexp", `^remote\..*\.url$`)
		first, _, _ := strings.Cut(remotes, "\x00")
		_, origin, _ = strings.Cut(first, "\n")
	}
	if !strings.Contains(origin, ":") && !filepath.IsAbs(origin) { // as in git, a repository without a remote is its own
		origin = filepath.Join(s.workTree, origin)
	} else if strings.HasPrefix(origin, "http") {
		address, err := url.Parse(origin)
		if err != nil {
			return settings
		}
		address.User = nil
		origin = address.String()
	}
	return settings + "\n[remote \"origin\"]\nurl = \"" + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(origin) + `"`
}

// submodules maps the paths in a commit's .gitmodules to their names.
func (s source) submodules(ctx context.Context, commit, dir string) map[string]string {
	if _, err := os.Lstat(filepath.Join(dir, ".gitmodules")); err != nil {
		return nil
	}
	listing, _ := s.run(ctx, dir, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	names := map[string]string{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		key, path, _ := strings.Cut(entry, "\n")
		if name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"); filepath.IsLocal(path) && filepath.IsLocal(name) {
			names[path] = name
		}
	}
	return names
}

// submodule finds a repository on this machine that has a submodule's commit.
func (s source) submodule(ctx context.Context, common, path, name, commit, dir string) (source, bool) {
	workTree := filepath.Join(s.workTree, path)
	for _, gitDir := range []string{filepath.Join(s.gitDir, "modules", name), filepath.Join(common, "modules", name), filepath.Join(workTree, ".git")} {
		local := source{gitDir, workTree, s.env, s.fetches}
		_, err := local.run(ctx, dir, "cat-file", "-e", commit+"^{commit}")
		if err != nil && s.fetches && isFolder(gitDir) {
			_, err = local.run(ctx, dir, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", commit)
		}
		if err == nil {
			return local, true
		}
	}
	return source{}, false
}
