//go:build unix

package forgetest

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// unprivileged makes a command run as nobody if this process is root, which Gitea refuses to be.
func unprivileged(cmd *exec.Cmd, owned ...string) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	for _, path := range owned {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

// kill ends a command with the git processes that it started.
func kill(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
