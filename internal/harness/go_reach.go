package harness

import (
	"context"
	"errors"
	"go/ast"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const goProbeBuild = "probe"

// goProbe is how to find the cases of one package that a change reaches, on one side.
type goProbe struct {
	*goDriver
	pkg *goPackage
	// traps are the changed source files, by full path, with a trap in each changed function.
	traps map[string][]byte
	// needed is false for a base that can reach nothing without head doing so too.
	needed bool
	// benchmarks are the changed functions of the test files.
	benchmarks []string
}

// Reach runs each case once with a trap in every changed function, and with the changed files watched.
// A case that springs no trap and opens none of them runs the same code on the same data.
// Any other kind of change to what is compiled may reach every case of the binary.
func (d *goDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	reach := map[string]Reach{}
	byPackage := map[*goPackage][]Case{}
	for _, c := range cases {
		pkg, _, err := d.locate(c.Group)
		if err != nil {
			return nil, err
		}
		byPackage[pkg] = append(byPackage[pkg], c)
	}
	for pkg, cases := range byPackage {
		basePackage, _, err := base.(*goDriver).locate(pkg.ImportPath)
		if err != nil {
			return nil, err
		}
		probes := [2]*goProbe{{goDriver: base.(*goDriver), pkg: basePackage}, {goDriver: d, pkg: pkg, needed: true}}
		confined := setTraps(probes, changed)
		var unreached []Case
		for _, c := range cases {
			if slices.Contains(probes[1].benchmarks, goFunctionOf(c.ID)) {
				reach[c.Name] = OwnCode
			} else if confined {
				unreached = append(unreached, c)
			}
		}
		for _, probe := range slices.Backward(probes[:]) {
			unreached = probe.sift(ctx, unreached, changed, reach)
		}
		for _, c := range unreached {
			reach[c.Name] = Unreached
		}
	}
	return reach, context.Cause(ctx)
}

// setTraps reports whether the two binaries differ in nothing but the functions that it traps.
func setTraps(probes [2]*goProbe, changed []string) bool {
	base, head := probes[0], probes[1]
	baseInputs, headInputs := base.inputs(), head.inputs()
	confined := !head.toolchain.ownOverlay && slices.Equal(base.linkedPaths(), head.linkedPaths())
	for _, name := range changed {
		inBase, inHead := baseInputs.source[name], headInputs.source[name]
		if !head.exists(name) {
			base.needed = true // only base could open it
		}
		if baseInputs.opaque(name) || headInputs.opaque(name) {
			confined = false
		}
		if !inBase && !inHead {
			continue
		}
		before, baseErr := base.parse(name, inBase)
		after, headErr := head.parse(name, inHead)
		if baseErr != nil || headErr != nil {
			confined = false
			continue
		}
		gone, come := before.ownFunctions(after), after.ownFunctions(before)
		head.noteBenchmarks(name, come)
		if !differsOnlyInFunctions(before, after) {
			confined = false
			continue
		}
		base.trap(name, before, gone)
		head.trap(name, after, come)
		base.needed = base.needed || slices.ContainsFunc(gone, func(old *ast.FuncDecl) bool { return !survives(old, come) })
	}
	return confined
}

// survives reports whether whatever enters a function in base enters its new form in head.
func survives(old *ast.FuncDecl, changed []*ast.FuncDecl) bool {
	if old.Recv != nil { // the methods are the same ones
		return true
	}
	return !isInit(old) && slices.ContainsFunc(changed, func(function *ast.FuncDecl) bool {
		return function.Recv == nil && function.Name.Name == old.Name.Name
	})
}

func (p *goProbe) exists(name string) bool {
	_, err := p.readSource(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (p *goProbe) parse(name string, compiled bool) (*goFile, error) {
	if !compiled {
		return parseGoFile(nil)
	}
	source, err := p.readSource(name)
	if err != nil {
		return nil, err
	}
	return parseGoFile(source)
}

func (p *goProbe) noteBenchmarks(name string, functions []*ast.FuncDecl) {
	for _, function := range functions {
		if strings.HasSuffix(name, "_test.go") {
			p.benchmarks = append(p.benchmarks, function.Name.Name)
		}
	}
}

func (p *goProbe) trap(name string, file *goFile, functions []*ast.FuncDecl) {
	if len(functions) == 0 {
		return
	}
	mark := codeMark
	if strings.HasSuffix(name, "_test.go") {
		mark = benchmarkMark
	}
	if p.traps == nil {
		p.traps = map[string][]byte{}
	}
	p.traps[filepath.Join(p.Root, filepath.FromSlash(name))] = file.withTraps(functions, `println("`+mark+`");panic(0);`)
}

func (p *goProbe) linkedPaths() []string {
	var paths []string
	for _, linked := range p.pkg.linked {
		paths = append(paths, linked.ImportPath)
	}
	return paths
}

// goInputs are the files of a worktree that go into a binary.
type goInputs struct {
	source, other map[string]bool
	// native says that it has C or assembly, which can include any file.
	native bool
	// aliased says that some source is reached through a link, and so changes under another name.
	aliased bool
}

func (p *goProbe) inputs() goInputs {
	inputs := goInputs{source: map[string]bool{}, other: map[string]bool{}}
	for _, linked := range p.pkg.linked {
		dir, ours := p.within(linked.Dir)
		if !ours {
			continue
		}
		for _, name := range linked.GoFiles {
			inputs.source[path.Join(dir, name)] = true
			file := filepath.Join(linked.Dir, name)
			resolved, err := filepath.EvalSymlinks(file)
			inputs.aliased = inputs.aliased || err == nil && resolved != file
		}
		for _, name := range slices.Concat(linked.CgoFiles, linked.SysoFiles, linked.EmbedFiles) {
			inputs.other[path.Join(dir, name)] = true
		}
		inputs.native = inputs.native || len(linked.CgoFiles)+len(linked.SFiles) > 0
	}
	return inputs
}

// opaque reports whether a file shapes the binary in a way that no trap can show.
func (inputs goInputs) opaque(name string) bool {
	extension := path.Ext(name)
	steersBuild := slices.Contains([]string{"go.mod", "go.work", "modules.txt"}, path.Base(name)) || extension == ".pgo"
	return steersBuild || inputs.aliased || inputs.other[name] || inputs.native && extension != ".go" && extension != ".md"
}

// sift returns the cases that the change does not reach on this side. Whatever goes wrong, it keeps none of them.
func (p *goProbe) sift(ctx context.Context, cases []Case, changed []string, reach map[string]Reach) []Case {
	if len(cases) == 0 || !p.needed {
		return cases
	}
	build, err := p.compileTraps(ctx)
	if err != nil {
		return nil
	}
	found := p.probeEach(ctx, cases, changed, changed, func(c Case) (Command, error) {
		return p.caseCommand(build, c, probeIterations(c))
	})
	for name, kind := range found {
		if kind == OwnCode {
			reach[name] = OwnCode
		}
	}
	return unreachedOf(cases, found)
}

func (p *goProbe) compileTraps(ctx context.Context) (build string, err error) {
	if len(p.traps) == 0 {
		return goPlainBuild, nil
	}
	overlay := map[string]string{}
	maps.Copy(overlay, p.toolchain.overlay)
	overlayFile, err := p.writeOverlay(goProbeBuild, overlay, p.traps)
	if err != nil {
		return "", err
	}
	return goProbeBuild, p.compile(ctx, goBuild{name: goProbeBuild, overlay: overlayFile, ldflags: "-s -w"}, p.pkg)
}
