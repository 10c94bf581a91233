package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"stepwatch/internal/testenv"
)

func TestASmallCommandDoesNotInheritOurPeak(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 64<<20)
	small, err := Run(t.Context(), exec.Command("true"), Options{ExactRSS: true})
	if err != nil || small.MaxRSS == 0 || small.MaxRSS > 4<<20 {
		t.Errorf("true: %+v, %v", small, err)
	}
	if masked, _ := Run(t.Context(), exec.Command("true"), Options{}); masked.MaxRSS != 0 {
		t.Errorf("a peak that may be ours was reported: %d", masked.MaxRSS)
	}
	large, err := Run(t.Context(), Shell("dd if=/dev/zero bs=20M count=1; :"), Options{ExactRSS: true})
	if err != nil || large.MaxRSS < 20<<20 || large.MaxRSS > 30<<20 {
		t.Errorf("a child with 20 MiB: %+v, %v", large, err)
	}
	runtime.KeepAlive(ballast)
}

func TestBothWaysOfStartingPassArgumentsOutputAndStatus(t *testing.T) {
	for _, options := range []Options{{}, {ExactRSS: true}} {
		var output Tail
		cmd := exec.Command("sh", "-c", `printf '%s|' "$@" "$X"; [ -e /proc/$$/fd/3 ] && echo leaked; exit 3`, "sh", "a b", "$HOME", "")
		cmd.Stdout, cmd.Env = &output, []string{"X=1"}
		_, err := Run(t.Context(), cmd, options)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || output.String() != "a b|$HOME||1|" {
			t.Errorf("%+v: %q, %v", options, output.String(), err)
		}
	}
}

func awaitEnd(t *testing.T, pids ...string) {
	t.Helper()
	for _, pid := range pids {
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
			if status, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || bytes.Contains(status, []byte(") Z ")) {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("still running: %s", status)
			}
		}
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	testenv.Program(t, "setsid")
	for _, options := range []Options{{}, {ExactRSS: true}} {
		ctx, cancel := context.WithCancel(t.Context())
		reader, writer, _ := os.Pipe()
		cmd := Shell(`sleep 600 & export first=$!; setsid sh -c 'echo $first $$; exec sleep 600' & wait`)
		cmd.Stdout = writer
		var pids string
		go func() {
			pids, _ = bufio.NewReader(reader).ReadString('\n')
			cancel()
		}()
		if _, err := Run(ctx, cmd, options); !errors.Is(err, context.Canceled) || len(strings.Fields(pids)) != 2 {
			t.Fatal(pids, err)
		}
		awaitEnd(t, strings.Fields(pids)...)
	}
}

func TestLeftoversEndWithTheCommandAndDaemonsWithTheProgram(t *testing.T) {
	testenv.Program(t, "setsid")
	end := AdoptOrphans()
	var output Tail
	cmd := Shell(`sleep 600 & echo $!; echo $(setsid sh -c 'echo $$; exec sleep 600 >/dev/null' &)`)
	cmd.Stdout = &output
	if _, err := Run(t.Context(), cmd, Options{}); err != nil {
		t.Fatal(err)
	}
	pids := strings.Fields(output.String())
	awaitEnd(t, pids[0])
	end()
	awaitEnd(t, pids[1])
}

func TestACounterCoversTheCommandsChildren(t *testing.T) {
	defer func(hardware unix.PerfEventAttr) { counted = hardware }(counted)
	counted = unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_PAGE_FAULTS}
	if !CountsInstructions() {
		testenv.Lacks(t, "perf_event_open is not allowed")
	}
	var counts []int64
	for _, line := range []string{":", strings.Repeat("env true; ", 10) + ":"} {
		usage, err := Run(t.Context(), Shell(line), Options{Instructions: true})
		if err != nil {
			t.Fatal(err)
		}
		counts = append(counts, usage.Instructions)
	}
	if counts[0] == 0 || counts[1] < 8*counts[0] {
		t.Error(counts)
	}
}

func TestDirectTakesOnlyWhatAShellWouldLeaveAlone(t *testing.T) {
	for line, want := range map[string][]string{
		`echo  a 'b $c' "d 'e'" f""g '' --h=i`: {"echo", "a", "b $c", "d 'e'", "fg", "", "--h=i"},
		`echo "$HOME"`:                         nil, `echo a\ b`: nil, `echo *`: nil, `echo a >b`: nil, `echo 'a`: nil, `A=1 env`: nil, `exit 1`: nil, `echo ~`: nil, ``: nil,
	} {
		if cmd := Direct(line, "/"); (cmd == nil) != (want == nil) || cmd != nil && !slices.Equal(cmd.Args, want) {
			t.Errorf("%s: %v", line, cmd)
		}
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	var tail Tail
	for i := range 100_000 {
		_, _ = fmt.Fprintln(&tail, i)
	}
	if got := tail.String(); len(got) > tailBytes || !strings.HasSuffix(got, "99998\n99999") {
		t.Errorf("%d bytes", len(got))
	}
}
