package profile

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"stepwatch/internal/bench"
)

//go:embed hooks/heap.cjs
var heapHook string

// recordMemory uses what the program's runtime has. Not all have every event; the profile says which it holds.
func recordMemory(ctx context.Context, command Command, options Options, program string) (*Profile, error) {
	command.Runs = 1
	switch {
	case options.Runtime == runtimePython:
		options.Event = EventPeak
		return command.recordFiles(ctx, options, "*.folded", heapReader(pythonFrame), func(r *recording) ([]string, error) {
			return command.Args, r.hookPython(peakHook)
		})
	case options.Runtime == runtimeNode:
		options.Event = EventBytes
		return command.recordFiles(ctx, options, "*.folded", heapReader(nodeFrame), func(r *recording) ([]string, error) {
			hook, err := r.hook("heap.cjs", heapHook)
			r.Env = prepended(r.environment(), "NODE_OPTIONS", "--require "+strconv.Quote(hook), " ")
			return command.Args, err
		})
	case options.Runtime == runtimeJVM:
		options.Event = EventBytes
		return command.recordFiles(ctx, options, "*.jfr", readJFR, func(r *recording) ([]string, error) {
			flags := `-Xlog:jfr+startup=off "-XX:StartFlightRecording=settings=none,filename=` + r.scratch +
				`,+jdk.ObjectAllocationSample#enabled=true,+jdk.ObjectAllocationSample#stackTrace=true,` +
				`+jdk.ObjectAllocationSample#throttle=2000/s"`
			r.Env = prepended(r.environment(), "JAVA_TOOL_OPTIONS", flags, " ")
			return command.Args, nil
		})
	case options.Runtime != "" || isGo(program) || isLauncher(program) || interpreterOf(program) != nil:
		// heaptrack does not follow a process's children.
		return nil, fmt.Errorf("%w: %s can be recorded for Go benchmarks, the JVM, Node, Python and native programs "+
			"that are started directly", ErrNoProfiler, options.Event)
	}
	heaptrack, err := exec.LookPath("heaptrack")
	if err != nil {
		return nil, fmt.Errorf("%w: native allocations need heaptrack ('apt install heaptrack')", ErrNoProfiler)
	}
	return command.recordFiles(ctx, options, "heap.*", readHeaptrack, func(r *recording) ([]string, error) {
		// Without a display, heaptrack cannot open its window at the end.
		r.Env = append(r.environment(), "DISPLAY=", "WAYLAND_DISPLAY=")
		return append([]string{heaptrack, "--output", filepath.Join(r.scratch, "heap"), program}, command.Args[1:]...), nil
	})
}

// heapReader reads the folded stacks of a hook, whose counts are bytes.
func heapReader(frameOf func(string) (Frame, bool)) fileReader {
	return func(in io.Reader, title string, options Options) (*Profile, error) {
		// A sampling profiler looks at about one allocation in so many bytes.
		const bytesForSample = 1024
		c := newCollector(title, options)
		if err := c.addFolded(in, frameOf, func(Frame) bool { return true }); err != nil {
			return nil, err
		}
		p := c.profile
		p.Resource, p.Event, p.Unit, p.Samples = Memory, options.Event, bench.Bytes, p.Samples/bytesForSample
		return c.finish(), nil
	}
}

var nodeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*) \((.+):(\d+)\)$`) })

func nodeFrame(label string) (Frame, bool) {
	match := nodeLine().FindStringSubmatch(label)
	if match == nil {
		return Frame{Name: label, Source: runtimeNode, Kind: Library}, true
	}
	line, _ := strconv.Atoi(match[3])
	name := fmt.Sprintf("%s (%s)", match[1], path.Base(match[2]))
	return Frame{Name: name, Source: runtimeNode, Kind: JIT, File: match[2], Line: line}, true
}
