package harness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

// program is a native benchmark program.
type program struct {
	// Path is the program, and Dir and Env are what it runs with.
	Path, Dir string
	Env       []string
	// Link is the shell line that made it, in LinkDir, or "" if that is unknown.
	// Its first object file starts at Inputs.
	Link, LinkDir string
	Inputs        int
}

// linkWith is the shell line that links the program anew, with a further input before the others.
func (p program) linkWith(first, output string) string {
	return p.Link[:p.Inputs] + " " + quote(first) + " " + strings.TrimSpace(p.Link[p.Inputs:]) + " -o " + quote(output)
}

// layoutOf gives, for each of some programs, a function that links it for a layout when it is first needed.
func (c *Checkout) layoutOf(ctx context.Context, programs map[string]program, number int) map[string]func() program {
	linked := map[string]func() program{}
	for group, original := range programs {
		linked[group] = sync.OnceValue(func() program { return c.relink(ctx, original, number) })
	}
	return linked
}

// relink moves a program's code. Every linker can shift it, which in four layouts gives each function every place
// that it can have in a cache line, and lld and mold can shuffle it too. One that fails leaves the program as it is.
func (c *Checkout) relink(ctx context.Context, original program, number int) program {
	if number == 0 || original.Link == "" {
		return original
	}
	const alignment, cacheLine, linesInPage = 16, 64, 64
	moved := original
	moved.Path = fmt.Sprint(original.Path, "-layout", number)
	if c.exists(moved.Path) {
		return moved
	}
	shift := number*alignment + rand.New(rand.NewPCG(uint64(number), 0)).IntN(linesInPage)*cacheLine
	// The linker lays out the code that seldom runs first, and R keeps what nothing refers to.
	padding := fmt.Sprintf(".section .text.unlikely,\"axR\"\n.skip %d\n.section .note.GNU-stack,\"\"\n", shift)
	if c.write(moved.Path+".s", []byte(padding)) != nil {
		return original
	}
	link := original.linkWith(moved.Path+".s", moved.Path)
	line := fmt.Sprintf("%s '-Wl,--shuffle-sections=.text*=%d' || %[1]s", link, number)
	if _, err := c.Run(ctx, Command{Step: StepBuild, Line: line, Dir: original.LinkDir}); err != nil {
		_ = c.remove(moved.Path)
		return original
	}
	return moved
}

// nativePlan is what the build of native programs leaves, each of which is a group.
type nativePlan struct {
	listing
	Programs map[string]program
}
