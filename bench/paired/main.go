// Command paired measures how often, and how quickly, compare and bisect are right.
//
//	go run ./bench/paired -stepwatch bin/stepwatch
//
// Every trial runs the real binary with its default settings on real work.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"stepwatch/bench/internal/markdown"
)

// parts are in the order of the table.
var parts = []struct {
	name string
	run  func(*rig)
}{
	{"same", (*rig).sameProgram},
	{"suite", (*rig).sameSuite},
	{"gosuite", (*rig).sameGoSuite},
	{"change", (*rig).fivePercent},
	{"onepercent", (*rig).onePercent},
	{"bisect", (*rig).bisect},
	{"hyperfine", (*rig).againstHyperfine},
	{"benchstat", (*rig).againstBenchstat},
	{"launch", (*rig).launchCost},
	{"files", (*rig).largeFiles},
}

// rig is what all parts share.
type rig struct {
	stepwatch, dir string
	// programs do the work, by language.
	programs     map[string]string
	trials       int
	most, budget time.Duration
	started      time.Time
	workloads    []workload
}

func main() {
	log.SetFlags(0)
	r := &rig{}
	flag.StringVar(&r.stepwatch, "stepwatch", "bin/stepwatch", "the binary to measure")
	chosen := flag.String("parts", "same,suite,gosuite,change,onepercent,bisect,hyperfine,benchstat,launch,files", "the parts to run")
	workloads := flag.String("workloads", "C-CPU,C-memory", "the commands to measure, of "+strings.Join(workloadNames, ","))
	flag.IntVar(&r.trials, "trials", 200, "trials of same, suite and change; the dearer parts make proportionally fewer")
	flag.DurationVar(&r.most, "most", 0, "start no further trial of a part after this long")
	flag.DurationVar(&r.budget, "budget", 0, "stepwatch's budget in place of its default, to try this program out on a busy machine")
	neighbour := flag.Bool("neighbour", false, "run beside a process that takes every core in bursts")
	flag.Parse()

	r.stepwatch, r.dir = must(filepath.Abs(r.stepwatch)), must(os.MkdirTemp("", "paired"))
	defer func() { check(os.RemoveAll(r.dir)) }()
	check(os.Setenv("STEPWATCH_CACHE", filepath.Join(r.dir, "cache")))
	r.programs = map[string]string{"Go": r.build("./bench/paired/work"), "C": filepath.Join(r.dir, "native")}
	r.run(".", "cc", "-O2", "-o", r.programs["C"], "bench/paired/native/work.c")
	for name := range strings.SplitSeq(*workloads, ",") {
		r.workloads = append(r.workloads, r.calibrate(name))
	}
	if *neighbour {
		defer r.startNeighbour()()
	}
	markdown.Header("Measure", "Trials", "Result", "Target")
	for _, part := range parts {
		if strings.Contains(","+*chosen+",", ","+part.name+",") {
			r.started = time.Now()
			part.run(r)
			log.Printf("%s took %s", part.name, time.Since(r.started).Round(time.Second))
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(measure string, trials int, result, target string) {
	markdown.Row(measure, fmt.Sprint(trials), result, target)
}

// more reports whether a part should make another trial.
func (r *rig) more(done, wanted int) bool {
	return done == 0 || done < wanted && (r.most == 0 || time.Since(r.started) < r.most)
}

func (r *rig) build(pkg string) string {
	binary := filepath.Join(r.dir, filepath.Base(pkg))
	r.run(".", "go", "build", "-o", binary, pkg)
	return binary
}

// run returns what a command printed, and how long it took.
func (r *rig) run(dir string, words ...string) ([]byte, time.Duration) {
	cmd := exec.Command(words[0], words[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	started := time.Now()
	output, err := cmd.Output()
	if err != nil {
		log.Panicf("%q: %v\n%s%s", words, err, output, &stderr)
	}
	return output, time.Since(started)
}

// ask runs a stepwatch command and reads its answer.
func ask[T any](r *rig, dir, command string, args ...string) (answer T, took time.Duration) {
	output, took := r.run(dir, append([]string{r.stepwatch, command, "--format", "json", "--budget", r.budget.String()}, args...)...)
	check(json.Unmarshal(output, &answer))
	return answer, took
}

func (r *rig) startNeighbour() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	neighbour := exec.CommandContext(ctx, r.programs["Go"], "neighbour")
	lifeline := must(neighbour.StdinPipe())
	check(neighbour.Start())
	return func() {
		check(lifeline.Close())
		cancel()
		_ = neighbour.Wait() // it was killed
	}
}

// repository makes a git repository with a commit for each set of files, and returns its folder and the hashes.
func (r *rig) repository(commits ...map[string]string) (dir string, hashes []string) {
	dir = must(os.MkdirTemp(r.dir, "repo"))
	r.run(dir, "git", "init", "--quiet", "--initial-branch=main")
	for _, files := range commits {
		for name, content := range files {
			check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		r.run(dir, "git", "add", "--all")
		r.run(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false", "commit", "--quiet", "--allow-empty", "--message=change")
		hash, _ := r.run(dir, "git", "rev-parse", "HEAD")
		hashes = append(hashes, strings.TrimSpace(string(hash)))
	}
	return dir, hashes
}
