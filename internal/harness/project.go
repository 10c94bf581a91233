package harness

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"stepwatch/internal/text"
)

// project is the list of a project's own files, nearest to the top first.
type project struct {
	files fs.FS
	names []string
}

const (
	maxDepth    = 6
	maxManifest = 1 << 20
)

var foreignFolders = []string{
	"node_modules", "vendor", "third_party", "target", "build", "obj", "venv", "testdata", "site-packages",
}

func scan(files fs.FS) (*project, error) {
	found := &project{files: files}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case err != nil: // a folder that cannot be read is no reason to find nothing
		case !entry.IsDir():
			found.names = append(found.names, name)
		case entry.Name()[0] == '.', slices.Contains(foreignFolders, entry.Name()),
			strings.Count(name, "/") >= maxDepth:
			return fs.SkipDir
		}
		return nil
	})
	slices.SortStableFunc(found.names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found, err
}

func (p *project) has(name string) bool { return slices.Contains(p.names, name) }

// read returns a file's text, or none if it cannot be read.
func (p *project) read(name string) string {
	file, err := p.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(text.Decode(file), maxManifest))
	return string(content)
}

// holding lists the files whose base name matches a pattern, and that hold some words.
func (p *project) holding(pattern, words string) []string {
	var names []string
	for _, name := range p.names {
		if matches, _ := path.Match(pattern, path.Base(name)); matches && strings.Contains(p.read(name), words) {
			names = append(names, name)
		}
	}
	return names
}

// nearest gives the closest folder above a file that holds a manifest.
func (p *project) nearest(name, manifest string) (dir string, found bool) {
	for name != "." {
		name = path.Dir(name)
		if p.has(path.Join(name, manifest)) {
			return name, true
		}
	}
	return "", false
}

// isForeign reports whether a slashed path leads through a folder of other people's code, or of generated code.
func isForeign(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return folder == "_deps" || folder != "build" && slices.Contains(foreignFolders, folder)
	})
}
