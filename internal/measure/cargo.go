package measure

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cargoTarget is where Cargo builds, in the folder of the workspace.
const cargoTarget = "target"

// withoutSharedBuilds drops the variables that send all of a user's Cargo builds to one
// folder, where Cargo would take one side's program for the other's.
func withoutSharedBuilds(env []string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "CARGO_TARGET_DIR" || name == "CARGO_BUILD_TARGET_DIR" || name == "CARGO_BUILD_BUILD_DIR"
	})
}

// borrowCrates starts a worktree with the libraries that Cargo compiled for another commit,
// since dependencies are most of a build. Confined code is not trusted, and so shares nothing.
func (b *Built) borrowCrates(ctx context.Context) error {
	target := filepath.Join(b.Dir, cargoTarget)
	_, noManifest := os.Stat(filepath.Join(b.Dir, "Cargo.toml"))
	if _, err := os.Lstat(target); err == nil || noManifest != nil || b.engine.Wrap != nil {
		return nil
	}
	donor := b.entry.cache.newestOf(b.recipe())
	if donor == "" {
		return nil
	}
	if copyCrates(ctx, filepath.Join(donor, filepath.FromSlash(b.workload.Dir), cargoTarget), target) != nil {
		return cmp.Or(os.RemoveAll(target), ctx.Err()) // Cargo can do without them
	}
	return nil
}

// recipe is the same for builds that differ only in their content, and empty for confined ones.
func (b *Built) recipe() string {
	if b.engine.Wrap != nil {
		return ""
	}
	return b.cacheKey("")
}

// newestOf gives the worktree of the last used build of a recipe, if there is one.
func (c cache) newestOf(recipe string) (tree string) {
	var newest time.Time
	files, _ := os.ReadDir(c.dir)
	for _, file := range files {
		other := entry{dir: filepath.Join(c.dir, file.Name())}
		if record, used := readRecord(other.dir); record != nil && record.Recipe == recipe && used.After(newest) {
			tree, newest = other.tree(), used
		}
	}
	return tree
}

// copyCrates dates each copy long before any checkout. Cargo judges the project's own
// crates by their files' times and so rebuilds them all; the others it judges by version.
func copyCrates(ctx context.Context, from, to string) error {
	longAgo := time.Date(2007, time.January, 1, 0, 0, 0, 0, time.UTC)
	return fs.WalkDir(os.DirFS(from), ".", func(name string, file fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || file.IsDir() || !isCratePart(name) {
			return err
		}
		if !file.Type().IsRegular() {
			return errors.ErrUnsupported
		}
		copied := filepath.Join(to, filepath.FromSlash(name))
		if err := copyFile(filepath.Join(from, filepath.FromSlash(name)), copied); err != nil {
			return err
		}
		return os.Chtimes(copied, longAgo, longAgo)
	})
}

// isCratePart leaves out programs, so that a command can never start one of another commit.
func isCratePart(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	if slices.Contains(folders, ".fingerprint") || slices.Contains(folders, "build") {
		return true
	}
	return folders[len(folders)-1] == "deps" && slices.Contains([]string{".rlib", ".rmeta", ".d", ".so", ".dylib", ".dll"}, path.Ext(name))
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
