//go:build !unix

package forgetest

import "os/exec"

func unprivileged(*exec.Cmd, ...string) error { return nil }

func kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }
