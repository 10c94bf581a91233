package reader

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
)

// ReadFolder reads target/criterion or asv's results, or any folder within or just above them.
func ReadFolder(s *sheet.Sheet) error {
	var estimates, others []string
	err := filepath.WalkDir(s.Name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "env", "html"}, entry.Name()) &&
			filepath.Clean(path) != filepath.Clean(s.Name) && estimates == nil:
			return filepath.SkipDir
		case !entry.Type().IsRegular():
		case entry.Name() == "estimates.json":
			estimates = append(estimates, path)
		case strings.HasSuffix(path, ".json") && entry.Name() != "machine.json" && entry.Name() != "benchmarks.json":
			others = append(others, path)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(estimates) > 0 && s.Allows(formatCriterion):
		return readCriterionFolder(s, estimates)
	case s.Allows(formatASV):
		return readASVFolder(s, others)
	}
	return nil
}

func loadJSON(path string) (jsondoc.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return jsondoc.Node{}, err
	}
	defer file.Close()
	decoded, err := logs.Decode(file, 0)
	if err != nil {
		return jsondoc.Node{}, fmt.Errorf("%s: %w", path, err)
	}
	content, err := logs.ReadAll(decoded, 0)
	if err != nil {
		return jsondoc.Node{}, fmt.Errorf("%s: %w", path, err)
	}
	text, _, fault := jsondoc.Scan(strings.ReplaceAll(content, "\r", ""))
	if fault != nil {
		return jsondoc.Node{}, fmt.Errorf("%s:%d: %s", path, fault.Line+1, fault.Cause)
	}
	return jsondoc.Parse(jsondoc.Document{Text: text}), nil
}

// beside loads a file that a harness keeps next to another, and is empty if there is none. Streams have no neighbours.
func beside(s *sheet.Sheet, path, name string) jsondoc.Node {
	path = filepath.Join(filepath.Dir(path), name)
	if !s.OnDisk {
		return jsondoc.Node{}
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return jsondoc.Node{}
	}
	n, err := loadJSON(path)
	if err != nil {
		s.Warn(0, "left out %v", err)
	}
	return n
}
