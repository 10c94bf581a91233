//go:build !linux

package process

import "time"

// Cores is empty, since only Linux holds a command to one.
func Cores() []int { return nil }

func queuedAtExit(int) time.Duration { return 0 }
