package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// Found is a suite that was found, with a variant that suits it.
type Found struct {
	config.Suite
	// Name is its name in the file, and Title says what it is.
	Name, Title string
	// Advice is written above it as a comment.
	Advice      string
	VariantName string
	Variant     config.Variant
	// needsCommands says that this version of the harness cannot be driven,
	// and keepsCommands that init does not ask for it.
	needsCommands, keepsCommands bool
}

// ErrNothing says that a folder has no benchmarks of a kind known here.
var ErrNothing = errors.New("found no benchmarks of Go, Criterion, JMH, BenchmarkDotNet, Google Benchmark, Catch2, " +
	"pytest-benchmark, asv or npm")

// Kinds lists the kinds of project, in the order in which they are looked for.
func Kinds() []string {
	var kinds []string
	for _, h := range harnesses() {
		if h.find != nil {
			kinds = append(kinds, h.kind)
		}
	}
	return slices.Compact(kinds)
}

// Find looks for suites of one kind, or of all if kind is empty. The first of several is named "default".
func Find(files fs.FS, kind string) ([]Found, error) {
	project, err := scan(files)
	if err != nil {
		return nil, err
	}
	var suites []Found
	for _, h := range harnesses() {
		if h.find != nil && (kind == "" || kind == h.kind) {
			suites = append(suites, h.find(project)...)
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

// Driven drops the commands of the suites that stepwatch runs better by itself.
// One such suite covers all the modules or targets of its harness.
func Driven(suites []Found) []Found {
	var kept []Found
	for _, suite := range suites {
		bare := config.Suite{Harness: suite.Harness}
		// Windows cannot pass a helper its descriptors.
		if suite.Run != "" && bare.Driven() && !suite.keepsCommands && runtime.GOOS != "windows" {
			suite.Suite = bare
			suite.Advice = "It needs no commands: stepwatch builds the benchmarks and runs each case."
		}
		covers := func(other Found) bool { return other.Driven() && other.Harness == suite.Harness }
		if !slices.ContainsFunc(kept, covers) {
			kept = append(kept, suite)
		}
	}
	return kept
}

// Choose finds a suite of the settings and returns its name. Where they have none, it is one that init would find.
func Choose(settings *config.Config, name string) (string, config.Suite, error) {
	chosen, suite, err := settings.Suite(name)
	if !errors.Is(err, config.ErrNoSuite) {
		return chosen, suite, err
	}
	found, _ := Find(os.DirFS(cmp.Or(settings.Dir, ".")), "") // with none, the settings say what to do
	implied := *settings
	implied.Suites = map[string]config.Suite{}
	for i := range found {
		found[i].keepsCommands = found[i].needsCommands
	}
	for _, suite := range Driven(found) {
		implied.Suites[suite.Name] = suite.Suite
	}
	return implied.Suite(name)
}

// Blank is a suite to fill in, for any other project.
func Blank() Found {
	return Found{
		Name: "default", Title: "a command of your own", Suite: config.Suite{Build: "make", Run: "./benchmarks"},
		Advice: "Replace both commands. The second must print results that 'stepwatch read' understands.",
	}
}

const heading = "# Settings of stepwatch. Commands run in this folder.\n"

const aboutCommands = `#
# fetch     downloads dependencies; on a worker it alone has the network
# build     runs once for each side of a comparison
# run       runs many times, so keep it short; stepwatch decides how many
# {filter}  becomes the arguments that pick the benchmarks still to be measured
# {output}  becomes a file for the results
`

// SettingsFile writes the settings for some suites.
func SettingsFile(suites []Found) string {
	var file strings.Builder
	file.WriteString(heading)
	if slices.ContainsFunc(suites, func(suite Found) bool { return suite.Run != "" }) {
		file.WriteString(aboutCommands)
	}
	variants := map[string]config.Variant{}
	for _, suite := range suites {
		file.WriteString("\n")
		for line := range strings.Lines(suite.Advice) {
			fmt.Fprintln(&file, "#", strings.TrimSpace(line))
		}
		fmt.Fprintf(&file, "[suite.%s]\n", key(suite.Name))
		writeSettings(&file, suite.Env,
			"harness", suite.Harness, "fetch", suite.Fetch, "build", suite.Build,
			"run", suite.Run, "output", suite.Output)
		if suite.VariantName != "" {
			variants[suite.VariantName] = suite.Variant
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		fmt.Fprintln(&file, "\n# A variant is another way to build or run: stepwatch compare --head-variant", name)
		fmt.Fprintf(&file, "[variant.%s]\n", name)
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

// word makes a name from the project's files one word of this system's shell.
func word(s string) string {
	if quoted := text.QuotePOSIX(s); quoted == s || runtime.GOOS != "windows" {
		return quoted
	}
	return `"` + s + `"`
}

func words(all []string) string {
	var quoted []string
	for _, each := range all {
		quoted = append(quoted, word(each))
	}
	return strings.Join(quoted, " ")
}

func withEnv(name, value string) config.Variant {
	return config.Variant{Env: map[string]string{name: value}}
}
