//go:build linux

// Command profile measures the profiler: its agreement with perf and objdump,
// its aim on planted regressions, its speed against perf, and its memory.
//
//	go run ./bench/profile -stepwatch bin/stepwatch
//
// It needs Linux with perf, objdump, gcc, g++, rustc and a JDK.
package main

import (
	"embed"
	"encoding/json"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed testdata
var sources embed.FS

// rig is what all parts share.
type rig struct {
	stepwatch, dir string
	cases          string
	repeats        int
	samples        int
	budget         time.Duration
	recordings     []recording
}

func main() {
	log.SetFlags(0)
	r := &rig{}
	flag.StringVar(&r.stepwatch, "stepwatch", "bin/stepwatch", "the binary to measure")
	chosen := flag.String("parts", "agreement,boundaries,speed,million,planted", "the parts to run")
	flag.IntVar(&r.repeats, "repeats", 5, "timings of each tool, of which the median counts")
	flag.IntVar(&r.samples, "samples", 1_000_000, "samples in the large recording")
	flag.DurationVar(&r.budget, "budget", 20*time.Second, "most time for the timed runs of one planted regression")
	flag.StringVar(&r.cases, "cases", "", "for the part held-out: a glob of repositories, each with an answer.json")
	work := flag.Duration("work", 0, "be the program under the profiler, for so much CPU time")
	flag.Parse()
	if *work > 0 {
		parseAndPrint(*work)
		return
	}
	r.stepwatch, r.dir = must(filepath.Abs(r.stepwatch)), must(os.MkdirTemp("", "profile"))
	defer func() { check(os.RemoveAll(r.dir)) }()
	parts := map[string]func(){
		"agreement": r.agreement, "boundaries": r.boundaries, "speed": r.speed, "million": r.million, "planted": r.planted,
		"held-out": r.heldOut,
	}
	for name := range strings.SplitSeq(*chosen, ",") {
		if parts[name] == nil {
			log.Panicf("there is no part %q", name)
		}
		parts[name]()
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// run runs a program in a folder and returns its output.
func run(dir string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		log.Panicf("%q: %v\n%s", args, err, stderr.String())
	}
	return string(output)
}

func runJSON[T any](dir string, args ...string) (value T) {
	check(json.Unmarshal([]byte(run(dir, args...)), &value))
	return value
}
