package harness

import (
	"slices"
	"strings"
	"time"
)

// goFlags are arguments written for 'go test', sorted into those of the build and those of the test binary.
type goFlags struct {
	build, test []string
	// ldflags is kept out of build, since a relink adds to it.
	ldflags      string
	benchtime    string
	choosesCases bool
}

var (
	goBuildOptions  = strings.Fields("tags gcflags ldflags asmflags pgo mod")
	goBuildSwitches = strings.Fields("race trimpath")
	goTestOptions   = strings.Fields("bench benchtime count cpu cpuprofile memprofile run shuffle skip timeout")
	goTestSwitches  = strings.Fields("benchmem short v")
)

func sortGoFlags(args []string) goFlags {
	var flags goFlags
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			flags.test = append(flags.test, args[i])
			continue
		}
		flag := strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test.")
		takesValue := slices.Contains(goBuildOptions, flag) || slices.Contains(goTestOptions, flag)
		if takesValue && i+1 < len(args) {
			i++
			flag += "=" + args[i]
		}
		flags.add(flag, args[i])
	}
	return flags
}

// add takes a flag as name=value. One that Go does not know is the benchmarks' own, and goes to them as typed.
func (f *goFlags) add(flag, typed string) {
	name, value, _ := strings.Cut(flag, "=")
	switch {
	case name == "ldflags":
		f.ldflags = value
	case slices.Contains(goBuildOptions, name) || slices.Contains(goBuildSwitches, name):
		f.build = append(f.build, "-"+flag)
	case slices.Contains(goTestOptions, name) || slices.Contains(goTestSwitches, name):
		f.test = append(f.test, "-test."+flag)
	default:
		f.test = append(f.test, typed)
	}
	switch name {
	case "bench":
		f.choosesCases = true
	case "benchtime":
		f.benchtime = value
	}
}

func (f goFlags) fixesIterations() bool { return strings.HasSuffix(f.benchtime, "x") }

// slice is the time that the user asks of one run, or 0.
func (f goFlags) slice() time.Duration {
	slice, _ := time.ParseDuration(f.benchtime)
	return slice
}
