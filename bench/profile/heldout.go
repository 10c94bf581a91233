//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/bench/internal/markdown"
	"stepwatch/internal/bench"
	"stepwatch/internal/profile"
)

// answer is the file answer.json, which lies untracked in a repository whose last commit slows its suite down.
type answer struct {
	// Functions are parts of the names that count as the guilty function.
	Functions []string
	// The guilty hunks are those of File that hold any of its lines from First to Last, in the last commit.
	File        string
	First, Last int
}

func (a answer) isFunction(name string) bool {
	return slices.ContainsFunc(a.Functions, func(part string) bool { return strings.Contains(name, part) })
}

func (a answer) isHunk(cause *profile.Cause) bool {
	return cause != nil && cause.File == a.File && a.First <= cause.Line && cause.Line <= a.Last
}

// heldOut scores the explanation of each repository's last commit. One that the timed runs do not show slower is
// left out.
func (r *rig) heldOut() {
	const leastSlowdown = 1.03
	fmt.Println()
	markdown.Header("Case", "Slowdown", "Verdict", "Function first", "Hunk", "Wrong cause", "Headline")
	var cases, functions, hunks, wrong int
	for _, dir := range must(filepath.Glob(r.cases)) {
		var right answer
		check(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "answer.json"))), &right))
		cmd := exec.Command(
			r.stepwatch,
			"compare",
			"HEAD~",
			"HEAD",
			"--profile",
			"--metric=time",
			"--format=json",
			"--budget="+r.budget.String(),
		)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		output, failure := cmd.Output()
		var found struct {
			Comparisons []struct{ Verdict bench.Verdict }
			Profiles    []profile.Difference
		}
		if json.Unmarshal(output, &found) != nil || len(found.Profiles) == 0 {
			markdown.Row(filepath.Base(dir), "", "", "", "", "", fmt.Sprint("no profile: ", failure))
			cases++
			continue
		}
		check(os.WriteFile(filepath.Join(dir, "found.json"), output, 0o644))
		d, verdict := found.Profiles[0], found.Comparisons[0].Verdict
		marks := []bool{
			len(d.Functions) > 0 && right.isFunction(d.Functions[0].Name),
			right.isHunk(d.Cause),
			d.Cause != nil && !right.isHunk(d.Cause),
		}
		row := []string{
			filepath.Base(dir),
			fmt.Sprintf("%+.0f%%", 100*(d.Head/d.Base-1)),
			string(verdict),
			"",
			"",
			"",
			d.Headline,
		}
		if d.Head >= leastSlowdown*d.Base && verdict != bench.Unchanged {
			cases++
			for i, tally := range []*int{&functions, &hunks, &wrong} {
				row[3+i] = "no"
				if marks[i] {
					row[3+i] = "yes"
					*tally++
				}
			}
		}
		markdown.Row(row...)
	}
	fmt.Printf("\nOf %d regressions, the guilty function is first in %d, the guilty hunk is named in %d, and another "+
		"in %d.\n", cases, functions, hunks, wrong)
}
