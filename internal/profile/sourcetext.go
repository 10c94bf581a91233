package profile

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"stepwatch/internal/profile/patch"
	"stepwatch/internal/text"
)

const (
	maxSourceFile = 8 << 20
	maxSourceLine = 200
)

// javaFolders are where build tools keep the sources whose names the JVM gives without a folder.
var javaFolders = []string{"", "src/main/java", "src/jmh/java", "src/test/java", "src"}

// sourceText quotes lines of source files.
type sourceText struct {
	roots []string
	files map[string][]string
}

func newSourceText(roots []string) *sourceText {
	return &sourceText{roots: roots, files: map[string][]string{}}
}

func (s *sourceText) lines(file string) patch.Source {
	lines, known := s.files[file]
	if !known {
		lines = s.read(file)
		s.files[file] = lines
	}
	return lines
}

func (s *sourceText) line(file string, number int) string {
	return shorten(strings.TrimSpace(s.lines(file).Line(number)))
}

func shorten(line string) string {
	return strings.ToValidUTF8(line[:min(len(line), maxSourceLine)], "")
}

func (s *sourceText) read(file string) []string {
	names := []string{file}
	if strings.HasSuffix(file, ".java") && !filepath.IsAbs(file) {
		names = nil
		for _, folder := range javaFolders {
			names = append(names, filepath.Join(folder, file))
		}
	}
	for _, name := range names {
		if handle := openWithin(s.roots, name); handle != nil {
			content, _ := io.ReadAll(text.Decode(io.LimitReader(handle, maxSourceFile)))
			_ = handle.Close()
			lines := strings.ReplaceAll(string(content), "\r\n", "\n")
			return strings.Split(strings.TrimSuffix(lines, "\n"), "\n")
		}
	}
	return nil
}

// openWithin opens a file inside one of the roots, or anywhere if there are none.
func openWithin(roots []string, name string) *os.File {
	if roots == nil {
		return openRegular("", name)
	}
	for _, root := range roots {
		within := name
		if filepath.IsAbs(name) {
			within, _ = filepath.Rel(root, name)
		}
		if handle := openRegular(root, within); handle != nil {
			return handle
		}
	}
	return nil
}

// openRegular opens a file that the profiled program named, or returns nil. It
// refuses pipes and devices, and, given a root, any way out of it.
func openRegular(root, name string) *os.File {
	if info, err := os.Stat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	open := os.Open
	if root != "" {
		open = func(name string) (*os.File, error) { return os.OpenInRoot(root, name) }
	}
	handle, _ := open(name)
	return handle
}
