// Package snippet turns the code in a comment into a suite that builds against the project.
package snippet

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"stepwatch/internal/config"
)

// Dir is the folder, beside stepwatch.toml, that the built-in templates write to.
const Dir = "stepwatch_snippet"

const placeholder = "{snippet}"

//go:embed templates
var templateFiles embed.FS

// builtIn is a template with what cannot be said in settings.
type builtIn struct {
	name    string
	aliases []string
	// signs are texts by which a benchmark in this language is known.
	signs []string
	suite config.Suite
	// wrap gives the name and content of the snippet's file. It keeps line numbers, for the compiler's messages.
	wrap func(code string) (file, source string)
}

func findBuiltIn(language string) (builtIn, bool) {
	for _, template := range builtIns() {
		if language == template.name || slices.Contains(template.aliases, language) {
			return template, true
		}
	}
	return builtIn{}, false
}

// Guess names the language of a benchmark, or returns "" for other text.
func Guess(code string) string {
	for _, template := range builtIns() {
		if slices.ContainsFunc(template.signs, func(sign string) bool { return strings.Contains(code, sign) }) {
			return template.name
		}
	}
	return ""
}

// Languages lists the built-in templates and a project's own.
func Languages(own map[string]config.Template) []string {
	names := slices.Collect(maps.Keys(own))
	for _, template := range builtIns() {
		names = append(names, template.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Wrapped is a snippet that is ready to build.
type Wrapped struct {
	Suite config.Suite
	// Files are named relative to the folder of stepwatch.toml.
	Files map[string]string
}

// Wrap applies the template for a language. args are those that the harness will be given too.
func Wrap(language, code string, args []string, own map[string]config.Template) (*Wrapped, error) {
	base, isBuiltIn := findBuiltIn(language)
	custom, isCustom := own[language]
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if alias, _ := findBuiltIn(strings.ToLower(name)); !isCustom && (strings.EqualFold(name, language) || isBuiltIn && alias.name == base.name) {
			custom, isCustom = own[name], true
		}
	}
	if !isBuiltIn && !isCustom {
		problem := errors.New("the snippet's language is not clear")
		if language != "" {
			problem = fmt.Errorf("there is no template for %.40q", language)
		}
		return nil, fmt.Errorf("%w: write one of %s after the opening fence", problem, strings.Join(Languages(own), ", "))
	}
	wrapped := &Wrapped{Suite: overlay(base.suite, custom, args), Files: base.files()}
	file, source := "", code+"\n"
	if isBuiltIn {
		file, source = base.wrap(code)
		file = path.Join(Dir, file)
	}
	if custom.Source != "" {
		source = strings.ReplaceAll(custom.Source, placeholder, code)
	}
	if file = cmp.Or(custom.File, file); file == "" || !wrapped.Suite.Runnable() || custom.Source != "" && !strings.Contains(custom.Source, placeholder) {
		return nil, fmt.Errorf("[bot.template.%s] needs file and run, and %s in any source", language, placeholder)
	}
	if wrapped.Suite.NativeGo() {
		wrapped.Suite.Packages = []string{"./" + path.Dir(file)}
	}
	maps.Copy(wrapped.Files, custom.Files)
	wrapped.Files[file] = source
	return wrapped, nil
}

func (b builtIn) files() map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(templateFiles, "templates/"+b.name+"/*") // the pattern is well formed
	for _, name := range names {
		content, _ := templateFiles.ReadFile(name) // embedded, so it is there
		files[path.Join(Dir, path.Base(name))] = string(content)
	}
	return files
}

// overlay applies a project's changes. A built-in suite's arguments are pairs of an option
// and its value, and give way to the same option from elsewhere, which most harnesses refuse to see twice.
func overlay(suite config.Suite, custom config.Template, args []string) config.Suite {
	var defaults []string
	for pair := range slices.Chunk(suite.Args, 2) {
		given := func(arg string) bool { return arg == pair[0] || strings.HasPrefix(arg, pair[0]+"=") }
		if custom.Run == "" && !slices.ContainsFunc(slices.Concat(custom.Args, args), given) {
			defaults = append(defaults, pair...)
		}
	}
	suite.Args = defaults
	suite.Harness, suite.Fetch, suite.Output = cmp.Or(custom.Harness, suite.Harness), cmp.Or(custom.Fetch, suite.Fetch), cmp.Or(custom.Output, suite.Output)
	return suite.With(config.Variant{Build: custom.Build, Run: custom.Run, Args: custom.Args, Env: custom.Env})
}
