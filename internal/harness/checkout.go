package harness

import (
	"context"
	"io"
	"time"

	"stepwatch/internal/config"
)

// Checkout is one side's worktree.
type Checkout struct {
	// Root is the worktree, Dir is the suite's folder, and Scratch is a folder within Root for the driver's files.
	Root, Dir, Scratch string
	Suite              config.Suite
	// Chosen are the cases that the user named, by their full names or the harness's own. None means all.
	Chosen []string
	// Confined says that only a fetch has a network.
	Confined bool
	Runner
}

// Runner starts every command of the measured project, so that all are confined and ended alike.
// A command's failure carries the end of what it printed.
type Runner interface {
	Run(ctx context.Context, command Command) (Output, error)
	// Start gives a process that answers requests. It reads them from descriptor 3 and replies on descriptor 4,
	// which leaves standard output to the benchmarks. Closing it, or the end of ctx, ends the process.
	Start(ctx context.Context, command Command) (io.ReadWriteCloser, error)
}

// Step says what a command is for.
type Step string

// The steps, in order. On a worker, only a fetch has a network.
const (
	StepFetch Step = "fetch"
	StepBuild Step = "build"
	StepRun   Step = "run"
)

// Core is one more than the number of the core that a command is held to.
type Core int

// AllCores leaves a command free.
const AllCores Core = 0

// Command is a program with its arguments, or else a line for the shell.
type Command struct {
	Step Step
	Args []string
	Line string
	// Dir is the suite's folder by default, and Env adds to the suite's variables.
	Dir  string
	Env  []string
	Core Core
	// Rotate runs a recent copy of the program, made beside it. Each file has a speed of its own, which
	// depends on where its pages lie in memory.
	Rotate bool
}

// Output is what a command printed and used. A command that failed has one too.
type Output struct {
	Stdout, Stderr []byte
	Wall, CPU      time.Duration
	// Queued is how long its first thread waited for a core, where the system tells.
	Queued time.Duration
	// Switches counts the times that it blocked, where the system tells.
	Switches int64
}
