package harness

import (
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Differing compares two worktrees as they are, so that what a build wrote counts too. It gives slashed paths.
func (c *Checkout) Differing(base *Checkout) ([]string, error) {
	var trees [2]fs.FS
	var files [2]map[string]fs.FileInfo
	for side, checkout := range []*Checkout{base, c} {
		root, err := os.OpenRoot(checkout.Root)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		trees[side] = root.FS()
		if files[side], err = checkout.filesIn(trees[side]); err != nil {
			return nil, err
		}
	}
	all := maps.Clone(files[0])
	maps.Copy(all, files[1])
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		before, after := files[0][name], files[1][name]
		comparable := before != nil && after != nil && before.Mode() == after.Mode() && before.Size() == after.Size()
		return comparable && (os.SameFile(before, after) || sameContent(trees, name, after.Mode()))
	}), nil
}

func (c *Checkout) filesIn(tree fs.FS) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	err := fs.WalkDir(tree, ".", func(name string, file fs.DirEntry, err error) error {
		ours := err == nil && (filepath.Join(c.Root, name) == c.Scratch || file.Name() == ".git")
		switch {
		case ours && file.IsDir():
			return fs.SkipDir
		case err == nil && !ours && !file.IsDir():
			files[name], err = file.Info()
		}
		return err
	})
	return files, err
}

func sameContent(trees [2]fs.FS, name string, mode fs.FileMode) bool {
	var sums [2][]byte
	for side, tree := range trees {
		sum := sha256.New()
		if err := writeContent(sum, tree, name, mode); err != nil {
			return false
		}
		sums[side] = sum.Sum(nil)
	}
	return bytes.Equal(sums[0], sums[1])
}

// writeContent gives a link's target, and nothing of a pipe, which would never end.
func writeContent(to io.Writer, tree fs.FS, name string, mode fs.FileMode) error {
	if !mode.IsRegular() {
		target, err := fs.ReadLink(tree, name)
		_, _ = io.WriteString(to, target)
		return err
	}
	file, err := tree.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
