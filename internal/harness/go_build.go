package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stepwatch/internal/bench"
)

// goPlainBuild names the folder of the test binaries as the project builds them.
const goPlainBuild = "plain"

// goListed is a package as 'go list' describes it.
type goListed struct {
	ImportPath, Dir, ForTest           string
	DepOnly, Stale                     bool
	Deps                               []string
	GoFiles, TestGoFiles, XTestGoFiles []string
	CgoFiles, SFiles, SysoFiles        []string
	EmbedFiles                         []string
	Error                              *struct{ Err string }
}

const goListedFields = "ImportPath,Dir,ForTest,DepOnly,Stale,Deps,GoFiles,TestGoFiles,XTestGoFiles," +
	"CgoFiles,SFiles,SysoFiles,EmbedFiles,Error"

// goPackage is a package with benchmarks.
type goPackage struct {
	goListed
	module string
	// batch counts the earlier packages of its module whose binaries have the same name.
	batch int
	// linked are all the packages in its test binary.
	linked []goListed
	// err is why it could not be built. A nested module that cannot be listed stands as one such package.
	err error
}

func (p *goPackage) measure(benchmark string) bench.Measure {
	return bench.Measure{Key: bench.Key{Benchmark: p.ImportPath + "." + benchmark}, Class: p.ImportPath}
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

// program is the name that 'go test -c' gives the binary.
func (p *goPackage) program() string {
	name := path.Base(majorVersion.ReplaceAllString(p.ImportPath, "")) + ".test"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return name
}

func (d *goDriver) binary(pkg *goPackage, build string) string {
	return filepath.Join(d.Scratch, build, strconv.Itoa(pkg.batch), pkg.program())
}

// coldBuild is held while dependencies are compiled, so that the other side then finds them in Go's cache.
var coldBuild sync.Mutex

// compileSuite finds the packages that have chosen benchmarks, and compiles their test binaries.
func (d *goDriver) compileSuite(ctx context.Context) error {
	modules, err := d.modules()
	if err != nil {
		return err
	}
	if d.toolchain, err = d.findToolchain(ctx); err != nil {
		return err
	}
	for _, module := range modules {
		err := d.compileModule(ctx, module)
		if err != nil && (module == d.Dir || len(modules) == 1 || ctx.Err() != nil) {
			return err
		}
		if err != nil { // an example that has rotted must not keep the rest from being measured
			name, _ := filepath.Rel(d.Dir, module)
			d.packages = append(d.packages, &goPackage{goListed: goListed{ImportPath: filepath.ToSlash(name)}, err: err})
		}
	}
	return nil
}

func (d *goDriver) compileModule(ctx context.Context, module string) error {
	packages, err := d.listModule(ctx, module)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(packages, d.lacksDependencies) {
		coldBuild.Lock()
		defer coldBuild.Unlock()
	}
	batches := map[int][]*goPackage{}
	for i, pkg := range packages {
		for _, earlier := range slices.Concat(d.packages, packages[:i]) {
			if strings.EqualFold(earlier.program(), pkg.program()) {
				pkg.batch++
			}
		}
		batches[pkg.batch] = append(batches[pkg.batch], pkg)
	}
	for _, batch := range batches {
		d.compilePlainly(ctx, batch)
	}
	if len(packages) > 0 && !slices.ContainsFunc(packages, func(pkg *goPackage) bool { return pkg.err == nil }) {
		return packages[0].err
	}
	d.packages = append(d.packages, packages...)
	return context.Cause(ctx)
}

// compilePlainly notes which packages do not compile, so that the others can be measured.
func (d *goDriver) compilePlainly(ctx context.Context, batch []*goPackage) {
	err := d.compile(ctx, goBuild{name: goPlainBuild, overlay: d.toolchain.overlayFile}, batch...)
	if len(batch) == 1 {
		batch[0].err = err
	} else if err != nil {
		for _, pkg := range batch {
			d.compilePlainly(ctx, []*goPackage{pkg})
		}
	}
}

func (d *goDriver) lacksDependencies(pkg *goPackage) bool {
	return slices.ContainsFunc(pkg.linked, func(linked goListed) bool {
		_, ours := d.within(linked.Dir)
		return linked.Stale && !ours
	})
}

// within gives a path's slashed place in the worktree.
func (d *goDriver) within(name string) (string, bool) {
	relative, err := filepath.Rel(d.Root, name)
	inside := err == nil && filepath.IsLocal(relative) && !strings.HasPrefix(name, d.Scratch)
	return filepath.ToSlash(relative), inside
}

func (d *goDriver) listModule(ctx context.Context, module string) ([]*goPackage, error) {
	args := []string{"list", "-e", "-deps", "-test", "-json=" + goListedFields}
	args = slices.Concat(args, d.buildFlags(goBuild{overlay: d.toolchain.overlayFile}), d.Suite.GoPackages())
	output, err := d.Run(ctx, d.toolchain.command(module, args))
	if err != nil {
		return nil, err
	}
	all := map[string]goListed{}
	var packages []*goPackage
	decoder := json.NewDecoder(bytes.NewReader(output.Stdout))
	for {
		var listed goListed
		if err := decoder.Decode(&listed); err == io.EOF {
			break
		} else if err != nil {
			return nil, fmt.Errorf("reading the list of packages: %w", err)
		}
		all[listed.ImportPath] = listed
		if listed.Error != nil && listed.Dir == "" && !listed.DepOnly {
			return nil, errors.New(listed.Error.Err)
		}
		pkg := &goPackage{goListed: listed, module: module}
		if !listed.DepOnly && listed.ForTest == "" && d.hasChosenBenchmarks(pkg) {
			packages = append(packages, pkg)
		}
	}
	for _, pkg := range packages {
		for _, dependency := range all[pkg.ImportPath+".test"].Deps {
			pkg.linked = append(pkg.linked, all[dependency])
		}
	}
	return packages, nil
}

func (d *goDriver) hasChosenBenchmarks(pkg *goPackage) bool {
	if len(d.Chosen) > 0 && len(d.chosenIn(pkg, "")) == 0 {
		return false
	}
	return slices.ContainsFunc(slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), func(name string) bool {
		place, _ := d.within(filepath.Join(pkg.Dir, name))
		source, _ := d.readSource(place)
		return bytes.Contains(source, []byte("func Benchmark"))
	})
}

// maxGoSourceBytes bounds what is read of one source file.
const maxGoSourceBytes = 64 << 20

// readSource follows no link out of the worktree.
func (d *goDriver) readSource(name string) ([]byte, error) {
	file, err := os.OpenInRoot(d.Root, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxGoSourceBytes))
}

// goBuild is one way to compile the test binaries.
type goBuild struct {
	// name is that of its folder.
	name, overlay, ldflags string
}

func (d *goDriver) buildFlags(build goBuild) []string {
	flags := slices.Clone(d.flags.build)
	if build.overlay != "" {
		flags = append(flags, "-overlay="+build.overlay)
	}
	own := d.flags.ldflags
	if own == "" && build.ldflags != "" {
		own = d.toolchain.ldflags
	}
	if own != "" || build.ldflags != "" {
		flags = append(flags, "-ldflags="+strings.TrimSpace(own+" "+build.ldflags))
	}
	return flags
}

// compile takes packages of one module and batch.
func (d *goDriver) compile(ctx context.Context, build goBuild, packages ...*goPackage) error {
	folder := filepath.Dir(d.binary(packages[0], build.name)) + string(filepath.Separator)
	args := append([]string{"test", "-c", "-vet=off", "-o", folder}, d.buildFlags(build)...)
	for _, pkg := range packages {
		args = append(args, pkg.ImportPath)
	}
	_, err := d.Run(ctx, d.toolchain.command(packages[0].module, args))
	return err
}
