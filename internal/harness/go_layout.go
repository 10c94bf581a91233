package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
)

// goLayout is one order of the functions in the test binaries. Each package is linked when it is first run.
type goLayout struct {
	*goDriver
	build goBuild
	links map[*goPackage]func(context.Context) error
}

func newGoLayout(d *goDriver, number int) *goLayout {
	layout := &goLayout{goDriver: d, build: goBuild{name: goPlainBuild}}
	if number == 0 || !d.toolchain.relinks {
		return layout
	}
	seed := 1 + rand.Int32N(1<<30)
	layout.build = goBuild{
		name:    fmt.Sprintf("layout-%08x", seed),
		overlay: d.toolchain.overlayFile,
		ldflags: fmt.Sprintf("-s -w -randlayout=%d", seed),
	}
	layout.links = map[*goPackage]func(context.Context) error{}
	for _, pkg := range d.packages {
		var once sync.Once
		var err error
		layout.links[pkg] = func(ctx context.Context) error {
			once.Do(func() { err = d.compile(ctx, layout.build, pkg) })
			return err
		}
	}
	return layout
}

// Prepare links a case's package.
func (l *goLayout) Prepare(ctx context.Context, c Case) error {
	pkg, _, err := l.locate(c.Group)
	if err != nil || l.links == nil {
		return err
	}
	return l.links[pkg](ctx)
}

func (l *goLayout) Run(ctx context.Context, c Case, iterations int, core Core) ([]bench.Result, error) {
	if err := l.Prepare(ctx, c); err != nil {
		return nil, err
	}
	command, err := l.caseCommand(l.build.name, c, iterations)
	if err != nil {
		return nil, err
	}
	command.Core = core
	command.Rotate = true
	if core != AllCores {
		command.Env = []string{"STEPWATCH_CLOCK=core"}
	}
	output, err := l.Checkout.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	file, err := readGoOutput(output)
	if err != nil {
		return nil, err
	}
	return resultsNamed(file.Results, c.Name), nil
}

func (l *goLayout) Close() error {
	if l.links == nil {
		return nil
	}
	return l.inScratch(func(scratch *os.Root) error { return scratch.RemoveAll(l.build.name) })
}

func readGoOutput(output Output) (*format.File, error) {
	file, err := format.Read("its output", bytes.NewReader(output.Stdout), format.Options{Format: "go-text"})
	if errors.Is(err, format.ErrNoResults) {
		return &format.File{}, nil
	}
	return file, err
}

// resultsNamed picks one case's results. A lone case is that one, even if the end of its name was read as a count of CPUs.
func resultsNamed(results []bench.Result, name string) []bench.Result {
	if slices.ContainsFunc(results, func(r bench.Result) bool { return r.Benchmark != results[0].Benchmark }) {
		return slices.DeleteFunc(results, func(r bench.Result) bool { return r.Benchmark != name })
	}
	for i := range results {
		results[i].Benchmark = name
	}
	return results
}
