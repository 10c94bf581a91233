package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

// goDriver compiles a test binary for each package, and starts it anew for every run. So no case inherits
// another's heap, and a pair's two runs are close in time.
type goDriver struct {
	*Checkout
	flags goFlags
	// The rest is set by Groups.
	toolchain goToolchain
	packages  []*goPackage
	functions []string
}

func newGo(checkout *Checkout) Driver {
	return &goDriver{Checkout: checkout, flags: sortGoFlags(checkout.Suite.Args)}
}

// modules are the folders to build in. Unless the suite names its packages, they include nested modules.
func (d *goDriver) modules() ([]string, error) {
	if len(d.Suite.Packages) > 0 {
		return []string{d.Dir}, nil
	}
	project, err := scan(os.DirFS(d.Dir))
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, module := range goModules(project) {
		folders = append(folders, filepath.Join(d.Dir, filepath.FromSlash(module)))
	}
	if len(folders) == 0 { // the suite's folder may lie within a module
		return []string{d.Dir}, nil
	}
	return folders, nil
}

// Build only fetches. Groups compiles, since that depends on the chosen cases and Go keeps its own cache.
func (d *goDriver) Build(ctx context.Context) error {
	if !d.Confined || d.Suite.Fetch != "" {
		return nil
	}
	modules, err := d.modules()
	if err != nil {
		return err
	}
	for _, module := range modules {
		download := Command{Step: StepFetch, Args: []string{"go", "mod", "download"}, Dir: module}
		if _, err := d.Run(ctx, download); err != nil {
			return err
		}
	}
	return nil
}

// Groups are the benchmark functions, or the packages where the user's -bench chooses among them.
func (d *goDriver) Groups(ctx context.Context) ([]string, error) {
	if err := d.compileSuite(ctx); err != nil {
		return nil, err
	}
	var groups []string
	for _, pkg := range d.packages {
		if d.flags.choosesCases || pkg.err != nil {
			groups = append(groups, pkg.ImportPath)
			continue
		}
		functions, err := d.functionsOf(ctx, pkg)
		if err != nil {
			return nil, err
		}
		for _, function := range functions {
			d.functions = append(d.functions, pkg.ImportPath+"."+function)
			if len(d.Chosen) == 0 || len(d.chosenIn(pkg, function)) > 0 {
				groups = append(groups, pkg.ImportPath+"."+function)
			}
		}
	}
	return groups, nil
}

func (d *goDriver) Names() []string { return d.functions }

func (d *goDriver) functionsOf(ctx context.Context, pkg *goPackage) ([]string, error) {
	list := []string{d.binary(pkg, goPlainBuild), "-test.list=^Benchmark"}
	output, err := d.Run(ctx, Command{Step: StepBuild, Args: list, Dir: pkg.Dir})
	var functions []string
	for line := range strings.Lines(string(output.Stdout)) {
		fields := strings.Fields(line)
		if len(fields) == 1 && strings.HasPrefix(line, "Benchmark") {
			functions = append(functions, fields[0])
		}
	}
	return functions, err
}

// chosenIn gives the chosen names that belong to a function, or to any of the package's if it is empty.
func (d *goDriver) chosenIn(pkg *goPackage, function string) []bench.Measure {
	var chosen []bench.Measure
	for _, name := range d.Chosen {
		name = strings.TrimPrefix(name, pkg.ImportPath+".")
		if strings.HasPrefix(name, "Benchmark") && (function == "" || goFunctionOf(name) == function) {
			chosen = append(chosen, pkg.measure(name))
		}
	}
	return chosen
}

// goFunctionOf drops the sub-benchmarks and the count of CPUs from a name without a package.
func goFunctionOf(name string) string {
	if end := strings.IndexAny(name, "/-"); end >= 0 {
		return name[:end]
	}
	return name
}

// locate finds a group's package, and its function if it has one.
func (d *goDriver) locate(group string) (*goPackage, string, error) {
	path, function := cutGoName(group, "")
	if path == "" {
		path, function = group, ""
	}
	at := slices.IndexFunc(d.packages, func(pkg *goPackage) bool { return pkg.ImportPath == path })
	if at < 0 {
		return nil, "", fmt.Errorf("the suite has no package %s", path)
	}
	return d.packages[at], function, nil
}

func (d *goDriver) Open(_ context.Context, number int) (Layout, error) {
	return newGoLayout(d, number), nil
}

func (d *goDriver) Command(c Case, iterations int) (Command, error) {
	command, err := d.caseCommand(goPlainBuild, c, iterations)
	command.Args = append(command.Args, fmt.Sprintf("-test.benchtime=%dx", iterations)) // even over the user's count
	return command, err
}

func (d *goDriver) Sustain(name string, length time.Duration) (Command, error) {
	args := []string{"-benchtime=" + length.String()}
	if name == "" {
		if len(d.packages) != 1 {
			return Command{}, errors.New("the suite has no single package: name a benchmark")
		}
		return d.testCommand(goPlainBuild, d.packages[0], append(args, "-bench=.")), nil
	}
	pkg, benchmark, err := d.locate(name)
	if err != nil {
		return Command{}, err
	}
	args = append(args, goFilter([]bench.Measure{pkg.measure(benchmark)})...)
	return d.testCommand(goPlainBuild, pkg, args), nil
}

func (d *goDriver) caseCommand(build string, c Case, iterations int) (Command, error) {
	pkg, _, err := d.locate(c.Group)
	if err != nil {
		return Command{}, err
	}
	args := goFilter([]bench.Measure{pkg.measure(c.ID)})
	if !d.flags.fixesIterations() {
		args = append(args, fmt.Sprintf("-benchtime=%dx", iterations))
	}
	return d.testCommand(build, pkg, args), nil
}

// testCommand starts a package's test binary with flags as 'go test' takes them, which win over the suite's.
func (d *goDriver) testCommand(build string, pkg *goPackage, args []string) Command {
	first := []string{d.binary(pkg, build), "-test.run=^$", "-test.benchmem"}
	return Command{Step: StepRun, Args: slices.Concat(first, d.flags.test, sortGoFlags(args).test), Dir: pkg.Dir}
}
