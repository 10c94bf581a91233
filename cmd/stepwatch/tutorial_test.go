package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

// tutorialStep is a command of a console block, with the lines of its output that the page shows.
type tutorialStep struct {
	command string
	shown   []string
}

func tutorialSteps(p *page) []tutorialStep {
	var steps []tutorialStep
	for _, block := range p.blocks {
		if block.language != "console" {
			continue
		}
		for _, line := range commandLines(block.content) {
			command, isCommand := strings.CutPrefix(line, "$ ")
			if isCommand {
				steps = append(steps, tutorialStep{command: command})
				continue
			}
			last := &steps[len(steps)-1]
			last.shown = append(last.shown, line)
		}
	}
	return steps
}

var (
	// varying is what differs between runs and machines: hashes, figures, units of time, and the platform.
	varying = regexp.MustCompile("\\b[0-9a-f]{7,}\\b|\\b\\d[\\d.]*( [nµm]?s\\b)?|linux/\\w+[^`:\\n]*")
	word    = regexp.MustCompile(`\pL+`)
)

func steadyWords(line string) []string {
	return word.FindAllString(varying.ReplaceAllString(line, " "), -1)
}

// hasInOrder allows other words in between, such as the "of" in a count of calm pairs.
func hasInOrder(words, wanted []string) bool {
	for _, one := range words {
		if len(wanted) > 0 && one == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// unprinted lists the shown lines whose words are in no line of the output.
func unprinted(shown []string, output string) []string {
	printed := strings.Split(output, "\n")
	return slices.DeleteFunc(slices.Clone(shown), func(line string) bool {
		return slices.ContainsFunc(printed, func(real string) bool {
			return hasInOrder(steadyWords(real), steadyWords(line))
		})
	})
}

func TestTheCheckOfShownOutputCanFail(t *testing.T) {
	shown := []string{"Parse  time  604.9 ns  18  regression", "at bf64c8296d", "…", "Split  time  regression"}
	got := unprinted(shown, "Parse time 1.2 µs 9 of 31 regression\nat deadbeefaa\nSplit time unchanged")
	if !slices.Equal(got, shown[3:]) {
		t.Errorf("found %q missing, want %q", got, shown[3:])
	}
}

func TestTheTutorialRunsAsShown(t *testing.T) {
	t.Parallel()
	shell, scratch, dir := testenv.Program(t, "sh"), t.TempDir(), testenv.Root()
	bin := filepath.Join(scratch, "bin")
	// The reader's project lies beside the clone, where a test must not write.
	inScratch := strings.NewReplacer("../", filepath.ToSlash(scratch)+"/")
	steps := tutorialSteps(readPage(filepath.Join(dir, "docs", "tutorial.md")))
	if len(steps) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	for _, step := range steps {
		line := inScratch.Replace(step.command)
		folder, changesFolder := strings.CutPrefix(line, "cd ")
		if changesFolder {
			dir = folder
			continue
		}
		cmd := command(t, dir)
		cmd.Path, cmd.Args = shell, []string{"sh", "-c", line}
		cmd.Env = append(cmd.Env, "GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
			"STEPWATCH_CACHE="+filepath.Join(scratch, "cache"))
		got := finish(t, cmd)
		output := got.stdout + got.stderr
		if got.status != 0 {
			t.Fatalf("%s: exit status %d\n%s", step.command, got.status, output)
		}
		missing := unprinted(step.shown, output)
		if len(missing) > 0 && runtime.GOOS == "linux" { // elsewhere nothing is skipped, and profiles are coarser
			t.Errorf("%s did not print\n%s\nbut\n%s", step.command, strings.Join(missing, "\n"), output)
		}
	}
}
