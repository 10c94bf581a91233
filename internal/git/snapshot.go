package git

import (
	"cmp"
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

// Content returns a digest of the working tree as it is now, reading only the files that differ from head.
func (r *Repo) Content(ctx context.Context, head string) (string, error) {
	return r.overlay(ctx, head, nil, &Worktree{})
}

// Snapshot is Checkout for the working tree as it is now, with its uncommitted
// and untracked files. It also returns the Content of what it copied.
func (r *Repo) Snapshot(ctx context.Context, head, dir string) (Worktree, string, error) {
	tree, err := r.Checkout(ctx, head, dir)
	if err != nil {
		return tree, "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return tree, "", err
	}
	defer func() { _ = root.Close() }()
	content, err := r.overlay(ctx, head, root, &tree)
	return tree, content, err
}

// overlay digests the uncommitted changes, and applies them to a checkout of head unless that is nil.
func (r *Repo) overlay(ctx context.Context, head string, to *os.Root, tree *Worktree) (string, error) {
	changed, err := r.Uncommitted(ctx)
	if err != nil {
		return "", err
	}
	committed, err := r.Tree(ctx, head)
	if err != nil {
		return "", err
	}
	// All go before any comes, since a file may have become a folder or the reverse.
	if err := tree.remove(to, changed); err != nil {
		return "", err
	}
	digest := sha256.New()
	digest.Write([]byte(committed))
	for _, path := range changed {
		content, err := r.copyPath(ctx, path, to, tree)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", fmt.Errorf("copying the working tree: %w", err)
		}
		digest.Write([]byte("\x00" + path + "\x00" + content))
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// remove deletes paths from a checkout, with the submodules that were to be fetched there.
func (w *Worktree) remove(from *os.Root, paths []string) error {
	if from == nil {
		return nil
	}
	for _, path := range paths {
		w.Absent = slices.DeleteFunc(w.Absent, func(absent Submodule) bool {
			return strings.HasPrefix(filepath.Join(absent.Parent, absent.Path)+string(filepath.Separator), filepath.Join(from.Name(), path)+string(filepath.Separator))
		})
		if _, err := from.Lstat(path); err == nil {
			if err := from.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyPath returns what identifies the content of a file, a link or an inner repository, and copies it unless to is nil.
func (r *Repo) copyPath(ctx context.Context, path string, to *os.Root, tree *Worktree) (string, error) {
	from := filepath.Join(r.Dir, path)
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil || r.behindLink(path) {
		return "deleted", nil
	}
	if to != nil {
		if err := to.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
	}
	switch {
	case info.Mode().IsRegular():
		return copyFile(from, to, path, info.Mode().Perm())
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err == nil && to != nil {
			err = to.Symlink(target, path)
		}
		return "link " + target, err
	}
	if _, err := os.Stat(filepath.Join(from, ".git")); err != nil {
		return r.copyPin(ctx, path, to, tree)
	}
	inner := &Repo{Dir: from}
	head, err := inner.Resolve(ctx, "HEAD")
	if err != nil {
		return "folder", ctx.Err() // a repository without commits
	} else if to == nil {
		return inner.Content(ctx, head)
	}
	innerTree, digest, err := inner.Snapshot(ctx, head, filepath.Join(to.Name(), path))
	tree.Objects, tree.Absent = append(tree.Objects, innerTree.Objects...), append(tree.Absent, innerTree.Absent...)
	return digest, err
}

// copyPin handles a folder that is no repository. If it is a submodule that was
// never checked out, the commit to fetch is the index's. Any files are listed by themselves.
func (r *Repo) copyPin(ctx context.Context, path string, to *os.Root, tree *Worktree) (string, error) {
	staged, err := r.Run(ctx, "ls-files", "--stage", "-z", "--", ":(literal)"+path)
	const gitlink = "160000"
	entry, name, _ := strings.Cut(staged, "\t")
	if !strings.HasPrefix(entry, gitlink) || name != path+"\x00" {
		return "folder", err
	} else if to == nil {
		return entry, nil
	}
	dir := to.Name()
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

func copyFile(from string, to *os.Root, path string, mode fs.FileMode) (_ string, err error) {
	in, err := os.Open(from)
	if err != nil {
		return "", err
	}
	defer func() { _ = in.Close() }()
	digest := sha256.New()
	var sink io.Writer = digest
	if to != nil {
		out, failure := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if failure != nil {
			return "", failure
		}
		defer func() { err = errors.Join(err, out.Close()) }()
		sink = io.MultiWriter(out, digest)
	}
	_, err = io.Copy(sink, in)
	return fmt.Sprintf("%o %x", mode, digest.Sum(nil)), err
}
