package profile

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func isGoTest(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && strings.HasSuffix(info.Path, ".test")
}

// RecordGoTest profiles a Go test binary with Go's own profiler, which works on
// every system and needs no permission. Record turns to it where it must.
func RecordGoTest(ctx context.Context, command Command, options Options) (*Profile, error) {
	program, err := command.program()
	if err != nil {
		return nil, err
	}
	if options.Raw != nil || options.Duration > 0 {
		return nil, errors.New("only Go's own profiler works here, which cannot save a perf recording or stop after a duration; see 'stepwatch doctor'")
	}
	run, err := command.start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer run.close()
	path := filepath.Join(run.scratch, "cpu.pprof")
	cmd := run.prepare(slices.Concat([]string{program, "-test.cpuprofile=" + path}, command.Args[1:]))
	if err := run.wrap(cmd); err != nil {
		return nil, err
	}
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s failed: %w", command.title(), err)
	}
	elapsed := time.Since(started)
	file := openWithin(run.confined, path)
	if file == nil {
		return nil, fmt.Errorf("%s wrote no profile", command.title())
	}
	defer func() { _ = file.Close() }()
	run.options.Binary = program
	p, err := readPprof(file, command.title(), run.options)
	if err != nil {
		return nil, err
	}
	p.Elapsed = float64(elapsed)
	p.note("This is from Go's own profiler, which takes 100 samples a second, sees no kernel code and cannot leave out a warm-up. 'stepwatch doctor' says what keeps perf events away.")
	run.Runs, run.options.Warmup = 1, 0
	return run.conclude(p, nil)
}
