// Package sampler gets a stream of samples from the Linux kernel: through perf
// where it is installed, and through perf_event_open itself where it is not.
package sampler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/text"
)

const (
	// DefaultFrequency is prime, so as not to beat in step with a program's timers.
	DefaultFrequency = 2999
	// stackCopy is perf's own default; deeper stacks lose their outermost frames.
	stackCopy = 8192
	// stackTop holds the return address of a function that has not made its frame.
	stackTop = 64
	logName  = "perf.log"

	cycles = "cycles"
	clock  = "cpu-clock"

	// InstallPerf is the fix for a missing perf.
	InstallPerf = "install it with 'apt install linux-perf' (Ubuntu: linux-tools-generic; Fedora: dnf install perf)"
	// AllowSampling is the fix for a refusal.
	AllowSampling = "run 'sudo sysctl kernel.perf_event_paranoid=2'; a container also needs --cap-add PERFMON"
	// AllowKernel is the fix for samples that stop at the kernel.
	AllowKernel = "run as root, or 'sudo sysctl kernel.perf_event_paranoid=1'"
)

// ErrUnavailable says that this machine gives us no samples at all.
var ErrUnavailable = errors.New("perf events are unavailable")

// commonEvents are those that every kernel knows, by their type and number in linux/perf_event.h.
var commonEvents = []event{
	{
		cycles,
		0,
		0,
	},
	{"instructions", 0, 1},
	{"cache-references", 0, 2},
	{"cache-misses", 0, 3},
	{"branches", 0, 4},
	{"branch-misses", 0, 5},
	{
		clock,
		1,
		0,
	},
	{"task-clock", 1, 1},
	{"page-faults", 1, 2},
	{"context-switches", 1, 3},
	{"cpu-migrations", 1, 4},
	{"minor-faults", 1, 5},
	{"major-faults", 1, 6},
}

type event struct {
	name   string
	kind   uint32
	config uint64
}

func commonEvent(name string) (event, bool) {
	i := slices.IndexFunc(commonEvents, func(e event) bool { return e.name == name })
	return commonEvents[max(i, 0)], i >= 0
}

// Access is what this machine lets this user sample.
type Access struct {
	// Refusal is nil if the user's own programs can be sampled.
	Refusal          error
	Kernel, Counters bool
	// Perf is the path of a perf that works, or empty.
	Perf string
}

// Probe asks the kernel, which is surer than reading its settings.
func Probe(ctx context.Context) Access {
	clockEvent, _ := commonEvent(clock)
	cyclesEvent, _ := commonEvent(cycles)
	access := Access{
		Refusal:  try(clockEvent, false),
		Kernel:   try(clockEvent, true) == nil,
		Counters: try(cyclesEvent, false) == nil,
	}
	// Ubuntu's perf is a script that fails when the tools for the running kernel are missing.
	if path, err := exec.LookPath("perf"); err == nil && exec.CommandContext(ctx, path, "--version").Run() == nil {
		access.Perf = path
	}
	return access
}

// Request is what the user asked for.
type Request struct {
	Event     string
	Frequency int
	// CopyStack takes a copy of the stack with each sample, for code without frame pointers.
	CopyStack bool
	// CopyTop takes the top of the stack besides the frame pointers' chain, for functions that make no frame.
	// perf has no such mode, so this is done only for the events that can be sampled without it.
	CopyTop bool
	// Confined says that perf will run in a sandbox, without our privileges.
	Confined bool
}

// Plan is a Request that this machine can meet.
type Plan struct {
	Request
	access Access
}

// NewPlan settles the event, and gives notes on what the profile will lack.
func NewPlan(ctx context.Context, request Request) (Plan, []string, error) {
	plan, notes := Plan{request, Probe(ctx)}, []string{}
	if plan.access.Refusal != nil {
		return plan, nil, plan.access.Refusal
	}
	plan.access.Kernel = plan.access.Kernel && !request.Confined
	plan.Frequency = min(cmp.Or(plan.Frequency, DefaultFrequency), highestFrequency())
	switch {
	case plan.Event != "":
		if err := plan.checkEvent(ctx); err != nil {
			return plan, nil, err
		}
	case plan.access.Counters:
		plan.Event = cycles
	default:
		plan.Event = clock
		notes = append(notes, "This machine has no hardware counters, so the CPU clock was sampled. A sample tends to "+
			"land on the instruction after the slow one.")
	}
	if _, common := commonEvent(plan.Event); common && plan.CopyTop {
		plan.access.Perf = ""
	}
	if request.Confined {
		notes = append(notes, "Time in the kernel is left out, since a sandbox may not sample it.")
	} else if !plan.access.Kernel {
		notes = append(notes, "Time in the kernel is left out. To see it, "+AllowKernel+".")
	}
	return plan, notes, nil
}

// checkEvent refuses a missing event, for which "perf record" might silently take the clock.
func (p Plan) checkEvent(ctx context.Context) error {
	if known, common := commonEvent(p.Event); common {
		if try(known, false) != nil {
			return fmt.Errorf("this machine cannot count %s; many virtual machines have no hardware counters. See "+
				"--list-events", p.Event)
		}
		return nil
	}
	if p.access.Perf == "" {
		return fmt.Errorf("the event %s needs perf; %s", p.Event, InstallPerf)
	}
	if strings.Contains(p.Event, ",") && !strings.Contains(p.Event, "/") {
		return fmt.Errorf("%s names several events; a profile takes one at a time", p.Event)
	}
	output, err := exec.CommandContext(ctx, p.access.Perf, "stat", "-x,", "--event="+p.Event, "true").CombinedOutput()
	if err == nil && !strings.Contains(string(output), "<not supported>") {
		return nil
	}
	names, _ := Events(ctx)
	return fmt.Errorf("this machine has no event %s that this user may sample; the nearest name is %s. See "+
		"--list-events", p.Event, text.Nearest(p.Event, names))
}

// Events lists what can be sampled here, the common events first.
func Events(ctx context.Context) ([]string, error) {
	access := Probe(ctx)
	if access.Refusal != nil {
		return nil, access.Refusal
	}
	var names []string
	for _, known := range commonEvents {
		if try(known, false) == nil {
			names = append(names, known.name)
		}
	}
	if access.Perf == "" {
		return names, nil
	}
	listed, _ := exec.CommandContext(ctx, access.Perf, "list", "--raw-dump", "hw", "cache", "pmu", "tracepoint").Output()
	for _, name := range slices.Compact(slices.Sorted(strings.FieldsSeq(string(listed)))) {
		// The msr counters and perf's own timers can be read but not sampled.
		if _, common := commonEvent(name); !common && !strings.HasPrefix(name, "msr/") && !strings.HasSuffix(name, "_time") {
			names = append(names, name)
		}
	}
	return names, nil
}

// perf writes its stream to standard output and shares its streams with the
// program. It also puts its own folders first on the PATH, where the program
// would find another Python or Java. Two scripts keep ours and give them to the program.
const (
	aroundPerf    = `log=$1; shift; export STEPWATCH_PATH="$PATH"; exec "$@" 4>&1 5>&2 1>&3 2>"$log" 3>&-`
	restoreOutput = `exec 1>&4 2>&5 4>&- 5>&-; PATH=$STEPWATCH_PATH; unset STEPWATCH_PATH; `
	repeat        = `n=$1; shift; while [ "$n" -gt 1 ]; do (exec "$@") || exit; n=$((n-1)); done; exec "$@"`
)

// Command is the command line that runs a program some number of times, to be passed to Run.
// The first process in its stream is a shell that only starts the program.
func (p Plan) Command(scratch string, program []string, runs int) []string {
	if p.access.Perf == "" {
		return append([]string{"/bin/sh", "-c", repeat, "sh", strconv.Itoa(runs)}, program...)
	}
	return slices.Concat(
		p.perfRecord(scratch),
		[]string{"--", "/bin/sh", "-c", restoreOutput + repeat, "sh", strconv.Itoa(runs)},
		program,
	)
}

// Attach is the command line that watches a running process, to be passed to Run.
func (p Plan) Attach(scratch string, pid int) ([]string, error) {
	if p.access.Perf == "" {
		return nil, errors.New("attaching to a process needs perf; " + InstallPerf)
	}
	return append(p.perfRecord(scratch), "--pid", strconv.Itoa(pid)), nil
}

func (p Plan) perfRecord(scratch string) []string {
	args := []string{
		"/bin/sh", "-c", aroundPerf, "sh", filepath.Join(scratch, logName),
		p.access.Perf, "record", "--output=-", "--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--clockid=monotonic",
		"--event=" + p.Event, "--freq=" + strconv.Itoa(p.Frequency), "--mmap-pages=" + strconv.Itoa(p.ringPages()),
	}
	if !p.access.Kernel { // leaving out the kernel's samples is not enough: its call chains must go too
		args = append(args, "--all-user", "--user-callchains")
	}
	if p.CopyStack {
		return append(args, "--call-graph=dwarf,"+strconv.Itoa(stackCopy))
	}
	return append(args, "--call-graph=fp")
}
