package sandbox

import (
	"math"

	"golang.org/x/sys/unix"
)

func machineMemory() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxInt64
	}
	return int64(info.Totalram) * int64(info.Unit)
}

func ownProcessLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Max, math.MaxInt32))
}

// sharedMemory is all that the machine holds in memfds, tmpfs, System V segments and shared anonymous mappings.
func sharedMemory() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return int64(info.Sharedram) * int64(info.Unit)
}

func freeSpace(dir string) volume {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return volume{}
	}
	return volume{bytes: int64(info.Bavail) * int64(info.Bsize), files: int64(info.Ffree)}
}
