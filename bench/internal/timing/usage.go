package timing

import (
	"context"
	"fmt"
	"os/exec"

	"stepwatch/internal/measure/process"
)

// Usage runs a command, and words its time, its CPU time and its peak memory.
func Usage(ctx context.Context, command *exec.Cmd) (string, error) {
	var messages process.Tail
	command.Stderr = &messages
	usage, err := process.Run(ctx, command, process.Options{ExactRSS: true})
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", command.Args, err, messages.String())
	}
	return fmt.Sprintf("%s, %s of CPU, %d MB", Show(usage.Wall), Show(usage.CPU), usage.MaxRSS/1e6), nil
}
