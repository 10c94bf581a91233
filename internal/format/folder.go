package format

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readFolder reads target/criterion or asv's results, or any folder within or just above them.
func (s *sheet) readFolder() error {
	s.onDisk = true
	var estimates, others []string
	err := filepath.WalkDir(s.name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "env", "html"}, entry.Name()) && filepath.Clean(path) != filepath.Clean(s.name) && estimates == nil:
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
	case len(estimates) > 0 && s.allows(formatCriterion):
		return s.readCriterionFolder(estimates)
	case s.allows(formatASV):
		return s.readASVFolder(others)
	}
	return nil
}

// readCriterionFolder takes each case's latest run, which is in "new"; the other folders are baselines and changes.
func (s *sheet) readCriterionFolder(estimates []string) error {
	s.begin(formatCriterion, harnessCriterion)
	for _, baseline := range []string{"new", "base"} {
		for _, path := range estimates {
			if filepath.Base(filepath.Dir(path)) != baseline && len(estimates) > 1 {
				continue
			}
			n, err := loadJSON(path)
			if err != nil {
				return err
			}
			if !isCriterionChange(n) {
				s.addCriterionFiles(path, n, s.beside(path, "sample.json"))
			}
		}
		if len(s.cases) > 0 {
			break
		}
	}
	return nil
}

func (s *sheet) readASVFolder(paths []string) error {
	s.begin(formatASV, harnessASV)
	var histories timelines
	catalogues := map[string]asvCatalogue{}
	for _, path := range paths {
		n, err := loadJSON(path)
		if err != nil {
			s.warn(0, "left out %v", err)
		}
		if !isASVResult(n) {
			continue
		}
		if catalogues[filepath.Dir(path)] == nil {
			catalogues[filepath.Dir(path)] = newASVCatalogue(s.beside(path, filepath.Join("..", "benchmarks.json")))
		}
		run := s.runSheet(harnessASV)
		run.addASVResults(n, catalogues[filepath.Dir(path)])
		key, info := asvRun(n)
		info.Context = run.context
		histories.get(key).addResults(info, run.results())
		s.err = cmp.Or(s.err, run.err)
	}
	if len(histories.list) == 0 {
		s.warn(0, "a folder must be Criterion's target/criterion or asv's results; name other result files one by one")
	}
	return s.addHistories(&histories)
}

// runSheet collects one run of a history.
func (s *sheet) runSheet(harness string) *sheet {
	run := newSheet(s.name, Options{})
	run.harness, run.inHistory = harness, true
	return run
}

func loadJSON(path string) (node, error) {
	file, err := os.Open(path)
	if err != nil {
		return node{}, err
	}
	defer file.Close()
	s := newSheet(path, Options{})
	decoded, err := decode(file)
	if err != nil {
		return node{}, s.errorAt(0, "%w", err)
	}
	content, err := s.readAll(decoded)
	if err != nil {
		return node{}, err
	}
	text, _, fault := scanJSON(strings.ReplaceAll(content, "\r", ""))
	if fault != nil {
		return node{}, s.errorAt(fault.line+1, "%s", fault.cause)
	}
	return parseNode(document{text: text}), nil
}

// beside loads a file that a harness keeps next to another, and is empty if there is none. Streams have no neighbours.
func (s *sheet) beside(path, name string) node {
	path = filepath.Join(filepath.Dir(path), name)
	if !s.onDisk {
		return node{}
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return node{}
	}
	n, err := loadJSON(path)
	if err != nil {
		s.warn(0, "left out %v", err)
	}
	return n
}
