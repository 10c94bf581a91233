package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// The events that a runtime's own profiler records, and not perf.
const (
	EventAllocations = "allocations"
	EventBytes       = "allocated-bytes"
	EventPeak        = "peak-memory"
	// EventBlocked is the time spent waiting for channels and locks, where it is waited.
	EventBlocked = "blocked"
	// EventContention is the same for locks alone, charged to the code that held them.
	EventContention = "contention"
)

// RuntimeEvents lists those events.
var RuntimeEvents = []string{EventAllocations, EventBytes, EventPeak, EventBlocked, EventContention}

// ErrNoProfiler says that an event cannot be recorded for this kind of program, or on this machine.
var ErrNoProfiler = errors.New("there is no profiler for this")

var errNoFile = errors.New("wrote no profile")

// resourceOf knows our own events, and the sample types of pprof.
func resourceOf(event string) Resource {
	switch event {
	case EventAllocations, EventBytes, EventPeak, "alloc_objects", "alloc_space", "inuse_objects", "inuse_space":
		return Memory
	case EventBlocked, EventContention, "delay", "contentions":
		return Waiting
	}
	return Time
}

// fileReader turns a profiler's file into a profile.
type fileReader func(in io.Reader, title string, options Options) (*Profile, error)

// recordFiles runs a command under a profiler that leaves files in the scratch folder, and reads those that
// match a pattern, joined. The function launch gives the command line, and may add to the environment.
func (c Command) recordFiles(
	ctx context.Context, options Options, pattern string, read fileReader, launch func(*recording) ([]string, error),
) (*Profile, error) {
	run, err := c.start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer run.close()
	args, err := launch(run)
	if err != nil {
		return nil, err
	}
	var failure error
	started := time.Now()
	for done := 0; done < max(c.Runs, 1) && failure == nil; done++ {
		cmd := run.prepare(args)
		if err := run.wrap(cmd); err != nil {
			return nil, err
		}
		failure = cmd.Run()
	}
	elapsed := time.Since(started)
	var files []io.Reader
	entries, _ := os.ReadDir(run.scratch)
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); !matches {
			continue
		}
		if file := openWithin(run.confined, filepath.Join(run.scratch, entry.Name())); file != nil {
			defer func() { _ = file.Close() }()
			files = append(files, file)
		}
	}
	switch {
	case len(files) == 0 && failure != nil:
		return nil, fmt.Errorf("%s failed: %w", c.title(), failure)
	case len(files) == 0:
		return nil, fmt.Errorf("%s %w", c.title(), errNoFile)
	}
	p, err := read(io.MultiReader(files...), c.title(), run.options)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	p.Elapsed = float64(elapsed)
	run.options.Warmup = 0
	return run.conclude(p, failure)
}

// hook puts a script into the scratch folder, and returns its path.
func (r *recording) hook(name, script string) (string, error) {
	path := filepath.Join(r.scratch, name)
	return path, os.WriteFile(path, []byte(script), 0o644)
}
