package measure

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
)

// Command prepares one process that runs a benchmark, or all if the name is empty, with further arguments for
// the harness. A driver keeps it running for about so long. Wrap must be applied before it starts.
func (b *Built) Command(ctx context.Context, benchmark string, length time.Duration, args ...string) (*exec.Cmd, error) {
	switch {
	case b.workload.Command != "":
		return b.wholeCommand(args), nil
	case b.driver == nil && benchmark == "":
		return b.suiteCommand(nil, args), b.clearOutput()
	case b.driver == nil:
		return b.suiteCommand(named([]string{benchmark}), args), b.clearOutput()
	}
	command, err := b.sustain(ctx, benchmark, length)
	if err != nil {
		return nil, err
	}
	cmd := b.cmdOf(command)
	cmd.Args = append(cmd.Args, args...)
	return cmd, nil
}

func (b *Built) sustain(ctx context.Context, benchmark string, length time.Duration) (harness.Command, error) {
	if sustainer, can := b.driver.(harness.Sustainer); can {
		return sustainer.Sustain(benchmark, length)
	}
	if b.surveyed == nil {
		x := &experiment{sides: [2]*Built{b, b}, budget: SuiteBudget}
		if err := x.surveyAlone(ctx); err != nil {
			return harness.Command{}, err
		}
	}
	for _, c := range b.surveyed {
		if c.Err == nil && (benchmark == c.Name || benchmark != "" && benchmark == c.ID) {
			return b.driver.Command(c, iterationsIn(length, c))
		}
	}
	return harness.Command{}, fmt.Errorf("%s has no benchmark %q; 'stepwatch compare --list' shows the names", b.Label, benchmark)
}

func iterationsIn(length time.Duration, c harness.Case) int {
	for _, result := range c.Results {
		if result.Metric == bench.MetricTime && result.Value > 0 {
			return int(math.Ceil(float64(length) / result.Value))
		}
	}
	return c.Iterations * int(length/harness.SliceTime)
}
