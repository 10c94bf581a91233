//go:build linux

package main

import (
	"context"
	"fmt"
	"go/format"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"stepwatch/bench/internal/markdown"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/profile"
	"stepwatch/internal/stats"
)

// parseAndPrint reformats Go source on every CPU, which makes deep and varied stacks.
func parseAndPrint(work time.Duration) {
	source := must(sources.ReadFile("testdata/" + golang.source))
	used := func() time.Duration {
		var self syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &self))
		return time.Duration(self.Utime.Nano())
	}
	var workers sync.WaitGroup
	for range runtime.NumCPU() {
		workers.Go(func() {
			for used() < work {
				must(format.Source(source))
			}
		})
	}
	workers.Wait()
}

// usage runs a command for its wall time and peak memory.
func usage(args ...string) process.Usage {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = io.Discard, io.Discard
	return must(process.Run(context.Background(), cmd, process.Options{ExactRSS: true}))
}

// race times our whole report, page included, against perf report and perf annotate of each listed function.
func (r *rig) race(rec recording, repeats int) {
	p := runJSON[*profile.Profile](r.dir, r.stepwatch, "profile", "--format=json", rec.path)
	theirs := [][]string{{"perf", "report", "-i", rec.path, "--stdio"}}
	for _, region := range p.Regions {
		if annotate := rec.annotate(region.Method); !slices.ContainsFunc(theirs, func(known []string) bool { return slices.Equal(known, annotate) }) {
			theirs = append(theirs, annotate)
		}
	}
	ourTimes, theirTimes := make([]float64, repeats), make([]float64, repeats)
	var ourPeak, theirPeak int64
	for i := range repeats {
		ours := usage(r.stepwatch, "profile", "--html", filepath.Join(r.dir, "page.html"), rec.path)
		ourTimes[i], ourPeak = ours.Wall.Seconds(), max(ourPeak, ours.MaxRSS)
		for _, command := range theirs {
			used := usage(command...)
			theirTimes[i], theirPeak = theirTimes[i]+used.Wall.Seconds(), max(theirPeak, used.MaxRSS)
		}
	}
	ours, perf := stats.Median(ourTimes), stats.Median(theirTimes)
	markdown.Row(rec.name, fmt.Sprint(p.Samples), fmt.Sprintf("%.3f s", ours), fmt.Sprintf("%.3f s", perf), fmt.Sprintf("%.2f", ours/perf),
		fmt.Sprintf("%d MB", ourPeak/1e6), fmt.Sprintf("%d MB", theirPeak/1e6), fmt.Sprintf("%d kB", must(os.Stat(filepath.Join(r.dir, "page.html"))).Size()/1e3))
}

func raceHeader() {
	fmt.Println()
	markdown.Header("Recording", "Samples", "stepwatch", "perf report + annotate", "Ratio", "stepwatch's memory", "perf's memory", "Page")
}

func (r *rig) speed() {
	raceHeader()
	for _, rec := range r.smallRecordings() {
		r.race(rec, r.repeats)
	}
	r.race(r.record("C++ with copied stacks", []string{"--call-graph=dwarf", "-F", "10000"}, r.compile(cpp)...), r.repeats)
}

func (r *rig) million() {
	const frequency, spare = 25_000, 1.1
	raceHeader()
	for _, samples := range []int{r.samples / 25, r.samples} {
		work := time.Duration(spare * float64(samples) / frequency * float64(time.Second))
		r.race(r.record("Go formatter", []string{"-g", "-F", strconv.Itoa(frequency)}, must(os.Executable()), "-work", work.String()), 1)
	}
}
