package harness

import (
	"strings"
	"testing"
)

func mustParse(t *testing.T, body string) *goFile {
	t.Helper()
	file, err := parseGoFile([]byte("package p\n" + body))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestOnlyChangesThatATrapCanSeeAreConfinedToFunctions(t *testing.T) {
	for _, c := range []struct {
		name, base, head string
		confined         bool
	}{
		{"a comment", "const n = 1", "// n is one.\nconst n =  1", true},
		{"a body", "func f() int { return 1 }", "func f() int { return 2 }", true},
		{"a method's body", "func (T) f() int { return 1 }", "func (T) f() int { return 2 }", true},
		{"new inert data", "const n = 1", "var err = errors.New(`x`)\nconst n = 1\ntype T struct{}", true},
		{"a further import", `import "os"`, `import ("os"; "fmt")`, true},
		{"a constant", "const n = 1", "const n = 2", false},
		{"a constant put before others", "const (a = iota; b)", "const (z = iota; a; b)", false},
		{"a table", "var t = []int{1, 2}", "var t = []int{2, 1}", false},
		{"a struct's fields", "type T struct{ a int }", "type T struct{ pad [64]byte; a int }", false},
		{"a tag", "type T struct{ A int }", "type T struct{ A int `json:\"-\"` }", false},
		{"a removed variable", "var _ = register()", "", false},
		{"a variable with an effect", "", "var _ = register()", false},
		{"the order of variables", "var a = f()\nvar b = f()", "var b = f()\nvar a = f()", false},
		{"the order of inits", "func init() { a() }\nfunc init() { b() }", "func init() { b() }\nfunc init() { a() }", false},
		{"a hidden built-in", "", "type int = int64", false},
		{"a marker method", "", "func (T) isSlow() {}", false},
		{"another package of one name", `import "math/rand"`, `import "math/rand/v2"`, false},
		{"another embedded file", "//go:embed a\nvar s string", "//go:embed b\nvar s string", false},
		{"a link name", "", "//go:linkname f runtime.f", false},
		{"a function in assembly", "func f(int)", "//go:noescape\nfunc f(int)", false},
	} {
		if got := differsOnlyInFunctions(mustParse(t, c.base), mustParse(t, c.head)); got != c.confined {
			t.Errorf("%s: confined is %v", c.name, got)
		}
	}
}

func TestTrapsStandWhereAChangedFunctionStartsToHaveAnEffect(t *testing.T) {
	base := mustParse(t, "func same() {}\nfunc f() {}")
	head := mustParse(t, `func same() {}
//go:noinline
func f() {}
func init() { if len(os.Args) > 9 { a() }; if check() { b() }; c() }`)
	got := string(head.withTraps(head.ownFunctions(base), "TRAP;"))
	for _, want := range []string{"same() {}", "f() {TRAP;}", "{ if len(os.Args) > 9 { TRAP;a() }; TRAP;if check() { b() }; c() }"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
