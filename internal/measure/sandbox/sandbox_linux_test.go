package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/measure/egress"
	"stepwatch/internal/testenv"
)

func open(t *testing.T, options Options) *Sandbox {
	t.Helper()
	if err := Available(); err != nil {
		testenv.Lacks(t, err.Error())
	}
	options.Home, options.Scratch = cmp.Or(options.Home, t.TempDir()), cmp.Or(options.Scratch, t.TempDir())
	box, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = box.Close() })
	return box
}

func shell(ctx context.Context, t *testing.T, box *Sandbox, access Access, script string, env ...string) (string, error) {
	t.Helper()
	if access.Checkout == "" {
		access.Checkout = t.TempDir()
	}
	cmd := exec.CommandContext(ctx, testenv.Program(t, "bash"), "-c", script)
	cmd.Dir, cmd.Env = access.Checkout, append(os.Environ(), env...)
	if err := box.Wrap(cmd, access); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShowsToolchainsAndHidesTheRestOfHome(t *testing.T) {
	home, exposed, checkout := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, ".cargo", "bin")+":"+home+":"+os.Getenv("PATH"))
	t.Setenv("RUSTUP_HOME", "")
	tool := write(t, filepath.Join(home, ".cargo", "bin", "tool"), "x")
	rustup := write(t, filepath.Join(home, ".rustup", "settings.toml"), "x")
	box := open(t, Options{Readable: []string{exposed}, Hidden: []string{write(t, filepath.Join(exposed, "lab.db"), "x")}})
	for script, want := range map[string]bool{
		"grep x " + tool:   true,
		"grep x " + rustup: true,
		"grep x " + write(t, filepath.Join(exposed, "data"), "x"):                    true,
		"echo >built && echo >~/cache && echo >/tmp/scratch":                         true,
		"grep x " + write(t, filepath.Join(home, ".cargo", "credentials.toml"), "x"): false,
		"grep x " + write(t, filepath.Join(home, "notes"), "x"):                      false,
		"grep x " + filepath.Join(exposed, "lab.db"):                                 false,
		"echo >" + tool: false,
		fmt.Sprintf("test -e /proc/%d", os.Getpid()): false,
	} {
		if output, err := shell(t.Context(), t, box, Access{Checkout: checkout}, script); (err == nil) != want {
			t.Errorf("%s: %v, want success %v\n%s", script, err, want, output)
		}
	}
}

func TestInstalledToolchainsStart(t *testing.T) {
	box := open(t, Options{})
	for _, script := range []string{"go list fmt", "cargo --version", "mvn --version", "cmake --version", "python3 -c 'import json'", "node --version"} {
		program, _, _ := strings.Cut(script, " ")
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, program)
			if output, err := shell(t.Context(), t, box, Access{}, script); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestEnvironmentIsClean(t *testing.T) {
	t.Setenv("STEPWATCH_DB", "private")
	t.Setenv("HTTPS_PROXY", "http://user:private@127.0.0.1:1")
	t.Setenv("LICENCE_SERVER", "passed")
	output, err := shell(t.Context(), t, open(t, Options{PassEnv: []string{"LICENCE_SERVER"}}), Access{},
		"env; tr '\\0' '\\n' </proc/1/environ; true", "SUITE_OPTION=given")
	if err != nil || strings.Contains(output, "private") || !strings.Contains(output, "=passed") || !strings.Contains(output, "=given") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestOnlyFetchingHasTheNetwork(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	box := open(t, Options{Trusted: true})
	script := fmt.Sprintf(": >/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	for _, network := range []bool{true, false} {
		if output, err := shell(t.Context(), t, box, Access{Network: network}, script); (err == nil) != network {
			t.Errorf("network %v: %v\n%s", network, err, output)
		}
	}
}

func TestAnUntrustedFetchReachesOnlyMirrors(t *testing.T) {
	testenv.Program(t, "curl")
	start := func(content string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, content)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	named, inVariable, private := start("reached"), start("reached"), start("reached")
	t.Setenv("GOPROXY", inVariable+",direct")
	box := open(t, Options{Mirrors: []egress.Mirror{testenv.Must(egress.ParseMirror(named))}})
	for address, want := range map[string]bool{named: true, inVariable: true, private: false} {
		for _, curl := range []string{"curl -f ", "curl -f --proxytunnel ", "curl -f --noproxy '*' "} {
			output, err := shell(t.Context(), t, box, Access{Network: true}, curl+address)
			if strings.Contains(output, "reached") != want || (err == nil) != want {
				t.Errorf("%s%s: %v, want success %v\n%s", curl, address, err, want, output)
			}
		}
	}
	if _, err := shell(t.Context(), t, box, Access{}, "curl -f "+named); err == nil {
		t.Error("a build reached the mirror")
	}
}

func TestALayerTakesAllThatIsWrittenToHome(t *testing.T) {
	home, layer := t.TempDir(), t.TempDir()
	cache := write(t, filepath.Join(home, "cache"), "trusted ")
	box := open(t, Options{Home: home, Layer: layer})
	output, err := shell(t.Context(), t, box, Access{Builds: true}, "printf own >>~/cache; cat ~/cache")
	want := map[bool]string{true: "trusted own", false: "own"}[box.overlays]
	t.Log("overlays work:", box.overlays)
	if below := string(testenv.Must(os.ReadFile(cache))); err != nil || output != want || below != "trusted " {
		t.Errorf("%v: the command saw %q, and left %q below", err, output, below)
	}
}

func TestALayerShowsNothingBelowItWhereModulesMayBePrivate(t *testing.T) {
	t.Setenv("GONOSUMDB", "example.test/private")
	home := t.TempDir()
	module := write(t, filepath.Join(home, "module"), "private")
	box := open(t, Options{Home: home, Layer: t.TempDir()})
	if output, err := shell(t.Context(), t, box, Access{}, "touch ~/own && test ! -e "+module); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestNothingStaysOfAClosedOrAbandonedSandbox(t *testing.T) {
	scratch := t.TempDir()
	const locked = "mkdir -p /tmp/a/b; touch /tmp/a/b/c; chmod 0 /tmp/a/b; chmod 500 /tmp/a /tmp"
	abandoned := open(t, Options{Scratch: scratch})
	testenv.Must(shell(t.Context(), t, abandoned, Access{}, locked))
	_ = abandoned.scratch.lock.Close() // as when its process is killed
	closed := open(t, Options{Scratch: scratch})
	testenv.Must(shell(t.Context(), t, closed, Access{}, locked))
	err := closed.Close()
	if left, _ := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("%v: %v is left", err, left)
	}
}

func TestLimitsEndTheCommand(t *testing.T) {
	for want, test := range map[string]struct {
		limits Limits
		script string
	}{
		"memory": {Limits{Memory: 8 << 20}, `printf -v held '%16000000s' x; sleep 60; echo ${#held}`},
		"of memory": {Limits{Memory: 64 << 20}, `python3 -c "import os, time
held = os.memfd_create('held')
for _ in range(200): os.write(held, bytes(1 << 20))
time.sleep(60)"`},
		"disk":      {Limits{Disk: 8 << 20}, `exec 3>held; rm held; while head -c 50000000 /dev/zero >&3; do sleep 1; done`},
		"processes": {Limits{Processes: 10}, `for i in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep 60 & done; wait`},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, "python3")
			box := open(t, Options{Limits: test.limits})
			ctx, stop := box.Watch(t.Context())
			defer stop()
			output, err := shell(ctx, t, box, Access{}, test.script)
			if err == nil || !strings.Contains(fmt.Sprint(context.Cause(ctx)), want) {
				t.Errorf("ended with %v, cause %v\n%s", err, context.Cause(ctx), output)
			}
		})
	}
}

func TestFilesHaveALimit(t *testing.T) {
	testenv.Program(t, "prlimit")
	box := open(t, Options{Limits: Limits{FileSize: 1000}})
	if output, _ := shell(t.Context(), t, box, Access{}, "head -c 5000 /dev/zero >big; wc -c <big"); !strings.HasSuffix(output, "1000\n") {
		t.Errorf("got %q, want a file of 1000 bytes", output)
	}
}

func TestSharedModulesComeBeforeGosOwnProxyAndNoPasswordIsPassed(t *testing.T) {
	for given, wantsIt := range map[string]bool{"http://mirror.invalid": true, "http://user:password@mirror.invalid": false, "": false} {
		t.Setenv("GOPROXY", given)
		env := environment(Options{Home: os.DevNull}, &toolchains{modules: "/modules"})
		rest, shared := strings.CutPrefix(env[len(env)-1], "GOPROXY=file:///modules,")
		if !shared || rest == "" || strings.Contains(strings.Join(env, " "), "mirror.invalid") != wantsIt {
			t.Errorf("with GOPROXY=%s: %q", given, env)
		}
	}
}
