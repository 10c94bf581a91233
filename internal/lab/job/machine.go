package job

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// Machine describes where a job ran.
type Machine struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	CPU    string `json:"cpu,omitempty"`
	Cores  int    `json:"cores"`
	Kernel string `json:"kernel,omitempty"`
	Host   string `json:"host,omitempty"`
}

// ThisMachine describes the machine that it is called on.
func ThisMachine() Machine {
	host, _ := os.Hostname()
	return Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Host: host}
}

// String is "linux/arm64, Neoverse-N1, 16 cores".
func (m Machine) String() string {
	return strings.Replace(fmt.Sprintf("%s/%s, %s, %d cores", m.OS, m.Arch, m.CPU, m.Cores), ", ,", ",", 1)
}
