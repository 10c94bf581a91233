//go:build linux

package linked

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"stepwatch/internal/testenv"
)

// build runs a line in a new folder that holds a source, in which each «old|new» gives way to one of the two.
func build(t testing.TB, side int, name, source, line string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for strings.Contains(source, "«") {
		before, rest, _ := strings.Cut(source, "«")
		choices, after, _ := strings.Cut(rest, "»")
		source = before + strings.SplitN(choices, "|", 2)[side] + after
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

func add(code *Code, content []byte) error {
	return code.Add(io.NewSectionReader(strings.NewReader(string(content)), 0, int64(len(content))))
}

// differenceOf names the functions that differ in the file "input" that a line makes, or says "all".
func differenceOf(t *testing.T, name, source, line string) string {
	t.Helper()
	var sides [2]*Code
	for side := range sides {
		dir := build(t, side, name, source, line)
		sides[side] = NewCode(dir)
		if err := add(sides[side], testenv.Must(os.ReadFile(filepath.Join(dir, "input")))); err != nil {
			t.Fatal(err)
		}
	}
	difference, confined := Compare(sides[0], sides[1])
	if !confined {
		return "all"
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(difference.Changed)), slices.Sorted(maps.Keys(difference.Gone)))
}

const compileC = `cc -O1 -fPIC -ffunction-sections -fdata-sections -c "$PWD/a.c" && ar rc input a.o`

func TestFunctionsDifferByWhatTheyRunAndRead(t *testing.T) {
	testenv.Program(t, "cc")
	const others = `
		const char *file(void) { return __FILE__; }
		const char *word(void) { return "same"; }
		double scale(double x) { return x * 1.25; }`
	for source, want := range map[string]string{
		`«|const char *added(double *x) { *x *= 3.5; return "new"; }»`:                                          "[added] []",
		`«int removed(void) { return 1; }|»`:                                                                    "[] [removed]",
		`int f(void) { return «1|2»; } int (*calls)(void) = f; int g(void) { return calls(); }`:                 "[f] []",
		`static inline int in(int x) { return x * «3|5»; } int f(int x) { return in(x); }`:                      "[f] []",
		`struct s { «|long pad;» int n; }; int f(struct s *s) { return s->n; }`:                                 "[f] []",
		`const int table[] = {1, 2, «3|4»}; int f(int i) { return table[i]; }`:                                  "[f] []",
		`const char *names[] = {"a", "«b|c»"}; const char **all = names; int f(int i) { return *all[i]; }`:      "[f] []",
		`const char *f(void) { return "«b|c»"; } double g(double x) { return x * «1.5|2.5»; }`:                  "[f g] []",
		`static int a, b; int *f(void) { return &«a|b»; } int *g(int i) { return i ? &a : &b; }`:                "[f] []",
		`char buffer[«8|16»]; char *f(void) { return buffer; }`:                                                 "[f] []",
		`int a(void), b(void); int f(void) { return «a|b»(); }`:                                                 "[f] []",
		`struct n { struct n *next; int v; } ring = {&ring, «1|2»}; int f(void) { return ring.next->v; }`:       "[f] []",
		`int n; __attribute__((constructor)) void f(void) { n = «1|2»; }`:                                       "[f] []",
		`int n; «|__attribute__((constructor))» void f(void) { n = 1; }`:                                        "all",
		`const char *malloc_conf = "narenas:«1|2»";`:                                                            "all",
		`__attribute__((visibility("hidden"))) const int left_by_inlining = «1|2»;`:                             "[] []",
		`__attribute__((section("registry"), used)) static int entry = «1|2»;`:                                  "all",
		`__asm__(".pushsection .text.raw,\"ax\"\n.globl raw\nraw: nop\n«|nop\n»ret\n.popsection"); int unused;`: "all",
	} {
		if got := differenceOf(t, "a.c", source+others, compileC); got != want {
			t.Errorf("%s\ngot %s, want %s", source, got, want)
		}
	}
}

func TestAFunctionDiffersByWhatItCatches(t *testing.T) {
	testenv.Program(t, "c++")
	const source = `extern "C" { void g(); int f() { try { g(); } catch («int|long») { return 1; } return 0; } }`
	line := "c++ -O1 -ffunction-sections -fdata-sections -c a.cc -o input"
	if got := differenceOf(t, "a.cc", source, line); got != "[f] []" {
		t.Errorf("got %s", got)
	}
}

func TestRustThatOnlyMovedToOtherLinesIsTheSame(t *testing.T) {
	testenv.Program(t, "rustc")
	const source = `«|
		// A line more.
		»
		#[no_mangle] pub fn may_panic(items: &[u8], at: usize) -> u8 { items[at] }
		#[no_mangle] pub fn table(at: bool) -> &'static str { ["a", "«b|c»"][at as usize] }`
	if got := differenceOf(t, "a.rs", source, "rustc -O --crate-type=rlib a.rs -o input"); got != "[table] []" {
		t.Errorf("got %s", got)
	}
}

func TestInputsWithoutPlainCodeAreRefused(t *testing.T) {
	testenv.Program(t, "gcc")
	for line, want := range map[string]string{
		"gcc -flto -c a.c -o input":                                  "only when it is linked",
		"gcc -c a.c && ar rcT input a.o":                             "thin archive",
		"ar rc input a.c":                                            "a.c",
		"gcc -c a.c && ar rc whole a.o && head -c 100 whole > input": "EOF",
	} {
		dir := build(t, 0, "a.c", "int f(void) { return 1; }", line)
		err := add(NewCode(dir), testenv.Must(os.ReadFile(filepath.Join(dir, "input"))))
		testenv.Mentions(t, fmt.Sprint(err), want)
	}
}

func TestATrapEndsOnlyTheRunsThatEnterItsFunction(t *testing.T) {
	testenv.Program(t, "cc")
	const source = `static int f(void) { return 0; } int main(int count, char **args) { return count > 1 ? f() : 0; }`
	path := filepath.Join(build(t, 0, "a.c", source, "cc a.c -o program"), "program")
	program := testenv.Must(os.OpenFile(path, os.O_RDWR, 0))
	if err := errors.Join(Trap(program, map[string]bool{"f": true}), program.Close()); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command(path).Run(); err != nil {
		t.Error(err)
	}
	testenv.Mentions(t, fmt.Sprint(exec.Command("sh", "-c", `ulimit -c 0; exec "$0" enter`, path).Run()), syscall.SIGTRAP.String())
}

func FuzzAdd(f *testing.F) {
	testenv.Program(f, "cc")
	const source = `const char *names[] = {"a.rs"}; int g(void); double f(int i) { return *names[i] * 1.5 + g(); }`
	dir := build(f, 0, "a.c", source, compileC)
	for _, name := range []string{"a.o", "input"} {
		f.Add(testenv.Must(os.ReadFile(filepath.Join(dir, name))))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		base, head := NewCode("/base"), NewCode("/base")
		if add(base, content) != nil || add(head, content) != nil {
			return
		}
		if difference, _ := Compare(base, head); len(difference.Changed)+len(difference.Gone) > 0 {
			t.Errorf("an input differs from itself: %v", difference)
		}
	})
}
