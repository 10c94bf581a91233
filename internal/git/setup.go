package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// SetUp is what the earlier steps of a CI job did to its clone. Every checkout made from
// the clone gets the same, so that what builds in the job's shell builds there too.
type SetUp struct {
	// Added are the untracked files and folders, ignored ones included, but for the output of builds.
	Added []string
	// Environments are Python's virtual environments, which cannot be moved.
	Environments []string
	// Linked are the folders that checkouts share with the clone, since something knows them by their full path.
	Linked []string
	// edited are the tracked files that were changed.
	edited []string
	// stamp changes with any of those files.
	stamp string
}

// buildMarks are files that show their folder to be a build's. That holds the job's own commit
// in compiled form, which no other commit may be given.
var buildMarks = []string{"CACHEDIR.TAG", "CMakeCache.txt", "build.ninja", "project.assets.json", "maven-status"}

// FindSetUp looks at the working tree as it is now. It leaves out the folders in own, which are stepwatch's.
func (r *Repo) FindSetUp(ctx context.Context, own ...string) (*SetUp, error) {
	listing, err := r.Run(ctx, "ls-files", "-z", "--others", "--directory", "--", ".", stateFolder)
	if err != nil {
		return nil, err
	}
	setUp := &SetUp{}
	for name := range strings.SplitSeq(listing, "\x00") {
		name = strings.TrimSuffix(name, "/")
		full := filepath.Join(r.Dir, name)
		holds := func(file string) bool { return exists(filepath.Join(full, file)) }
		inside := func(other string) bool { return isWithin(other, full) }
		switch {
		case name == "" || slices.Contains([]string{"__pycache__", ".stepwatch"}, path.Base(name)):
		case holds("pyvenv.cfg"):
			setUp.Environments = append(setUp.Environments, name)
		case slices.ContainsFunc(buildMarks, holds), slices.ContainsFunc(own, inside):
		case isFolder(full) && slices.ContainsFunc(variableValues(), inside): // such as a package cache
			setUp.Linked = append(setUp.Linked, name)
		default:
			setUp.Added = append(setUp.Added, name)
		}
	}
	if setUp.edited, err = r.Changed(ctx); err != nil {
		return nil, err
	}
	stamp := sha256.New()
	fmt.Fprintln(stamp, setUp.Linked, setUp.Environments)
	err = r.walkSetUp(slices.Concat(setUp.Added, setUp.edited), func(name string, info fs.FileInfo) error {
		_, err := fmt.Fprintln(stamp, name, info.Size(), info.ModTime().UnixNano())
		return err
	})
	setUp.stamp = fmt.Sprintf("%x", stamp.Sum(nil))
	return setUp, err
}

// Stamp tells one set-up from another. It is empty for none.
func (s *SetUp) Stamp() string {
	if s == nil {
		return ""
	}
	return s.stamp
}

// Holds reports whether a slashed path within the repository is one of the added files, or lies in one.
func (s *SetUp) Holds(name string) bool {
	return s != nil && slices.ContainsFunc(s.Added, func(added string) bool {
		return name == added || strings.HasPrefix(name, added+"/")
	})
}

func variableValues() []string {
	var values []string
	for _, variable := range os.Environ() {
		_, value, _ := strings.Cut(variable, "=")
		values = append(values, value)
	}
	return values
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// isWithin reports whether a full path is a folder or lies in it.
func isWithin(name, folder string) bool {
	relative, err := filepath.Rel(folder, name)
	return filepath.IsAbs(name) && err == nil && filepath.IsLocal(relative)
}

// walkSetUp visits the files and links below some paths. The settings of a clone among them may hold a token.
func (r *Repo) walkSetUp(names []string, visit func(name string, info fs.FileInfo) error) error {
	for _, top := range names {
		err := filepath.Walk(filepath.Join(r.Dir, top), func(full string, info fs.FileInfo, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
				return nil // the job's shell cannot read it either
			case err != nil:
				return err
			case info.IsDir() && info.Name() == ".git":
				return filepath.SkipDir
			case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
				return nil
			}
			name, _ := filepath.Rel(r.Dir, full)
			return visit(name, info)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// applySetUp completes a checkout of a commit. Where that has a file of its own, it keeps it.
func (r *Repo) applySetUp(ctx context.Context, commit, dir string, tree *Worktree) error {
	// A submodule that the job left empty is one that its build does without, and may be closed to it.
	tree.Absent = slices.DeleteFunc(tree.Absent, func(absent Submodule) bool {
		name, _ := filepath.Rel(dir, filepath.Join(absent.Parent, absent.Path))
		entries, err := os.ReadDir(filepath.Join(r.Dir, name))
		return err == nil && len(entries) == 0
	})
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	edited, err := r.editedAlike(ctx, commit)
	if err != nil {
		return err
	}
	if err := tree.remove(root, edited); err != nil {
		return err
	}
	vacant := func(name string) bool {
		_, err := root.Lstat(name)
		return errors.Is(err, fs.ErrNotExist) && root.MkdirAll(filepath.Dir(name), 0o755) == nil
	}
	for _, name := range r.SetUp.Linked {
		if !vacant(name) {
			continue
		}
		if err := root.Symlink(filepath.Join(r.Dir, name), name); err != nil {
			return err
		}
	}
	return r.walkSetUp(slices.Concat(r.SetUp.Added, edited), func(name string, info fs.FileInfo) error {
		if !vacant(name) {
			return nil
		}
		_, err := r.copyPath(ctx, name, root, tree)
		if errors.Is(err, fs.ErrPermission) {
			return nil
		}
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		// It stays older than the commit's sources, so that make takes no object file for up to date.
		return root.Chtimes(name, info.ModTime(), info.ModTime())
	})
}

// editedAlike lists the edited files that a commit has just as the job's own commit does.
func (r *Repo) editedAlike(ctx context.Context, commit string) ([]string, error) {
	if len(r.SetUp.edited) == 0 {
		return nil, nil
	}
	listing, err := r.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "HEAD", commit)
	differing := strings.Split(listing, "\x00")
	return slices.DeleteFunc(slices.Clone(r.SetUp.edited), func(name string) bool {
		return slices.Contains(differing, name) || isFolder(filepath.Join(r.Dir, name))
	}), err
}
