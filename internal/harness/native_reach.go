package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/harness/linked"
)

// nativeSide is one side's build of native programs.
type nativeSide struct {
	*Checkout
	driver   Driver
	programs map[string]program
	// products are files that the build made where no comparison of the checkouts sees them.
	products []string
}

// nativeReach compares the machine code of the sides, and runs each case once with traps in the functions that
// differ. A case that springs no trap and opens no changed file runs the same code on the same data.
// Since it reads what the compiler made, it also sees what a header, a macro, a constant or inlining has changed.
func nativeReach(ctx context.Context, sides [2]nativeSide, changed []string, cases []Case) (map[string]Reach, error) {
	reach := map[string]Reach{}
	unshared := sides[1].unshared(sides[0].Checkout, changed)
	for _, group := range groupsOf(cases) {
		probes, difference, err := linkProbes(ctx, sides, group)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", group, err)
		}
		unreached := probes[1].sift(ctx, inGroup(cases, group), difference.Changed, changed, unshared)
		if len(difference.Gone) > 0 || sides[1].lacksAny(changed) {
			unreached = probes[0].sift(ctx, unreached, difference.Gone, changed, unshared)
		}
		for _, c := range unreached {
			reach[c.Name] = Unreached
		}
	}
	return reach, context.Cause(ctx)
}

// nativeProbe is a copy of a program that may have traps put in it.
type nativeProbe struct {
	nativeSide
	path string
	code *linked.Code
}

func linkProbes(ctx context.Context, sides [2]nativeSide, group string) ([2]nativeProbe, linked.Difference, error) {
	var probes [2]nativeProbe
	var linking errgroup.Group
	for i, side := range sides {
		linking.Go(func() (err error) {
			probes[i], err = side.linkProbe(ctx, side.programs[group])
			return err
		})
	}
	if err := linking.Wait(); err != nil {
		return probes, linked.Difference{}, err
	}
	difference, confined := linked.Compare(probes[0].code, probes[1].code)
	if !confined {
		return probes, difference, errors.New("the programs differ in how they are linked or start")
	}
	return probes, difference, nil
}

// linkerOption leaves out the folders that are searched, which may be temporary. The inputs tell what was found there.
var linkerOption = regexp.MustCompile(`(^|\s)"?-[^L\s]\S*`)

// linkProbe has the linker list its inputs, and reads them.
func (s nativeSide) linkProbe(ctx context.Context, original program) (nativeProbe, error) {
	probe := nativeProbe{nativeSide: s, path: original.Path + "-probe", code: linked.NewCode(s.Root)}
	if original.Link == "" {
		return probe, errors.New("it is not known how the program was linked")
	}
	if err := s.installHelpers(s.Scratch, "trap.c"); err != nil {
		return probe, err
	}
	listener, list := s.scratchPath("trap.o"), probe.path+".d"
	compile := Command{Step: StepBuild, Args: []string{"cc", "-fPIC", "-c", s.scratchPath("trap.c"), "-o", listener}}
	// Without its name, a private function would pass for one that the linker dropped.
	link := original.linkWith(listener, probe.path) + " -Wl,--discard-none -Xlinker " + quote("--dependency-file="+list)
	if err := s.runAll(ctx, compile, Command{Step: StepBuild, Line: link, Dir: original.LinkDir}); err != nil {
		return probe, err
	}
	for _, option := range linkerOption.FindAllString(original.Link, -1) {
		probe.code.Note(option)
	}
	inputs, err := s.read(list)
	seen := map[string]bool{}
	for line := range strings.Lines(string(inputs)) {
		// As in a makefile, each input is also a target that needs nothing.
		if name, isInput := strings.CutSuffix(line, ":\n"); isInput && !seen[name] {
			seen[name] = true
			err = cmp.Or(err, probe.addInput(absolute(original.LinkDir, strings.ReplaceAll(name, `\ `, " "))))
		}
	}
	if len(seen) == 0 {
		err = cmp.Or(err, errors.New("the linker did not list its inputs"))
	}
	return probe, err
}

// addInput takes a file outside the checkout to be the same for both sides.
func (p nativeProbe) addInput(path string) error {
	if name, err := filepath.Rel(p.Root, path); err != nil || !filepath.IsLocal(name) {
		p.code.Note(path)
		return nil
	}
	return p.open(path, os.O_RDONLY, func(file *os.File, size int64) error {
		return p.code.Add(io.NewSectionReader(file, 0, size))
	})
}

// sift returns the cases that enter none of some functions. Whatever goes wrong, it keeps none of them.
func (p nativeProbe) sift(
	ctx context.Context, cases []Case, functions map[string]bool, changed, unshared []string,
) []Case {
	err := p.open(p.path, os.O_RDWR, func(file *os.File, _ int64) error { return linked.Trap(file, functions) })
	if err != nil {
		return nil
	}
	isProbe := func(name string) bool { return filepath.Join(p.Root, name) == p.path } // of an earlier comparison
	watched := slices.DeleteFunc(slices.Concat(changed, p.products), isProbe)
	reach := p.probeEach(ctx, cases, watched, unshared, func(c Case) (Command, error) {
		command, err := p.driver.Command(c, probeIterations(c))
		command.Args[0] = p.path
		return command, err
	})
	return unreachedOf(cases, reach)
}
