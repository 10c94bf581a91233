package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/testenv"
)

func needPerfEvents(t *testing.T) {
	t.Helper()
	if refusal := sampler.Probe(t.Context()).Refusal; refusal != nil {
		testenv.Lacks(t, refusal.Error())
	}
}

// withoutPerfEvents runs stepwatch where perf_event_open is refused, as it is in a default container.
func withoutPerfEvents(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	runtime.LockOSThread() // for good: the filter stays on this thread, which ends with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PERF_EVENT_OPEN, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	if _, _, failure := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); failure != 0 {
		t.Fatal(failure)
	}
	return finish(t, cmd)
}

func TestProfileContractAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	needPerfEvents(t)
	dir := t.TempDir()
	source := filepath.Join(testenv.Root(), "internal", "profile", "testdata", "hot.c")
	if output, err := exec.Command(testenv.Program(t, "gcc"), "-O2", "-g", "-o", filepath.Join(dir, "hot"), source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	cmd := command(t, dir, "profile", "--format", "json", "--", "./hot", "30000000")
	if os.Geteuid() == 0 {
		const nobody = 65534
		self, err := os.ReadFile(cmd.Path)
		cmd.Path = filepath.Join(dir, "stepwatch")
		syscall.ForkLock.RLock() // a fork meanwhile would hold the copy open for writing
		err = errors.Join(err, os.WriteFile(cmd.Path, self, 0o755), os.Chmod(filepath.Dir(dir), 0o755))
		if syscall.ForkLock.RUnlock(); err != nil {
			t.Fatal(err)
		}
		cmd.Env, cmd.SysProcAttr = append(cmd.Env, "HOME="+dir, "TMPDIR=/tmp"), &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	got := finish(t, cmd)
	mentions(t, got.stderr, "sum ")
	p := decode[profileContract](t, got)
	if p.Methods[0].Name != "hot_loop" || p.Regions[0].Method != "hot_loop" || p.Sources[0].Name != "hot" {
		t.Fatalf("%+v", p)
	}
	var inLoop float64
	for _, instruction := range p.Regions[0].Instructions {
		if instruction.Text != "" && strings.HasPrefix(instruction.Address, "0x") && strings.HasPrefix(instruction.Source, "hot.c:") {
			inLoop += instruction.Share
		}
	}
	if inLoop < 0.5 || inLoop > 1 {
		t.Errorf("the loop's instructions have a share of %v", inLoop)
	}
}

// allocatingRepo has a Go benchmark, and an uncommitted change that makes one of its two functions allocate.
func allocatingRepo(t *testing.T) *testenv.Repo {
	const source = `package shop

import "testing"

var kept []byte

//go:noinline
func label(n int) {
	for range 20 {
		kept = kept[:0]
	}
}

//go:noinline
func total(n int) int {
	for i := range 300 {
		n = n*31 + i
	}
	return n
}

func BenchmarkCheckout(b *testing.B) {
	for i := range b.N {
		label(total(i))
	}
}
`
	return editedShop(t, source, strings.Replace(source, "kept[:0]", "make([]byte, 64)", 1))
}

// editedShop is a Go module with one benchmark file, and an edit to it that is not committed.
func editedShop(t *testing.T, source, edited string) *testenv.Repo {
	repo := testenv.NewRepo(t)
	repo.Write("go.mod", "module shop\n\ngo 1.24\n")
	repo.Write("shop_test.go", source)
	repo.Commit("Add a benchmark")
	repo.Write("shop_test.go", edited)
	return repo
}

func cachedCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := command(t, dir, args...)
	cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+t.TempDir())
	return cmd
}

// explained is what compare --profile prints.
type explained struct {
	Profiles []struct{ Benchmark, Metric, Headline string }
}

func TestCompareProfileNamesTheGuiltyLine(t *testing.T) {
	t.Parallel()
	needPerfEvents(t)
	page := filepath.Join(t.TempDir(), "change.html")
	got := finish(t, cachedCommand(t, allocatingRepo(t).Dir, "compare", "HEAD", "--profile-html", page, "--format", "json"))
	profiles := decode[explained](t, got).Profiles
	if len(profiles) != 2 || profiles[0].Benchmark != "shop.BenchmarkCheckout" || profiles[0].Metric != "time" {
		t.Fatalf("%+v\n%s", profiles, got.stderr)
	}
	mentions(t, profiles[0].Headline, "`shop.label` (shop_test.go:10, changed here)", "allocating", "of the slowdown")
	mentions(t, profiles[1].Headline, "`shop.label` (shop_test.go:10, changed here) allocates more: all of the added")
	written, _ := os.ReadFile(page)
	mentions(t, string(written), "flame-data", "call runtime.makeslice", "kept = make([]byte, 64)", "Add a benchmark")
}

func TestCompareProfileSaysWhereItWaits(t *testing.T) {
	t.Parallel()
	needPerfEvents(t)
	const source = `package shop

import (
	"testing"
	"time"
)

func reserve(wait time.Duration) {
	if wait > 0 {
		<-time.After(wait)
	}
}

func BenchmarkCheckout(b *testing.B) {
	for n := range b.N {
		for i := range 200_000 {
			n = n*31 + i
		}
		reserve(0)
	}
}
`
	repo := editedShop(t, source, strings.Replace(source, "reserve(0)", "reserve(10 * time.Millisecond)", 1))
	got := finish(t, cachedCommand(t, repo.Dir, "compare", "HEAD", "--profile", "--metric", "time", "--format", "json"))
	mentions(t, decode[explained](t, got).Profiles[0].Headline, "`shop.BenchmarkCheckout` (shop_test.go:19, changed here)",
		"waits longer in `shop.reserve`")
}

func TestCompareProfileFindsALockInAParallelBenchmark(t *testing.T) {
	t.Parallel()
	needPerfEvents(t)
	const source = `package shop

import (
	"sync"
	"testing"
	"time"
)

var stock sync.Mutex

func refresh() {
	time.Sleep(2 * time.Millisecond)
	stock.Lock()
	defer stock.Unlock()
}

func BenchmarkRefresh(b *testing.B) {
	b.SetParallelism(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			refresh()
		}
	})
}
`
	const sleep, unlock = "\ttime.Sleep(2 * time.Millisecond)\n", "\tdefer stock.Unlock()\n"
	repo := editedShop(t, source, strings.NewReplacer(sleep, "", unlock, unlock+sleep).Replace(source))
	got := finish(t, cachedCommand(t, repo.Dir, "compare", "HEAD", "--profile", "--metric", "time", "--format", "json"))
	mentions(t, decode[explained](t, got).Profiles[0].Headline, "`shop.refresh`", "waits longer in `sync.(*Mutex).Lock`")
}

func TestProfileWhereTheKernelRefuses(t *testing.T) {
	t.Parallel()
	dir := allocatingRepo(t).Dir
	got := withoutPerfEvents(t, cachedCommand(t, dir, "profile", "Checkout"))
	mentions(t, got.stdout, "Go's own profiler", "shop.BenchmarkCheckout", "Hottest region 1", "shop.total")

	got = withoutPerfEvents(t, command(t, dir, "profile", "--", "git", "version"))
	if mentions(t, got.stderr, "perf_event_paranoid", "PERFMON"); got.status != 2 {
		t.Errorf("exit status %d", got.status)
	}
}
