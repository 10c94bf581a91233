package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/harness"
)

// goBenchtime is short because the evidence is in the number of processes, not in the length of one.
const goBenchtime = "30ms"

// goPackage is a package with its test binary. Paths are relative to the worktree.
type goPackage struct {
	Path       string   `json:"path"`
	Dir        string   `json:"dir"`
	Binary     string   `json:"binary"`
	Benchmarks []string `json:"benchmarks"`
}

// goFlags sorts arguments written for 'go test' into those of the build and of the test binary.
func goFlags(args []string) (build, test []string, choosesCases bool) {
	ofBuild := strings.Fields("tags gcflags ldflags asmflags pgo mod")
	ofTest := strings.Fields("bench benchmem benchtime count cpu cpuprofile memprofile run short shuffle skip timeout v")
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		switch isFlag := strings.HasPrefix(args[i], "-"); {
		case isFlag && slices.Contains(ofBuild, name) && !hasValue && i+1 < len(args):
			build, i = append(build, args[i], args[i+1]), i+1
		case isFlag && (slices.Contains(ofBuild, name) || name == "race" || name == "trimpath"):
			build = append(build, args[i])
		case isFlag && slices.Contains(ofTest, name):
			test = append(test, "-test."+strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."))
			choosesCases = choosesCases || name == "bench"
		default:
			test = append(test, args[i])
		}
	}
	return build, test, choosesCases
}

// buildGo compiles a test binary for each package that has wanted benchmarks.
func (b *Built) buildGo(ctx context.Context) error {
	flags, _, _ := goFlags(b.Suite.Args)
	listing, err := b.goOutput(ctx, b.Dir, "go", slices.Concat([]string{"list", "-e", "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,Error"}, flags, b.Suite.GoPackages())...)
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(listing); ; {
		var listed struct {
			ImportPath, Dir           string
			TestGoFiles, XTestGoFiles []string
			Error                     *struct{ Err string }
		}
		if err := decoder.Decode(&listed); err == io.EOF {
			return nil
		} else if err != nil {
			return &StepError{Kind: StepBuild, Side: b.Label, Err: fmt.Errorf("reading the list of packages: %w", err)}
		}
		if listed.Error != nil && len(listed.TestGoFiles)+len(listed.XTestGoFiles) == 0 {
			return &StepError{Kind: StepBuild, Side: b.Label, Err: errors.New(listed.Error.Err)}
		}
		dir, _ := filepath.Rel(b.Root, listed.Dir)
		wanted := len(b.workload.Cases) == 0 || slices.ContainsFunc(b.workload.Cases, func(name string) bool {
			return strings.HasPrefix(name, listed.ImportPath+".Benchmark") || strings.HasPrefix(name, "Benchmark")
		})
		if wanted && b.hasBenchmarks(dir, append(listed.TestGoFiles, listed.XTestGoFiles...)) {
			if err := b.compileGo(ctx, goPackage{Path: listed.ImportPath, Dir: dir}, flags); err != nil {
				return err
			}
		}
	}
}

func (b *Built) hasBenchmarks(dir string, files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		file, err := os.OpenInRoot(b.Root, filepath.Join(dir, name))
		if err != nil {
			return false
		}
		defer func() { _ = file.Close() }()
		source, _ := io.ReadAll(io.LimitReader(file, maxOutputBytes))
		return bytes.Contains(source, []byte("func Benchmark"))
	})
}

func (b *Built) compileGo(ctx context.Context, pkg goPackage, flags []string) error {
	pkg.Binary = filepath.Join(privateFolder, "bin", digest(pkg.Path), path.Base(pkg.Path)+".test") // profiles show its name
	if runtime.GOOS == "windows" {
		pkg.Binary += ".exe"
	}
	binary := filepath.Join(b.Root, pkg.Binary)
	compile := exec.Command("go", slices.Concat([]string{"test", "-c", "-vet=off", "-o", binary}, flags, []string{pkg.Path})...)
	if err := b.step(ctx, StepBuild, b.inDir(compile, b.Dir)); err != nil {
		return err
	}
	names, err := b.goOutput(ctx, filepath.Join(b.Root, pkg.Dir), binary, "-test.list=^Benchmark")
	if err != nil {
		return err
	}
	for line := range strings.Lines(names.String()) {
		if fields := strings.Fields(line); len(fields) == 1 && strings.HasPrefix(line, "Benchmark") {
			pkg.Benchmarks = append(pkg.Benchmarks, fields[0])
		}
	}
	b.packages = append(b.packages, pkg)
	return nil
}

func (b *Built) goOutput(ctx context.Context, dir, program string, args ...string) (*bytes.Buffer, error) {
	var output cappedBuffer
	cmd := b.inDir(exec.Command(program, args...), dir)
	cmd.Stdout = &output
	return &output.kept, b.step(ctx, StepBuild, cmd)
}

// goParts makes a part of each benchmark function, so that the two runs of a
// pair are close in time and no case inherits another's heap.
func (b *Built) goParts() []part {
	_, _, choosesCases := goFlags(b.Suite.Args)
	var parts []part
	for _, pkg := range b.packages {
		if choosesCases {
			parts = append(parts, part{pkg: pkg.Path})
			continue
		}
		for _, function := range pkg.Benchmarks {
			parts = append(parts, part{pkg.Path, function})
		}
	}
	return parts
}

// completeGoCases gives each chosen name that lacks its package every package that has such a benchmark.
func (b *Built) completeGoCases() {
	var cases []string
	for _, name := range b.workload.Cases {
		before := len(cases)
		for _, pkg := range b.packages {
			if full := pkg.Path + "." + name; slices.ContainsFunc(pkg.Benchmarks, func(function string) bool { return part{pkg.Path, function}.holds(full) }) {
				cases = append(cases, full)
			}
		}
		if len(cases) == before {
			cases = append(cases, name)
		}
	}
	b.workload.Cases = cases
}

// holds reports whether a case may come from this part.
func (p part) holds(name string) bool {
	if p.pkg == "" {
		return true
	}
	rest, ok := strings.CutPrefix(name, p.pkg+"."+p.function)
	return ok && (p.function == "" || rest == "" || rest[0] == '/' || rest[0] == '-')
}

// goCommand is nil if this side lacks the package.
func (b *Built) goCommand(p part, cases []bench.Measure, extra []string) *exec.Cmd {
	at := slices.IndexFunc(b.packages, func(pkg goPackage) bool { return pkg.Path == p.pkg })
	if at < 0 {
		return nil
	}
	var filter []string
	if len(cases) > 0 {
		cases = slices.Clone(cases)
		for i := range cases {
			cases[i].Class = p.pkg
		}
		rerun, _ := harness.RerunOf(config.HarnessGo, cases)
		filter = rerun.Filter
	} else if p.function != "" {
		filter = []string{"-bench=^" + p.function + "$"}
	}
	_, args, _ := goFlags(slices.Concat([]string{"-run=^$", "-benchmem", "-benchtime=" + goBenchtime}, b.Suite.Args, filter, extra))
	return b.inDir(exec.Command(filepath.Join(b.Root, b.packages[at].Binary), args...), filepath.Join(b.Root, b.packages[at].Dir))
}
