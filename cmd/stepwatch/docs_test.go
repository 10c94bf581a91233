package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spf13/pflag"

	"stepwatch/internal/cli"
	"stepwatch/internal/config"
	"stepwatch/internal/demo/sample"
	"stepwatch/internal/testenv"
)

var (
	// invocation finds stepwatch where a shell would take it for the program, with its arguments.
	invocation = regexp.MustCompile(`(?:^\s*|[|;&($] *|=\S+ |/cmd/|/bin/|sudo -u \w+ )stepwatch ((?:'[^']*'|"[^"]*"|[^|;&<>#)\n])*)`)
	shellWord  = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	// outside marks a line that reaches beyond the sample's folder: another machine, user or path.
	outside = regexp.MustCompile(`://|\bsudo\b|[ =<>'"](/|~|\.\./)`)
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
)

// commandLines joins the lines that a backslash continues.
func commandLines(script string) []string {
	return strings.Split(strings.ReplaceAll(script, "\\\n", " "), "\n")
}

func invocations(line string) (all [][]string) {
	for _, found := range invocation.FindAllStringSubmatch(line, -1) {
		words := shellWord.FindAllString(found[1], -1)
		for i := range words {
			words[i] = strings.Trim(words[i], `'"`)
		}
		all = append(all, words)
	}
	return all
}

// parse takes arguments as stepwatch would, and runs nothing. A mention in prose may leave out values and arguments.
func parse(args []string, mention bool) (name string, err error) {
	if len(args) > 1 && args[0] == "data" && !strings.HasPrefix(args[1], "-") {
		name, args = "data ", args[1:]
	}
	cmd, rest, err := cli.Commands().Find(args)
	if err != nil {
		return "", err
	}
	cmd.InitDefaultHelpFlag()
	name += strings.TrimPrefix(cmd.CommandPath(), "stepwatch ")
	if err = cmd.ParseFlags(rest); mention && errors.As(err, new(*pflag.ValueRequiredError)) {
		return name, nil
	} else if err != nil || cmd.Flags().Changed("help") || mention && !cmd.HasSubCommands() {
		return name, err
	}
	return name, errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups())
}

func checkCommands(t *testing.T, script string, mention bool) {
	t.Helper()
	for _, line := range commandLines(script) {
		for _, args := range invocations(line) {
			if _, err := parse(args, mention); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}

func TestTheCheckOfCommandLinesCanFail(t *testing.T) {
	for _, line := range []string{
		"stepwatch detct", "a | stepwatch record --lable a=b", "A=$(stepwatch token make)", "$ stepwatch detect --format pdf",
		"KEY=1 stepwatch data export --output x", "go run ./cmd/stepwatch backup # with no file",
	} {
		if found := invocations(line); len(found) != 1 {
			t.Errorf("%q has the commands %q", line, found)
		} else if _, err := parse(found[0], false); err == nil {
			t.Errorf("%q passes", line)
		}
	}
}

func TestEveryCommandsHelpHasExamplesThatParse(t *testing.T) {
	for _, cmd := range allCommands(cli.Commands()) {
		if cmd.Example == "" && !cmd.HasSubCommands() {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		checkCommands(t, cmd.Example, false)
	}
}

func TestDocsNameRealCommandsSettingsAndPages(t *testing.T) {
	eachPage(t, func(t *testing.T, p *page) {
		for _, block := range p.blocks {
			if block.language != "toml" {
				checkCommands(t, block.content, false)
			} else if _, err := config.Parse("example", []byte(block.content)); err != nil {
				t.Error(err)
			}
		}
		for _, span := range p.spans {
			checkCommands(t, span, true)
			if first, _, hasFlag := strings.Cut(span, " --"); hasFlag {
				if _, err := parse(strings.Fields(first), true); err == nil { // a command without "stepwatch" before it
					checkCommands(t, "stepwatch "+span, true)
				}
			}
		}
		for _, found := range link.FindAllStringSubmatch(p.prose, -1) {
			if err := p.follow(found[1]); err != nil {
				t.Errorf("the link to %s: %v", found[1], err)
			}
		}
	})
}

func (p *page) follow(target string) error {
	if strings.Contains(target, "://") {
		return nil
	}
	path, anchor, _ := strings.Cut(target, "#")
	if path == "" {
		path = filepath.Base(p.path)
	}
	path = filepath.Join(filepath.Dir(p.path), path)
	if _, err := os.Stat(path); err != nil || anchor == "" || readPage(path).anchors[anchor] {
		return err
	}
	return fmt.Errorf("there is no heading %q", anchor)
}

// quickCommands neither measure nor serve, and name nothing that the sample lacks. The others have tests of their own.
var quickCommands = []string{
	"read", "record", "import", "export", "backup", "detect", "noise", "runs", "alerts", "alerts file",
	"init", "publish", "token create", "token list", "bot check",
}

// asTested spares a second build, and drops an export, which would hide a failure.
var asTested = strings.NewReplacer("go run ./cmd/stepwatch", "stepwatch", "export STEPWATCH_", "STEPWATCH_")

func runsHere(line string) bool {
	found := invocations(line)
	return len(found) > 0 && !outside.MatchString(line) && !slices.ContainsFunc(found, func(args []string) bool {
		name, _ := parse(args, false)
		return !slices.Contains(quickCommands, name)
	})
}

// docsProject is the sample, with a history and with the files that the examples name.
func docsProject(t *testing.T) string {
	repo := testenv.NewRepo(t)
	history := string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "examples", "history.csv"))))
	for name, content := range map[string]string{
		"examples/history.csv": history,
		"build.log":            "compiling\nBenchmarkParse-8 1000 105 ns/op\n",
		"jmh-result.json":      `[{"benchmark": "demo.Codec.parse", "mode": "avgt", "primaryMetric": {"score": 12.5, "scoreUnit": "ns/op"}}]`,
		"dev/bench/data.js": `window.BENCHMARK_DATA = {"lastUpdate": 1767225600000, "repoUrl": "", "entries": {"Benchmark": [{"commit": {"id": "3f9a1c2"},
			"date": 1767225600000, "tool": "customSmallerIsBetter", "benches": [{"name": "parse", "value": 12.5, "unit": "ns"}]}]}}`,
	} {
		repo.Write(name, content)
	}
	testenv.Must(sample.Create(repo.Dir, nil))
	expect(t, 0, repo.Dir, "import", "examples/history.csv")
	return repo.Dir
}

func TestDocsExamplesRun(t *testing.T) {
	t.Parallel()
	shell, bin := testenv.Program(t, "sh"), t.TempDir()
	if err := os.Symlink(testenv.Must(os.Executable()), filepath.Join(bin, "stepwatch")); err != nil {
		testenv.Lacks(t, "symbolic links cannot be made: "+err.Error())
	}
	var ran atomic.Int32
	t.Cleanup(func() {
		if t.Logf("ran %d examples", ran.Load()); ran.Load() == 0 {
			t.Error("no example was found")
		}
	})
	eachPage(t, func(t *testing.T, p *page) {
		project := sync.OnceValue(func() string { return docsProject(t) })
		for _, block := range p.blocks {
			for _, line := range commandLines(block.content) {
				if block.language != "sh" || !runsHere(line) {
					continue
				}
				cmd := command(t, project())
				cmd.Path, cmd.Args = shell, []string{"sh", "-c", asTested.Replace(line)}
				cmd.Env = append(cmd.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "GOFLAGS=-benchtime=100x -vet=off")
				if got := finish(t, cmd); got.status != 0 {
					t.Errorf("%s: exit status %d\n%s", line, got.status, got.stderr)
				}
				ran.Add(1)
			}
		}
	})
}
