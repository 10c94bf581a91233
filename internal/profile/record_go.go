package profile

import (
	"context"
	"debug/buildinfo"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
)

// goProfiles has the flags of a Go test binary that record an event, and the sample type that holds it.
var goProfiles = map[string]struct {
	flags      []string
	sampleType string
}{
	"":               {[]string{"-test.cpuprofile"}, ""},
	EventAllocations: {[]string{"-test.memprofilerate=1", "-test.memprofile"}, "alloc_objects"},
	EventBytes:       {[]string{"-test.memprofilerate=1", "-test.memprofile"}, "alloc_space"},
	EventBlocked:     {[]string{"-test.blockprofile"}, "delay"},
	EventContention:  {[]string{"-test.mutexprofile"}, "delay"},
}

func isGoTest(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && strings.HasSuffix(info.Path, ".test")
}

// RecordGoTest profiles a Go test binary with Go's own profilers, which work on
// every system and need no permission. Record turns to it where it must.
func RecordGoTest(ctx context.Context, command Command, options Options) (*Profile, error) {
	program, err := command.program()
	if err != nil {
		return nil, err
	}
	if options.Raw != nil || options.Duration > 0 {
		return nil, errors.New("this takes Go's own profiler, which cannot save a perf recording or stop after a " +
			"duration; see 'stepwatch doctor'")
	}
	command.Runs = 1
	event := pick(options.Event == EventPeak, EventBytes, options.Event)
	chosen := goProfiles[event]
	options.Event, options.Binary = chosen.sampleType, program
	p, err := command.recordFiles(ctx, options, "go.pprof", readPprof, func(r *recording) ([]string, error) {
		output := filepath.Join(r.scratch, "go.pprof")
		return slices.Concat([]string{program}, chosen.flags, []string{output}, command.Args[1:]), nil
	})
	if err != nil {
		return nil, err
	}
	if event == "" {
		p.note("This is from Go's own profiler, which takes 100 samples a second, sees no kernel code and cannot leave " +
			"out a warm-up. 'stepwatch doctor' says what keeps perf events away.")
	} else {
		p.Event = event
	}
	return p, nil
}

// isGoHarnessWork recognises what the testing package and the runtime allocate and wait for by themselves,
// and what packages allocate when they are initialised.
func isGoHarnessWork(stack []*pprof.Location) bool {
	var caller string
	for _, location := range stack {
		for _, line := range location.Line {
			name := line.Function.Name
			if strings.HasPrefix(name, "runtime.doInit") || strings.HasPrefix(name, "runtime/pprof.") {
				return true
			}
			if caller == "" && !strings.HasPrefix(name, "runtime.") && !strings.HasPrefix(name, "sync.") {
				caller = name
			}
		}
	}
	return caller == "" || strings.HasPrefix(caller, "testing.")
}
