//go:build !linux

package sandbox

// New refuses before it asks for any of these.

func machineMemory() int64    { return 0 }
func sharedMemory() int64     { return 0 }
func ownProcessLimit() int    { return 0 }
func freeSpace(string) volume { return volume{} }
