// Package folder sizes and removes what builds leave behind.
package folder

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove is os.RemoveAll for a tree that may have read-only folders, as Go's module cache does.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	unlock(parent, filepath.Base(path))
	return os.RemoveAll(path)
}

// unlock opens each folder from the one above, so that neither a link nor a very deep path stops or misleads it.
// Where it fails, so does the removal that follows.
func unlock(parent *os.Root, name string) {
	_ = parent.Chmod(name, 0o700)
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer func() { _ = dir.Close() }()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(dir, entry.Name())
		}
	}
}

// Size adds up the files in a tree, as far as it can be read.
func Size(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
