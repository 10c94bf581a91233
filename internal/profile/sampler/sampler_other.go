//go:build !linux

package sampler

import (
	"fmt"
	"io"
	"os/exec"
)

var errNotLinux = fmt.Errorf("%w outside Linux; here stepwatch profiles Go benchmarks, and opens pprof, JFR and "+
	"folded files", ErrUnavailable)

func try(event, bool) error { return errNotLinux }

func highestFrequency() int { return DefaultFrequency }

func (Plan) ringPages() int { return 0 }

// Run is never reached here, since no plan can be made.
func (Plan) Run(*exec.Cmd, string, io.Writer, func(io.Reader) error) (failure, err error) {
	return nil, errNotLinux
}

// Now is of no use here, since there are no samples.
func Now() uint64 { return 0 }
