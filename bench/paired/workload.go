package main

import (
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/measure"
	"stepwatch/internal/stats"
)

// lengths are how long the commands take. Trials go through them in turn.
var lengths = []time.Duration{10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond}

var workloadNames = []string{"C-CPU", "C-memory", "C-cache", "Go-CPU", "Go-cache"}

// workload is a command that takes fixed + steps*perStep nanoseconds.
type workload struct {
	name, program, kind string
	fixed, perStep      float64
}

// calibrate times two amounts of work in turn, without stepwatch, so that a planted change is one of the whole command.
func (r *rig) calibrate(name string) workload {
	language, kind, _ := strings.Cut(name, "-")
	w := workload{name: language + ", bound by " + kind, program: r.programs[language], kind: strings.ToLower(kind)}
	if !slices.Contains(workloadNames, name) {
		log.Panicf("there is no workload %q", name)
	}
	steps := 200_000.0
	for _, runs := range []int{5, 60} {
		var short, long []float64
		for range runs {
			for i, times := range []*[]float64{&short, &long} {
				_, took := r.run(".", w.program, w.kind, strconv.Itoa(int(steps*(0.5+float64(i)))))
				*times = append(*times, float64(took))
			}
		}
		slices.Sort(short)
		slices.Sort(long)
		w.perStep = (stats.Quantile(long, 0.25) - stats.Quantile(short, 0.25)) / steps
		w.fixed = stats.Quantile(short, 0.25) - w.perStep*steps/2
		steps = float64(w.steps(1, 1))
	}
	log.Printf("%s: %.2f ms and %.2f ns a step", w.name, w.fixed/1e6, w.perStep)
	return w
}

// steps make the command take ratio times a trial's length.
func (w workload) steps(trial int, ratio float64) int {
	return int(max(10_000, (ratio*float64(lengths[trial%len(lengths)])-w.fixed)/w.perStep))
}

func (w workload) line(trial int, ratio float64) string {
	return fmt.Sprintf("'%s' %s %d", w.program, w.kind, w.steps(trial, ratio))
}

func (r *rig) compare(w workload, trial int, ratio float64) (measure.Outcome, time.Duration) {
	return ask[measure.Outcome](r, r.dir, "compare", "--base-cmd", w.line(trial, 1), "--head-cmd", w.line(trial, ratio))
}
