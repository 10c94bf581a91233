package machine

import "syscall"

func identify() (cpu, kernel string) {
	cpu, _ = syscall.Sysctl("machdep.cpu.brand_string")
	kernel, _ = syscall.Sysctl("kern.osrelease")
	return cpu, kernel
}
