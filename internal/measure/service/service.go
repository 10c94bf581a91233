// Package service studies what a change costs a running service: size,
// start-up, memory and latency, with base and head started in turn.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/bench/machine"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// The measures. Each is reported as MODE/NAME.
const (
	Startup = "startup"
	// ReadyRSS is taken at the first good response, and RSS after the load.
	ReadyRSS   = "rss_ready"
	RSS        = "rss"
	Mean       = "mean"
	P50        = "p50"
	P90        = "p90"
	P99        = "p99"
	Max        = "max"
	Throughput = "throughput"
)

// Request asks for a study.
type Request struct {
	Plan *Plan
	// InPlace starts both sides in the folder Dir as it is, and builds nothing. Otherwise
	// Dir is within the repository, and each side is checked out and built.
	InPlace    bool
	Dir        string
	Base, Head measure.Side
	Policy     policy.Policy
}

// Study is what was measured. Each comparison has a sample from each iteration.
type Study struct {
	compare.Result
	Plan    *Plan  `json:"settings"`
	Machine string `json:"machine"`
	Modes   []Mode `json:"modes"`
	// Failure says why the study stopped early.
	Failure string `json:"failure,omitempty"`
}

// Mode is the two sides of one way to run the service.
type Mode struct {
	Name string `json:"name"`
	Base Side   `json:"base"`
	Head Side   `json:"head"`
}

// Side describes what ran, and counts its measured requests.
type Side struct {
	Label        string `json:"label,omitempty"`
	Revision     string `json:"revision,omitempty"`
	Build        string `json:"build,omitempty"`
	Command      string `json:"command"`
	Toolchain    string `json:"toolchain,omitempty"`
	ArtifactSize int64  `json:"artifact_size,omitempty"`
	Requests     int    `json:"requests"`
	Errors       int    `json:"errors"`
}

// instance is a side that is ready to start.
type instance struct {
	config.ServiceSide
	described *Side
	dir       string
	built     *measure.Built
	results   []bench.Result
}

var sideNames = [2]string{"base", "head"}

// Run carries out a study. If it fails or is interrupted after a whole iteration, it returns what it has along with the error.
func Run(ctx context.Context, engine *measure.Engine, request Request) (study *Study, err error) {
	plan := request.Plan
	study = &Study{Plan: plan, Machine: machine.This().String(), Modes: make([]Mode, len(plan.Modes))}
	pairs := make([][2]instance, len(plan.Modes))
	for m, name := range plan.Modes {
		mode, pair := &study.Modes[m], &pairs[m]
		mode.Name, pair[0].described, pair[1].described = name, &mode.Base, &mode.Head
		pair[0].ServiceSide, pair[1].ServiceSide = plan.settings.Sides(name)
		for i, side := range []measure.Side{request.Base, request.Head} {
			defer func() { err = errors.Join(err, pair[i].built.Close()) }()
			if err := pair[i].prepare(ctx, engine, request, side); err != nil {
				return nil, fmt.Errorf("%s, %s: %w", name, sideNames[i], err)
			}
		}
	}
	stopped := iterate(ctx, engine, plan, pairs)
	var base, head []bench.Result
	for _, pair := range pairs {
		base, head = append(base, pair[0].results...), append(head, pair[1].results...)
	}
	if len(base) == 0 {
		return nil, stopped
	}
	result, err := compare.Results(base, head, compare.Options{Policy: request.Policy, Paired: true})
	if err != nil {
		return nil, err
	}
	if study.Result = *result; stopped != nil {
		study.Failure = stopped.Error()
	}
	return study, stopped
}

func (in *instance) prepare(ctx context.Context, engine *measure.Engine, request Request, side measure.Side) (err error) {
	*in.described, in.dir = Side{Label: in.Label, Build: in.Build, Command: in.Run}, request.Dir
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		in.described.Command = name + "=" + in.Env[name] + " " + in.described.Command
	}
	if !request.InPlace {
		suite := config.Suite{Build: in.Build, Run: in.Run, Env: in.Env, Toolchain: in.Toolchain}
		if in.built, err = engine.Build(ctx, measure.Workload{Suite: suite, Dir: request.Dir}, side); err != nil {
			return err
		}
		in.dir, in.described.Revision = in.built.Dir, in.built.Label
		in.described.Toolchain, _, _ = strings.Cut(in.built.Toolchain, "\n")
	}
	if in.Artifact != "" {
		in.described.ArtifactSize, err = sizeOf(in.dir, in.Artifact)
	}
	return err
}

func sizeOf(dir, pattern string) (size int64, err error) {
	files := os.DirFS(dir)
	matches, err := fs.Glob(files, filepath.ToSlash(filepath.Clean(pattern)))
	if len(matches) == 0 {
		return 0, cmp.Or(err, fmt.Errorf("the artifact %q is not in the service's folder after the build", pattern))
	}
	for _, match := range matches {
		err = errors.Join(err, fs.WalkDir(files, match, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := fs.Stat(files, name)
			if err == nil {
				size += info.Size()
			}
			return err
		}))
	}
	return size, err
}

// iterate goes round the modes, so that an interrupted study has some of each.
// Each side goes first in one of every two iterations, and a coin says in which.
func iterate(ctx context.Context, engine *measure.Engine, plan *Plan, pairs [][2]instance) error {
	first := 0
	for iteration := range plan.Iterations {
		if first = 1 - first; iteration%2 == 0 {
			first = rand.IntN(2)
		}
		for m, mode := range plan.Modes {
			var trials [2]trial
			for _, i := range []int{first, 1 - first} {
				where := fmt.Sprintf("%s, %s, iteration %d of %d", mode, sideNames[i], iteration+1, plan.Iterations)
				if engine.Progress != nil {
					engine.Progress(where)
				}
				trials[i] = trial{plan: plan, side: &pairs[m][i]}
				if err := trials[i].run(ctx); err != nil {
					return fmt.Errorf("%s: %w", where, err)
				}
			}
			trials[0].keep(mode, &trials[1])
			trials[1].keep(mode, &trials[0])
		}
	}
	return nil
}

// keep adds to a side's samples the results that the pair's other trial has too.
func (t *trial) keep(mode string, other *trial) {
	t.side.described.Requests += t.requests
	t.side.described.Errors += t.errors
	for _, result := range t.results {
		if !slices.ContainsFunc(other.results, func(r bench.Result) bool { return r.Key == result.Key }) {
			continue
		}
		result.Benchmark, result.Class = mode+"/"+result.Benchmark, mode
		at := slices.IndexFunc(t.side.results, func(r bench.Result) bool { return r.Key == result.Key })
		if at < 0 {
			at, t.side.results = len(t.side.results), append(t.side.results, bench.Result{Measure: result.Measure})
		}
		kept := &t.side.results[at]
		kept.Samples, kept.ProcessSizes = append(kept.Samples, result.Value), append(kept.ProcessSizes, 1)
		kept.Value = stats.Mean(kept.Samples)
	}
}
