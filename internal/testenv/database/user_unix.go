//go:build unix

package database

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user and group without rights.
const nobody = 65534

// Unprivileged makes a command run without root's rights, which PostgreSQL refuses and permissions do not bind.
func Unprivileged(command *exec.Cmd) *exec.Cmd {
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func giveAway(dir string) error {
	if os.Getuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}
