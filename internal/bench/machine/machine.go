// Package machine describes the computer that a measurement is made on.
package machine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"

	"stepwatch/internal/bench"
)

// Machine is a computer. CPU, Kernel and Host are empty where the system does not tell.
type Machine struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	CPU    string `json:"cpu,omitempty"`
	Cores  int    `json:"cores"`
	Kernel string `json:"kernel,omitempty"`
	Host   string `json:"host,omitempty"`
}

var this = sync.OnceValue(func() Machine {
	m := Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
	m.Host, _ = os.Hostname()
	m.CPU, m.Kernel = identify()
	return m
})

// This describes the machine that the program runs on.
func This() Machine { return this() }

// String is "linux/amd64, AMD EPYC 7763, 16 cores".
func (m Machine) String() string {
	return fmt.Sprintf("%s/%s, %s, %d cores", m.OS, m.Arch, cmp.Or(m.CPU, "unknown CPU"), m.Cores)
}

// Context is the machine as the context of a run.
func (m Machine) Context() bench.Context {
	context := bench.Context{bench.ContextCPU: m.CPU, bench.ContextHost: m.Host, bench.ContextKernel: m.Kernel}
	maps.DeleteFunc(context, func(_, value string) bool { return value == "" })
	return context
}

// modelIn reads Linux's /proc/cpuinfo, where an Arm processor has numbers and no name.
func modelIn(cpuinfo string) string {
	fields := map[string]string{}
	for line := range strings.Lines(cpuinfo) {
		name, value, _ := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		fields[name] = cmp.Or(fields[name], strings.TrimSpace(value))
	}
	if fields["CPU part"] != "" {
		return fmt.Sprintf("Arm implementer %s part %s", fields["CPU implementer"], fields["CPU part"])
	}
	return cmp.Or(fields["model name"], fields["cpu"], fields["uarch"])
}
