package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

// The test binary doubles as stepwatch, so that these tests drive a real process without a second build.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		main()
	}
	os.Exit(m.Run())
}

// command prepares stepwatch in dir, without the variables of whatever CI runs the tests.
func command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Dir = dir
	for _, variable := range os.Environ() {
		family, _, _ := strings.Cut(strings.Replace(variable, "=", "_", 1), "_")
		switch family {
		case "CI", "GITHUB", "GITLAB", "GITEA", "FORGEJO", "STEPWATCH":
		default:
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

// finish runs a prepared command to its end.
func finish(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// expect runs stepwatch in dir and insists on an exit status.
func expect(t testing.TB, status int, dir string, args ...string) outcome {
	t.Helper()
	got := finish(t, command(t, dir, args...))
	if got.status != status {
		t.Fatalf("stepwatch %q: exit status %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got
}

// decode insists that a command printed one JSON document and nothing else.
func decode[T any](t testing.TB, got outcome) T {
	t.Helper()
	var document T
	if err := json.Unmarshal([]byte(got.stdout), &document); err != nil {
		t.Fatalf("standard output is not one JSON document: %v\n%s", err, got.stdout)
	}
	return document
}

var mentions = testenv.Mentions
