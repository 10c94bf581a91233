package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/measure/egress"
)

// An untrusted fetch has a network of its own, with nothing on it. This very program starts
// there as the relay, and passes some ports of its loopback on to sockets that lead outside.
const (
	relayProgram = "/run/stepwatch/relay"
	relaySockets = "/run/stepwatch/sockets"
	proxyPort    = "47128"
)

// The relay is chosen here and not in main, so that it works in every program that makes a sandbox.
func init() {
	if len(os.Args) < 2 || os.Args[0] != relayProgram {
		return
	}
	err := relay(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "stepwatch:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// relay runs a command while it forwards each port for which there is a socket of that name.
func relay(command []string) error {
	sockets, err := os.ReadDir(relaySockets)
	if err != nil {
		return err
	}
	for _, socket := range sockets {
		listener, err := net.Listen("tcp", "127.0.0.1:"+socket.Name())
		if errors.Is(err, os.ErrPermission) {
			continue // a mirror on a port below 1024, which the proxy still reaches
		}
		if err != nil {
			return err
		}
		path := filepath.Join(relaySockets, socket.Name())
		go egress.Forward(context.Background(), listener, func() (net.Conn, error) { return net.Dial("unix", path) })
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// serveRelay answers on the relay's sockets until ctx ends, and returns the arguments that show them to a command.
func (s *Sandbox) serveRelay(ctx context.Context) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(s.scratch.sockets)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	listen := func(port string) (net.Listener, error) {
		// The folder's own path may be longer than a socket's can be.
		address := &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), port)}
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			listener.SetUnlinkOnClose(false)
		}
		return listener, err
	}

	proxy := &egress.Proxy{
		Mirrors:  append(mirrorsInEnvironment(), s.options.Mirrors...),
		Upstream: http.ProxyFromEnvironment, Log: s.options.Log,
	}
	listener, err := listen(proxyPort)
	if err != nil {
		return nil, err
	}
	go proxy.Serve(ctx, listener)
	// Go and others go to loopback directly, whatever proxy they are given.
	taken := []string{"", proxyPort}
	for _, mirror := range proxy.Mirrors {
		port := mirror.LoopbackPort()
		if slices.Contains(taken, port) {
			continue
		}
		taken = append(taken, port)
		listener, err := listen(port)
		if err != nil {
			return nil, err
		}
		go egress.Forward(ctx, listener, func() (net.Conn, error) { return proxy.Dial(ctx, "tcp", string(mirror)) })
	}
	mounts := []string{"--ro-bind", self, relayProgram, "--ro-bind", s.scratch.sockets, relaySockets}
	return append(mounts, proxyVariables()...), nil
}

// mirrorVariables point toolchains at the operator's mirrors.
var mirrorVariables = []string{"GOPROXY", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY"}

func mirrorsInEnvironment() []egress.Mirror {
	var mirrors []egress.Mirror
	for _, name := range mirrorVariables {
		for address := range strings.SplitSeq(strings.ReplaceAll(os.Getenv(name), "|", ","), ",") {
			if mirror, err := egress.ParseMirror(address); err == nil && strings.Contains(address, "://") {
				mirrors = append(mirrors, mirror)
			}
		}
	}
	return mirrors
}

func proxyVariables() []string {
	args := []string{"--unsetenv", "NO_PROXY", "--unsetenv", "no_proxy"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		args = append(args, "--setenv", name, "http://127.0.0.1:"+proxyPort)
	}
	// Java reads none of those, and Maven 3.9 heeds Java's own properties only when told to.
	const java = "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" + proxyPort +
		" -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" + proxyPort +
		" -Daether.connector.http.useSystemProperties=true"
	return append(args, "--setenv", "JAVA_TOOL_OPTIONS", java)
}
