// Package sandbox runs builds and benchmarks in bubblewrap. A command sees the
// system's programs and the installed toolchains, and little else. Every path is
// the same inside as outside, so that a profiler can resolve symbols from outside.
package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Limits bound what the commands in one sandbox use together. Zero means the default.
type Limits struct {
	// Memory is in bytes. The default is four fifths of the machine's.
	Memory int64
	// Processes counts threads too.
	Processes int
	// FileSize is the most that one file may hold, in bytes.
	FileSize int64
}

// The default limits.
const (
	DefaultProcesses = 4096
	DefaultFileSize  = 8 << 30
)

// Options say what a sandbox holds beyond the system and its toolchains.
type Options struct {
	// Home is the commands' home folder, where toolchains keep their caches, and Temp is their /tmp.
	Home, Temp string
	// Readable are further folders.
	Readable []string
	// Hidden are files and folders to cover even if they lie in a visible folder.
	Hidden []string
	// Env holds variables for every command, and PassEnv names further ones to pass on.
	Env     map[string]string
	PassEnv []string
	// SharedModules lets Go take modules from this user's own module cache, which may hold private code.
	SharedModules bool
	Limits        Limits
}

// Sandbox confines commands.
type Sandbox struct {
	program string
	options Options
	mounts  []string
	env     []string
}

var probe = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox needs Linux")
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bubblewrap (bwrap) is not installed")
	}
	args := slices.Concat(isolation, systemMounts(), []string{"--", "/bin/sh", "-c", ":"})
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("bubblewrap does not work here (%w): %s", err, bytes.TrimSpace(output))
	}
	return program, nil
})

var isolation = []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"}

// Available returns nil if this machine has a working sandbox, and else the reason.
func Available() error {
	_, err := probe()
	return err
}

// New prepares a sandbox, and makes its writable folders.
func New(options Options) (*Sandbox, error) {
	program, err := probe()
	if err != nil {
		return nil, err
	}
	limits := &options.Limits
	limits.Memory = cmp.Or(limits.Memory, machineMemory()/5*4)
	limits.Processes = cmp.Or(limits.Processes, DefaultProcesses)
	limits.FileSize = cmp.Or(limits.FileSize, DefaultFileSize)
	writable := []string{options.Home, options.Temp}
	for _, dir := range writable {
		if !filepath.IsAbs(dir) {
			return nil, fmt.Errorf("the sandbox's folder %q is not an absolute path", dir)
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}

	tools := findToolchains(options.SharedModules)
	readable := append(tools.paths, options.Readable...)
	// Shared memory goes to disk too: a tmpfs would hold memory that no process is charged for.
	mounts := append(systemMounts(), "--bind", options.Temp, "/tmp", "--bind", options.Temp, "/dev/shm")
	mounts = append(mounts, bind("--ro-bind-try", readable)...)
	mounts = append(mounts, cover(options.Hidden, append(readable, systemFolders...))...)
	mounts = append(mounts, bind("--bind", writable)...)
	for name, value := range options.Env {
		mounts = append(mounts, "--setenv", name, value)
	}
	return &Sandbox{program, options, mounts, environment(options, tools)}, nil
}

// Access is what one command may do beyond the others in its sandbox.
type Access struct {
	// Checkout is the folder that it may write, and Readable are further ones to see.
	Checkout string
	Readable []string
	// Network is for the step that fetches dependencies.
	Network bool
}

// Wrap rewrites a command that has not started, so that it runs in the sandbox. Of
// its environment it keeps only what differs from this process's own.
func (s *Sandbox) Wrap(cmd *exec.Cmd, access Access) error {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{s.program}, isolation, s.mounts, bind("--ro-bind-try", access.Readable))
	if access.Checkout != "" {
		args = append(args, "--bind", access.Checkout, access.Checkout)
	}
	if access.Network {
		args = append(args, "--share-net")
	}
	args = append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", dir)
	// The command's own variables are set by bubblewrap and not for it, since it starts outside.
	inherited := os.Environ()
	for _, variable := range cmd.Env {
		if name, value, ok := strings.Cut(variable, "="); ok && !slices.Contains(inherited, variable) {
			args = append(args, "--setenv", name, value)
		}
	}
	cmd.Args = slices.Concat(args, []string{"--"}, s.hardLimits(), []string{cmd.Path}, cmd.Args[1:])
	cmd.Path, cmd.Env = s.program, s.env
	return nil
}

// hardLimits has the kernel stop what grows faster than Watch looks.
func (s *Sandbox) hardLimits() []string {
	const prlimit = "/usr/bin/prlimit"
	if _, err := os.Stat(prlimit); err != nil {
		return nil
	}
	limits := s.options.Limits
	return []string{
		prlimit, "--core=0", "--fsize=" + strconv.FormatInt(limits.FileSize, 10),
		"--nproc=" + strconv.Itoa(min(2*limits.Processes, ownProcessLimit())), "--",
	}
}
