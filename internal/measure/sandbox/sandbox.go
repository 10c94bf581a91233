// Package sandbox runs builds and benchmarks in bubblewrap. A command sees the
// system's programs and the installed toolchains, and little else. Every path is
// the same inside as outside, so that a profiler can resolve symbols from outside.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stepwatch/internal/measure/egress"
)

// Limits bound what the commands in one sandbox use together. Zero means the default.
type Limits struct {
	// Memory is in bytes. The default is four fifths of the machine's.
	Memory int64
	// Processes counts threads too.
	Processes int
	// FileSize is the most that one file may hold, in bytes.
	FileSize int64
	// Disk is how many bytes they may add to the volume of Scratch. The default is half of what is free.
	Disk int64
}

// The default limits.
const (
	DefaultProcesses = 4096
	DefaultFileSize  = 8 << 30
)

// Options say what a sandbox holds beyond the system and its toolchains.
type Options struct {
	// Home is the commands' home folder, where toolchains keep their caches.
	Home string
	// Layer, if set, takes all that they write to Home, which stays as it is. Where the
	// machine has no overlays, or has private Go modules, they see only Layer there.
	Layer string
	// Scratch is a folder on the same volume, in which the sandbox keeps its /tmp until it is closed.
	Scratch string
	// Readable are further folders.
	Readable []string
	// Hidden are files and folders to cover even if they lie in a visible folder.
	Hidden []string
	// Env holds variables for every command, and PassEnv names further ones to pass on.
	Env     map[string]string
	PassEnv []string
	// Trusted commands may fetch from the machine's whole network, and from this user's own Go module
	// cache, which may hold private code. Others may fetch from the public web and from Mirrors.
	Trusted bool
	Mirrors []egress.Mirror
	Limits  Limits
	// Log is told what could not be fetched.
	Log io.Writer
}

// Sandbox confines commands. It must be closed.
type Sandbox struct {
	program string
	options Options
	mounts  []string
	env     []string
	scratch *scratch
	// overlays says that Layer lies over Home.
	overlays    bool
	freeAtStart volume
	// relay starts to serve an untrusted fetch when first called, and stop ends that.
	relay func() ([]string, error)
	stop  context.CancelFunc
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
	for _, dir := range []string{options.Home, options.Scratch, cmp.Or(options.Layer, options.Home)} {
		if !filepath.IsAbs(dir) {
			return nil, fmt.Errorf("the sandbox's folder %q is not an absolute path", dir)
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	scratch, err := newScratch(options.Scratch)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{program: program, options: options, scratch: scratch, freeAtStart: freeSpace(scratch.dir)}
	s.options.Log = cmp.Or(options.Log, io.Discard)
	limits := &s.options.Limits
	limits.Memory = cmp.Or(limits.Memory, machineMemory()/5*4)
	limits.Processes = cmp.Or(limits.Processes, DefaultProcesses)
	limits.FileSize = cmp.Or(limits.FileSize, DefaultFileSize)
	limits.Disk = cmp.Or(limits.Disk, s.freeAtStart.bytes/2)

	tools := findToolchains(options.Trusted)
	s.mounts, s.env = s.commonMounts(tools), environment(options, tools)
	s.overlays = options.Layer != "" && !hasPrivateModules() && s.overlaysWork()
	serving, stop := context.WithCancel(context.Background())
	s.relay, s.stop = sync.OnceValues(func() ([]string, error) { return s.serveRelay(serving) }), stop
	return s, nil
}

func (s *Sandbox) commonMounts(tools *toolchains) []string {
	readable, temp := append(tools.paths, s.options.Readable...), s.scratch.temp
	// /dev/shm goes to disk too, so that what a command leaves there takes no memory.
	mounts := append(systemMounts(), "--bind", temp, "/tmp", "--bind", temp, "/dev/shm")
	mounts = append(mounts, bind("--ro-bind-try", readable)...)
	mounts = append(mounts, cover(s.options.Hidden, append(readable, systemFolders...))...)
	for name, value := range s.options.Env {
		mounts = append(mounts, "--setenv", name, value)
	}
	return mounts
}

// Close removes the commands' /tmp, and ends their connections.
func (s *Sandbox) Close() error {
	s.stop()
	return s.scratch.remove()
}

// Access is what one command may do beyond the others in its sandbox.
type Access struct {
	// Checkout is the folder that it may write, and Readable are further ones to see.
	Checkout string
	Readable []string
	// Network is for the step that fetches dependencies.
	Network bool
	// Builds marks that step and the others that fill the caches in the home folder.
	Builds bool
}

// Wrap rewrites a command that has not started, so that it runs in the sandbox. Of
// its environment it keeps only what differs from this process's own.
func (s *Sandbox) Wrap(cmd *exec.Cmd, access Access) error {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return err
	}
	if err := s.checkDisk(); err != nil { // a short command can pass the limit between two looks
		return err
	}
	home, err := s.homeMount()
	if err != nil {
		return err
	}
	args := slices.Concat([]string{s.program}, isolation, s.mounts, home, bind("--ro-bind-try", access.Readable))
	if access.Checkout != "" {
		args = append(args, "--bind", access.Checkout, access.Checkout)
	}
	// The command's own variables are set by bubblewrap and not for it, since it starts outside.
	inherited := os.Environ()
	for _, variable := range cmd.Env {
		if name, value, ok := strings.Cut(variable, "="); ok && !slices.Contains(inherited, variable) {
			args = append(args, "--setenv", name, value)
		}
	}
	command := slices.Concat(s.hardLimits(), []string{cmd.Path}, cmd.Args[1:])
	switch {
	case access.Network && s.options.Trusted:
		args = append(args, "--share-net")
	case access.Network:
		relay, err := s.relay()
		if err != nil {
			return fmt.Errorf("opening the sandbox's way to the network: %w", err)
		}
		args, command = append(args, relay...), slices.Insert(command, 0, relayProgram)
	}
	args = append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", dir, "--")
	cmd.Args = slices.Concat(s.inTurn(access), args, command)
	cmd.Path, cmd.Env = cmd.Args[0], s.env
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
