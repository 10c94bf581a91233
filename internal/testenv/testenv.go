// Package testenv finds what a test needs beyond Go and git. A test skips
// where that is missing, or fails if STEPWATCH_TEST_ALL is set, as it is in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Lacks ends a test that cannot run on this machine, giving the reason.
func Lacks(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("STEPWATCH_TEST_ALL") != "" {
		t.Fatal("STEPWATCH_TEST_ALL is set, but " + reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, name+" is not installed")
	}
	return path
}

// Root is the project's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of an outside test file in the folder "shared" beside the project.
// Those files are not part of a clone, so the test skips where their folder is absent, in CI too.
func Shared(t testing.TB, name string) string {
	t.Helper()
	shared := filepath.Join(Root(), "..", "shared")
	top, _, _ := strings.Cut(name, "/")
	if _, err := os.Stat(filepath.Join(shared, top)); err != nil {
		t.Skip("there is no ../shared/" + top)
	}
	path := filepath.Join(shared, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Lacks(t, "../shared/"+name+" is missing")
	}
	return path
}
