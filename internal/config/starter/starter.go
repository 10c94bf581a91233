// Package starter writes a first stepwatch.toml from what it finds in a project.
package starter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// Suite is a suite that was found, with a variant that suits it.
type Suite struct {
	config.Suite
	// Name is its name in the file, and Title says what it is.
	Name, Title string
	// Advice is written above it as a comment.
	Advice      string
	VariantName string
	Variant     config.Variant
}

// ErrNothing says that a folder has no benchmarks of a kind known here.
var ErrNothing = errors.New("found no benchmarks of Go, Criterion, JMH, BenchmarkDotNet, Google Benchmark, Catch2, pytest-benchmark or npm")

var finders = map[string]func(*project) []Suite{
	"go": findGo, "cargo": findCargo, "maven": findMaven, "dotnet": findDotnet, "cmake": findCMake, "pytest": findPytest, "npm": findNpm,
}

// Kinds lists the kinds of project, in the order in which they are looked for.
func Kinds() []string { return []string{"go", "cargo", "maven", "dotnet", "cmake", "pytest", "npm"} }

// Find looks for suites of one kind, or of all if kind is empty. The first of several is named "default".
func Find(files fs.FS, kind string) ([]Suite, error) {
	project, err := scan(files)
	if err != nil {
		return nil, err
	}
	var suites []Suite
	for _, each := range Kinds() {
		if kind == "" || kind == each {
			suites = append(suites, finders[each](project)...)
		}
	}
	if len(suites) == 0 {
		return nil, ErrNothing
	}
	suites[0].Name = "default"
	taken := map[string]int{}
	for i := range suites {
		name := &suites[i].Name
		if taken[*name]++; taken[*name] > 1 {
			*name = fmt.Sprint(*name, "-", taken[*name])
		}
	}
	return suites, nil
}

// Blank is a suite to fill in, for any other project.
func Blank() Suite {
	return Suite{
		Name: "default", Title: "a command of your own", Suite: config.Suite{Build: "make", Run: "./benchmarks"},
		Advice: "Replace both commands. The second must print results that 'stepwatch read' understands.",
	}
}

const heading = `# Settings of stepwatch. Commands run in this folder.
#
# fetch     downloads dependencies; on a worker it alone has the network
# build     runs once for each side of a comparison
# run       runs many times, so keep it short; stepwatch decides how many
# {filter}  becomes the arguments that pick the benchmarks still to be measured
# {output}  becomes a file for the results
`

// File writes the settings for some suites.
func File(suites []Suite) string {
	var file strings.Builder
	file.WriteString(heading)
	variants := map[string]config.Variant{}
	for _, suite := range suites {
		file.WriteString("\n")
		for line := range strings.Lines(suite.Advice) {
			fmt.Fprintln(&file, "#", strings.TrimSpace(line))
		}
		fmt.Fprintf(&file, "[suite.%s]\n", key(suite.Name))
		writeSettings(&file, suite.Env, "harness", suite.Harness, "fetch", suite.Fetch, "build", suite.Build, "run", suite.Run, "output", suite.Output)
		if suite.VariantName != "" {
			variants[suite.VariantName] = suite.Variant
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		fmt.Fprintf(&file, "\n# A variant is another way to build or run: stepwatch compare --head-variant %s\n[variant.%[1]s]\n", name)
		writeSettings(&file, variants[name].Env)
	}
	return file.String()
}

func writeSettings(w io.Writer, env map[string]string, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fmt.Fprintln(w, setting(pair[0], pair[1]))
		}
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, setting(name, env[name]))
	}
	if len(variables) > 0 {
		fmt.Fprintf(w, "env = { %s }\n", strings.Join(variables, ", "))
	}
}

func setting(name, value string) string {
	line, _ := toml.Marshal(map[string]string{name: value}) // any string can be written
	return strings.TrimSpace(string(line))
}

func key(name string) string { return strings.TrimSuffix(setting(name, ""), " = ''") }

// project is the list of a project's own files, nearest to the top first.
type project struct {
	files fs.FS
	names []string
}

const (
	maxDepth    = 6
	maxManifest = 1 << 20
)

var foreignFolders = []string{"node_modules", "vendor", "third_party", "target", "build", "obj", "venv", "testdata", "site-packages"}

func scan(files fs.FS) (*project, error) {
	found := &project{files: files}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case err != nil: // a folder that cannot be read is no reason to find nothing
		case !entry.IsDir():
			found.names = append(found.names, name)
		case entry.Name()[0] == '.' || slices.Contains(foreignFolders, entry.Name()) || strings.Count(name, "/") >= maxDepth:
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
