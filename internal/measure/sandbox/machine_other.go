//go:build !linux

package sandbox

// New refuses before it asks for either.

func machineMemory() int64 { return 0 }
func ownProcessLimit() int { return 0 }
