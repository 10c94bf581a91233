//go:build !darwin

package machine

import (
	"cmp"
	"io"
	"os"
	"strings"
)

func identify() (cpu, kernel string) {
	var first []byte
	if file, err := os.Open("/proc/cpuinfo"); err == nil {
		first, _ = io.ReadAll(io.LimitReader(file, 4096)) // the whole of it is slow to make on many cores
		_ = file.Close()
	}
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	// Windows names the processor in the environment.
	return cmp.Or(modelIn(string(first)), os.Getenv("PROCESSOR_IDENTIFIER")), strings.TrimSpace(string(release))
}
