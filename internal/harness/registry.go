package harness

import (
	"slices"

	"stepwatch/internal/bench"
)

// harness is what stepwatch knows of one harness. Each has a file of its own.
type harness struct {
	name string
	// find looks for its suites in a project, and kind names that kind of project for init.
	kind string
	find func(*project) []Found
	// driver is nil for a harness whose suites need a run command.
	driver func(*Checkout) Driver
	// build and command are the usual way to run it by hand, and all is what command needs to run every case.
	build, command, all string
	// filter gives the arguments that select some cases, and targets the packages that hold them.
	filter, targets func([]bench.Measure) []string
}

// harnesses are in the order in which they are looked for.
func harnesses() []harness {
	return []harness{
		goHarness, criterionHarness, libtestHarness, iaiHarness, jmhHarness, dotNetHarness,
		googleHarness, catch2Harness, pytestHarness, asvHarness, vitestHarness,
	}
}

func named(name string) (harness, bool) {
	all := harnesses()
	at := slices.IndexFunc(all, func(h harness) bool { return h.name == name })
	if at < 0 {
		return harness{}, false
	}
	return all[at], true
}

// New gives the driver of a checkout's suite. It reports false for a suite that has a run command, or needs one.
func New(checkout *Checkout) (Driver, bool) {
	h, _ := named(checkout.Suite.Harness)
	if h.driver == nil || checkout.Suite.Run != "" {
		return nil, false
	}
	return h.driver(checkout), true
}

// useCommands ends the message for a suite that its driver cannot run.
const useCommands = "'stepwatch init --commands --print' shows a suite that runs the harness's own command"
