//go:build !unix

package database

import "os/exec"

// Unprivileged leaves a command as it is where there is no root.
func Unprivileged(command *exec.Cmd) *exec.Cmd { return command }

func giveAway(string) error { return nil }
