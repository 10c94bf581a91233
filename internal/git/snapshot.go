package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stateFolder is stepwatch's own, and no part of a project's content.
const stateFolder = ":(exclude,glob)**/.stepwatch/**"

// Uncommitted lists the paths that differ from HEAD or are untracked and not ignored.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	output, err := r.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none", "--", ".", stateFolder)
	var paths []string
	for entry := range strings.SplitSeq(output, "\x00") {
		if len(entry) > len("XY ") {
			paths = append(paths, strings.TrimSuffix(entry[len("XY "):], "/"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Snapshot is Checkout for the working tree as it is now, with its uncommitted
// and untracked files. It also returns a digest of the content.
func (r *Repo) Snapshot(ctx context.Context, head, dir string) (Worktree, string, error) {
	changed, err := r.Uncommitted(ctx)
	if err != nil {
		return Worktree{}, "", err
	}
	committed, err := r.Tree(ctx, head)
	if err != nil {
		return Worktree{}, "", err
	}
	tree, err := r.Checkout(ctx, head, dir)
	if err != nil {
		return tree, "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return tree, "", err
	}
	defer func() { _ = root.Close() }()
	// All go before any comes, since a file may have become a folder or the reverse.
	for _, path := range changed {
		tree.Absent = slices.DeleteFunc(tree.Absent, func(absent Submodule) bool {
			return strings.HasPrefix(filepath.Join(absent.Parent, absent.Path)+string(filepath.Separator), filepath.Join(dir, path)+string(filepath.Separator))
		})
		if _, err := root.Lstat(path); err == nil {
			if err := root.RemoveAll(path); err != nil {
				return tree, "", err
			}
		}
	}
	digest := sha256.New()
	digest.Write([]byte(committed))
	for _, path := range changed {
		content, err := r.copyPath(ctx, path, root, &tree)
		if err != nil {
			return tree, "", fmt.Errorf("copying the working tree: %w", err)
		}
		digest.Write([]byte("\x00" + path + "\x00" + content))
	}
	return tree, hex.EncodeToString(digest.Sum(nil)), nil
}

// copyPath copies a file, a link or an inner repository, and returns what identifies its content.
func (r *Repo) copyPath(ctx context.Context, path string, to *os.Root, tree *Worktree) (string, error) {
	from := filepath.Join(r.Dir, path)
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil || r.behindLink(path) {
		return "deleted", nil
	}
	if err := to.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	switch {
	case info.Mode().IsRegular():
		return copyFile(from, to, path, info.Mode().Perm())
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return "", err
		}
		return "link " + target, to.Symlink(target, path)
	}
	if _, err := os.Stat(filepath.Join(from, ".git")); err != nil {
		return r.copyPin(ctx, path, to.Name(), tree)
	}
	inner, dir := &Repo{Dir: from}, filepath.Join(to.Name(), path)
	head, err := inner.Resolve(ctx, "HEAD")
	if err != nil {
		return "folder", ctx.Err() // a repository without commits
	}
	innerTree, digest, err := inner.Snapshot(ctx, head, dir)
	tree.Objects, tree.Absent = append(tree.Objects, innerTree.Objects...), append(tree.Absent, innerTree.Absent...)
	return digest, err
}

// copyPin handles a folder that is no repository. If it is a submodule that was
// never checked out, the commit to fetch is the index's. Any files are listed by themselves.
func (r *Repo) copyPin(ctx context.Context, path, dir string, tree *Worktree) (string, error) {
	staged, err := r.Run(ctx, "ls-files", "--stage", "-z", "--", ":(literal)"+path)
	const gitlink = "160000"
	entry, name, _ := strings.Cut(staged, "\t")
	if !strings.HasPrefix(entry, gitlink) || name != path+"\x00" {
		return "folder", err
	}
	tree.Absent = append(tree.Absent, Submodule{dir, path})
	_, err = source{gitDir: filepath.Join(dir, ".git")}.run(ctx, dir, "update-index", "--add", "--replace", "--cacheinfo", gitlink, strings.Fields(entry)[1], path)
	return entry, err
}

// behindLink reports whether a folder on the way to path has been replaced by a link.
func (r *Repo) behindLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Dir, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

func copyFile(from string, to *os.Root, path string, mode fs.FileMode) (string, error) {
	in, err := os.Open(from)
	if err != nil {
		return "", err
	}
	defer func() { _ = in.Close() }()
	out, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(out, digest), in)
	return fmt.Sprintf("%o %x", mode, digest.Sum(nil)), errors.Join(err, out.Close())
}
