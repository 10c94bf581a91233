package process

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// leaveHome moves the calling thread, which must be locked, to another core.
func leaveHome(t *testing.T) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	away := allowed
	if away.Clear(homeCore()); away.Count() > 0 && (unix.SchedSetaffinity(0, &away) != nil || unix.SchedSetaffinity(0, &allowed) != nil) {
		t.Fatal("the thread could not be moved")
	}
}

func TestCommandsStartFromTheHomeCore(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	atHome := 0
	for range 20 {
		leaveHome(t)
		if goHome(); currentCore() == homeCore() {
			atHome++
		}
	}
	if atHome <= 10 { // the scheduler may move it on at any time
		t.Errorf("at home %d times of 20", atHome)
	}
}

func TestACommandMayUseEveryCore(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const line = `while read -r name cores; do [ "$name" != Cpus_allowed: ] || echo "$cores"; done </proc/self/status`
	want, err := exec.Command(shellProgram, "-c", line).Output()
	if err != nil || len(want) == 0 {
		t.Fatal(err)
	}
	for _, gated := range []bool{false, true} {
		leaveHome(t)
		var got bytes.Buffer
		cmd := Shell(line)
		cmd.Stdout = &got
		if _, err := Run(t.Context(), cmd, Options{ExactRSS: gated}); err != nil || got.String() != string(want) {
			t.Errorf("gated %v: cores %q, want %q: %v", gated, &got, want, err)
		}
	}
}
